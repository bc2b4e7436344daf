"""Exporting hits, listing duplicates and watching folders."""

import errno
import json
import shutil
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile
import soxr

from sonant import NotFound
from sonant.cli.embed import embed
from sonant.index import Summary, Watcher
from sonant.index import index as index_module


def described(paths):
    return {path: {"duration": soundfile.info(path).duration} for path in paths}


@pytest.mark.parametrize(
    ("name", "rate", "channels", "subtype", "written"),
    [
        ("a.wav", 96_000, 2, "PCM_24", "PCM_24"),
        ("a.wav", 8_000, 1, "PCM_U8", "PCM_U8"),
        ("a.wav", 44_100, 6, "PCM_32", "PCM_32"),
        ("a.wav", 16_000, 9, "FLOAT", "FLOAT"),
        ("a.aiff", 22_050, 2, "PCM_16", "PCM_16"),
        ("a.flac", 48_000, 4, "PCM_24", "PCM_24"),
    ],
)
def test_an_export_has_the_very_samples_of_its_source(
    stocked, tmp_path, name, rate, channels, subtype, written
):
    samples = np.random.default_rng(0).uniform(-1, 1, (4 * rate, channels))
    soundfile.write(source := tmp_path / name, samples, rate, subtype)
    index = stocked(described([source]))
    (hit,) = index.search("a", by="name")
    target = index.export(replace(hit, start=2.5, end=3.5), tmp_path / "out")
    assert (target.name, soundfile.info(target).subtype) == ("a 2.5-3.5s.wav", written)
    got, got_rate = soundfile.read(target)
    np.testing.assert_array_equal(got, soundfile.read(source)[0][round(2.5 * rate) : round(3.5 * rate)])
    assert got_rate == rate


def test_an_export_of_a_whole_file_keeps_its_last_sample(index, tmp_path):
    """The index knows a file's length only to a sample at 48 kHz, and a loop must keep its own."""
    for frames in 19_201, 19_202:
        source = tmp_path / f"loops/{frames}.flac"
        source.parent.mkdir(exist_ok=True)
        soundfile.write(source, np.random.default_rng(0).uniform(-1, 1, frames), 192_000)
        index.update(source)
        target = index.export(index.search(source.name, by="name")[0], tmp_path / "out")
        np.testing.assert_array_equal(soundfile.read(target)[0], soundfile.read(source)[0])


def test_the_command_exports_namesakes_overwrites_nothing_and_goes_on(stocked, record, tmp_path, cli):
    paths = [record(tmp_path / f"kit {pitch}/thud.wav", pitch) for pitch in (100, 200, 300)]
    index, before = stocked(described(paths)), paths[0].read_bytes()
    paths[1].unlink()
    done = cli("search", "thud", "--by", "name", "--index", index.path, "--export", paths[0].parent, "--json")
    assert (done.returncode, b"changed or gone" in done.stderr) == (3, True)
    exported = [json.loads(line)["exported"] for line in done.stdout.splitlines()]
    assert exported[1] is None and Path(exported[2]).name.startswith("thud (")
    np.testing.assert_array_equal(soundfile.read(exported[2])[0], soundfile.read(paths[2])[0])
    assert paths[0].read_bytes() == before


def knock(seed, seconds=1.5, rate=44_100):
    """Each seed is another take of the same thing: the same spectrum and decay."""
    noise = np.convolve(
        np.random.default_rng(seed).normal(0, 0.1, round(seconds * rate)), np.hanning(9), "same"
    )
    return noise * np.exp(-3 * (np.arange(len(noise)) / rate % 1.5)) / 2


def test_duplicates_are_copies_other_formats_and_other_levels_but_not_other_takes(stocked, tmp_path, cli):
    sound, long = knock(0), knock(5, 24)
    for name, samples, rate in [
        ("a.wav", sound, 44_100),
        ("a.mp3", sound, 44_100),
        ("a.ogg", sound, 44_100),
        ("quiet.flac", soxr.resample(sound, 44_100, 48_000) / 10, 48_000),
        ("late.wav", np.concatenate([np.zeros(1105), sound]), 44_100),  # as a decoded MP3 is
        ("quiet.wav", sound / 10, 44_100),
        ("without its attack.wav", sound[4410:], 44_100),
        ("take 2.wav", knock(1), 44_100),
        ("filtered.wav", np.convolve(sound, np.hanning(25), "same") / 12, 44_100),
        ("long.wav", long, 44_100),
        (
            "long with a little more decay.wav",
            long * np.exp(-0.1 * (np.arange(len(long)) / 44_100 % 1.5)),
            44_100,
        ),
        ("long edited.wav", np.concatenate([long[: 21 * 44_100], knock(6, 3)]), 44_100),
        ("silence 1.wav", np.zeros(44_100), 44_100),
        ("silence 2.flac", np.zeros(44_100), 44_100),
    ]:
        soundfile.write(tmp_path / name, samples, rate)
    shutil.copy(tmp_path / "a.wav", tmp_path / "b.wav")
    shutil.copy(tmp_path / "long.wav", tmp_path / "unplugged.wav")
    index = stocked(described(tmp_path.glob("*.*")))
    (tmp_path / "unplugged.wav").unlink()
    lines = cli("index", index.path, "--duplicates", "--json").stdout.splitlines()
    assert [[[Path(path).name for path in each] for each in json.loads(line)["files"]] for line in lines] == [
        [["a.mp3"], ["a.ogg"], ["a.wav", "b.wav"], ["late.wav"], ["quiet.flac"], ["quiet.wav"]],
        [["long.wav", "unplugged.wav"]],
    ]


