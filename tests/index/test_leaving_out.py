"""Excluding files from an update, and forgetting them."""

import shutil

import numpy as np
import pytest

from sonant import InvalidInput, NotFound, Unavailable
from sonant.index import Index, Summary
from sonant.index.stored.folder import locked


def names(spans):
    return [path for path, _, _ in spans()]


@pytest.mark.parametrize("prune", [False, True])
def test_an_excluded_file_is_not_read_and_keeps_its_rows(index, sounds, record, spans, prune):
    record(sounds / "drive/deep/long.wav", 440, 30)
    index.update(sounds)
    before = spans()
    index.embedder.heard.clear()
    shutil.rmtree(sounds / "drive")
    record(sounds / "a.wav", 500, 2)
    record(sounds / "another.wav", 600, 2)
    assert index.update(sounds, exclude=["a*", "drive"], prune=prune) == Summary(unchanged=2, excluded=2)
    assert (spans(), index.embedder.heard) == (before, [])
    assert index.update(sounds, exclude="drive") == Summary(embedded=2, unchanged=2, excluded=1)


def test_a_file_that_is_deleted_into_a_bin_leaves_the_index(index, sounds, spans):
    (sounds / "@Recycle").mkdir()
    (sounds / "a.wav").rename(sounds / "@Recycle/a.wav")
    assert index.update(sounds) == Summary(unchanged=2, removed=1)
    assert index.update(sounds / "@Recycle") == Summary(copied=1)


def test_a_library_inside_a_snapshot_is_searched_if_it_is_named(index, record, tmp_path):
    snapshot = record(tmp_path / "#snapshot/monday/a.wav", 440).parent
    index.update(snapshot)
    assert (index.update(snapshot), len(index.nearest(np.ones(512)))) == (Summary(unchanged=1), 1)


def test_prune_drops_only_what_is_missing_from_the_named_folders(index, sounds, record, spans, tmp_path):
    index.update([record(tmp_path / "other/d.wav", 440), record(sounds / ".hidden.wav", 500)])
    for name in "abc":
        (sounds / f"{name}.wav").unlink()
    assert index.update(sounds, prune=True) == Summary(unchanged=1, removed=3)
    assert names(spans) == ["other/d.wav", "sounds/.hidden.wav"]


def test_a_forgotten_folder_can_come_back_without_being_embedded(index, sounds, record, spans, tmp_path):
    (sounds / "cut.wav").write_bytes(b"RIFF")
    index.update([sounds, record(tmp_path / "sounds 2/d.wav", 440)])
    away = sounds.rename(tmp_path / "unplugged")
    assert index.forget([sounds / "a.wav", f"{sounds}/"]) == 3
    assert (names(spans), index.describe().failed) == (["sounds 2/d.wav"], ())
    assert index.update(away) == Summary(copied=3, unreadable=1)


def test_a_mistaken_name_forgets_nothing(index, sounds, spans, tmp_path, monkeypatch):
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir(tmp_path / "elsewhere")
    for mistake in ".", tmp_path / "sound", [sounds, "typo"]:
        with pytest.raises(NotFound, match="holds nothing in"):
            index.forget(mistake)
    with pytest.raises(InvalidInput, match="empty"):
        index.forget("")
    with locked(index.path), pytest.raises(Unavailable):
        index.forget(sounds)
    with pytest.raises(NotFound, match="no index"):
        Index("typo").forget(sounds)
    assert (len(spans()), list((tmp_path / "elsewhere").iterdir())) == (3, [])


def test_the_commands_exclude_and_forget(cli, index, sounds, spans, tmp_path):
    done = cli("embed", sounds, "-o", index.path, "--exclude", "a.wav", "--exclude", "b*")
    assert done.stdout == b"0 embedded, 1 unchanged, 0 removed, 0 unreadable, 2 excluded\n"
    assert b"--forget" in done.stderr
    done = cli("index", index.path, "--forget", "sounds/a.wav", "--forget", "sounds/b.wav", cwd=tmp_path)
    assert (done.stdout, names(spans)) == (b"2 forgotten\n", ["sounds/c.wav"])


def test_an_index_never_takes_the_place_of_an_input(index, sounds, tmp_path):
    before = {path: path.read_bytes() for path in sounds.iterdir()}
    (tmp_path / "link").symlink_to(sounds / "a.wav")
    for output in sounds / "a.wav", tmp_path / "link", sounds:
        with pytest.raises(InvalidInput, match="not an index"):
            Index(output, index.embedder).update(sounds / "a.wav")
        with pytest.raises(NotFound, match="no index"):
            Index(output).nearest(np.ones(512))
    assert {path: path.read_bytes() for path in sounds.iterdir()} == before


def test_excluded_rows_do_not_hide_an_unplugged_drive(index, sounds, record, spans):
    record(sounds / "long.wav", 440, 40)
    index.update(sounds)
    shutil.rmtree(sounds)
    sounds.mkdir()
    with pytest.raises(NotFound, match="3 of the 3"):
        index.update(sounds, exclude="long.wav")
    assert len(spans()) == 7


def test_a_folder_that_is_named_gives_hits_though_it_looks_like_a_bin(index, sounds, record, tmp_path):
    inner, outer = record(sounds / "trashbox/d.wav", 440), record(tmp_path / "@tmp/kit/e.wav", 500)
    for _ in range(2):
        index.update([inner.parent, outer.parent, sounds])
        assert {str(inner), str(outer)} < {hit.path for hit in index.nearest(np.ones(512))}
        assert str(inner.parent) in index.folders()
    inner.unlink()
    with pytest.raises(NotFound, match="trashbox"):
        index.update([inner.parent, sounds])


def test_folders_are_listed_under_a_path_as_a_search_takes_it(index, sounds, record, tmp_path):
    index.update(record(sounds / "e\u0301/kit/d.wav", 440))
    (tmp_path / "link").symlink_to(sounds)
    for under in "\xe9", f"{tmp_path}/link/\xe9/":
        assert index.folders(under) == [f"{sounds}/e\u0301/kit"]
