"""Live results equal a file's, however the audio is cut into blocks."""

from collections import Counter
from dataclasses import astuple
from itertools import cycle

import numpy as np
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st

import sonant
from sonant import limits
from sonant.audio import decode
from sonant.audio.live import Pcm, Slicer
from sonant.listening import SoundEnded, SoundStarted, SoundWithdrawn
from sonant.transcription import TranscriptSegment

LABELS = ["rooster", "baby crying", "rain"]
SIZES = st.lists(st.integers(1, 400) | st.integers(1, 100_000), min_size=1, max_size=4).map(
    lambda a: [*a, 300]
)


def blocks(samples, sizes):
    start = 0
    for size in cycle(sizes):
        if start >= len(samples):
            return
        yield samples[start : (start := start + size)]


def final_events(reports):
    """Also checks that each sound is opened once, and closed once after that."""
    opened = Counter()
    for report in reports:
        if isinstance(report, SoundStarted | SoundEnded | SoundWithdrawn):
            opened[report.id] += 1
            assert opened[report.id] == (1 if isinstance(report, SoundStarted) else 2)
    assert set(opened.values()) <= {2}
    return sorted(astuple(report)[:4] for report in reports if isinstance(report, SoundEnded))


def heard_at(listener, samples, rate, **options):
    """Each report, with the seconds of audio that had been given when it came."""
    session, slices = listener.session(**options), blocks(samples, [rate // 10])
    for step in session.job().steps():
        yield from ((step.position, report) for report in step.items)
        if session.is_idle:
            piece = next(slices, None)
            session.backlog.end() if piece is None else session.backlog.add(piece, rate)


@pytest.fixture(scope="module")
def clip(shared):
    def read(name, rate):
        path = sorted((shared / "sounds" / name).iterdir())[0]
        samples = np.concatenate(list(decode(path, rate)))[: 5 * rate]
        return samples / np.abs(samples).max()

    return read


@pytest.mark.parametrize(
    ("sizes", "rate", "channels", "labels", "sounds", "seconds"),
    [
        ([1, 399, 7], 16_000, 1, LABELS, [], 6.03),
        ([441], 44_100, 2, LABELS, [("rain", 0), ("baby_cry", 3.9)], 11),
        ([99_999, 3], 48_000, 2, None, [("baby_cry", 0.4)], 9.57),
        ([99_999, 3], 48_000, 2, None, [("dog_bark", 0.4)], 9.57),
        ([4_801, 300], 44_100, 1, None, [("rain", 2.2)], 7.21),
    ],
)
def test_final_events_are_those_of_detect(listener, clip, sizes, rate, channels, labels, sounds, seconds):
    mix = np.zeros(11 * rate, np.float32)
    for name, start in [("rooster", 3.3), *sounds]:
        mix[round(start * rate) :][: 5 * rate] += 0.3 * clip(name, rate)
    samples = np.outer(mix[: round(seconds * rate)], np.float32([1, 0.7][:channels]))
    expected = sorted(map(astuple, sonant.Embedder().detect((samples, rate), labels).events))
    reports = list(listener.listen((blocks(samples, sizes), rate), labels))
    assert final_events(reports) == expected
    if sounds == [("baby_cry", 0.4)]:  # these two overlap too much to be named, so the first guesses go
        assert any(isinstance(report, SoundWithdrawn) for report in reports)
    else:
        assert expected


@pytest.mark.parakeet
@settings(max_examples=4)
@given(sizes=SIZES, cut=st.integers(0, 30_000))
def test_segments_are_those_of_transcribe(listener, talk, sizes, cut):
    samples, rate = soundfile.read(talk.path, dtype="int16")
    samples = samples[: len(samples) - cut]
    expected = sonant.Transcriber().transcribe((samples, rate)).segments
    assert expected[0].text == talk.sentences[0]
    assert tuple(listener.listen((blocks(samples, sizes), rate), words=True, events=False)) == expected


@pytest.mark.parakeet
def test_a_sentence_comes_before_the_next_is_spoken(listener, talk):
    samples, rate = soundfile.read(talk.path, dtype="float32")
    heard = [
        each
        for each in heard_at(listener, samples, rate, words=True)
        if isinstance(each[1], TranscriptSegment)
    ]
    (at, first), (_, second) = heard
    assert [first.text, second.text] == talk.sentences
    assert at < second.start


@given(sizes=SIZES, channels=st.integers(1, 3), encoding=st.sampled_from(["u1", "<i2", "<i4", "<f4"]))
def test_raw_pcm_may_be_cut_anywhere(sizes, channels, encoding):
    wave = np.outer(np.sin(np.arange(12_345) / 7), np.ones(channels)) / 2
    full = 1 if encoding == "<f4" else 2 ** (8 * np.dtype(encoding).itemsize - 1)
    data = (wave * full + 128 * (encoding == "u1")).astype(encoding).tobytes()
    name = {"u1": "u8", "<i2": "s16le", "<i4": "s32le", "<f4": "f32le"}[encoding]
    pcm, slicer = Pcm(8000, channels, name), Slicer(8000)
    slices = [each for part in blocks(data, sizes) for each in slicer.add(pcm.block(part))]
    assert {len(each) for each in slices} == {800}
    np.testing.assert_allclose(np.concatenate([*slices, *slicer.finish()]), wave[:, 0], atol=1 / 128)


def test_channels_in_opposite_phase_do_not_cancel():
    wave, slicer = np.sin(np.arange(200_000, dtype=np.float32) / 7), Slicer(16_000)
    slices = [each for part in blocks(np.c_[wave, -wave], [320]) for each in slicer.add(part)]
    np.testing.assert_allclose(np.concatenate(slices), wave, atol=1e-6)


def test_a_sound_is_reported_within_three_seconds(listener, alarm):
    (at, report), *_ = heard_at(listener, alarm.samples / np.float32(2**15), alarm.rate, labels=[alarm.label])
    assert isinstance(report, SoundStarted) and 3 < at <= 3 + 3  # the alarm begins at 3 s


def test_a_lasting_sound_holds_back_no_report(listener, clip):
    rain = 0.1 * clip("rain", 16_000)
    mix = np.resize(np.r_[rain, rain[::-1]], 26 * 16_000)
    mix[6 * 16_000 :][:80_000] += 0.5 * clip("rooster", 16_000)
    heard = list(heard_at(listener, mix, 16_000, labels=["rain", "rooster"]))
    first = {(report.label, type(report)): at for at, report in reversed(heard)}
    assert first["rain", SoundStarted] < 3
    assert 6 < first["rooster", SoundStarted] < 7.5
    assert first["rooster", SoundEnded] < 25 < first["rain", SoundEnded]
    expected = sonant.Embedder().detect((mix, 16_000), ["rain", "rooster"]).events
    assert final_events([report for _, report in heard]) == sorted(map(astuple, expected))


def test_a_stream_may_be_longer_than_a_file(listener, alarm, monkeypatch):
    monkeypatch.setattr(limits, "MAX_AUDIO_SECONDS", 2)
    with pytest.raises(sonant.LimitExceeded):
        sonant.Embedder().detect((blocks(alarm.samples, [999]), alarm.rate), alarm.label)
    reports = list(listener.listen((blocks(alarm.samples, [999]), alarm.rate), alarm.label))
    assert final_events(reports) == [tuple(alarm.event.values())]


def test_a_taught_sound_is_a_label(alarm, tmp_path):
    settings = sonant.Settings(data_dir=tmp_path)
    sonant.Embedder(settings).teach("zx81", (alarm.samples[48_000:80_000], alarm.rate))
    ((label, start, *_),) = final_events(list(sonant.Listener(settings).listen(alarm.wav, "zx81")))
    assert (label, start) == ("zx81", pytest.approx(3, abs=0.2))
