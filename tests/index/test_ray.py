"""A real cluster of two nodes on loopback, driven by the command."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas
import pytest

from sonant import Settings
from sonant.index import Index, Summary
from sonant.models.store import open_store

from .tagged import TAKE

pytestmark = pytest.mark.skipif(find_spec("ray") is None, reason="needs the ray extra")

FILES = 96


def on_two_nodes(sounds, index, *options):
    with tempfile.TemporaryDirectory() as home:  # short, since Ray puts sockets in it
        # Without this file a head node probes cloud metadata services, even with usage reporting off.
        Path(home, "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
        environment = os.environ | {
            "HOME": home,
            "RAY_TMPDIR": home,
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_USAGE_STATS_REPORT_URL": "nowhere",  # or the head node reports that reporting is off
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # on every system, keeps Ray on loopback
            "RAY_raylet_start_wait_time_s": "300",  # these two for busy machines
            "RAY_worker_niceness": "0",
            "SONANT_HOME": str(open_store(Settings()).home),
            "HF_HUB_OFFLINE": "1",
        }
        script = [sys.executable, Path(__file__).with_name("two_nodes.py"), sounds, index, *options]
        done = subprocess.run(
            script, env=environment, capture_output=True, text=True, timeout=600, check=False
        )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout.splitlines()[-1])


def test_a_cluster_that_loses_a_worker_writes_the_same_index(record, tmp_path):
    sounds = tmp_path / "sounds"
    for number in range(FILES):
        record(sounds / f"{number:02}.wav", 200 + 10 * number, 0.5)
    record(sounds / "longer.wav", "noise", 12)
    (sounds / "notes.txt").write_text("not a sound")
    (sounds / "cut.wav").write_bytes(b"RIFF")
    shutil.copy(sounds / "95.wav", sounds / "twin.wav")
    alone = Index(tmp_path / "alone")
    alone.update([*sounds.glob("[09]5.wav"), *sounds.glob("[lt]*.wav")])

    report = on_two_nodes(sounds, tmp_path / "shared")
    assert report["status"] == 3, report["stderr"]
    assert (
        report["stdout"]
        == f"{FILES + 1} embedded, 0 unchanged, 0 removed, 1 unreadable, 1 copied, 1 not audio\n"
    )
    assert "cut.wav: The file is not audio" in report["stderr"]
    assert report["nodes_with_workers"] == 2
    assert 0 < report["rows_at_kill"] < FILES

    expected, got = (
        pandas.read_parquet(tmp_path / name).sort_values(["path", "start"]) for name in ("alone", "shared")
    )
    names = [*(f"{number:02}.wav" for number in range(FILES)), "longer.wav", "longer.wav", "twin.wav"]
    assert [Path(path).name for path in got.path] == names
    got, columns = got[got.path.isin(expected.path)], expected.columns.drop(["embedding", "speech"])
    np.testing.assert_allclose(np.stack(got.embedding), np.stack(expected.embedding), atol=1e-6)
    assert got[columns].values.tolist() == expected[columns].values.tolist()
    moved = Index(tmp_path / "shared").update(sounds.rename(tmp_path / "moved"))
    assert moved == Summary(moved=FILES + 2, unreadable=1, not_audio=1)


@pytest.mark.parakeet
def test_a_cluster_reads_tags_and_transcribes(talk, tmp_path):
    (sounds := tmp_path / "sounds").mkdir()
    (sounds / "take.wav").write_bytes(TAKE)
    shutil.copy(talk.path, sounds)
    report = on_two_nodes(sounds, tmp_path / "index", "--words")
    assert report["status"] == 0, report["stderr"]
    index = Index(tmp_path / "index")
    assert [hit.sentence for hit in index.search("the window", by="words")] == talk.sentences[1:]
    assert [hit.tag for hit in index.search("foghorn", by="tags")] == ["Harbour foghorn"]


def test_no_cluster_is_ever_started_for_the_user(cli, record, tmp_path):
    done = cli("embed", record(tmp_path / "a.wav", 440), "-o", tmp_path / "index", "--ray", "local")
    assert b"address of a running Ray cluster" in done.stderr
