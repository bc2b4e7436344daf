"""Hits and the search copy, on vectors whose scores are known."""

import itertools
import os
import shutil
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sonant.index import Index, Summary
from sonant.index.searching import ranking
from sonant.index.stored import parts

QUERY = np.eye(512)[0]


def scoring(scores, seed=0):
    """Unit vectors with those cosines to QUERY."""
    scores = np.array(scores, float)[:, None]
    rest = np.random.default_rng(seed).standard_normal((len(scores), 511))
    return np.hstack([scores, rest / np.linalg.norm(rest, axis=1, keepdims=True) * np.sqrt(1 - scores**2)])


def write_part(folder, number, files, hop=10):
    """As the manual describes format 1, where files with the same vectors count as identical."""
    rows = [
        {"path": path, "start": hop * n, "end": hop * n + 10, "embedding": vector, "size": 0, "mtime_ns": 0}
        for path, vectors in files.items()
        for n, vector in enumerate(vectors.astype(np.float32))
    ]
    metadata = {"sonant.format_version": "1", "sonant.model": "made@1", "sonant.hop": str(hop)}
    pq.write_table(pa.Table.from_pylist(rows, metadata=metadata), folder / f"part-{number:05}.parquet")
    return Index(folder)


def places(index, *arguments, **filters):
    return [(hit.path, hit.start, hit.end) for hit in index.nearest(QUERY, *arguments, **filters)]


def test_a_moment_is_one_hit_and_two_moments_are_two(tmp_path):
    index = write_part(tmp_path, 0, {"/night": scoring([0, 0.3, 0.5, 0.4, 0.1, 0, 0, 0.45, 0, 0, 0, 0])})
    assert places(index, 2) == [("/night", 10, 40), ("/night", 70, 80)]


def test_an_event_that_many_overlapping_windows_hear_is_one_hit(tmp_path):
    scores = [0] * 20 + [0.1, 0.2, *[0.5] * 8, 0.2, 0.1] + [0] * 30
    index = write_part(tmp_path, 0, {"/a": scoring(scores), "/b": scoring([0.05])}, hop=1)
    assert places(index, 2) == [("/a", 22, 39), ("/b", 0, 10)]


def test_a_steady_sound_is_one_hit_that_can_be_played(tmp_path):
    index = write_part(tmp_path, 0, {"/rain": scoring([0.5] * 200 + [0.55] + [0.48] * 100)})
    (hit,) = index.nearest(QUERY)
    assert (hit.start, hit.end, hit.duration, hit.score) == (1950, 2010, 3010, pytest.approx(0.55))


def test_a_long_file_leaves_room_unless_it_is_alone(tmp_path):
    short = {f"/short/{n}": scoring([0.3 - n / 100]) for n in range(20)}
    index = write_part(tmp_path, 0, {"/long": scoring([0.6, 0, 0] * 50), **short})
    assert [path for path, _, _ in places(index)] == ["/long"] * 3 + list(short)[:7]
    assert [hit.score for hit in index.nearest(QUERY, under="/long")] == pytest.approx([0.6] * 10)
    assert len(places(index, 60)) == 60


def test_identical_files_are_one_hit_that_lists_its_copies(tmp_path):
    write_part(tmp_path, 0, {"/b/kick": scoring([0.9]), "/b/snare": scoring([0.5])})
    index = write_part(tmp_path, 1, {"/c/kick": scoring([0.9]), "/a/kick": scoring([0.9])})
    found = [(hit.path, hit.copies) for hit in index.nearest(QUERY, 2)]
    assert found == [("/a/kick", ("/b/kick", "/c/kick")), ("/b/snare", ())]
    assert [(hit.path, hit.copies) for hit in index.nearest(QUERY, under="/c")] == [("/c/kick", ())]


def test_under_means_a_whole_folder_name(tmp_path):
    names = [
        "/lib/drum",
        "/lib/drums 2/a",
        "/lib/drums.wav",
        "/lib/drums/a",
        "/lib/drums/é/b",
        "/lib/drums0/a",
    ]
    index = write_part(tmp_path, 0, {name: scoring([0.5 - n / 10]) for n, name in enumerate(names)})
    for folder in ("/lib/drums", "/lib/drums/", "drums", Path("/lib/x/../drums")):
        assert [path for path, _, _ in places(index, under=folder)] == names[3:5]
    assert len(places(index, under="/")) == 6


