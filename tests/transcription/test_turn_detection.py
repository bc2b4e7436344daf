import itertools
import re

import hypothesis.strategies as st
import numpy as np
import pytest
import soundfile
import soxr
from hypothesis import given, settings

import sonant
from sonant.transcription import TurnEnd, TurnStart, TurnWords

pytestmark = pytest.mark.parakeet

RATE = 16_000
STORY = (
    "When the old fisherman came home that evening he found that the door of his cottage was standing open "
    "and that somebody had lit a fire in the kitchen and had put a pot of soup on the table beside his chair."
)


@pytest.fixture(scope="module")
def transcriber():
    return sonant.Transcriber()


def spoken(text):
    speech = sonant.Synthesizer().synthesize(text, sample_rate=RATE)
    return speech.samples[round(speech.words[0].start * RATE) : round(speech.words[-1].end * RATE)]


@pytest.fixture(scope="module")
def sentences(talk):
    return [spoken(sentence) for sentence in talk.sentences]


@pytest.fixture(scope="module")
def sound(shared):
    def read(label, number=0):
        samples, rate = soundfile.read(sorted((shared / "sounds" / label).iterdir())[number])
        return soxr.resample(samples, rate, RATE)[: 3 * RATE]

    return read


def joined(*parts):
    """Samples and pauses in seconds, in a room's faint noise."""
    whole = np.concatenate([np.zeros(round(part * RATE)) if np.isscalar(part) else part for part in parts])
    return (whole + np.random.default_rng(0).normal(0, 3e-4, len(whole))).astype(np.float32)


def events_of(detector, samples, sizes=(1600,)):
    edges = itertools.takewhile(len(samples).__gt__, itertools.accumulate(itertools.cycle(sizes)))
    return [event for block in np.split(samples, list(edges)) for event in detector.feed(block).items()]


def turns_in(events):
    texts = (
        " ".join(word.word for word in event.words) + (" |" if event.is_last else "")
        for event in events
        if isinstance(event, TurnWords)
    )
    return [plain(text) for text in " ".join(texts).split("|")[:-1]]


def plain(text):
    return re.findall(r"\w+", text.lower())


@settings(max_examples=3)
@given(sizes=st.lists(st.integers(100, 40_000), min_size=1, max_size=4))
def test_only_a_long_pause_ends_a_turn_however_the_audio_is_cut(transcriber, talk, sentences, sizes):
    first, second = sentences
    samples = joined(1, first, 0.39, second, 0.8, second, 1)
    found = turns_in(events_of(transcriber.turns(RATE, 0.5), samples, sizes))
    assert found == [plain(talk.text), plain(talk.sentences[1])]


def test_a_long_turn_is_written_down_while_it_goes_on(transcriber):
    detector = transcriber.turns(RATE)
    early = events_of(detector, joined(3, spoken(STORY)))
    assert early and all(isinstance(event, TurnWords) for event in early)
    assert turns_in([*early, *detector.commit().items()]) == [plain(STORY)]
    assert turns_in(detector.commit().items()) == [[]]


def test_samples_of_any_usual_type_are_heard(transcriber, talk, sentences):
    samples = joined(0.3, sentences[0], 1)
    for given_as in samples.astype(float), np.column_stack([samples * 32767] * 2).astype(np.int16):
        assert turns_in(events_of(transcriber.turns(RATE, 0.5), given_as)) == [plain(talk.sentences[0])]
    with pytest.raises(sonant.InvalidInput, match="not finite"):
        transcriber.turns(RATE).feed([np.nan]).result()
    with pytest.raises(sonant.LimitExceeded, match="sample rate"):
        transcriber.turns(0)


def test_a_turn_ends_in_time_before_the_rooms_noise_is_known(transcriber):
    word = spoken("Hello.")
    samples = joined(0.1, word * 0.005 / word.std(), 3)
    (end,) = (each for each in events_of(transcriber.turns(RATE, 0.5), samples) if isinstance(each, TurnEnd))
    assert 0.3 < end.time - 0.1 - len(word) / RATE < 1.2


def test_the_longest_pause_ends_a_turn_while_other_sounds_go_on(transcriber, sound, sentences):
    barking = np.tile(sound("dog_bark"), 5)
    events = events_of(transcriber.turns(RATE, 10), joined(1, sentences[0], 0.1, barking))
    (end,) = (each.time for each in events if isinstance(each, TurnEnd))
    assert 10 < end - 1 - len(sentences[0]) / RATE < 12


def test_sounds_start_no_turn_and_keep_none_open(transcriber, sound, talk, sentences):
    barking = np.tile(sound("dog_bark"), 2)
    samples = joined(sound("clock_tick"), sound("baby_cry"), 1, sentences[0], 0.1, barking)
    events = events_of(transcriber.turns(RATE, 0.5), samples)
    assert turns_in(events) == [plain(talk.sentences[0])]
    start, end = (event.time for event in events if isinstance(event, TurnStart | TurnEnd))
    assert start == pytest.approx(7, abs=0.2)
    assert 0.5 < end - 7 - len(sentences[0]) / RATE < 2


@pytest.mark.parametrize(("label", "number"), [("baby_cry", 2), ("rooster", 3)])
def test_a_sound_that_passes_for_a_word_only_once_starts_no_turn(transcriber, sound, label, number):
    assert events_of(transcriber.turns(RATE, 0.5), joined(1, sound(label, number), 1)) == []


@pytest.mark.parametrize("seconds", [0.28, 0.32, 0.36])
def test_a_doubtful_word_that_ends_just_before_the_first_hearing_is_a_turn(transcriber, seconds):
    word = spoken("Yeah.")[: round(seconds * RATE)]
    assert turns_in(events_of(transcriber.turns(RATE, 0.5), joined(3, word, 1))) == [["yeah"]]


def test_a_doubtful_word_is_a_turn_where_no_pause_follows(transcriber):
    word, time = spoken("Yeah."), np.arange(4 * RATE) / RATE
    sound = 0.02 * np.sin(2 * np.pi * 440 * time)
    sound[: len(word)] += word
    assert turns_in(events_of(transcriber.turns(RATE, 0.5), joined(3, sound))) == [["yeah"]]
