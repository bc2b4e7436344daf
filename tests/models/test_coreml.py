"""The Core ML back end, in a real worker, over a double of coremltools' native module."""

import io
import json
import os
import platform
import re
import shutil
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import coreml_double
import numpy as np
import pytest
import tiny

from sonant_models import ModelStore, StoreError
from sonant_models.coreml import worker
from sonant_models.coreml.devices import candidates

NE, GPU, CPU = "CPU_AND_NE", "CPU_AND_GPU", "CPU_ONLY"


@dataclass
class Mac:
    folder: Path
    patch: pytest.MonkeyPatch

    def runs(self, version):
        self.patch.setattr(platform, "mac_ver", lambda: (version, ("", "", ""), "arm64"))

    def fails(self, faults):
        (self.folder / "faults.json").write_text(json.dumps(faults))

    def calls(self):
        """Those since it was last asked."""
        record = self.folder / "calls"
        calls = record.read_text().splitlines()
        record.write_text("")
        return calls


@pytest.fixture
def mac(tmp_path, monkeypatch):
    monkeypatch.setenv("TEST_MAC", str(tmp_path))
    double = Mac(tmp_path, monkeypatch)
    double.runs("15.5")
    double.fails({})
    return double


def open_store(home, **changes):
    return tiny.open_store(home, "auto", **changes)


def assert_right(store, x=tiny.X):
    np.testing.assert_allclose(store.load("tiny").predict({"x": x})["y"], tiny.Y, atol=5e-3)


def test_it_compiles_and_checks_once_for_each_system(home, mac):
    store = open_store(home)
    assert_right(store)
    assert (store.backend, store.precision, store.devices()["tiny"]["device"]) == (
        "coreml",
        "float16",
        "Neural Engine",
    )
    compile_call, open_call, *_ = mac.calls()
    assert compile_call == "compile"

    assert_right(open_store(home))
    assert mac.calls() == [open_call, f"predict {NE}"]

    mac.runs("26.1")
    mac.fails({NE: "noise when long"})
    upgraded = open_store(home)
    assert_right(upgraded)
    assert upgraded.devices()["tiny"]["device"] == "GPU"
    assert len(list(home.glob("models/*.compiled.*"))) == 1


def test_any_array_is_taken_and_outlives_the_call(home, mac):
    store = open_store(home)
    frozen = tiny.X.copy()
    frozen.flags.writeable = False
    for x in (frozen, tiny.X.astype(np.float16), tiny.X.astype(">f8"), tiny.X[:, ::-1].copy()[:, ::-1]):
        assert_right(store, x)
        time.sleep(2 * coreml_double.LINGER_SECONDS)
    assert sum(call.startswith("open") for call in mac.calls()) == 1


@pytest.mark.parametrize(
    ("faults", "device", "reason"),
    [
        ({NE: "nan", GPU: "error"}, "CPU", r"Neural Engine disagrees.*GPU reported: Unable.*CPU agrees"),
        ({NE: "crash", GPU: "error", CPU: "noise"}, "milrun", r"Engine was ended by.*CPU disagrees.*\(20 dB"),
        ({"compile": "error"}, "milrun", "compiler reported: Error compiling"),
    ],
)
def test_it_steps_down_until_the_answers_agree(home, mac, faults, device, reason):
    mac.fails(faults)
    store = open_store(home)
    assert_right(store)
    assert store.devices()["tiny"]["device"] == device
    assert re.search(reason, store.devices()["tiny"]["reason"])


def test_a_crash_or_a_hang_costs_one_request(home, mac, monkeypatch):
    store = open_store(home)
    assert_right(store)
    for fault, message in (("crash", "was ended by SIGKILL"), ("hang", "gave no answer")):
        with monkeypatch.context() as patch:
            if fault == "hang":
                patch.setattr(worker, "PREDICT_TIMEOUT_SECONDS", 0.2)
            mac.fails({NE: fault})
            with pytest.raises(StoreError, match=f"Core ML {message}.* tiny on the Neural Engine"):
                assert_right(store)
        mac.fails({})
        assert_right(store)
        assert store.devices()["tiny"]["device"] == "Neural Engine"


def test_nan_is_never_served_and_a_device_that_repeats_it_is_left(home, mac):
    store = open_store(home)
    store.load("tiny")
    mac.fails({NE: "nan"})
    for device in ("Neural Engine", "GPU", "GPU"):
        assert_right(store)
        assert store.devices()["tiny"]["device"] == device


def test_each_stage_keeps_off_the_devices_that_fail_it(mac):
    packages = ModelStore().packages
    assert candidates(packages["kokoro_vocoder"], "float16") == ["Neural Engine", "GPU", "CPU"]
    assert candidates(packages["kokoro_prosody"], "float16") == ["Neural Engine", "CPU"]
    assert candidates(packages["kokoro_tail"], "float32") == ["GPU", "CPU"]
    mac.runs("27.0")
    assert candidates(packages["kokoro_tail"], "float32") == ["CPU"]


@pytest.mark.parametrize("version", ["", "13.6"])
def test_without_core_ml_auto_is_milrun_and_coreml_is_refused(mac, version):
    mac.runs(version)
    assert ModelStore().backend == "numpy"
    with pytest.raises(StoreError, match="needs macOS 14"):
        ModelStore(backend="coreml")


def test_the_server_says_what_a_stage_runs_on_and_why(mac, store, start_server, tmp_path, monkeypatch):
    entry = store.stored("kokoro_tail")
    shutil.copytree(entry.folder, tmp_path / "home" / "models" / entry.folder.name)
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(sys.path))
    mac.fails({GPU: "noise"})
    server = start_server(home=tmp_path / "home", backend="auto")

    answer = server.http.post("/models/kokoro_tail/predict", content=entry.probe.read_bytes())
    expected = store.load("kokoro_tail").predict(entry.probe_inputs())["waveform"]
    np.testing.assert_allclose(np.load(io.BytesIO(answer.content))["waveform"], expected, atol=1e-4)
    health = server.http.get("/health").json()
    assert (health["backend"], health["stages"]["kokoro_tail"]["device"]) == ("coreml", "CPU")
    assert "kokoro_tail runs on CPU: GPU disagrees with milrun" in server.log()
