"""Integers are used only where they passed a check, and packed weights only while they are whole."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import tiny
from tiny import open_store

import milrun
from milrun import fingerprint
from sonant_models.builder.planning import make_plans
from sonant_models.store.hashes import Hashes

INTEGERS = {"integers": ("int8", "int16"), "integer_tolerance_db": 45}


@pytest.fixture
def engine(monkeypatch):
    """milrun, on a processor whose integers have the signal-to-noise ratios that the test sets."""
    ratios_db, load = {}, milrun.load

    class Rounding:
        def __init__(self, path, optimize=True, products="float32", cache=None):
            self.products, self._model = products, load(path, optimize=False)

        def predict(self, inputs):
            error = 10 ** (-ratios_db.get(self.products, np.inf) / 20)
            return {
                name: array * np.float32(1 + error) for name, array in self._model.predict(inputs).items()
            }

    monkeypatch.setattr(milrun, "load", Rounding)
    monkeypatch.setattr(milrun, "available_products", lambda: (*ratios_db, "float32"))
    return ratios_db


def checked(store):
    """In this process, where the engine is the test's."""
    make_plans(store.layout, store.model("tiny"), [store.plan("tiny")])
    return store.load("tiny").products


@pytest.mark.parametrize(
    ("ratios_db", "chosen"),
    [
        ({"int8": 46, "int16": 70}, "int8"),
        ({"int8": 44, "int16": 70}, "int16"),
        ({"int8": 20, "int16": 44}, "float32"),
        ({"int16": np.nan}, "float32"),
        ({}, "float32"),
    ],
)
def test_the_narrowest_products_that_pass_are_kept(home, engine, ratios_db, chosen):
    engine.update(ratios_db)
    store = open_store(home, **INTEGERS)
    assert not store.is_ready("tiny")
    assert checked(store) == chosen
    assert open_store(home, **INTEGERS).status()[0].products == chosen
    assert open_store(home, precision="float32", **INTEGERS).load("tiny").products == "float32"


@pytest.mark.parametrize("kind", ["int7", "int8"])
def test_inputs_that_are_too_hard_for_bytes_get_int16(home, engine, kind):
    engine.update({kind: 46, "int16": 70})
    store = open_store(
        home,
        too_hard_for_bytes=lambda inputs: inputs["x"].shape[1] == 1,
        **INTEGERS | {"integers": (kind, "int16")},
    )
    assert checked(store) == kind
    for rows, error in ((1, 10 ** (-70 / 20)), (5, 10 ** (-46 / 20))):
        answer = store.load("tiny").predict({"x": tiny.X[:, :rows]})["y"]
        np.testing.assert_allclose(answer, tiny.Y[:, :rows] * (1 + error), atol=1e-5)


def test_a_choice_holds_only_for_its_processor_bar_and_package(home, engine):
    engine.update(int16=70)
    store = open_store(home, **INTEGERS)
    assert checked(store) == "int16"
    assert not open_store(home, **INTEGERS | {"integer_tolerance_db": 80}).is_ready("tiny")

    engine.update(int8=10)
    assert store.plan("tiny").open().products == "float32"
    assert checked(open_store(home, **INTEGERS)) == "int16"

    record = store.plan("tiny").folder / "products.json"
    record.write_text(record.read_text().replace(store.entry("tiny").digest, "another"))
    assert store.plan("tiny").products() is None


@pytest.mark.parametrize(("name", "value"), [("CODE", "another"), ("arithmetic", lambda: "another")])
def test_new_arithmetic_repeats_the_check(home, engine, monkeypatch, name, value):
    engine.update(int8=46, int16=70)
    assert checked(open_store(home, **INTEGERS)) == "int8"

    monkeypatch.setattr(fingerprint, name, value)
    engine.update(int8=20)
    store = open_store(home, **INTEGERS)
    assert store.plan("tiny").open().products == "float32"
    assert checked(store) == "int16"


def fingerprints(**variables):
    code = "from milrun.fingerprint import *; print(CODE, arithmetic(), platform(), sep='|', end='')"
    return subprocess.check_output([sys.executable, "-c", code], env=os.environ | variables, text=True).split(
        "|"
    )


def test_the_fingerprint_follows_the_kernels_source(tmp_path):
    copy = shutil.copytree(Path(milrun.__file__).parent, tmp_path / "milrun")
    assert fingerprints(PYTHONPATH=str(tmp_path))[:2] == [fingerprint.CODE, fingerprint.arithmetic()]
    with (copy / "kernels" / "dense.py").open("a") as file:
        file.write("EDITED = True\n")
    assert fingerprints(PYTHONPATH=str(tmp_path))[0] != fingerprint.CODE


def test_processors_with_the_same_kernels_share_a_check_but_not_their_timings():
    haswell, zen, alder_lake = (
        fingerprints(NUMBA_CPU_NAME=name, NUMBA_CPU_FEATURES=f"+avx,+avx2,+fma,{more}")
        for name, more in (("haswell", "-sha"), ("znver3", "+sha"), ("alderlake", "+avxvnni"))
    )
    assert haswell[1] == zen[1] != alder_lake[1]
    assert haswell[2] != zen[2]


