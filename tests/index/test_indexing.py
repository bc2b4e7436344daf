import os
import shutil
import subprocess
import sys
from pathlib import Path

import duckdb
import numpy as np
import pandas
import pyarrow.parquet as pq
import pytest

from sonant import InvalidInput, NotFound, Unavailable
from sonant.index import Index, Summary, Watcher, writer

SAMPLE = Path(__file__).parent / "version_1"


@pytest.fixture
def index(tmp_path):
    return Index(tmp_path / "index")


def spans(index):
    query = 'SELECT path, start, "end" FROM read_parquet(?) ORDER BY ALL'
    rows = duckdb.execute(query, [f"{index.path}/*.parquet"]).fetchall()
    return [(Path(path).name, start, end) for path, start, end in rows]


def test_pandas_and_duckdb_read_a_row_per_window(index, record, tmp_path):
    short = record(tmp_path / "sounds/no extension", "noise")
    record(tmp_path / "sounds/deep/longer.wav", 880, 12)
    record(tmp_path / "sounds/.trash/hidden.wav", 880)
    (tmp_path / "sounds/notes.txt").write_text("not a sound")
    (tmp_path / "sounds/dead link.wav").symlink_to("nowhere")
    os.mkfifo(tmp_path / "sounds/pipe")
    errors = {}
    summary = index.update(tmp_path / "sounds", watcher=Watcher(errors.__setitem__))

    assert summary == Summary(embedded=2, unreadable=2)
    assert "not audio" in errors[str(tmp_path / "sounds/notes.txt")]
    assert spans(index) == [("longer.wav", 0, 10), ("longer.wav", 2, 12), ("no extension", 0, 1)]
    vector = pandas.read_parquet(index.path).set_index("path").embedding[str(short)]
    np.testing.assert_allclose(vector, index.embedder.embed(short).embedding, atol=1e-6)
    metadata = pq.read_metadata(index.path / "part-00000.parquet").metadata
    assert metadata[b"sonant.format_version"] == b"1"
    assert metadata[b"sonant.model"].startswith(b"laion/clap-htsat-fused@365dea6")


def test_changes_are_brought_up_to_date(index, record, tmp_path, monkeypatch):
    monkeypatch.setattr(writer, "PART_ROWS", 2)
    sounds = tmp_path / "sounds"
    for name in "abc":
        record(sounds / name, 440)
    index.update(sounds)
    before = (index.path / "part-00000.parquet").stat().st_mtime_ns
    assert index.update(sounds) == Summary(unchanged=3)
    assert (index.path / "part-00000.parquet").stat().st_mtime_ns == before

    record(sounds / "a", "noise", 2)
    (sounds / "b").rename(sounds / "d")
    assert index.update(sounds) == Summary(embedded=2, unchanged=1, removed=1)
    assert spans(index) == [("a", 0, 2), ("c", 0, 1), ("d", 0, 1)]

    (sounds / "c").write_bytes(b"no longer audio")
    assert index.update(sounds) == Summary(unchanged=2, unreadable=1)
    assert {Path(hit.path).name for hit in index.nearest(np.ones(512))} == {"a", "d"}


def test_other_folders_stay_unless_pruned(index, record, tmp_path):
    index.update(record(tmp_path / "sounds 2/a", 440).parent)
    (tmp_path / "sounds 2").rename(tmp_path / "unplugged")
    (tmp_path / "sounds").mkdir()
    with pytest.raises(NotFound, match="connected"):
        index.update(tmp_path / "sounds 2")
    assert index.update(tmp_path / "sounds") == Summary()
    assert spans(index) == [("a", 0, 1)]
    assert index.update(tmp_path / "sounds", prune=True) == Summary(removed=1)
    assert spans(index) == index.nearest(np.ones(512)) == []


def test_an_index_inside_its_library_is_not_indexed(record, tmp_path):
    record(tmp_path / "a", 440)
    Index(tmp_path / "index").update(tmp_path)
    assert Index(tmp_path / "index").update(tmp_path) == Summary(unchanged=1)


