"""Loudness, by pyloudnorm's meter, and true peaks, by oversampling with soxr."""

import numpy as np
import pyloudnorm
import pytest
import soxr
from hypothesis import given
from hypothesis import strategies as st

from sonant import InvalidInput
from sonant.speech.formats import Encoding
from sonant.speech.loudness import Leveller

TEXT = "Well, that was odd! She whispered something, then left."


def lufs(samples, rate=24000):
    return pyloudnorm.Meter(rate).integrated_loudness(samples.astype(float))


def true_peak_db(samples, rate=24000):
    return 20 * np.log10(np.abs(soxr.resample(samples, rate, 8 * rate)).max())


def syllables(seed, rate, seconds=2.0):
    """Bursts of a buzz, each at its own level, with a click among them."""
    random, time = np.random.default_rng(seed), np.arange(round(seconds * rate)) / rate
    buzz = sum(np.sin(2 * np.pi * 130 * k * time + random.uniform(0, 6)) / k for k in range(1, 20))
    samples = buzz * np.sin(4 * np.pi * time) ** 2 * random.uniform(0.5, 1, 9)[(4 * time).astype(int)]
    samples[rate // 2 : rate // 2 + 32] += 12 * np.hanning(32) * np.sin(np.pi / 2 * (np.arange(32) + 0.5))
    return samples.astype(np.float32)


@given(st.integers(0, 99), st.sampled_from([8000, 24000, 44100]), st.floats(-45, 0), st.floats(-30, -17))
def test_any_level_comes_to_the_loudness_asked_for_under_the_peak(seed, rate, decibels, wanted):
    levelled = Leveller(wanted, rate).level(syllables(seed, rate) * 10 ** (decibels / 20))
    assert lufs(levelled, rate) == pytest.approx(wanted, abs=0.4)
    assert true_peak_db(levelled, rate) < -3


def test_a_soft_sentence_stays_soft_and_its_gain_does_not_move():
    leveller, piece = Leveller(-30, 24000), syllables(0, 24000) / 20
    usual = [leveller.level(piece) for _ in range(8)][-1]
    soft = leveller.level(piece / 2)
    assert lufs(soft) - lufs(usual) == pytest.approx(-6, abs=0.5)
    np.testing.assert_allclose(soft, piece * (soft.max() / piece.max()), atol=1e-6)


@pytest.mark.parametrize("samples", [np.zeros(0), np.zeros(10), np.zeros(24000)])
def test_silence_stays_silent(samples):
    np.testing.assert_array_equal(Leveller(-20, 24000).level(samples.astype(np.float32)), samples)


@pytest.mark.parametrize(
    ("options", "wanted"),
    [
        ({}, -20),
        ({"voice": "onyx(2)+nova", "sample_rate": 8000}, -20),
        ({"voice": "fable", "speed": 2, "loudness": -16}, -16),
    ],
)
def test_speech_has_its_loudness_also_as_mp3(synthesizer, decode, options, wanted):
    speech = synthesizer.synthesize(TEXT, **options)
    rate = speech.sample_rate
    for samples in (speech.samples, decode(Encoding.named("mp3", rate).encode(speech.samples), rate)):
        assert lufs(samples, rate) == pytest.approx(wanted, abs=1)
        assert true_peak_db(samples, rate) < -3


def test_phonemes_are_levelled_only_when_that_is_asked_for(synthesizer):
    phonemes = "həlˈO ðˈɛɹ."
    model = synthesizer.model
    own = model.speak(model.encode(phonemes, synthesizer.voices.style("default")))
    np.testing.assert_array_equal(synthesizer.synthesize(phonemes=phonemes).samples, own)
    assert lufs(synthesizer.synthesize(phonemes=phonemes, loudness=-30).samples) == pytest.approx(-30, abs=1)


@pytest.mark.parametrize("loudness", [20, -3, -90, float("nan")])
def test_a_loudness_out_of_range_is_refused_at_the_call(synthesizer, loudness):
    with pytest.raises(InvalidInput, match="-50 to -14 LUFS"):
        synthesizer.stream("Hi.", loudness=loudness)
