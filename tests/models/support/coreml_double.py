"""Stands in for coremltools' native module, under its real Python layer.

The rules on inputs are those of coremlpython/CoreMLPythonArray.mm. Answers come from milrun, rounded to
float16. The folder TEST_MAC holds `faults.json`, from compute units to a fault, and a record of the calls.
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


class ModelProxy:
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
        if hints or not path.endswith(".mlmodelc"):
            raise RuntimeError("Unable to load the model")
        self.units = units
        self.model = milrun.load(Path(path, "source.mlpackage"), float16=True)

    def predict(self, inputs, state):
        import numpy as np

        _record("predict", self.units)
        for name, array in inputs.items():
            if array.dtype.str not in ("|i1", "<i4", "<f4", "<f8") or not array.flags.writeable:
                raise RuntimeError("value type not convertible")
            if min(array.strides) < 0 or not self.model.inputs[name].fits(array.shape):
                raise RuntimeError(f"Size is not in the allowed range for {name}")
        fault = _fault(self.units)
        if fault == "crash":
            os.kill(os.getpid(), signal.SIGKILL)
        if fault == "hang":
            threading.Event().wait()
        if fault == "error":
            raise RuntimeError("Unable to compute the prediction")
        outputs = self.model.predict(inputs)
        threading.Thread(target=_linger, args=(list(inputs.values()),)).start()
        for array in outputs.values():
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
            module.models.utils._macos_version = module.models._compiled_model._macos_version = lambda: (
                15,
                5,
            )

        spec.loader.exec_module = patched
        return spec


def install():
    platform.mac_ver = lambda: ("15.5", ("", "", ""), "arm64")
    native = types.ModuleType("coremltools.libcoremlpython")
    native._MLModelProxy = ModelProxy
    sys.modules[native.__name__] = native
    sys.meta_path.insert(0, _PatchOnImport)
