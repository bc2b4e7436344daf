"""The Core ML back end, in real workers, over a double of coremltools' native module."""

import asyncio
import json
import os
import pickle
import platform
import random
import re
import shutil
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from multiprocessing.connection import Connection
from pathlib import Path
from types import SimpleNamespace

import coreml_double
import numpy as np
import psutil
import pytest
import small_parakeet
import tiny
from tiny import packages

from sonant.http.routes.status import health
from sonant_client.results import Health
from sonant_models import ModelStore, StoreError, stopwatch
from sonant_models.agreement import snr_db
from sonant_models.child import call_once
from sonant_models.coreml import backend, race_record, stage, system, worker
from sonant_models.coreml.devices import device_options
from sonant_models.coreml.race import RaceResult
from sonant_models.kokoro import Kokoro
from sonant_models.parakeet import Parakeet, chain
from sonant_models.parakeet.constants import BLANK_ID
from sonant_models.parakeet.packages import ENCODER, JOINT, PARAKEET, PREDICTOR
from sonant_models.store.workspace import workspace

NE, GPU, CPU = "CPU_AND_NE", "CPU_AND_GPU", "CPU_ONLY"
HINTED = f"{NE} hinted"


@dataclass
class Mac:
    folder: Path
    patch: pytest.MonkeyPatch

    def runs(self, version, build="24F74", chip="Apple M1", reported=None):
        self.patch.setattr(platform, "mac_ver", lambda: (reported or version, ("", "", ""), "arm64"))
        answers = {
            "sw_vers": f'[ "$1" = -buildVersion ] && echo {build} || echo {version}',
            "sysctl": f"echo {chip}",
        }
        for program, script in answers.items():
            (self.folder / program).write_text(f"#!/bin/sh\n{script}\n")
            (self.folder / program).chmod(0o755)
        system._command_output.cache_clear()

    def fails(self, faults):
        (self.folder / "faults.new").write_text(json.dumps(faults))
        (self.folder / "faults.new").replace(self.folder / "faults.json")

    def calls(self):
        """Those since it was last asked."""
        record = self.folder / "calls"
        calls = record.read_text().splitlines()
        record.write_text("")
        return calls


@pytest.fixture
def mac(tmp_path, monkeypatch):
    """Nothing happens in the background, so a test calls `settle` when it wants the race."""
    monkeypatch.setenv("TEST_MAC", str(tmp_path))
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.setattr(stopwatch, "perf_counter", coreml_double.Clock.read)
    monkeypatch.setattr(backend, "SETTLE_AFTER_SECONDS", 3600)
    double = Mac(tmp_path, monkeypatch)
    double.runs("15.5")
    double.fails({})
    (tmp_path / "calls").touch()
    yield double
    system._command_output.cache_clear()
    for process in workers():
        process.kill()
    for thread in threading.enumerate():
        if isinstance(thread, threading.Timer) and thread.interval == 3600:
            thread.cancel()


def workers():
    living = [child for child in psutil.Process().children() if child.status() != psutil.STATUS_ZOMBIE]
    return [child for child in living if "sonant_models.child" in "".join(child.cmdline())]


def assert_right(store, x=tiny.X, y=tiny.Y):
    np.testing.assert_allclose(store.load("tiny").predict({"x": x})["y"], y, atol=5e-3)


def settled(home, **changes):
    store = tiny.open_store(home, "auto", **changes)
    assert_right(store)
    store.settle()
    return store


def device(store):
    return store.devices()["tiny"]["device"]


def test_the_first_answer_is_milruns_and_the_race_follows_by_itself(home, mac, monkeypatch):
    monkeypatch.setattr(backend, "SETTLE_AFTER_SECONDS", 0)
    mac.fails({"real layer": True})
    store = tiny.open_store(home, "auto")
    assert (store.backend, store.precision) == ("coreml", "float16")
    with workspace(store.layout.cache, "tiny"):  # as `models remove` holds it: nothing can be compiled
        assert_right(store)
        assert device(store) == "milrun"
    for thread in threading.enumerate():
        if isinstance(thread, threading.Timer):
            thread.join(120)
    assert (device(store), mac.calls().count("compile")) == ("Neural Engine", 1)
    assert store.devices()["tiny"]["ops"] == {"Neural Engine": 3, "CPU": 1}
    assert "(reshape hint) took 800.0" in store.devices()["tiny"]["reason"]

    frozen = tiny.X.copy()
    frozen.flags.writeable = False
    for x in (frozen, tiny.X.astype(np.float16), tiny.X.astype(">f8"), tiny.X[:, ::-1].copy()[:, ::-1]):
        assert_right(store, x)
        time.sleep(2 * coreml_double.LINGER_SECONDS)  # each must outlive its call
    assert mac.calls() == [f"predict {NE}"] * 4


