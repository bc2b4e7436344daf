"""Events, held against recordings that are put together from known parts."""

import csv
import io
import json
import os
import runpy
import shutil
import tracemalloc
from dataclasses import asdict
from itertools import combinations

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from sonant import InvalidInput, LimitExceeded, Settings
from sonant.audio import AudioInfo
from sonant.sound import Detection, Event
from sonant.sound.encoder import Encoder
from sonant.sound.features import mel_power
from sonant.sound.segments import segments
from sonant.sound.tables import TABLES
from sonant.sound.timeline import Timeline
from sonant.sound.vocabulary import vectors
from sonant.sound.vocabulary.vocabulary import entries

RATE = 48_000
BEEPING, NOISE = "an alarm beeping", "white noise"
NDJSON = {"Accept": "application/x-ndjson"}


def spans(events):
    return [(each.label, each.start, each.end) for each in events]


def near(*expected):
    return [(label, pytest.approx(a, abs=0.35), pytest.approx(b, abs=0.35)) for label, a, b in expected]


def wav(samples):
    file = io.BytesIO()
    soundfile.write(file, samples, RATE, format="WAV")
    return file.getvalue()


@pytest.fixture(scope="module")
def scene(made):
    """Beeps from 2.3 to 6 s and hiss from 9.3 to 12.3 s, over faint noise."""
    sound = np.concatenate(
        [np.zeros(110_400), made.beeps(4), np.zeros(3 * RATE), made.hiss(3), np.zeros(RATE)]
    )
    return sound + np.random.default_rng(0).normal(0, 3e-4, len(sound))


@pytest.mark.parametrize("gain", [1, 0.01])
def test_events_have_their_times_at_any_gain(embedder, scene, gain):
    found = embedder.detect((scene * gain, RATE), [NOISE, BEEPING, "a dog barking"])
    assert spans(found.events) == near((BEEPING, 2.3, 6), (NOISE, 9.3, 12.3))
    assert found.duration == 13.3


def test_a_label_scores_the_same_alone(embedder, scene):
    (alone,) = embedder.detect((scene, RATE), BEEPING).events
    assert alone == embedder.detect((scene, RATE), ["rain", BEEPING]).events[0]
    assert not embedder.detect((scene, RATE), BEEPING, threshold=(alone.score + 1) / 2).events


@pytest.mark.parametrize("labels", [None, ["rain", "sea waves", "clock tick", "fire crackling"]])
@pytest.mark.parametrize(("decibels", "slope"), [(-np.inf, 0), (-60, 0), (-50, 0.5), (-55, 1), (-40, 0.5)])
def test_silence_and_faint_noise_hold_no_events(embedder, labels, decibels, slope):
    spectrum = np.fft.rfft(np.random.default_rng(0).standard_normal(10 * RATE))
    noise = np.fft.irfft(spectrum / (np.arange(len(spectrum)) + 200) ** slope)
    assert not embedder.detect((noise / noise.std() * 10 ** (decibels / 20), RATE), labels).events


def test_an_example_teaches_a_sound(embedder, made, scene):
    found = embedder.detect((scene, RATE), examples={"the oven": [(made.beeps(2, 16_000), 16_000)]})
    assert spans(found.events) == near(("the oven", 2.3, 6))


@pytest.mark.parametrize(
    ("options", "error", "cause"),
    [
        ({"threshold": 50}, InvalidInput, "threshold"),
        ({"threshold": np.nan}, InvalidInput, "threshold"),
        ({"labels": [" "]}, InvalidInput, "label is empty"),
        ({"examples": {"gate": []}}, InvalidInput, "no examples"),
        ({"examples": {"gate": b"text"}}, InvalidInput, "Example 1 of 'gate': The file is not audio"),
        ({"examples": {"gate": (np.zeros(RATE), RATE)}}, InvalidInput, "only silence"),
        ({"examples": {"gate": (np.zeros(61_000), 1000)}}, LimitExceeded, "60 s"),
        ({"examples": {"gate": [b""] * 101}}, LimitExceeded, "100"),
    ],
)
def test_bad_options_get_their_cause(embedder, options, error, cause):
    with pytest.raises(error, match=cause):
        embedder.detect((np.zeros(9), RATE), **options)


