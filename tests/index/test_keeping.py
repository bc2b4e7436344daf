"""Nothing is lost."""

import errno
import os
import shutil
import subprocess
import sys

import av
import numpy as np
import pytest
import soundfile

from sonant import InvalidInput, NotFound
from sonant.index import Index, Summary, Watcher


def test_an_unmounted_drive_stops_the_run(index, sounds, spans):
    before = spans()
    shutil.rmtree(sounds)
    sounds.mkdir()
    with pytest.raises(NotFound, match=r"3 of the 3 .* connected.*--prune"):
        index.update(sounds)
    assert spans() == before
    assert index.update(sounds, prune=True) == Summary(removed=3)
    assert spans() == index.nearest(np.ones(512)) == []


def test_each_named_folder_is_judged_by_itself(index, sounds, record, tmp_path):
    small = record(tmp_path / "small/a.wav", 440)
    index.update([sounds, small.parent])
    small.unlink()
    with pytest.raises(NotFound, match="small"):
        index.update([sounds, small.parent])


def test_a_drive_that_was_mounted_inside_the_library_stops_the_run(index, sounds, record):
    for pitch in (440, 880):
        record(sounds / f"drive/deep/{pitch}.wav", pitch)
    index.update(sounds)
    shutil.rmtree(sounds / "drive/deep")
    with pytest.raises(NotFound, match="drive"):
        index.update(sounds)
    (sounds / "drive").rmdir()
    assert index.update(sounds) == Summary(unchanged=3, removed=2)


@pytest.mark.parametrize("content", [b"no longer audio", b""])
def test_a_damaged_file_keeps_its_rows(index, sounds, spans, content):
    before, whole = spans(), (sounds / "a.wav").read_bytes()
    (sounds / "a.wav").write_bytes(content)
    for _ in range(2):
        assert index.update(sounds) == Summary(unchanged=2, unreadable=1)
        assert spans() == before
    (sounds / "a.wav").write_bytes(whole)
    assert index.update(sounds) == Summary(unchanged=3)
    assert index.describe().failed == ()


def test_a_link_to_an_unplugged_drive_keeps_its_rows(index, sounds, spans, record, tmp_path):
    target = record(tmp_path / "drive/d.wav", 440)
    (sounds / "link").symlink_to(target)
    index.update(sounds)
    target.unlink()
    assert index.update(sounds) == Summary(unchanged=3, unreadable=1)
    assert len(spans()) == 4


def test_failures_end_the_run_with_their_count_their_causes_and_a_status(cli, index, sounds):
    for number in range(8):
        (sounds / f"broken {number}.flac").write_bytes(b"half a downloa" + bytes([number]))
    (sounds / "notes.txt").write_text("not a sound")
    done = cli("embed", sounds, "-o", index.path)
    assert done.returncode == 3
    assert done.stdout == b"0 embedded, 3 unchanged, 0 removed, 8 unreadable, 1 not audio\n"
    count, *causes, rest = done.stderr.decode().splitlines()
    assert "8 audio files" in count
    assert len(causes) == 5
    assert "broken 0.flac: The file is not audio, or its header is damaged" in causes[0]
    assert "sonant index" in rest


def silent_video(path):
    with av.open(path, "w") as container:
        stream = container.add_stream("mpeg4", 1, width=16, height=16)
        container.mux(stream.encode(av.VideoFrame(16, 16, "yuv420p")) + stream.encode(None))
    return path.read_bytes()


def test_only_audio_can_fail(index, sounds):
    wav, noise = (sounds / "a.wav").read_bytes(), np.random.default_rng(0).bytes(5000)
    video = silent_video(sounds / "silent.mp4")
    others = {
        "notes.txt": b"",
        "cover.jpg": b"\xff\xd8\xff" + noise,
        "a.wav.asd": noise,
        "list.m3u": b"a.wav",
    }
    broken = {"cut.WAV": wav[:30], "no suffix": wav[:31], "cut.mp4": video[:60], "zeros.mp3": bytes(999)}
    for name, content in {**others, **broken, "._a.wav": noise}.items():
        (sounds / name).write_bytes(content)
    (sounds / "dead link").symlink_to("nowhere")
    failed = {}
    summary = index.update(sounds, watcher=Watcher(failed.__setitem__))
    assert summary == Summary(unchanged=3, unreadable=4, not_audio=6)
    assert set(failed) == {str(sounds / name) for name in broken}
    assert {each.path: each.reason for each in index.describe().failed} == failed

    index.embedder.heard.clear()
    assert index.update(sounds) == summary
    assert set(index.embedder.heard) == set(broken)


def test_a_file_that_grows_while_it_is_read_is_not_stored(index, sounds, record, monkeypatch):
    growing = record(sounds / "d.wav", 440)
    with monkeypatch.context() as patch:
        patch.setattr(index.embedder, "after_hearing", lambda: record(growing, 440, 2))
        assert index.update(sounds) == Summary(unchanged=3, unreadable=1)
    assert index.update(sounds) == Summary(embedded=1, unchanged=3)


def test_a_model_that_is_swapped_during_a_run_adds_no_row(index, sounds, record, spans, monkeypatch):
    record(sounds / "d.wav", 440)
    model = index.embedder.model
    swapped = property(lambda embedder: "another" if embedder.heard else model)
    monkeypatch.setattr(type(index.embedder), "model", swapped)
    with pytest.raises(InvalidInput, match="another"):
        index.update(sounds)
    assert len(spans()) == 3