@pytest.mark.parametrize(
    ("faults", "winner", "reason"),
    [
        (
            {NE: "slow when new", GPU: "noise when long"},
            "CPU",
            r"Engine took 3000.0 and 3000.0 ms [^;]*; GPU disag",
        ),
        ({NE: "nan", GPU: "crash"}, "CPU", r"Engine gave numbers that are not finite; GPU was ended by"),
        (
            {NE: "slow when short", GPU: "error", CPU: "slow", HINTED: "slow when new"},
            "milrun",
            r"GPU reported: Unable",
        ),
        ({"virtual": True}, "GPU", "Neural Engine is not on this Mac"),
        ({"compile": "error"}, "milrun", "could not compile: it reported: Error compiling"),
    ],
)
def test_the_fastest_that_agrees_wins(home, mac, faults, winner, reason):
    mac.fails(faults)
    store = settled(home)
    assert_right(store)
    assert device(store) == winner
    assert re.search(reason, store.devices()["tiny"]["reason"])
    assert len(workers()) == (winner != "milrun")


def test_the_reshape_hint_is_used_where_it_wins(home, mac):
    mac.fails({HINTED: "fast"})
    store = settled(home)
    mac.calls()
    assert_right(store)
    assert (device(store), mac.calls()) == ("Neural Engine (reshape hint)", [f"predict {HINTED}"])
    assert store.devices()["tiny"]["ops"] is None  # a plan takes no hint


@pytest.mark.parametrize(
    ("plan", "named", "ops"),
    [
        ("all on the CPU", "CPU", {"CPU": 4}),
        ("error", "Neural Engine", None),
        ("crash", "Neural Engine", None),
    ],
)
def test_the_plan_corrects_the_devices_name_and_never_the_choice(home, mac, plan, named, ops):
    mac.fails({"plan": plan})
    store = settled(home)
    mac.calls()
    assert_right(store)
    answer = asyncio.run(health(SimpleNamespace(store=store, index=None, chat_model=None)))
    found = Health.model_validate_json(answer.model_dump_json()).stages["tiny"]
    assert (found.device, found.choice, found.ops) == (named, "Neural Engine", ops)
    assert mac.calls() == [f"predict {NE}"]


def test_a_race_record_does_not_outlive_a_variants_version(tmp_path):
    def read(version):
        variant = replace(packages.VARIANT, package=replace(packages.VARIANT.package, version=version))
        return race_record.RaceRecord.read(
            replace(packages.PACKAGE, variants=(variant,)), tmp_path / "r", "0"
        )

    results = {"GPU (fixed shapes)": RaceResult([1, 2], ops={"GPU": 5})}
    replace(read(1), results=results).write()
    assert (read(1).results, read(2).results) == (results, {})


def test_a_race_record_holds_for_one_chip_and_system_and_for_a_time(home, mac, monkeypatch):
    def raced(**mac_is):
        mac.runs("15.5", **mac_is)
        mac.calls()
        tiny.open_store(home, "auto").race("tiny")
        return bool(mac.calls())

    assert [raced(), raced(), raced(build="24G84"), raced(chip="Apple M4"), raced()] == [1, 0, 1, 1, 0]
    assert len(list(home.glob("models/*.compiled.*"))) == 1
    monkeypatch.setattr(race_record, "KEPT_SECONDS", 0)
    assert raced()


def test_a_failure_in_the_race_is_final_only_if_it_lasts(home, mac):
    mac.fails({NE: "crash", CPU: "error"})
    assert device(settled(home)) == "GPU"
    mac.fails({CPU: "error"})
    assert device(settled(home)) == "Neural Engine"
    for tried_again in (True, False):
        mac.calls()
        tiny.open_store(home, "auto").race("tiny")
        assert (f"predict {CPU}" in mac.calls()) == tried_again


def test_failures_cost_no_request_and_step_down_only_within_a_window(home, mac, monkeypatch):
    store = settled(home)

    def fail(fault):
        mac.fails({NE: fault})
        mac.calls()
        assert_right(store)
        assert mac.calls() == [f"predict {NE}"]
        store.settle()
        return device(store)

    with monkeypatch.context() as patch:
        patch.setattr(stage, "FAILURE_WINDOW_SECONDS", 0)
        patch.setattr(worker, "PREDICT_TIMEOUT_SECONDS", 1)
        assert [fail("error"), fail("error"), fail("hang")] == ["Neural Engine"] * 3
    assert [fail("crash"), fail("nan")] == ["Neural Engine", "GPU"]
    mac.calls()
    assert_right(store)
    assert mac.calls() == [f"predict {GPU}"]
    assert device(settled(home)) == "Neural Engine"