def test_another_treble_pan_or_width_is_another_sound(stocked, tmp_path):
    body, side = knock(0), knock(1)
    sizzle = knock(2) * (-1) ** np.arange(len(body))  # which mirrors its spectrum to above 12 kHz
    for name, channels in {
        "plain.wav": (body, body),
        "plain quiet.flac": (body / 10, body / 10),
        "bright.wav": (body + sizzle, body + sizzle),
        "left.wav": (body, body / 5),
        "right.wav": (body / 5, body),
        "wide.wav": (body + side, body - side),
        "wide.ogg": (body + side, body - side),
    }.items():
        soundfile.write(tmp_path / name, np.column_stack(channels) / 2, 44_100)
    groups = stocked(described(tmp_path.glob("*.*"))).duplicates()
    assert [[Path(path).name for (path,) in group.files] for group in groups] == [
        ["plain quiet.flac", "plain.wav"],
        ["wide.ogg", "wide.wav"],
    ]


def test_a_lossy_file_does_not_join_two_sounds_that_differ(stocked, tmp_path):
    for name, samples in ("a.ogg", knock(0)), ("a.wav", knock(0)), ("b.wav", knock(0) + knock(1) / 30):
        soundfile.write(tmp_path / name, samples, 44_100)
    (group,) = stocked(described(sorted(tmp_path.glob("*.*")))).duplicates()
    assert sorted(Path(path).suffix for (path,) in group.files) == [".ogg", ".wav"]


def test_a_watch_follows_changes_and_waits_for_an_unplugged_drive(index, sounds, record, monkeypatch):
    away, reasons, sizes = sounds.with_name("away"), [], []
    events = [
        lambda: None,
        lambda: record(sounds / "d.wav", 1200),
        lambda: sounds.rename(away),
        lambda: None,
        sounds.mkdir,  # an empty mount point
        lambda: sizes.append(index.describe().files),
        lambda: (away.replace(sounds), (sounds / "a.wav").unlink()),
    ]
    monkeypatch.setattr(
        index_module, "time", SimpleNamespace(sleep=lambda _: events.pop(0)(), monotonic=float)
    )
    watch = index.watch(sounds, prune=True, watcher=Watcher(on_wait=reasons.append))
    assert [next(watch) for _ in range(3)] == [
        Summary(unchanged=3),
        Summary(embedded=1, unchanged=3),
        Summary(unchanged=3, removed=1),
    ]
    assert (sizes, len(reasons), all("connected" in reason for reason in reasons)) == ([4], 2, True)
    with pytest.raises(NotFound):
        next(index.watch(away))


def test_a_watch_waits_for_the_drive_of_its_index_and_outlasts_a_disk_error(
    index, sounds, record, monkeypatch
):
    away, reasons, update = index.path.with_name("away"), [], index.update

    def unsteady(*folders, **options):
        if len(events) == 1:
            raise OSError(errno.EIO, "Input/output error")
        return update(*folders, **options)

    events = [
        lambda: index.path.rename(away),
        lambda: (reasons.append(index.path.exists()), away.replace(index.path)),
        lambda: record(sounds / "d.wav", 1200),
    ]
    monkeypatch.setattr(index, "update", unsteady)
    monkeypatch.setattr(
        index_module, "time", SimpleNamespace(sleep=lambda _: events.pop(0)(), monotonic=float)
    )
    watch = index.watch(sounds, watcher=Watcher(on_wait=reasons.append))
    assert [next(watch), next(watch)] == [Summary(unchanged=3), Summary(embedded=1, unchanged=3)]
    gone, was_made_anew, failed = reasons
    assert ("no index" in gone, was_made_anew, "Input/output error" in failed) == (True, False, True)


def test_a_watch_reports_only_the_files_that_still_fail(index, sounds, record, monkeypatch, capsys):
    for name in "mended.wav", "still.wav":
        (sounds / name).write_bytes(b"RIFF")
    events = [lambda: None, lambda: (capsys.readouterr(), record(sounds / "mended.wav", 1200))]
    monkeypatch.setattr(
        index_module, "time", SimpleNamespace(sleep=lambda _: events.pop(0)(), monotonic=float)
    )
    with pytest.raises(IndexError):  # the events have run out
        embed([str(sounds)], index.path, watch=True)
    report = capsys.readouterr().err
    assert ("1 audio file" in report, "still.wav" in report, "mended.wav" in report) == (True, True, False)
