"""Stands in for coremltools' native module, and for the clock that races go by.

The rules on inputs are those of coremlpython/CoreMLPythonArray.mm. Answers come from milrun, rounded to
float16. The folder TEST_MAC holds `faults.json`, from compute units to a fault or a cost, and a record of the
calls. coremltools' own Python layer takes seconds to import, so it is used only with "real layer" set there.
"""

import importlib.machinery
import json
import os
import platform
import shutil
import signal
import sys
import tempfile
import threading
import time
import types
from pathlib import Path

LINGER_SECONDS = 0.05
LONG_ROWS = 50
MILRUN_SECONDS = 1.0
DEVICE_SECONDS = {"CPU_AND_NE": 0.2, "CPU_AND_GPU": 0.4, "CPU_ONLY": 0.6}
DEVICE_KINDS = {"CPU_AND_NE": "NeuralEngine", "CPU_AND_GPU": "GPU", "CPU_ONLY": "CPU"}
HINTED_SECONDS = 0.8


class Clock:
    """Whatever it times takes MILRUN_SECONDS, unless the double says otherwise."""

    now = 0.0

    @classmethod
    def read(cls):
        cls.now += MILRUN_SECONDS
        return cls.now


def _fault(key):
    return json.loads(Path(os.environ["TEST_MAC"], "faults.json").read_text()).get(key)


def _record(*call):
    with Path(os.environ["TEST_MAC"], "calls").open("a") as file:
        print(*call, file=file)


def _linger(inputs):
    """Core ML drops its inputs later, without the GIL: fatal if nothing else holds them."""
    time.sleep(LINGER_SECONDS)
    while inputs:
        array = inputs.pop()
        if sys.getrefcount(array) == 2:
            os.kill(os.getpid(), signal.SIGKILL)


def _device(kind):
    return object.__new__(getattr(sys.modules["coremltools"].models.compute_device, f"ML{kind}ComputeDevice"))


class PlanProxy:
    """Every model's plan: a constant, a cast on the CPU, and a loop around two ops, all on the device."""

    def __init__(self, units):
        def op(kind, *inner):
            blocks = [types.SimpleNamespace(operations=inner)] if inner else []
            return types.SimpleNamespace(kind=kind, blocks=blocks)

        kind = "CPU" if _fault("plan") == "all on the CPU" else DEVICE_KINDS[units]
        [block] = op(None, op(None), op("CPU"), op(kind, op(kind), op(kind))).blocks
        program = types.SimpleNamespace(functions={"main": types.SimpleNamespace(block=block)})
        self.model_structure = types.SimpleNamespace(program=program)

    def get_compute_device_usage_for_mlprogram_operation(self, op):
        return op.kind and types.SimpleNamespace(preferred_compute_device=_device(op.kind))