def test_soundscapes_of_real_clips(embedder, shared, clip):
    soundscapes = runpy.run_path(str(shared / "tools" / "soundscapes.py"))
    paths = sorted((shared / "sounds").glob("*/*.ogg"))[::3][:24]
    clips = [(path.parent.name, clip(f"{path.parent.name}/{path.stem}")) for path in paths]
    labels = sorted(path.name for path in (shared / "sounds").iterdir() if path.is_dir())
    recordings, truth = zip(*soundscapes["recordings"](clips), strict=True)
    found = [list(map(asdict, embedder.detect((each, RATE), labels).events)) for each in recordings]
    assert soundscapes["f1"](truth, found) >= 0.85


def test_rain_between_a_dog_and_a_rooster(embedder, clip):
    dog, rain, rooster = map(clip, ["dog_bark/1-30226-A", "rain/1-17367-A", "rooster/1-26806-A"])
    recording = np.concatenate([dog, dog, dog, rain, rain, rooster, rooster, rooster]), RATE
    scores = embedder.classify(recording, ["dog", "rain", "rooster", "silence"]).scores
    assert {each.label: each.score for each in scores}["rain"] == pytest.approx(10 / 40, abs=0.08)
    named = embedder.detect(recording).events
    assert {each.label for each in named} >= {"dog barking", "rain", "rooster crowing"}
    assert not {each.label for each in named} & {"dog", "animal", "water"}


def test_silence_dilutes_a_score_only_if_it_is_a_label(embedder, made):
    recording = np.append(made.beeps(3), np.zeros(12 * RATE)), RATE
    for other, best, score in [("rain", BEEPING, 1), ("silence", "silence", 12 / 15)]:
        first = embedder.classify(recording, [BEEPING, other]).scores[0]
        assert (first.label, first.score) == (best, pytest.approx(score, abs=0.05))


def test_two_sounds_at_once(embedder, clip):
    rain, baby = clip("rain/1-17367-A"), clip("baby_cry/1-211527-A")
    recording = np.tile(rain / rain.std(), 3)
    recording[5 * RATE : 10 * RATE] += baby / baby.std()
    events = embedder.detect((recording / 30, RATE), ["rain", "baby crying"]).events
    assert {each.label for each in events} == {"rain", "baby crying"}
    assert any(one.end > other.start for one, other in combinations(events, 2))


def test_memory_does_not_grow_with_the_recording(embedder):
    def peak(minutes):
        tracemalloc.start()
        embedder.detect((np.broadcast_to(np.float32(0), minutes * 60 * RATE), RATE))
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    embedder.detect((np.zeros(9), RATE))
    assert peak(8) < 1.2 * peak(2)


