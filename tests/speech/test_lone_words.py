"""A word alone gets a full stop, and a syllable a carrier that is cut away."""

import numpy as np
import pytest

from sonant.speech import speaker
from sonant.speech.pieces import Piece, cut, phoneme_units, text_units
from sonant.speech.text import Phonemizer


def pieces(text):
    return [piece for piece in cut(text_units(Phonemizer().sentences(text))) if isinstance(piece, Piece)]


def test_only_a_short_ending_without_punctuation_gets_a_full_stop():
    texts = "peach", "peach?", "Eggs\n\nMilk", "It was a dark and stormy night"
    assert [[piece.phonemes[-1] for piece in pieces(text)] for text in texts] == [
        ["."],
        ["?"],
        [".", "."],
        ["t"],
    ]


def test_only_one_syllable_of_text_is_a_lone_syllable():
    assert all(piece.is_lone_syllable for piece in pieces("peach [pause:1s] “Six!”\n\n6"))
    assert not any(piece.is_lone_syllable for piece in pieces("apple\n\nGo on.\n\n$6"))
    assert not Piece(tuple(phoneme_units("pˈiʧ."))).is_lone_syllable


@pytest.mark.parametrize("speed", [0.5, 1, 2])
def test_nothing_of_the_carrier_is_left_and_the_word_keeps_its_time(synthesizer, monkeypatch, speed):
    speech = synthesizer.synthesize("peach", speed=speed)
    monkeypatch.setattr(speaker, "CARRIERS", ())
    plain = synthesizer.synthesize("peach", speed=speed)
    assert not np.array_equal(speech.samples, plain.samples)
    assert speech.duration == pytest.approx(plain.duration, rel=0.3)
    (word,) = speech.words
    energy = np.square(speech.samples)
    assert (word.word, word.offset) == ("peach", 0)
    assert word.start < 0.12 / min(speed, 1)
    assert energy[round(word.start * 24000) : round(word.end * 24000)].sum() > 0.95 * energy.sum()


def test_a_carrier_with_no_pause_after_it_is_not_cut(synthesizer, monkeypatch):
    monkeypatch.setattr(speaker, "CARRIERS", ("mˈɑ.mɑ ",))
    monkeypatch.setattr(speaker, "CARRIER_PAUSE_FRAMES", 1)
    speech = synthesizer.synthesize("peach")
    monkeypatch.setattr(speaker, "CARRIERS", ())
    np.testing.assert_array_equal(speech.samples, synthesizer.synthesize("peach").samples)