def test_what_is_not_this_index_is_left_alone(index, record, tmp_path):
    sounds = record(tmp_path / "sounds/a", 440).parent
    with pytest.raises(InvalidInput, match="not an index"):
        Index(sounds).update(sounds)
    assert [path.name for path in sounds.iterdir()] == ["a"]

    index.update(sounds, hop=5)
    with pytest.raises(InvalidInput, match="hop of 5 s"):
        index.update(sounds, hop=2)
    with writer.writing(index.path, index.model, None), pytest.raises(Unavailable, match="Another process"):
        index.update(sounds)
    pandas.DataFrame({"price": [1]}).to_parquet(index.path / "sales.parquet")
    with pytest.raises(InvalidInput, match="not written by Sonant"):
        index.update(sounds)


def test_models_are_never_mixed(index, record, tmp_path):
    sound = record(tmp_path / "sounds/a", 440)
    other = Index(shutil.copytree(SAMPLE, tmp_path / "other"))
    for use in (other.update, other.search_like, lambda _: other.search("dog")):
        with pytest.raises(InvalidInput, match="model sample@1"):
            use(sound)
    index.update(sound)
    shutil.copy(SAMPLE / "part-00000.parquet", index.path / "part-00001.parquet")
    with pytest.raises(InvalidInput, match="cannot be compared"):
        index.nearest(np.ones(512))


def test_format_version_1_opens(tmp_path):
    hits = Index(shutil.copytree(SAMPLE, tmp_path / "index")).nearest([0, 0.6, 0.8] + [0] * 509)
    assert [(hit.path, hit.start, hit.end, round(hit.score, 6)) for hit in hits] == [
        ("/sounds/pluie d'été.flac", 2.5, 12.5, 0.8),
        ("/sounds/pluie d'été.flac", 0, 10, 0.6),
        ("/sounds/dog.ogg", 0, 5, 0),
    ]


def test_a_later_format_and_a_damaged_part_are_named(index):
    part = shutil.copytree(SAMPLE, index.path) / "part-00000.parquet"
    whole = part.read_bytes()
    pq.write_table(pq.read_table(part).replace_schema_metadata({"sonant.format_version": "2"}), part)
    with pytest.raises(InvalidInput, match="version 2"):
        index.nearest(np.ones(512))
    for damaged in (whole[:-100], whole[:2000] + b"flip" + whole[2004:]):
        part.write_bytes(damaged)
        with pytest.raises(InvalidInput, match=r"part-00000\.parquet in the index is damaged"):
            index.nearest(np.ones(512))


# Dies just before or just after the nth rename, the only step that changes an index.
KILLED_UPDATE = """
import itertools, os, signal, sys
from sonant.index import Index, writer

writer.SAVE_SECONDS, writer.PART_ROWS = 0, 2
steps, rename = itertools.count(), os.replace

def replace(draft, target):
    for act in (lambda: rename(draft, target), lambda: None):
        if str(target).endswith(".parquet") and next(steps) == int(sys.argv[3]):
            os.kill(os.getpid(), signal.SIGKILL)
        act()

os.replace = replace
Index(sys.argv[1]).update(sys.argv[2])
"""


@pytest.mark.parametrize("step", [0, 1, 2, 5])
def test_a_killed_update_resumes_with_nothing_lost_or_doubled(index, record, tmp_path, step):
    sounds = record(tmp_path / "sounds/a", 440).parent
    record(sounds / "kept", 440)
    index.update(sounds)
    for name in "abc":
        record(sounds / name, 880, 2)
    killed = subprocess.run([sys.executable, "-c", KILLED_UPDATE, index.path, sounds, str(step)], check=False)
    assert killed.returncode == -9
    names = [name for name, _, _ in spans(index)]
    assert names == {0: ["a", "kept"], 1: ["kept"], 2: ["kept"], 5: ["a", "b", "kept"]}[step]

    assert index.update(sounds).embedded == (1 if step == 5 else 3)
    assert spans(index) == [("a", 0, 2), ("b", 0, 2), ("c", 0, 2), ("kept", 0, 1)]
    assert not list(index.path.glob(".*"))