class ModelProxy:
    @staticmethod
    def get_all_compute_devices():
        return list(map(_device, ["CPU", "GPU"] if _fault("virtual") else ["CPU", "GPU", "NeuralEngine"]))

    @staticmethod
    def get_compute_plan(path, units):
        if _fault("plan") == "crash" or not path.endswith(".mlmodelc"):  # apple/coremltools 2757
            os.kill(os.getpid(), signal.SIGKILL)
        if _fault("plan") == "error":
            raise RuntimeError("MLComputePlan is only available on macOS >= 14.4")
        return sys.modules["coremltools.models.compute_plan"].MLComputePlan(PlanProxy(units))

    @staticmethod
    def compileModel(path):
        _record("compile")
        if _fault("compile"):
            raise RuntimeError("Error compiling model")
        compiled = Path(tempfile.mkdtemp(dir=os.environ["TEST_MAC"]), "temporary.mlmodelc")
        shutil.copytree(path, compiled / "source.mlpackage")
        return str(compiled)

    def __init__(self, path, units, function_name, hints, asset):
        import milrun

        _record("open", units, path)
        if hints not in ({}, {"reshapeFrequency": "Infrequent"}) or not path.endswith(".mlmodelc"):
            raise RuntimeError("Unable to load the model")
        self.units, self.padded, self.shapes = units, "padded" in path, set()
        self.hinted = bool(hints)
        self.label = units + " padded" * self.padded + " hinted" * self.hinted
        self.model = milrun.load(Path(path, "source.mlpackage"), float16=True)

    def predict(self, inputs, state):
        import numpy as np

        _record("predict", self.label)
        for name, array in inputs.items():
            if array.dtype.str not in ("|i1", "<i4", "<f4", "<f8") or not array.flags.writeable:
                raise RuntimeError("value type not convertible")
            if min(array.strides) < 0 or not self.model.inputs[name].fits(array.shape):
                raise RuntimeError(f"Size is not in the allowed range for {name}")
        fault = _fault(self.label)
        shape = next(iter(inputs.values())).shape
        slow = {
            "slow": True,
            "slow when new": shape not in self.shapes,
            "slow when short": shape[1] < LONG_ROWS,
        }
        self.shapes.add(shape)
        usual = HINTED_SECONDS if self.hinted else DEVICE_SECONDS[self.units] - 0.1 * self.padded
        seconds = 3 if slow.get(fault) else 0.1 if fault == "fast" else usual
        Clock.now += seconds - MILRUN_SECONDS
        if fault == "crash":
            os.kill(os.getpid(), signal.SIGKILL)
        if fault == "hang":
            threading.Event().wait()
        if fault == "wait":
            Path(os.environ["TEST_MAC"], "gate").read_bytes()  # a pipe, which the test opens
        if fault == "error":
            raise RuntimeError("Unable to compute the prediction")
        outputs = self.model.predict(inputs)
        threading.Thread(target=_linger, args=(list(inputs.values()),)).start()
        for array in outputs.values():
            if _fault("rounds float32"):
                array[:] = array.astype(np.float16)
            if fault == "nan":
                array.flat[-1] = np.nan
            if fault == "noise" or (fault == "noise when long" and array.shape[1] > LONG_ROWS):
                array += np.random.default_rng(0).normal(0, 0.1 * array.std(), array.shape)
        return outputs


class _PatchOnImport:
    """Tells coremltools, once it has loaded, that this is a Mac."""

    @staticmethod
    def find_spec(name, path, target=None):
        if name != "coremltools":
            return None
        spec = importlib.machinery.PathFinder.find_spec(name, path)
        execute = spec.loader.exec_module

        def patched(module):
            execute(module)
            for each in (module.models.utils, module.models.model, module.models._compiled_model):
                each._macos_version = lambda: (15, 5)

        spec.loader.exec_module = patched
        return spec


def _light_layer():
    """What Sonant uses of coremltools, over the same proxy."""

    def compiled_model(path, compute_units, optimization_hints):
        proxy = ModelProxy(path, compute_units, "", optimization_hints or {}, None)
        return types.SimpleNamespace(predict=lambda inputs: proxy.predict(inputs, None))

    kinds = {f"ML{name}ComputeDevice": type(name, (), {}) for name in ("CPU", "GPU", "NeuralEngine")}
    module = types.ModuleType("coremltools")
    module.ComputeUnit = {units: units for units in DEVICE_SECONDS}
    module.ReshapeFrequency = types.SimpleNamespace(Infrequent="Infrequent")
    plan = type("MLComputePlan", (), {"__new__": lambda _, proxy: proxy})
    plan.load_from_path = ModelProxy.get_compute_plan
    sys.modules["coremltools.models.compute_plan"] = types.SimpleNamespace(MLComputePlan=plan)
    module.models = types.SimpleNamespace(
        CompiledMLModel=compiled_model,
        compute_device=types.SimpleNamespace(MLComputeDevice=ModelProxy, **kinds),
        utils=types.SimpleNamespace(compile_model=lambda a, b: shutil.move(ModelProxy.compileModel(a), b)),
    )
    return module


def install():
    from sonant_models import stopwatch

    platform.mac_ver = lambda: ("15.5", ("", "", ""), "arm64")
    stopwatch.perf_counter = Clock.read
    if not _fault("real layer"):
        sys.modules["coremltools"] = _light_layer()
        return
    native = types.ModuleType("coremltools.libcoremlpython")
    native._MLModelProxy, native._MLComputePlanProxy = ModelProxy, PlanProxy
    sys.modules[native.__name__] = native
    sys.meta_path.insert(0, _PatchOnImport)
