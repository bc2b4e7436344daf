"""The store through first runs, kills, full disks, damage and imports."""

import io
import logging
import os
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
import tiny
from tiny import open_store, packages

from sonant_models import InvalidModelInput, ModelStore, Preparation, StoreError, UnknownModel
from sonant_models.child import Child
from sonant_models.store import hashes
from sonant_models.store.progress import Preparations

# A third model is its folder, and one line in the catalog.
FIRST_RUN = """
import sys, numpy, tiny, sonant_models.catalog
sonant_models.catalog.FOLDERS.append("tiny")
model = sonant_models.ModelStore(sys.argv[1], "numpy").load("tiny")
numpy.testing.assert_allclose(model.predict({"x": tiny.X})["y"], tiny.Y, atol=1e-5)
assert not {"coremltools", "huggingface_hub", "librosa", "onnx"} & sys.modules.keys()
"""


def assert_right(store, expected=tiny.Y, within=1e-5):
    np.testing.assert_allclose(store.load("tiny").predict({"x": tiny.X})["y"], expected, atol=within)


def start_first_run(home):
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    command = [sys.executable, "-c", FIRST_RUN, home]
    return subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, start_new_session=True)


def folders(home):
    return sorted(
        path.name for path in (home / "models").glob("*tiny*") if path.is_dir() and ".plan." not in path.name
    )


def weights_of(store):
    return next(store.entry("tiny").model.rglob("weight.bin"))


@pytest.mark.parametrize(
    ("precision", "within", "bytes_per_weight"),
    [("float32", 1e-5, 4), ("float16", 3e-3, 2), ("palette8", 5e-2, 1)],
)
def test_a_built_store_needs_no_network(home, hub, precision, within, bytes_per_weight):
    store = open_store(home, precision=precision)
    assert_right(store, within=within)
    assert weights_of(store).stat().st_size // tiny.WEIGHT.size == bytes_per_weight
    assert hub.requests == []