def test_a_worker_killed_at_random_costs_none_of_200_requests(home, mac, monkeypatch):
    monkeypatch.setattr(stage, "FAILURE_WINDOW_SECONDS", 0)
    store, chance = settled(home), random.Random(0)
    mac.calls()
    with ThreadPoolExecutor(3) as pool:
        for _ in range(5):
            [process] = workers()
            requests = [pool.submit(assert_right, store) for _ in range(40)]
            requests[chance.randrange(30)].result()
            process.kill()
            for request in requests:
                request.result()
            assert_right(store)
            store.settle()
    assert 5 <= mac.calls().count(f"predict {NE}") < 200


def test_a_chain_runs_whole_in_a_worker_that_holds_up_no_other(home, mac):
    store = settled(home)
    names = ("tiny", "tiny")
    expected = store.run(names, packages.twice, tiny.X)
    store.settle()
    os.mkfifo(mac.folder / "gate")
    mac.fails({NE: "wait"})
    mac.calls()
    with ThreadPoolExecutor() as pool:
        held = pool.submit(assert_right, store)
        with (mac.folder / "gate").open("wb"):  # opens once that request is in Core ML, and keeps it there
            mac.fails({})
            np.testing.assert_allclose(store.run(names, packages.twice, tiny.X), expected, atol=5e-3)
            assert not held.done()
        held.result()
    assert mac.calls() == [f"predict {NE}"] * 3


def test_fixed_shapes_enter_the_race_and_leave_longer_inputs_to_the_next(home, mac, hub):
    mac.fails({NE: "slow"})
    assert "no longer in the Hugging Face cache" in str(
        tiny.open_store(home, "auto", variants=(packages.VARIANT,)).race("tiny")["GPU (fixed shapes)"]
    )
    assert hub.requests == []

    call_once("sonant_models.store.hub:download", tiny.MODEL.weights)
    store = tiny.open_store(home, "auto", variants=(packages.VARIANT,))
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("TEST_MAC")  # the builder needs the real coremltools
        job = "sonant_models.builder.jobs:build_variants"
        call_once(job, store.layout, store.model("tiny"), store.package("tiny"), "float16")
    store = settled(home, variants=(packages.VARIANT,))
    assert device(store) == "Neural Engine (fixed shapes)"
    mac.calls()
    for rows in (5, 128, 129):
        assert_right(store, np.resize(tiny.X, (1, rows, 96)), np.resize(tiny.Y, (1, rows, 128)))
    assert mac.calls() == [f"predict {NE} padded"] * 2 + [f"predict {GPU}"]

    store.remove("tiny")
    assert [path.name for path in home.glob("models/tiny*")] == []


def test_what_affects_durations_runs_only_in_true_float32(home, mac):
    """The usual bar lets through a device that rounds to float16 whatever the package declares."""
    mac.fails({"rounds float32": True})
    assert device(settled(home, precision="float32")) == "GPU"
    shutil.rmtree(stage.race_records_folder(tiny.open_store(home), "tiny"))
    store = settled(home, affects_durations=True)
    assert (store.status()[0].precision, device(store)) == ("float32", "milrun")
    assert tiny.open_store(home, "auto", "float16", affects_durations=True).status()[0].precision == "float16"


def test_timing_moves_to_float32_only_without_a_download(home, mac, hub, monkeypatch):
    from sonant_models.store import hub as downloads

    shutil.rmtree(home / "models" / "tiny.float32.1")
    for found, precision in ((None, "float16"), (home, "float32")):
        monkeypatch.setattr(downloads, "cached", lambda file, found=found: found)
        assert tiny.open_store(home, "auto", affects_durations=True).status()[0].precision == precision


def test_each_stage_keeps_off_the_devices_that_fail_it(mac):
    def devices(name, precision):
        return [str(option) for option in device_options(ModelStore().package(name), precision, False)]

    assert devices("kokoro_vocoder", "float16") == [
        "Neural Engine",
        "GPU",
        "CPU",
        "Neural Engine (reshape hint)",
    ]
    assert devices("clap_audio", "float16") == ["Neural Engine", "GPU", "CPU"]  # its shapes are fixed
    mac.runs("14.7")  # which refuses hints
    assert devices("kokoro_prosody", "float16") == ["Neural Engine", "CPU"]
    assert devices("kokoro_tail", "float32") == ["GPU", "CPU"]
    mac.runs("27.0", reported="16.0")  # as a Python that was built against an older SDK sees it
    assert devices("kokoro_tail", "float32") == ["CPU"]


@pytest.mark.parametrize("version", ["", "13.6"])
def test_without_core_ml_auto_is_milrun_and_coreml_is_refused(mac, version):
    mac.runs(version)
    assert ModelStore().backend == "numpy"
    with pytest.raises(StoreError, match="needs macOS 14"):
        ModelStore(backend="coreml")