def test_a_read_only_store_says_when_it_loses_its_integers(home, engine, monkeypatch, caplog):
    engine.update(int8=46, int16=70)
    checked(open_store(home, **INTEGERS))
    monkeypatch.setattr(os, "access", lambda path, mode: mode != os.W_OK)
    monkeypatch.setattr(fingerprint, "platform", lambda: "another with the same kernels")
    assert (open_store(home, **INTEGERS).load("tiny").products, caplog.text) == ("int8", "")

    monkeypatch.setattr(fingerprint, "CODE", "another")
    assert open_store(home, **INTEGERS).load("tiny").products == "float32"
    assert "tiny runs in float32" in caplog.text and "`sonant models build tiny`" in caplog.text


def test_a_check_by_a_release_that_recorded_no_fingerprint_is_repeated(home):
    store = open_store(home, **INTEGERS)
    plan = store.plan("tiny")
    plan.folder.mkdir()
    terms = {"package": plan.entry.digest, "needed_db": 45}
    old = {"terms": terms, "available": plan.available(), "found_db": {"int8": 99}, "products": "int8"}
    (plan.folder / "products.json").write_text(json.dumps(old))
    assert not store.is_ready("tiny")
    store.load("tiny")
    assert plan.is_checked()


def test_the_plan_for_an_earlier_releases_integers_is_removed(home, engine):
    engine.update(int8=46, int16=70)
    earlier = open_store(home, **INTEGERS | {"integers": ("int16",)})
    exact, store = open_store(home, precision="float32", **INTEGERS), open_store(home, **INTEGERS)
    assert [checked(each) for each in (earlier, store, exact)] == ["int16", "int8", "float32"]
    assert {path.suffix for path in store.layout.cache.glob("tiny.*.plan.*")} == {".int8-int16", ".float32"}


def test_an_import_gets_a_check_of_its_own(home):
    store = open_store(home, **INTEGERS)
    store.import_package("tiny", open_store(home, precision="palette8").entry("tiny").model)
    record = json.loads((store.plan("tiny").folder / "products.json").read_text())
    assert record["terms"]["package"] == store.edition("tiny")
    assert store.is_ready("tiny")


def test_a_read_only_store_of_an_earlier_release_runs_as_it_is(home, monkeypatch):
    monkeypatch.setattr(os, "access", lambda path, mode: mode != os.W_OK)
    store = open_store(home, tables={"squares": "tiny.packages:squares"}, **INTEGERS)
    assert store.is_ready("tiny")
    assert store.load("tiny").products == "float32"
    assert store.table("tiny", "squares").tolist() == [0, 1, 4]


def packed_file(home):
    store = open_store(home)
    store.load("tiny")
    [packed] = (store.plan("tiny").folder / "packed").glob("*.plan")
    return packed


def change_a_weight(packed, seconds_later=0):
    data, before = packed.read_bytes(), packed.stat()
    one_weight = tiny.WEIGHT[0, 0].tobytes()
    assert one_weight in data
    packed.write_bytes(data.replace(one_weight, np.float32(9).tobytes()))
    os.utime(packed, ns=(before.st_atime_ns, before.st_mtime_ns + seconds_later * 10**9))


def assert_right(home):
    np.testing.assert_allclose(open_store(home).load("tiny").predict({"x": tiny.X})["y"], tiny.Y, atol=1e-5)


@pytest.mark.parametrize("hashes_survive", [True, False])
def test_damaged_packed_weights_are_packed_again(home, hashes_survive):
    change_a_weight(packed := packed_file(home))
    if not hashes_survive:
        packed.with_name("hashes.json").write_bytes(b"")
    assert_right(home)


def test_a_read_only_store_does_without_damaged_packed_weights(home, monkeypatch):
    def refuse(path, missing_ok=False):
        raise PermissionError

    change_a_weight(packed_file(home), seconds_later=5)
    monkeypatch.setattr(os, "access", lambda path, mode: mode != os.W_OK)
    monkeypatch.setattr(Path, "unlink", refuse)
    assert_right(home)


def test_verify_reads_the_packed_weights_too(home, monkeypatch):
    """A failing disk changes bytes and no times."""
    monkeypatch.setattr(Hashes, "_stat_key", lambda self, name: [1, 1, 1, 1])
    change_a_weight(packed_file(home))
    assert open_store(home).verify("tiny") == "ready"
    assert_right(home)


def test_another_packages_packed_weights_are_not_taken(home):
    other = open_store(home, precision="palette8")
    other.load("tiny")
    folder = packed_file(home).parent
    shutil.copytree(other.plan("tiny").folder / "packed", folder, dirs_exist_ok=True)
    assert_right(home)


def test_making_ready_packs_what_a_new_release_would(home):
    (packed := packed_file(home)).unlink()
    open_store(home).make_ready("tiny")
    assert packed.exists()


def test_no_stage_that_timing_or_pitch_comes_from_tries_integers(store):
    stages = ("kokoro_albert", "kokoro_duration", "kokoro_prosody", "kokoro_source")
    assert {store.load(name).products for name in stages} == {"float32"}
