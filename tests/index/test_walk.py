"""The folder walk that all commands share."""

import os

import pytest

from sonant import InvalidInput, NotFound
from sonant.files.folders import Walk, recordings

BINS = [
    *("@Recycle", "#recycle", "#Recycle", "@eaDir", "#snapshot", "@Recently-Snapshot", "~snapshot", ".zfs"),
    *("$RECYCLE.BIN", "$Recycle.Bin", "RECYCLER", "System Volume Information", "@GMT-2026.01.31-10.00.00"),
    *("__MACOSX", ".Trashes", "Network Trash Folder", "lost+found", ".Trash-1000"),
]


def make(top, *names):
    for name in names:
        (top / name).parent.mkdir(parents=True, exist_ok=True)
        (top / name).touch()


def test_bins_are_skipped_at_any_depth_but_folders_of_sounds_with_like_names_are_not(tmp_path):
    names = "#1 hits", "@home", "@synonyms", "RECYCLED", "Recycle Bin", "Recycled", "Trash", "snapshots"
    kept = [f"{name}/a.wav" for name in names]
    make(tmp_path, *kept, *(f"{top}{name}/deep/a.wav" for name in BINS for top in ("", "Trash/")))
    assert recordings(str(tmp_path)) == [str(tmp_path / name) for name in kept]
    assert recordings(f"{tmp_path}/#recycle") == [f"{tmp_path}/#recycle/deep/a.wav"]


def test_pipes_devices_and_loops_are_passed_over(tmp_path, monkeypatch):
    make(tmp_path, "kit/a.wav", "notes.txt")
    os.mkfifo(tmp_path / "pipe.wav")
    links = {"to pipe.wav": "pipe.wav", "device.wav": os.devnull, "kit/up": "..", "self": "self"}
    for name, target in {**links, "link.wav": "kit/a.wav", "dead.wav": "nowhere"}.items():
        (tmp_path / name).symlink_to(target)
    monkeypatch.chdir(tmp_path)
    assert recordings(".") == ["dead.wav", "kit/a.wav", "link.wav"]


NAMES = {"a.mp3", "old/b.wav", "kit/old/c.wav", "kit/bold.wav", "[live]/d.wav", "e\u0301te\u0301/e.wav"}


@pytest.mark.parametrize(
    ("patterns", "left_out"),
    [
        (["*.mp3", "b*"], {"a.mp3", "old/b.wav", "kit/bold.wav"}),
        (["old"], {"old/b.wav", "kit/old/c.wav"}),
        (["old/"], {"old/b.wav", "kit/old/c.wav"}),
        (["**/old/**"], {"old/b.wav", "kit/old/c.wav"}),
        (["kit/*.wav"], {"kit/bold.wav"}),
        (["sounds/old"], {"old/b.wav"}),
        (["./link/old"], {"old/b.wav"}),
        (["{top}/sounds/kit/o*"], {"kit/old/c.wav"}),
        (["link/*.mp3", "../{top.name}/sounds/kit/*.wav"], {"a.mp3", "kit/bold.wav"}),
        (["[live]"], {"[live]/d.wav"}),
        (["\xe9t\xe9"], {"e\u0301te\u0301/e.wav"}),
        (["sounds", "{top.name}"], set()),
    ],
)
def test_a_pattern_matches_the_end_of_a_path(tmp_path, monkeypatch, patterns, left_out):
    make(tmp_path / "sounds", *NAMES)
    (tmp_path / "link").symlink_to("sounds")
    monkeypatch.chdir(tmp_path)
    for root in "sounds", "link/", f"{tmp_path}/sounds":
        walk = Walk([root], [pattern.format(top=tmp_path) for pattern in patterns])
        assert {os.path.relpath(path, root) for path in walk.files} == NAMES - left_out


def test_excluding_everything_or_nothing_is_explained(tmp_path):
    make(tmp_path, "a.wav")
    with pytest.raises(NotFound, match="Exclude less"):
        recordings(str(tmp_path), ["*"])
    with pytest.raises(InvalidInput, match="empty"):
        recordings(str(tmp_path), [""])


def test_excluding_a_link_leaves_the_file_that_it_leads_to(tmp_path):
    make(tmp_path, "a.wav")
    (tmp_path / "link.wav").symlink_to("a.wav")
    assert list(Walk([str(tmp_path)], [tmp_path / "link.wav"]).files) == [f"{tmp_path}/a.wav"]
    assert list(Walk([str(tmp_path)], f"{tmp_path}/link.wav").files) == [f"{tmp_path}/a.wav"]
