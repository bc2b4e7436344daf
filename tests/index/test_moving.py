"""Work is not done twice."""

import io
import math
import os
import shutil
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas
import pytest
import xxhash
from hypothesis import given, settings
from hypothesis import strategies as st

from sonant import Index
from sonant.index import Summary
from sonant.index.stored import parts, writer
from sonant.index.stored.files import LibraryFile, Stamp
from sonant.index.stored.search_copy import SearchCopy


def paths(spans):
    return [path for path, _, _ in spans()]


def test_a_renamed_copied_or_touched_file_keeps_its_vectors(index, sounds):
    before = pandas.read_parquet(index.path).sort_values("path").embedding.tolist()
    (sounds / "a.wav").rename(sounds / "d.wav")
    shutil.copy(sounds / "b.wav", sounds / "e.wav")
    os.utime(sounds / "c.wav", (0, 0))
    assert index.update(sounds) == Summary(unchanged=2, moved=1, copied=1)
    after = pandas.read_parquet(index.path).sort_values("path")
    assert after.path.tolist() == [f"{sounds}/{name}.wav" for name in "bcde"]
    np.testing.assert_array_equal(after.embedding.tolist(), [before[n] for n in (1, 2, 0, 1)])
    assert len(index.excerpt(f"{sounds}/c.wav", 0, 1)) == 48_000
    assert index.embedder.heard == []


@pytest.mark.parametrize("leaves_a_mount_point", [False, True])
def test_a_library_at_a_new_place_leaves_no_dead_row(index, sounds, spans, tmp_path, leaves_a_mount_point):
    (sounds / "cut.wav").write_bytes(b"RIFF")
    index.update(sounds)
    moved = shutil.copytree(sounds, tmp_path / "other/place", copy_function=shutil.copy)
    shutil.rmtree(sounds)
    if leaves_a_mount_point:
        sounds.mkdir()
    assert index.update(moved) == Summary(moved=3, unreadable=1)
    assert paths(spans) == [f"other/place/{name}.wav" for name in "abc"]
    assert [each.path for each in index.describe().failed] == [f"{moved}/cut.wav"]


def test_a_file_that_was_edited_on_the_way_leaves_no_dead_row(index, sounds, record, spans, tmp_path):
    record(sounds.rename(tmp_path / "new") / "b.wav", 440, 2)
    assert index.update(tmp_path / "new") == Summary(embedded=1, moved=2)
    assert spans() == [("new/a.wav", 0, 1), ("new/b.wav", 0, 2), ("new/c.wav", 0, 1)]


@pytest.mark.parametrize(
    ("first", "summary"), [("a", Summary(copied=1)), ("ab", Summary(moved=2, left_behind=1))]
)
def test_a_half_copied_library_keeps_the_rest(index, sounds, spans, tmp_path, first, summary):
    unplugged, new = sounds.rename(tmp_path / "unplugged"), tmp_path / "new"
    new.mkdir()
    for name in first:
        shutil.copy(unplugged / f"{name}.wav", new)
    assert index.update(new) == summary
    assert "sounds/c.wav" in paths(spans)
    shutil.copytree(unplugged, new, dirs_exist_ok=True)
    index.update(new)
    assert paths(spans) == [f"new/{name}.wav" for name in "abc"]
    assert index.embedder.heard == []


def test_a_backup_is_a_copy_and_keeps_its_rows_when_unplugged(index, sounds, record, spans, tmp_path):
    backup = shutil.copytree(sounds, tmp_path / "backup")
    assert index.update(backup) == Summary(copied=3)
    shutil.rmtree(backup)
    record(sounds / "d.wav", 440)
    shutil.copy(sounds / "a.wav", sounds / "e.wav")
    assert index.update(sounds) == Summary(embedded=1, unchanged=3, copied=1)
    assert len(spans()) == 8


def test_a_file_taken_from_a_folder_that_is_not_named_has_moved(index, sounds, spans, tmp_path):
    assert index.update((sounds / "a.wav").rename(tmp_path / "a.wav")) == Summary(moved=1)
    assert paths(spans) == ["a.wav", "sounds/b.wav", "sounds/c.wav"]


@pytest.mark.parametrize(("prune", "days", "embedded"), [(False, 29, 0), (False, 31, 1), (True, 29, 0)])
def test_a_file_that_comes_back_keeps_its_vectors_for_a_time(index, sounds, tmp_path, prune, days, embedded):
    (sounds / "a.wav").rename(tmp_path / "a.wav")
    assert index.update(sounds, prune=prune) == Summary(unchanged=2, removed=1)
    for kept in (index.path / "_removed").iterdir():
        os.utime(kept, (time.time() - days * 24 * 3600,) * 2)
    index.update(sounds, prune=prune)
    assert index.update(tmp_path / "a.wav") == Summary(embedded=embedded, copied=1 - embedded)