def test_doctor_races_a_stage_and_later_runs_use_the_winner(mac, store, cli, tmp_path, monkeypatch):
    entry = store.stored("kokoro_source")
    shutil.copytree(entry.folder, tmp_path / "home" / "models" / entry.folder.name)
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(sys.path))
    monkeypatch.setenv("SONANT_HOME", str(tmp_path / "home"))
    mac.fails({GPU: "noise"})
    done = cli("doctor", "--speed", "--json", "--backend", "coreml")
    report = json.loads(done.stdout)
    [timing] = report["stages"].values()
    assert (report["platform"], timing["choice"], timing["lengths"]) == (
        "macOS 15.5, Apple M1",
        "CPU",
        [50, 500],
    )
    assert timing["results"]["CPU"]["seconds"] == pytest.approx([0.6, 0.6])
    assert timing["results"]["GPU"]["agreement_db"] < 50
    assert timing["results"]["CPU"]["ops"] == {"CPU": 4}
    [row] = json.loads(cli("doctor", "kokoro_source", "--json", "--backend", "coreml").stdout)["models"]
    assert (row["device"], row["ops"]) == ("CPU", "4 CPU")

    mac.calls()
    later = ModelStore(tmp_path / "home")
    later.load("kokoro_source").predict(entry.probe_inputs())
    later.settle()
    assert later.devices()["kokoro_source"]["device"] == "CPU"
    assert [call.split()[:2] for call in mac.calls()] == [["open", CPU]]


def test_parakeet_is_raced_and_runs_in_its_workers(mac, hub, tmp_path):
    """With small random weights, against what transformers recorded."""
    stages = (
        replace(ENCODER, integers=()),
        *(replace(each, integers=(), tables={}) for each in (PREDICTOR, JOINT)),
    )
    small = replace(PARAKEET, packages=stages, weights=tiny.MODEL.weights, reader="small_parakeet:read")
    store = ModelStore(tmp_path / "home", data_dir=tmp_path / "data", models=[small])
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("TEST_MAC")  # the builder needs the real coremltools
        store.prepare("parakeet")
        call_once("sonant_models.builder.jobs:build_variants", store.layout, small, stages[0], "float16")
    model, recorded = Parakeet(store), np.load(Path(__file__).with_name("transcription_references.npz"))
    store.run(chain.DECODE_STAGES, chain.decode, [model.encode(small_parakeet.sound(1))])
    store.settle()
    mac.calls()

    frames = model.encode(small_parakeet.sound(13))
    assert snr_db(recorded["13.frames"], frames[:, ::10]) > 40
    assert mac.calls() == [f"predict {NE} padded"]
    [emissions] = store.run(chain.DECODE_STAGES, chain.decode, [frames])
    assert [each.token_id for each in emissions] == [n for n in recorded["13.steps"][:, 0] if n != BLANK_ID]
    assert set(mac.calls()) == {f"predict {NE}"}
    assert len(model.encode(small_parakeet.sound(251))) == 251  # too long for the fixed shape
    assert mac.calls() == [f"predict {NE}"]


def test_kokoro_sends_its_workers_under_a_megabyte_for_each_second_of_speech(
    mac, store, tmp_path, monkeypatch
):
    """With the real stages: one is Core ML's, and the worker runs the others on milrun."""
    store.prepare("kokoro")
    on_mac = ModelStore(tmp_path / "home")
    on_mac.precision = "float32"  # the packages that are built already
    on_mac.layout.cache.mkdir(parents=True)
    for name in store.select(["kokoro"]):
        for folder in (store.entry(name).folder, store.plan(name).folder):
            (on_mac.layout.cache / folder.name).symlink_to(folder)
        stage.race_records_folder(on_mac, name).mkdir()
        path = stage.race_records_folder(on_mac, name) / f"{system.system_name()}.json"
        times = {"milrun": 1, "GPU": 2, "CPU": 0.5 if name == "kokoro_tail" else 2}
        results = {device: RaceResult([seconds] * 2) for device, seconds in times.items()}
        race_record.RaceRecord(store.package(name), path, store.entry(name).digest, results=results).write()

    model = Kokoro(on_mac)
    utterance = model.encode("həlˈO wˈɜɹld.", np.full(Kokoro.VOICE_SHAPE, 0.05, np.float32))
    expected = model.speak(utterance)
    on_mac.settle()
    mac.calls()
    crossed, send, recv = [], Connection.send, Connection.recv
    monkeypatch.setattr(
        Connection, "send", lambda self, message: crossed.append(message) or send(self, message)
    )
    monkeypatch.setattr(Connection, "recv", lambda self: crossed.append(recv(self)) or crossed[-1])
    np.testing.assert_allclose(model.speak(utterance), expected, atol=1e-3)
    assert mac.calls() == [f"predict {CPU}"]
    assert expected.nbytes < len(pickle.dumps(crossed)) < 1e6 * len(expected) / Kokoro.SAMPLE_RATE