def test_a_real_kill_between_two_files_leaves_the_old_rows(index, sounds, record, spans):
    script = """
import contextlib, os, sys
from sonant.index import Index, Watcher
die = lambda total: contextlib.nullcontext(lambda amount: os.kill(os.getpid(), 9))
Index(sys.argv[1]).update(sys.argv[2], watcher=Watcher(progress=die))
"""
    before = spans()
    record(sounds / "a.wav", 440, 2)
    record(sounds / "b.wav", 880, 2)
    assert subprocess.run([sys.executable, "-c", script, index.path, sounds], check=False).returncode == -9
    assert [path for path, _, _ in spans()] == [path for path, _, _ in before]
    index.update(sounds)
    assert spans() == [("sounds/a.wav", 0, 2), ("sounds/b.wav", 0, 2), ("sounds/c.wav", 0, 1)]


def test_damage_inside_a_file_is_reported_and_its_times_stay_true(index, tmp_path):
    path, damage = tmp_path / "long.mp3", {}
    soundfile.write(path, np.random.default_rng(0).uniform(-0.3, 0.3, 12 * 44_100), 44_100)
    whole = path.read_bytes()
    path.write_bytes(whole[:40_000] + bytes(range(200)) * 22 + whole[44_400:])
    assert index.update(path, watcher=Watcher(on_damage=damage.__setitem__)) == Summary(embedded=1)
    assert damage[str(path)] == pytest.approx(12 * 4400 / len(whole), abs=0.15)
    assert {each.path: each.lost_seconds for each in index.describe().damaged} == damage
    assert index.describe().hours * 3600 == pytest.approx(12, abs=0.06)


def test_a_kill_at_any_step_loses_no_row_and_doubles_none(index, sounds, record, spans, at_each_step):
    record(sounds / "gone.wav", 100)
    record(sounds / "moved.wav", 200)
    index.update(sounds)
    (sounds / "gone.wav").unlink()
    (sounds / "moved.wav").rename(sounds / "z.wav")
    for old, new in ("a", "x"), ("b", "a"), ("x", "b"):
        (sounds / f"{old}.wav").rename(sounds / f"{new}.wav")
    record(sounds / "c.wav", 440, 2)
    shutil.copy(sounds / "z.wav", sounds / "copy.wav")

    for _ in at_each_step(lambda: index.update(sounds)):
        names = [path.removeprefix("sounds/").removesuffix(".wav") for path, _, _ in spans()]
        assert len(set(names)) == len(names)
        assert {"a", "b", "c"} < set(names)
        assert ("moved" in names) != bool({"copy", "z"} & set(names))
        index.embedder.heard.clear()
        index.update(sounds)
        assert index.embedder.heard in ([], ["c.wav"])
        assert spans() == [
            (f"sounds/{name}.wav", 0, 1 + (name == "c")) for name in ("a", "b", "c", "copy", "z")
        ]
        assert not list(index.path.rglob(".*"))


@pytest.mark.parametrize("place", ["backup", "sounds/backup"])
def test_an_unmounted_drive_stops_the_run_though_its_files_have_copies(index, sounds, tmp_path, place):
    backup = shutil.copytree(sounds, tmp_path / place)
    named = [sounds] if backup.parent == sounds else [sounds, backup]
    index.update(named)
    for path in backup.iterdir():
        path.unlink()
    with pytest.raises(NotFound, match=r"3 of the 3 .*backup"):
        index.update(named)


def test_an_empty_name_is_not_the_working_folder(index, sounds, tmp_path, monkeypatch):
    (tmp_path / "here").mkdir()
    monkeypatch.chdir(tmp_path / "here")
    for nothing in "", []:  # as from a variable that was not set
        with pytest.raises(InvalidInput, match="Name"):
            index.update(nothing, prune=True)
    assert index.describe().files == 3


def test_no_file_of_the_users_is_deleted(index, sounds):
    theirs = [index.path / ".film.mkv.part", index.path / "_removed/notes.bak"]
    for path in theirs:
        path.parent.mkdir(exist_ok=True)
        path.write_text("theirs")
        os.utime(path, (0, 0))
    (sounds / "a.wav").unlink()
    assert index.update(sounds) == Summary(unchanged=2, removed=1)
    assert [path.read_text() for path in theirs] == ["theirs"] * 2


def test_a_full_disk_loses_nothing_and_the_index_is_still_searched(index, sounds, record, spans, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    before = spans()
    record(sounds / "a.wav", 440, 2)
    shutil.rmtree(index.path / "_search")
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        assert len(Index(index.path).nearest(np.ones(512))) == 3
        with pytest.raises(OSError, match="No space"):
            index.update(sounds)
    assert spans() == before
    assert index.update(sounds) == Summary(embedded=1, unchanged=2)


def test_a_hit_after_damage_plays_at_its_time(index, tmp_path):
    path, time = tmp_path / "long.mp3", np.arange(12 * 44_100) / 44_100
    noise = np.random.default_rng(0).uniform(-0.01, 0.01, len(time))
    soundfile.write(path, noise + 0.5 * np.sin(2000 * time) * (time > 9), 44_100)
    whole = path.read_bytes()
    path.write_bytes(whole[:20_000] + bytes(range(200)) * 44 + whole[28_800:])
    index.update(path)
    loud = np.flatnonzero(np.abs(index.excerpt(str(path), 8, 10)) > 0.2)
    assert loud[0] / 48_000 == pytest.approx(1, abs=0.06)