def test_removed_rows_are_not_given_to_an_index_with_another_hop(index, sounds, tmp_path):
    (sounds / "a.wav").rename(tmp_path / "a.wav")
    index.update(sounds)
    (index.path / "part-00000.parquet").unlink()
    assert index.update(tmp_path / "a.wav", hop=5) == Summary(embedded=1)


@pytest.fixture(scope="module")
def contents(record, embedder, tmp_path_factory):
    """Three files' bytes, with their vectors."""
    folder = tmp_path_factory.mktemp("contents")
    files = [record(folder / f"{n}.wav", 300 * n, 1 + n // 3).read_bytes() for n in (1, 2, 3)]
    return [(content, embedder.embed(io.BytesIO(content)).embedding) for content in files]


LAYOUTS = st.dictionaries(st.sampled_from(["a", "b", "x/a", "x/b", "x é/a"]), st.integers(0, 2), min_size=1)


@settings(max_examples=12)
@given(st.lists(LAYOUTS, min_size=3, max_size=5))
def test_however_files_are_shuffled_the_index_follows_and_hears_each_once(embedder, contents, layouts):
    embedder.heard.clear()
    with tempfile.TemporaryDirectory() as name:
        sounds, index = Path(name).resolve() / "sounds", Index(Path(name, "index"), embedder)
        for step, layout in enumerate(layouts):
            # All three contents are somewhere, or the run might rightly stop.
            layout = layout | {f"{step}/{number}": number for number in {0, 1, 2} - set(layout.values())}
            shutil.rmtree(sounds, ignore_errors=True)
            for path, number in layout.items():
                (sounds / path).parent.mkdir(parents=True, exist_ok=True)
                (sounds / path).write_bytes(contents[number][0])
                os.utime(sounds / path, (step, step))
            index.update(sounds)
            rows = pandas.read_parquet(index.path).sort_values("path")
            assert rows.path.tolist() == [str(sounds / path) for path in sorted(layout)]
            expected = [contents[layout[path]][1] for path in sorted(layout)]
            np.testing.assert_allclose(rows.embedding.tolist(), expected, atol=1e-6)
    assert len(embedder.heard) == 3


def check_rows_are_the_files_own(index):
    rows = pandas.read_parquet(index.path)
    assert rows.digest.tolist() == [xxhash.xxh128(Path(path).read_bytes()).hexdigest() for path in rows.path]
    expected = [index.embedder.embed(path).embedding for path in rows.path]
    np.testing.assert_allclose(rows.embedding.tolist(), expected, atol=1e-6)


@pytest.mark.parametrize("renames", [["ax", "ba", "xb"], ["cd", "bc", "ab"]], ids=["swapped", "chained"])
def test_renames_among_files_of_one_size_and_time(index, sounds, renames):
    for path in sounds.iterdir():  # as a pack of loops comes out of its ZIP
        os.utime(path, (1000, 1000))
    index.update(sounds)
    for old, new in renames:
        (sounds / f"{old}.wav").rename(sounds / f"{new}.wav")
    index.update(sounds)
    assert index.embedder.heard == []
    check_rows_are_the_files_own(index)


def test_one_of_two_twins_is_edited_and_keeps_its_size_and_time(index, sounds, record):
    twin = shutil.copy2(sounds / "a.wav", sounds / "twin.wav")
    index.update(sounds)
    shutil.copystat(twin, record(sounds / "a.wav", 440))
    assert index.update(sounds) == Summary(embedded=1, unchanged=3)
    check_rows_are_the_files_own(index)


def test_new_permissions_cost_no_embedding(index, sounds):
    (sounds / "a.wav").chmod(0o400)
    assert len(index.excerpt(f"{sounds}/a.wav", 0, 1)) == 48_000
    assert index.update(sounds) == Summary(unchanged=3)


@pytest.mark.parametrize("seconds", [1, 2], ids=["a size that others have", "a size of its own"])
@pytest.mark.parametrize("is_edited", [False, True])
def test_a_file_that_is_touched_while_it_is_heard(index, sounds, record, monkeypatch, seconds, is_edited):
    path = record(sounds / "d.wav", 440, seconds)

    def touch():
        before = path.stat()
        monkeypatch.undo()
        record(path, "noise" if is_edited else 440, seconds)
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))

    monkeypatch.setattr(index.embedder, "after_hearing", touch)
    assert index.update(sounds).unreadable <= is_edited
    check_rows_are_the_files_own(index)
    index.update(sounds)
    assert index.describe().files == 4