@settings(max_examples=25)
@given(st.integers(0, 2**32 - 1), st.integers(1, 400), st.sampled_from([0.003, 0.1, 10]), st.booleans())
def test_the_short_cut_finds_what_scoring_every_row_does(seed, limit, spread, has_long_files):
    random = np.random.default_rng(seed)
    cloud = random.standard_normal(512) + spread * random.standard_normal((600, 512))
    vectors = cloud / np.linalg.norm(cloud, axis=1, keepdims=True)
    cuts = np.sort(random.choice(599, 30, replace=False)) + 1 if has_long_files else range(1, 600)
    files = {f"/{n % 3}/{n}": each for n, each in enumerate(np.split(vectors, cuts))}
    query = random.standard_normal(512)
    query /= np.linalg.norm(query)
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        write_part(Path(folder), 0, dict(list(files.items())[::2]), hop=4)
        index = write_part(Path(folder), 1, dict(list(files.items())[1::2]), hop=4)
        direct = index.nearest(query, limit)
        patch.setattr(ranking, "DIRECT_ROWS", 0)
        patch.setattr(ranking, "_FIRST_BATCH_ROWS", 4)
        hits, filtered = index.nearest(query, limit), index.nearest(query, 1, under="/1")

    assert hits == direct
    best = {path: (each @ query).max() for path, each in files.items()}
    assert filtered[0].score == pytest.approx(max(best[path] for path in best if path[1] == "1"), abs=1e-6)
    assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)
    assert all(best[path] < hits[-1].score + 1e-6 for path in best.keys() - {hit.path for hit in hits})
    assert len(hits) >= min(limit, len(files))
    for hit in hits:
        inside = files[hit.path][round(hit.start / 4) : round((hit.end - 10) / 4) + 1]
        assert hit.score == pytest.approx((inside @ query).max(), abs=1e-6)
    for one, next_one in itertools.pairwise(sorted(hits, key=lambda hit: (hit.path, hit.start))):
        assert one.path != next_one.path or one.end < next_one.start


@pytest.fixture
def large(tmp_path):
    for number in range(10):
        index = write_part(tmp_path, number, {f"/{number}": scoring([number / 20] * 50, number)})
    assert len(places(index)) == 10
    return index


@pytest.fixture
def parts_read(monkeypatch):
    names, read = [], parts.read
    monkeypatch.setattr(parts, "read", lambda part, *columns: names.append(part.name) or read(part, *columns))
    return names


def test_the_copy_changes_in_proportion_and_does_not_grow_without_end(large, tmp_path, parts_read):
    copy = tmp_path / "_search/vectors.bin"
    before = copy.stat()
    for turn in range(1, 9):
        another = write_part(tmp_path, 3, {"/3": scoring([0.5 + turn / 20] * 50)})
        os.utime(tmp_path / "part-00003.parquet", (turn, turn))
        for index in another, large:
            assert index.nearest(QUERY)[0].score == pytest.approx(0.5 + turn / 20)
        assert turn > 1 or copy.stat().st_ino == before.st_ino
        assert copy.stat().st_size < 1.3 * before.st_size
    (tmp_path / "part-00003.parquet").unlink()
    assert places(large)[0][0] == "/9"
    assert parts_read == ["part-00003.parquet"] * 8


def test_a_kill_while_the_copy_grows_leaves_it_whole(large, tmp_path, parts_read):
    with (tmp_path / "_search/vectors.bin").open("ab") as copy:
        copy.write(b"half a segment")
    assert places(write_part(tmp_path, 10, {"/new": scoring([0.9])}))[0][0] == "/new"
    assert parts_read == ["part-00010.parquet"]


def test_the_copy_can_be_rebuilt_even_on_a_read_only_disk(large, tmp_path, monkeypatch):
    copy, expected = tmp_path / "_search/vectors.bin", large.nearest(QUERY)
    whole = copy.read_bytes()
    for damaged in (b"", whole[:10], whole[:-20], whole[2000:], bytes(len(whole))):
        copy.unlink()
        copy.write_bytes(damaged)
        assert Index(tmp_path).nearest(QUERY) == expected
    monkeypatch.setattr(os, "access", lambda *_: False)  # as on a read-only disk, even for root
    assert write_part(tmp_path, 10, {"/new": scoring([0.9])}).nearest(QUERY, 11)[1:] == expected
    assert copy.read_bytes() == whole
    shutil.rmtree(copy.parent)
    assert Index(tmp_path).nearest(QUERY, 11)[1:] == expected
    assert not copy.parent.exists()


def test_an_update_is_not_misled_by_a_damaged_copy(index, sounds, spans):
    copy = index.path / "_search/vectors.bin"
    copy.write_bytes(copy.read_bytes().replace(b"b.wav", b"b.waw"))
    assert index.update(sounds) == Summary(unchanged=3)
    assert len(spans()) == 3


def test_a_part_that_is_rewritten_within_a_tick_of_the_clock_looks_changed(index, sounds):
    part = index.path / "part-00000.parquet"
    ahead_ns = part.stat().st_mtime_ns + 60 * 10**9
    os.utime(part, ns=(ahead_ns, ahead_ns))
    (sounds / "a.wav").rename(sounds / "d.wav")
    index.update(sounds)
    assert part.stat().st_mtime_ns > ahead_ns


def test_folders_are_listed_shallowest_first(tmp_path):
    write_part(tmp_path, 0, {f"/lib/{name}": scoring([0]) for name in ("a", "kit/x/y/a", "kit 2/a", "kit0")})
    index = write_part(tmp_path, 1, {f"/lib/{name}": scoring([0]) for name in ("kit/b", "é/a", "kit/w/a")})
    expected = [f"/lib/{name}" for name in ("kit", "kit 2", "é", "kit/w", "kit/x", "kit/x/y")]
    assert (index.folders(), index.folders(limit=4)) == (expected, expected[:4])
    assert (index.folders("/lib/kit/"), index.folders("/lib/ki")) == (expected[3:], [])
