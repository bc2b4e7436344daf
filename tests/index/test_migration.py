"""Both samples of format 1 were written by commit 65df698: `version_1_clap` with the stock model."""

import os
import shutil
from pathlib import Path

import duckdb
import numpy as np
import pandas
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest
import xxhash

from sonant import Index, NotFound
from sonant.index import Summary

HERE = Path(__file__).parent
MTIME_NS = 1_700_000_000 * 10**9
FILES = {"kit 1/hit.wav": (300, 1), "kit 2/hit.wav": (900, 1), "noise.wav": ("noise", 12)}


@pytest.fixture
def sounds(record, tmp_path):
    """The files that the sample was made of, in /sounds."""
    for name, sound in FILES.items():
        os.utime(record(tmp_path / "sounds" / name, *sound), ns=(MTIME_NS, MTIME_NS))
    return tmp_path / "sounds"


@pytest.fixture
def old(index, tmp_path):
    """The sample's rows, in an index whose paths lead to this test's folder."""
    for part in shutil.copytree(HERE / "version_1_clap", index.path).iterdir():
        rows = pq.read_table(part)
        pq.write_table(
            rows.set_column(0, "path", pc.utf8_replace_slice(rows["path"], 0, 0, str(tmp_path))), part
        )
    return table(index)


def table(index):
    parts = map(pandas.read_parquet, index.path.glob("*.parquet"))
    return pandas.concat(parts).sort_values(["path", "start"], ignore_index=True)


def check_migrated(index, old, sounds):
    new = table(index)
    assert new.path.tolist() == [str(sounds / name) for name in [*FILES, "noise.wav"]]
    assert new.digest.tolist() == [xxhash.xxh128(Path(path).read_bytes()).hexdigest() for path in new.path]
    pandas.testing.assert_frame_equal(new[old.columns[1:]], old[old.columns[1:]], check_exact=True)
    assert (index.describe().format, index.embedder.heard) == (3, [])


def test_format_1_opens(tmp_path):
    hits = Index(shutil.copytree(HERE / "version_1", tmp_path / "index")).nearest([0, 0.6, 0.8] + [0] * 509)
    assert [(hit.path, hit.end, round(hit.score, 6)) for hit in hits] == [
        ("/sounds/pluie d'été.flac", 12.5, 0.8),
        ("/sounds/dog.ogg", 5, 0),
    ]


def test_format_1_is_searched_on_a_read_only_disk_with_its_drive_unplugged(index, monkeypatch):
    shutil.copytree(HERE / "version_1_clap", index.path)
    before = {path: path.read_bytes() for path in index.path.iterdir()}
    monkeypatch.setattr(os, "access", lambda *_: False)  # as on a read-only disk, even for root
    assert index.search("white noise")[0].path == "/sounds/noise.wav"
    assert (index.describe().format, index.describe().files) == (1, 3)
    assert {path: path.read_bytes() for path in index.path.iterdir()} == before


def test_an_update_migrates_and_embeds_nothing(index, old, sounds):
    assert index.update(sounds) == Summary(unchanged=3)
    check_migrated(index, old, sounds)


def test_a_killed_migration_is_searched_and_resumed(index, old, sounds, at_each_step):
    expected = index.nearest(np.ones(512))
    for _ in at_each_step(lambda: index.update(sounds)):
        assert index.nearest(np.ones(512)) == expected
        assert index.update(sounds) == Summary(unchanged=3)
        check_migrated(index, old, sounds)


def test_an_unplugged_drive_gets_its_digests_when_it_is_back(index, old, sounds, tmp_path):
    away = sounds.rename(tmp_path / "away")
    sounds.mkdir()
    with pytest.raises(NotFound, match="connected"):
        index.update(sounds)
    assert len(index.nearest(np.ones(512))) == 3
    assert index.update(away.replace(sounds)) == Summary(unchanged=3)
    check_migrated(index, old, sounds)


def test_a_library_that_moved_before_its_migration_embeds_nothing(index, sounds):
    shutil.copytree(HERE / "version_1_clap", index.path)
    old = table(index)
    assert index.update(sounds) == Summary(moved=3)
    check_migrated(index, old, sounds)


def test_a_file_that_changed_before_the_migration_is_embedded(index, old, sounds, record):
    record(sounds / "kit 1/hit.wav", 600)
    assert index.update(sounds) == Summary(embedded=1, unchanged=2)
    assert table(index).embedding[0] @ old.embedding[0] < 0.99


def test_a_library_that_moved_to_a_disk_with_a_coarser_clock(index, sounds):
    shutil.copytree(HERE / "version_1_clap", index.path)
    for name in FILES:
        os.utime(sounds / name, ns=(MTIME_NS + 10**9,) * 2)
    assert (index.update(sounds), index.embedder.heard) == (Summary(moved=3), [])


def test_a_namesake_of_the_same_size_from_another_time_is_not_taken_for_a_moved_file(index, sounds):
    shutil.copytree(HERE / "version_1_clap", index.path)
    os.utime(sounds / "kit 1/hit.wav")
    assert index.update(sounds) == Summary(embedded=1, moved=2)
    assert index.describe().files == 3


def test_a_copy_of_one_namesake_is_not_taken_for_the_other(index, old, sounds):
    shutil.copytree(sounds / "kit 1", sounds / "kit 3")
    shutil.rmtree(sounds / "kit 2")
    assert index.update(sounds) == Summary(unchanged=2, removed=1, copied=1)
    np.testing.assert_array_equal(table(index).embedding[1], old.embedding[0])


@pytest.mark.parametrize("name", ["kit 1", "noise.wav"])
def test_forgetting_before_the_migration_keeps_the_vectors_and_one_schema(index, old, sounds, name):
    assert index.forget(sounds / name) == 1
    rows = duckdb.sql(f"SELECT path, digest FROM '{index.path}/*.parquet'").fetchall()
    assert sorted(path for path, _ in rows) == [path for path in old.path if name not in path]
    assert index.update(sounds) == Summary(unchanged=2, copied=1)
    check_migrated(index, old, sounds)