def test_offline_without_a_store_says_what_to_do(tmp_path, hub, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    with pytest.raises(StoreError, match=r"Cannot download.*Connect to the network.*sonant models build"):
        open_store(tmp_path).load("tiny")


def test_a_hub_that_cannot_be_reached_is_tried_once(tmp_path, hub):
    hub.hangs_up = True
    with pytest.raises(StoreError, match="Connect to the network"):
        open_store(tmp_path).load("tiny")
    assert hub.requests.count(hub.requests[0]) == 1


def test_closing_a_child_fails_its_call_with_the_cause():
    with ThreadPoolExecutor(8) as pool:
        for _ in range(3):
            children = [Child() for _ in range(8)]
            calls = [pool.submit(child.call, "time:sleep", 600) for child in children]
            for child in children:
                child.close()
            assert {str(call.exception()) for call in calls} == {"was ended by SIGKILL"}


def test_a_child_that_is_starting_ignores_ctrl_c(capfd):
    with closing(Child()) as child:
        child._process.send_signal(signal.SIGINT)
        assert child.call("math:sqrt", 9) == 3
    assert capfd.readouterr().err == ""


def test_with_no_home_folder_all_that_is_cached_goes_to_the_store(tmp_path, hub, monkeypatch):
    (tmp_path / "file").touch()  # nothing can be made under it, even by root
    monkeypatch.setenv("HOME", str(tmp_path / "file"))
    for name in "HF_HOME", "NUMBA_CACHE_DIR", "XDG_CACHE_HOME":
        monkeypatch.delenv(name, raising=False)
    with start_first_run(store := tmp_path / "store") as run:
        assert run.communicate()[1].decode().splitlines() == ["Preparing tiny. This happens once."]
    assert list(store.glob("kernels/*/*")) and list(store.glob("downloads/**/model.safetensors"))


def test_a_killed_download_then_two_first_runs_at_once(tmp_path, hub):
    hub.stalls = True
    with start_first_run(tmp_path) as run:
        assert hub.stalled.wait(120)
        os.killpg(run.pid, signal.SIGKILL)
    assert open_store(tmp_path).status()[0].state == "missing"

    hub.stalls = False
    runs = [start_first_run(tmp_path), start_first_run(tmp_path)]
    said = b"".join(run.communicate()[1] for run in runs).decode()
    assert [run.returncode for run in runs] == [0, 0], said
    assert set(said.splitlines()) == {"Preparing tiny. This happens once."}
    assert "Failed to load" not in said
    assert folders(tmp_path) == ["tiny.float32.1"]


def test_a_killed_build_is_cleared_and_a_damaged_download_replaced(tmp_path, hub):
    with pytest.raises(StoreError, match=r"ended by SIGKILL.*memory"):
        open_store(tmp_path, model=replace(tiny.MODEL, probes=(packages.killed,))).load("tiny")
    assert open_store(tmp_path).status()[0].state == "missing"

    next((tmp_path / "hub").rglob("model.safetensors")).write_bytes(bytes(len(tiny.CHECKPOINT)))
    assert_right(open_store(tmp_path))
    assert folders(tmp_path) == ["tiny.float32.1"]


def test_wrong_weights_are_never_built(tmp_path, hub):
    hub.body = tiny.CHECKPOINT[:-4] + bytes(4)
    with pytest.raises(StoreError, match="arrived damaged"):
        open_store(tmp_path).load("tiny")


def test_no_room_is_named_and_leaves_nothing(tmp_path, hub, monkeypatch):
    store = open_store(tmp_path)
    monkeypatch.setenv("TEST_FILE_BYTES", "10000")
    with pytest.raises(StoreError, match=r"Hugging Face cache.*Free some space.*HF_HOME"):
        store.load("tiny")
    monkeypatch.setenv("TEST_FILE_BYTES", str(len(tiny.CHECKPOINT) + 1))  # the package is a little larger
    with pytest.raises(StoreError, match=r"model store.*Free some space.*SONANT_HOME"):
        store.load("tiny")
    assert folders(tmp_path) == []


def flip_a_bit(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 1
    before = path.stat()
    path.write_bytes(data)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


@pytest.mark.parametrize(
    "name", ["weight.bin", "model.mlmodel", "Manifest.json", "probe.npz", "receipt.json"]
)
@pytest.mark.parametrize("harm", [flip_a_bit, os.unlink, lambda path: os.truncate(path, 10)])
def test_damage_to_any_file_is_seen(home, name, harm):
    store = open_store(home)
    assert store.status()[0].state == "ready"
    harm(next(store.entry("tiny").folder.rglob(name)))
    assert store.status(thorough=name == "receipt.json")[0].state == "damaged"


def test_new_times_alone_are_no_damage(home):
    weights_of(open_store(home)).touch()
    assert open_store(home).status()[0].state == "ready"


def test_a_damaged_package_is_rebuilt(home, hub):
    flip_a_bit(weights_of(open_store(home)))
    assert_right(open_store(home))
    assert open_store(home).status(thorough=True)[0].state == "ready"


def test_a_new_version_replaces_the_old_and_can_be_imported_elsewhere(home, hub):
    newer = open_store(home, version=2, network="tiny.packages:negated")
    assert_right(newer, -tiny.Y)
    assert "tiny.float32.1" not in folders(home)
    assert newer.edition("tiny") == "tiny.2"

    store = open_store(home, precision="float16")
    store.import_package("tiny", newer.entry("tiny").model)
    assert_right(store, -tiny.Y)
    assert store.status()[0].precision == "imported"
    assert not list(home.glob("models/*.imported"))

    flip_a_bit(weights_of(store))
    with pytest.raises(StoreError, match="imported tiny is damaged"):
        open_store(home).load("tiny")
    store.remove("tiny")
    assert folders(home) == []


def test_an_import_replaces_another_only_when_it_is_told_to(home):
    first, second = (open_store(home, precision=p).stored("tiny").model for p in ("float16", "palette8"))
    store = open_store(home)
    store.import_package("tiny", first)
    store.import_package("tiny", first)
    kept = weights_of(store).read_bytes()
    with pytest.raises(InvalidModelInput, match="--replace"):
        store.import_package("tiny", second)
    assert weights_of(store).read_bytes() == kept
    store.import_package("tiny", second, replace=True)
    assert weights_of(store).read_bytes() != kept

    flip_a_bit(weights_of(store))
    store.import_package("tiny", first)
    assert weights_of(store).read_bytes() == kept


def test_removing_spares_the_users_own_files_in_the_data_folder(home):
    store = open_store(home)
    source = shutil.copytree(store.stored("tiny").model, store.layout.data / "tiny-tuned.mlpackage")
    store.import_package("tiny", source)
    store.remove("tiny")
    assert list(store.layout.data.glob("tiny*")) == [source]


def test_a_store_runs_the_edition_that_it_named_or_none(home, tmp_path):
    stock, other_process = open_store(home), open_store(home)
    assert stock.edition("tiny") == ""
    other_process.import_package("tiny", open_store(home, precision="palette8").entry("tiny").model)
    assert_right(stock)
    assert stock.edition("tiny") == ""

    imported = open_store(home)
    assert imported.edition("tiny") != ""
    other_process.remove("tiny")
    with pytest.raises(StoreError, match="replaced or removed while in use"):
        imported.load("tiny")


def test_an_import_takes_its_assets_from_the_store_and_is_writable(home, hub, tmp_path):
    asset = replace(tiny.MODEL.weights, path="tokenizer.json")
    store = open_store(home, assets=(asset,))
    (store.entry("tiny").folder / asset.name).write_text("{}")
    source = shutil.copytree(
        open_store(home, precision="float16").entry("tiny").model, tmp_path / "x.mlpackage"
    )
    (source / "Data").chmod(0o555)
    store.import_package("tiny", source)
    (source / "Data").chmod(0o755)
    assert (store.asset("tiny", asset).read_text(), hub.requests) == ("{}", [])
    assert (store.entry("tiny").model / "Data").stat().st_mode & 0o200


def test_a_warm_start_reads_no_weights_until_their_hashes_are_old(home, monkeypatch):
    assert_right(open_store(home))
    read, real = [], hashes.file_sha256
    monkeypatch.setattr(hashes, "file_sha256", lambda path: read.append(path.name) or real(path))
    assert_right(open_store(home))
    assert read == []
    monkeypatch.setattr(hashes, "REREAD_AFTER_SECONDS", 0)
    assert open_store(home).is_ready("tiny")
    assert "weight.bin" in read


def test_a_first_run_is_reported_holds_up_no_other_model_and_keeps_its_extras(
    home, hub, tmp_path, monkeypatch
):
    monkeypatch.setenv("HF_TOKEN", "hf_stale")
    new = replace(
        tiny.MODEL, name="new", packages=(replace(tiny.PACKAGE, name="new"),), probes=(packages.probe_new,)
    )
    store = ModelStore(home, "numpy", models=[tiny.MODEL, new])
    hub.stalls = True
    with ThreadPoolExecutor() as pool:
        preparing = [pool.submit(store.prepare, "new") for _ in range(2)]
        assert hub.stalled.wait(120)
        assert_right(store)
        ready, [under_way] = store.is_ready("new"), store.preparing()
        hub.release.set()
        assert [future.result() for future in preparing] == [None, None]
    assert (ready, replace(under_way, fraction=None)) == (False, Preparation("new", "downloading", None))
    assert (store.is_ready("new"), store.preparing()) == (True, [])

    shutil.rmtree(tmp_path / "hub")
    assert [path.name for path in store.extras_folder("new").iterdir()] == ["published.bin"]
    with pytest.raises(StoreError, match=r"Cannot download voices/withdrawn\.bin"):
        store.fetch_extra("new", new.extras[1])


def test_a_log_line_is_not_written_across_the_bars(monkeypatch):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    monkeypatch.setattr(logging.getLogger(), "handlers", [handler := logging.StreamHandler()])
    with Preparations().tracking("tiny"):
        logging.getLogger().warning("a request")
    erase_line = "\x1b[2K"
    assert "Preparing tiny" in terminal.getvalue()
    assert f"{erase_line}a request\n" in terminal.getvalue()
    assert handler.stream is terminal


def test_a_build_that_meets_a_bug_names_it_and_not_memory(tmp_path, hub, caplog):
    with pytest.raises(StoreError, match=r"failed with KeyError: 'no such layer'\. Please report"):
        open_store(tmp_path, model=replace(tiny.MODEL, probes=(packages.faulty,))).prepare("tiny")
    assert "in faulty" in caplog.text


def test_a_name_is_a_package_a_model_or_a_family(tmp_path):
    store = ModelStore(tmp_path)
    assert store.select(["kokoro_tail", "clap"]) == ["clap_audio", "clap_text", "kokoro_tail"]
    assert len(store.select(["kokoro"])) == 8
    for ask in (store.prepare, store.is_ready, store.load, lambda name: store.select([name])):
        with pytest.raises(UnknownModel, match="no model 'whisper'"):
            ask("whisper")