@given(st.lists(st.tuples(st.integers(1, 900), st.sampled_from([0, 1e-3, 1, 1e3])), min_size=1, max_size=30))
def test_segments_cover_any_stream_at_a_bounded_cost(runs):
    power = [np.full((frames, 64), level, np.float32) for frames, level in runs]
    cut = list(filter(None, segments(power)))
    assert [each.start for each in cut] == [0, *(each.end for each in cut[:-1])]
    frames = np.concatenate(power)
    assert cut[-1].end == -(-len(frames) // 10)
    for each in cut[:-1]:  # the last may borrow from the one before
        assert len(each.power) >= 200
        np.testing.assert_array_equal(each.power, frames[: 10 * each.end][-len(each.power) :])
    assert sum(each.is_audible for each in cut) <= 1 + cut[-1].end / 20


@given(st.integers(1, 100_000), st.integers(1, 70_000))
def test_a_streams_spectrogram_is_librosas(count, block):
    librosa = pytest.importorskip("librosa")
    samples = np.random.default_rng(0).normal(0, 0.1, count + 1024).astype(np.float32)
    bank = librosa.filters.mel(sr=RATE, n_fft=1024, n_mels=64, fmin=50, fmax=14_000, htk=True, norm=None).T
    got = np.concatenate(
        list(mel_power(np.split(samples, range(block + 500, len(samples), block + 500)), bank))
    )
    expected = np.abs(librosa.stft(samples, n_fft=1024, hop_length=480).T) ** 2 @ bank
    assert len(got) == -(-len(samples) // 480)
    np.testing.assert_allclose(got, expected[: len(got)], rtol=1e-2, atol=1e-5)


def is_a(sound, kind):
    return sound.startswith(kind)


def events_of(scored):
    timeline = Timeline(0.5, is_a)
    for number, scores in enumerate(scored):
        for label, score in scores.items():
            timeline.add(label, score, range(20 * number, 20 * number + 20))
        for event in timeline.advance(20 * number + 20):
            yield number, event
    yield from ((len(scored), event) for event in timeline.finish(2 * len(scored)))


@given(st.lists(st.dictionaries(st.sampled_from(["a", "ab", "ac", "d"]), st.sampled_from([0.3, 0.9]))))
def test_events_come_by_start_and_none_overlaps_its_own_kind(scored):
    events = [event for _, event in events_of(scored)]
    for one, other in combinations(events, 2):
        assert one.start <= other.start
        assert one.end <= other.start or not (is_a(one.label, other.label) or is_a(other.label, one.label))
    assert all(event.score == 0.9 and event.start < event.end for event in events)
    for number, scores in enumerate(scored):
        if scores.get("d") == 0.9:
            assert any(each.label == "d" and each.start <= 2 * number < each.end for each in events)


def test_an_endless_sound_does_not_hold_back_the_others():
    given_at = {event: number for number, event in events_of([{"a": 1}, {"a": 1, "d": 1}] + [{"a": 1}] * 999)}
    assert given_at[Event("d", 2, 4, 1)] < 200
    assert sum(event.end - event.start for event in given_at if event.label == "a") == 2002


def test_the_shipped_vocabulary_is_this_models(embedder):
    shipped = np.fromfile(vectors.SHIPPED / vectors.file_name(Encoder(Settings())), "<f2").reshape(-1, 512)
    row = list(entries()).index("thunder")
    phrasings = ["thunder", "Thunder.", "The sounds of thunder.", "Thunder sound effect."]
    expected = embedder.embed_text(phrasings).sum(axis=0)
    assert shipped[row] @ expected / np.linalg.norm(expected) > 0.999


def test_another_models_vocabulary_is_computed_once(monkeypatch, tmp_path):
    monkeypatch.setattr(vectors, "entries", lambda: {"rain": "", "wind": ""})
    monkeypatch.setattr(vectors, "Vocabulary", lambda rows, scale: rows)
    encoders = [Encoder(Settings()) for _ in range(2)]
    monkeypatch.setattr(encoders[0].store, "home", tmp_path)
    assert [bool(list(vectors.load_vocabulary(each))) for each in encoders] == [True, False]


def test_the_route_gives_the_librarys_events_whole_or_streamed(server, embedder, made, scene):
    expected = embedder.detect(wav(scene), NOISE, examples={"oven": wav(made.beeps(2))})
    request = {
        "files": [("file", wav(scene)), ("examples", wav(made.beeps(2)))],
        "data": {"labels": NOISE, "example_labels": "oven"},
    }
    whole = server.http.post("/detect", **request).json()
    *events, last = map(json.loads, server.http.post("/detect", **request, headers=NDJSON).iter_lines())
    assert {**last, "events": events} == whole
    assert [Event(**event) for event in events] == list(expected.events)
    assert [event["label"] for event in events] == ["oven", NOISE]


@pytest.mark.parametrize("headers", [{}, NDJSON])
@pytest.mark.parametrize(
    ("form", "cause"),
    [
        ({"labels": "dog"}, "not audio"),
        ({"threshold": 2}, "threshold"),
        ({"example_labels": "a"}, "0 examples"),
    ],
)
def test_a_bad_request_gets_its_status(server, headers, form, cause):
    reply = server.http.post("/detect", files={"file": b"text"}, data=form, headers=headers)
    assert reply.status_code == 400
    assert cause in reply.json()["error"]["message"]


def test_the_command_writes_a_table_for_each_recording_of_a_folder(cli, scene, tmp_path):
    crowsetta = pytest.importorskip("crowsetta")
    (tmp_path / "in/deep").mkdir(parents=True)
    (tmp_path / "in/a.wav").write_bytes(wav(scene))
    shutil.copy(tmp_path / "in/a.wav", tmp_path / "in/deep/a.wav")
    for name in ("notes.txt", "._a.wav", "broken.wav"):
        (tmp_path / "in" / name).write_text("text")
    done = cli("detect", "in", "-l", BEEPING, "--format", "raven", "-o", "out", cwd=tmp_path)
    assert done.returncode == 1
    assert [line.split(b":")[1] for line in done.stderr.splitlines()] == [b" in/broken.wav"]
    for name in ("a.wav.selections.txt", "deep/a.wav.selections.txt"):
        boxes = crowsetta.formats.bbox.Raven.from_file(tmp_path / "out" / name).to_bbox()
        assert [(box.label, box.onset, box.offset) for box in boxes] == near((BEEPING, 2.3, 6))


def test_the_command_does_not_write_over_a_recording(cli, tmp_path):
    (tmp_path / "a.wav").write_bytes(b"precious")
    done = cli("detect", "b.wav", "--format", "csv", "-o", "a.wav", cwd=tmp_path)
    assert b"would replace" in done.stderr
    assert (tmp_path / "a.wav").read_bytes() == b"precious"


def written(name, path, *labels):
    file = io.StringIO()
    events = tuple(Event(label, number, number + 1.5, 0.75) for number, label in enumerate(labels))
    TABLES[name].write(file, [(path, Detection(9, events), AudioInfo(9, RATE))], None)
    return file.getvalue()


def test_audacity_labels_are_read_by_crowsetta(tmp_path):
    crowsetta = pytest.importorskip("crowsetta")
    (tmp_path / "a.txt").write_text(written("audacity", "a.wav", "dog barking", "café,\tnoir"), "utf-8")
    labels = crowsetta.formats.seq.AudSeq.from_file(tmp_path / "a.txt")
    assert list(zip(labels.labels, labels.start_times, labels.end_times, strict=True)) == [
        ("dog barking", 0, 1.5),
        ("café, noir", 1, 2.5),
    ]


@pytest.mark.parametrize(("name", "delimiter"), [("csv", ","), ("audacity", "\t"), ("raven", "\t")])
@given(st.text("=+-@\"' \t\r\n,;a", min_size=1))
def test_a_label_or_a_name_stays_text_in_a_spreadsheet(name, delimiter, text):
    table = written(name, os.fsdecode(text.encode() + b"\xff"), text)
    rows = list(csv.reader(table.encode().decode().splitlines(), delimiter=delimiter))
    assert len(rows) == (1 if name == "audacity" else 2)
    assert len(rows[0]) == len(rows[-1])
    assert not any(cell.lstrip().startswith(tuple("=+-@")) for cell in rows[-1])


def test_noise_is_found_by_other_names_than_the_vocabularys(embedder):
    noise = np.random.default_rng(0).normal(0, 0.3, 3 * RATE).clip(-1, 1)
    events = embedder.detect((noise, RATE), ["static noise", "rain", "a beep"]).events
    assert spans(events) == near(("static noise", 0, 3))
