"""Sounds over a background, broad labels, and the detector as a stream."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sonant import Settings
from sonant.audio import decode
from sonant.jobs import Job
from sonant.sound.detection import Detector
from sonant.sound.encoder import Encoder
from sonant.sound.features import mel_power
from sonant.sound.labels import read_labels
from sonant.sound.segments import segments

RATE = 48_000


@pytest.fixture(scope="module")
def rain(clip):
    return np.resize(samples := clip("rain/1-17367-A"), 14 * RATE) / samples.std() / 50


def over(bed, sound, at, decibels):
    mix = bed.copy()
    mix[round(at * RATE) :][: len(sound)] += sound * bed.std() / sound.std() * 10 ** (decibels / 20)
    return mix


@pytest.fixture(scope="module")
def dog_in_rain(rain, clip):
    """The dog barks from 7.3 to 8.4 s."""
    return over(rain, clip("dog_bark/1-30226-A")[2 * RATE :][: round(1.2 * RATE)], 7.3, 10)


@pytest.mark.parametrize("labels", [None, ["rain", "dog barking", "chainsaw"]])
def test_both_layers_are_reported_with_their_own_edges(embedder, dog_in_rain, labels):
    lasting, brief = embedder.detect((dog_in_rain, RATE), labels).events
    assert (lasting.label, lasting.start, lasting.end) == ("rain", 0, 14)
    assert brief.label == "dog barking"
    assert (brief.start, brief.end) == pytest.approx((7.3, 8.4), abs=0.35)


def test_an_engine_in_rain_is_found_by_its_label(embedder, rain, clip):
    saw = clip("chainsaw/1-116765-A")[RATE:][: round(1.2 * RATE)]
    lasting, brief = embedder.detect((over(rain, saw, 7.3, 10), RATE), ["rain", "rooster", "chainsaw"]).events
    assert (lasting.label, brief.label) == ("rain", "chainsaw")
    assert (brief.start, brief.end) == pytest.approx((7.3, 8.5), abs=0.35)


@pytest.mark.parametrize("change", [3.8, 4.4, 5.8])
def test_a_sound_ends_where_another_as_loud_takes_over(embedder, rain, clip, change):
    saw = clip("chainsaw/1-116765-A")[: 3 * RATE]
    sounds = rain[: round((change - 1) * RATE)], saw / saw.std() * rain.std()
    recording = np.pad(np.concatenate(sounds), RATE), RATE
    first, second = embedder.detect(recording, ["rain", "chainsaw"]).events
    assert (first.label, second.label) == ("rain", "chainsaw")
    assert (first.end, second.start) == pytest.approx((change, change), abs=0.35)


@pytest.mark.parametrize("seconds", [0.8, 1, 1.5])
def test_a_burst_of_noise_beside_a_beep_is_not_one(embedder, seconds):
    time = np.arange(10 * RATE) / RATE
    bursts = np.random.default_rng(0).normal(0, np.where((time - 2) % 5 < seconds, 0.1, 3e-4))
    beep = 0.4 * np.sin(2 * np.pi * 2000 * time) * (abs(time - 5.3) < 0.5)
    (event,) = embedder.detect((bursts + beep, RATE), "a beep").events
    assert (event.start, event.end) == pytest.approx((4.8, 5.8), abs=0.15)


def test_a_live_sound_is_known_within_three_seconds(dog_in_rain):
    encoder, fed = Encoder(Settings()), []
    detector = Detector(Job((), read_labels(encoder, ["dog barking"], None, {})).result(), 0.5)
    blocks = (fed.append(block) or block for block in np.split(dog_in_rain, 140))
    for task in filter(None, encoder.segments(blocks)):
        list(detector.add(task.result().items[0]))
        if begun := detector.sounding():
            break
    assert [event.label for event in begun] == ["dog barking"]
    assert len(fed) / 10 <= 7.3 + 3


@settings(max_examples=10)
@given(st.integers(500, 200_000))
def test_blocks_of_any_size_are_cut_alike(dog_in_rain, size):
    bank = Encoder(Settings()).clap.mel_bank

    def cut(blocks):
        found = filter(None, segments(mel_power(blocks, bank)))
        return [(each.start, each.salience.tobytes(), each.power.tobytes()) for each in found]

    assert cut(np.split(dog_in_rain, range(size, len(dog_in_rain), size))) == cut([dog_in_rain])


def test_a_quiet_room_costs_the_model_nothing():
    room = np.random.default_rng(0).normal(0, 1e-3, 60 * RATE).astype(np.float32)
    cut = list(filter(None, segments(mel_power([room], Encoder(Settings()).clap.mel_bank))))
    assert cut[-1].end == 600
    assert not any(each.is_audible for each in cut)


def test_endless_onsets_cost_well_under_five_hearings_in_ten_seconds():
    loudness = np.tile(np.repeat([1e3, 1], [20, 30]), 240).astype(np.float32)
    cut = list(filter(None, segments([np.outer(loudness, np.ones(64, np.float32))])))
    assert all(each.salience.max() > 0.5 for each in cut)
    assert len(cut) <= 4.6 * 12


@pytest.mark.parametrize(
    ("name", "labels"),
    [("rooster/1-26806-A", {"bird", "Birds", "an animal"}), ("helicopter/1-172649-A", {"vehicle"})],
)
def test_a_broad_label_finds_its_kinds(embedder, clip, name, labels):
    events = embedder.detect((clip(name), RATE), ["bird", "Birds", "an animal", "vehicle", "music"]).events
    assert {event.label for event in events} == labels


def test_speech_is_found_in_rain_and_a_few_words_are_named(embedder, rain, talk):
    first, second = talk.words[:2]
    spoken = np.concatenate(list(decode(talk.path, RATE)))
    sentence = spoken[: round(talk.words[4].end * RATE)]
    events = embedder.detect((over(rain[: 8 * RATE], sentence, 4, 6), RATE), ["speech", "talking"]).events
    assert [event.label for event in events] == ["speech", "talking"]
    assert events[0].start == pytest.approx(4 + first.start, abs=0.35)
    phrase = spoken[: round(second.end * RATE)], RATE
    assert [event.label for event in embedder.detect(phrase).events] == ["speech"]
    assert embedder.classify(phrase).scores[0].label == "speech"