def test_a_library_that_left_a_link_at_its_old_place_has_moved(index, sounds, record, spans, tmp_path):
    sounds.symlink_to(sounds.rename(tmp_path / "drive"))
    record(sounds / "b.wav", 440, 2)
    assert index.update(sounds) == Summary(embedded=1, moved=2)
    assert paths(spans) == [f"drive/{name}.wav" for name in "abc"]


@pytest.mark.parametrize(("place", "known_as"), [("drive", "sounds/kit"), ("sounds/new", "sounds/new")])
def test_a_folder_that_became_a_link_is_still_kept_up(
    index, sounds, record, spans, tmp_path, place, known_as
):
    kit = record(sounds / "kit/d.wav", 440).parent
    index.update(sounds)
    kit.symlink_to(kit.rename(tmp_path / place))
    index.update(sounds)
    record(kit / "d.wav", 440, 2)
    assert index.update(sounds) == Summary(embedded=1, unchanged=3)
    assert spans()[3:] == [(f"{known_as}/d.wav", 0, 2)]


def test_names_that_differ_only_in_case_or_form_are_different_files(index, sounds, record, spans):
    names = ["A.wav", "\xe9.wav", "e\u0301.wav"]
    for number, name in enumerate(names):
        record(sounds / name, 400 + 30 * number)
    if len(list(sounds.iterdir())) < 6:
        pytest.skip("needs a file system that tells such names apart")
    assert index.update([f"{sounds}/", sounds / "../sounds", sounds / "a.wav"]).embedded == 3
    (sounds / "A.wav").unlink()
    assert index.update(sounds) == Summary(unchanged=5, removed=1)
    check_rows_are_the_files_own(index)


def test_the_days_count_from_the_last_time_that_a_file_went(index, sounds, tmp_path):
    def go(then_days):
        (sounds / "a.wav").rename(tmp_path / "a.wav")
        index.update(sounds)
        for kept in (index.path / "_removed").iterdir():
            os.utime(kept, (kept.stat().st_mtime - then_days * 24 * 3600,) * 2)
        index.update(sounds)
        (tmp_path / "a.wav").rename(sounds / "a.wav")
        return index.update(sounds)

    assert go(20) == go(20) == Summary(unchanged=2, copied=1)


def test_a_new_namesake_does_not_take_the_place_of_a_file_that_is_left_behind(
    index, sounds, record, spans, tmp_path
):
    new = sounds.rename(tmp_path / "new")
    (new / "c.wav").unlink()
    record(new / "other/c.wav", 440, 2)
    assert index.update(new) == Summary(embedded=1, moved=2, left_behind=1)
    assert "sounds/c.wav" in paths(spans)


def test_a_move_that_is_killed_leaves_no_dead_row(index, sounds, record, spans, tmp_path, at_each_step):
    shutil.copy(record(sounds / "d.wav", 200), sounds / "twin.wav")
    record(sounds / "kit/edited.wav", 100)
    index.update(sounds)
    new = sounds.rename(tmp_path / "new")
    (new / "twin.wav").unlink()
    record(new / "kit/edited.wav", 440, 2)
    for _ in at_each_step(lambda: index.update(new)):
        assert sum("edited" in path for path in paths(spans)) == 1
        index.update(new)
        assert spans() == [*((f"new/{name}.wav", 0, 1) for name in "abcd"), ("new/kit/edited.wav", 0, 2)]


@pytest.mark.parametrize("is_moved", [False, True], ids=["touched", "moved"])
def test_each_part_is_written_once_however_identical_files_are_scattered(
    index, tmp_path, monkeypatch, is_moved
):
    monkeypatch.setattr(parts, "PART_ROWS", 8)
    monkeypatch.setattr(writer, "SAVE_SECONDS", math.inf)
    sounds, random = tmp_path / "sounds", np.random.default_rng(0)
    sounds.mkdir()
    index.update(sounds)
    with writer.Writer(index.path, SearchCopy(index.path).current()) as filling:
        for number, kind in enumerate(random.permutation(80) // 2):
            (path := sounds / f"{number:02}.wav").write_bytes(bytes([kind]))
            file = LibraryFile(str(path), Stamp(1, 0, 0), xxhash.xxh128(bytes([kind])).hexdigest())
            filling.put(file, parts.Content(np.zeros(1), np.ones(1), np.eye(1, 512, kind, np.float32), 0, ""))
    written, write = [], parts.write
    monkeypatch.setattr(parts, "write", lambda part, *rest: (written.append(part.name), write(part, *rest)))
    summary = index.update(sounds.rename(tmp_path / "new") if is_moved else sounds)
    assert summary == (Summary(moved=80) if is_moved else Summary(unchanged=80))
    assert sorted(written) == [f"part-{number:05}.parquet" for number in range(10)]
    for row in pandas.read_parquet(index.path).itertuples():
        assert Path(row.path).read_bytes() == bytes([row.embedding.argmax()])
