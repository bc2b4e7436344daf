"""A real cluster of two nodes on loopback, driven by the command."""

import json
import os
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas
import pytest

from sonant.index import Index

pytestmark = pytest.mark.skipif(find_spec("ray") is None, reason="needs the ray extra")

FILES = 96


def test_a_cluster_that_loses_a_worker_writes_the_same_index(record, tmp_path):
    sounds = tmp_path / "sounds"
    for number in range(FILES):
        record(sounds / f"{number:02}.wav", 200 + 100 * (number % 5), 0.5)
    record(sounds / "longer.wav", "noise", 12)
    (sounds / "notes.txt").write_text("not a sound")
    alone = Index(tmp_path / "alone")
    alone.update([*sorted(sounds.glob("0[0-4].wav")), sounds / "longer.wav"])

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
            "SONANT_HOME": str(alone.embedder.settings.store.home),
            "HF_HUB_OFFLINE": "1",
        }
        script = [sys.executable, Path(__file__).with_name("two_nodes.py"), sounds, tmp_path / "shared"]
        done = subprocess.run(
            script, env=environment, capture_output=True, text=True, timeout=600, check=False
        )
    assert done.returncode == 0, done.stderr
    report = json.loads(done.stdout.splitlines()[-1])
    assert report["status"] == 0, report["stderr"]
    assert report["stdout"] == f"{FILES + 1} embedded, 0 unchanged, 0 removed, 1 unreadable\n"
    assert "notes.txt: The file is not audio" in report["stderr"]
    assert report["nodes_with_workers"] == 2
    assert 0 < report["rows_at_kill"] < FILES

    expected, got = (
        pandas.read_parquet(tmp_path / name).sort_values(["path", "start"]) for name in ("alone", "shared")
    )
    assert [Path(path).name for path in got.path] == [f"{n:02}.wav" for n in range(FILES)] + [
        "longer.wav"
    ] * 2
    twins = [*(number % 5 for number in range(FILES)), 5, 6]  # the same five sounds, over and over
    np.testing.assert_allclose(np.stack(got.embedding), np.stack(expected.embedding)[twins], atol=1e-6)
    columns = expected.columns.drop("embedding")
    assert got[got.path.isin(expected.path)][columns].values.tolist() == expected[columns].values.tolist()
    assert Index(tmp_path / "shared").update(sounds).embedded == 0


def test_no_cluster_is_ever_started_for_the_user(cli, record, tmp_path):
    done = cli("embed", record(tmp_path / "a.wav", 440), "-o", tmp_path / "index", "--ray", "local")
    assert b"address of a running Ray cluster" in done.stderr
