from itertools import pairwise

import numpy as np
import pytest

from sonant import InvalidInput, LimitExceeded
from sonant.speech import joins, narration
from sonant.speech import speaker as module

STORY = "When the last train had gone, she paid $4.50 for tea. [pause:1s] “Too much,” he said."
SENTENCE = "The train had already left."


@pytest.fixture(scope="module")
def story(synthesizer):
    return list(synthesizer.stream(STORY))


def level(samples):
    return np.sqrt(np.square(samples).mean())


def test_words_are_the_users_own_in_order_and_inside_their_chunks(story):
    words = [word for chunk in story for word in chunk.words]
    assert (
        " ".join(word.word for word in words)
        == "When the last train had gone she paid $4.50 for tea Too much he said"
    )
    assert "".join(word.caption for word in words) == STORY.replace("[pause:1s] ", "")
    assert all(STORY[word.offset :].startswith(word.word) for word in words)
    assert all(a.start < a.end <= b.start for a, b in pairwise(words))
    edges = np.cumsum([0, *(chunk.duration for chunk in story)])
    for chunk, (start, end) in zip(story, pairwise(edges), strict=True):
        assert all(start - 0.001 <= word.start and word.end <= end for word in chunk.words)


def test_word_times_match_where_the_sound_is(story):
    samples = np.concatenate([chunk.samples for chunk in story])
    words = {word.word: word for chunk in story for word in chunk.words}

    def between(start, end):
        return level(samples[round(start * 24000) : round(end * 24000)])

    assert all(between(word.start, word.end) > 0.01 for word in words.values())
    assert words["$4.50"].end - words["$4.50"].start > 3 * (words["for"].end - words["for"].start)
    assert 1 < words["Too"].start - words["tea"].end < 1.6
    assert between(words["tea"].end, words["Too"].start) < 0.001
    assert between(words["tea"].end - 0.1, words["tea"].end) > 0.001


def test_speech_starts_at_once_and_chunks_meet_in_silence(story):
    assert story[0].duration < 3
    assert level(story[0].samples[:2400]) > 0.005
    for chunk in story:
        assert chunk.samples.dtype == np.float32
        assert chunk.samples[0] == chunk.samples[-1] == 0


def test_pieces_that_are_made_in_pairs_give_the_same_speech(synthesizer, story, monkeypatch):
    monkeypatch.setattr(narration, "PAIRED_AFTER_PHONEMES", 0)
    monkeypatch.setattr(narration, "PAIRED_CHARACTERS", 0)
    monkeypatch.setattr(narration.pool, "size", lambda: 2)
    for paired, alone in zip(synthesizer.stream(STORY), story, strict=True):
        assert paired.words == alone.words
        np.testing.assert_allclose(paired.samples, alone.samples, atol=2e-3)


def test_a_piece_past_full_scale_is_turned_down_not_clipped():
    loud = (1.5 * np.sin(np.arange(24000) / 9)).astype(np.float32)
    kept, _ = joins.trim(loud, 1.0)
    assert np.abs(kept).max() < 1
    assert np.corrcoef(kept[500:-500], loud[500:-500])[0, 1] > 0.99999


def test_the_pace_is_within_15_percent_of_that_asked_for(synthesizer):
    natural = synthesizer.synthesize(SENTENCE)
    for speed in (0.25, 2, 4):
        speech = synthesizer.synthesize(SENTENCE, speed=speed)
        assert natural.duration / speech.duration == pytest.approx(speed, rel=0.15)
        assert speech.words[2].start / speech.duration == pytest.approx(
            natural.words[2].start / natural.duration, abs=0.08
        )


def test_slow_speech_has_no_stray_sound_before_its_first_word(synthesizer):
    assert synthesizer.synthesize("Too much.", speed=0.5).words[0].start < 0.1


def test_another_sample_rate_gives_the_same_speech(synthesizer, hello):
    speech = synthesizer.synthesize("Hello there.", sample_rate=48000)
    assert (speech.sample_rate, speech.words) == (48000, hello.words)
    assert np.corrcoef(speech.samples[::2], hello.samples)[0, 1] > 0.99


def test_phonemes_that_fit_are_the_models_own_output(synthesizer):
    model, phonemes = synthesizer.model, "hˈI ðˈɛɹ."
    expected = model.speak(model.encode(phonemes, synthesizer.voices.style("default"), 1.5))
    (chunk,) = synthesizer.stream(phonemes=phonemes, speed=1.5)
    np.testing.assert_allclose(chunk.samples, expected, atol=1e-4)
    assert [(word.word, word.offset) for word in chunk.words] == [("hˈI", 0), ("ðˈɛɹ.", 4)]


def test_phonemes_past_the_models_limit_are_cut(synthesizer):
    first = next(synthesizer.stream(phonemes="ðə tɹˈAn hæd ɔlɹˈɛdi lˈɛft. " * 30))
    assert first.words[-1].word == "lˈɛft."


def test_a_piece_that_would_last_too_long_is_halved_and_its_word_stays_one(synthesizer, monkeypatch):
    monkeypatch.setattr(module, "MAX_PIECE_FRAMES", 75)
    chunks = list(synthesizer.stream("1,234,567"))
    assert len(chunks) > 1
    (word,) = (word for chunk in chunks for word in chunk.words)
    assert word.start < 0.1
    assert word.end > sum(chunk.duration for chunk in chunks) - 0.4


def test_the_voice_implies_the_language_unless_told(synthesizer):
    british = synthesizer.phonemize("car park", voice="fable")
    assert "ɹ" not in british
    assert "ɹ" in synthesizer.phonemize("car park")
    assert synthesizer.phonemize("car park", language="en-gb") == british


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({}, "text or phonemes"),
        ({"text": "a", "phonemes": "a"}, "not both"),
        ({"text": " \n"}, "(?i)text"),
        ({"phonemes": " ."}, "empty"),
        ({"phonemes": "hˈI 42"}, "'2', '4'"),
        ({"text": "Hi", "speed": 0.2}, "speed"),
        ({"text": "Hi", "speed": float("nan")}, "speed"),
        ({"text": "Hi", "sample_rate": 0}, "sample rate"),
        ({"text": "Hi", "language": "tlh"}, "tlh"),
        ({"text": "Hi", "voice": "nobody"}, "nobody"),
    ],
)
def test_bad_input_is_refused_before_any_speech(synthesizer, arguments, cause):
    with pytest.raises(InvalidInput, match=cause):
        synthesizer.stream(**arguments)


def test_a_text_past_the_limit_is_refused(synthesizer):
    with pytest.raises(LimitExceeded, match="5,000,000"):
        synthesizer.stream("word " * 1_000_001)
