"""A word of two readings gets the one that its sentence means."""

from pathlib import Path

import numpy as np
import pytest

from sonant.speech.text import Phonemizer
from sonant.speech.text.languages.english.homographs import model
from sonant.speech.text.languages.english.homographs.variants import TAGS, senses, variants

LINES = Path(__file__).with_name("two_readings.txt").read_text(encoding="utf-8").splitlines()


@pytest.mark.parametrize(("marked", "sounds"), [line.split(" => ") for line in LINES if " => " in line])
def test_words_with_two_readings(marked, sounds):
    words = (word for sentence in Phonemizer().sentences(marked.replace("*", "")) for word in sentence.words)
    (word,) = (word for word in words if word.offset == marked.index("*"))
    ignored = "ˌː" if "ˈ" in sounds else "ˈˌː"
    assert sounds in "".join(c for c in word.phonemes if c.isalpha() and c not in ignored)


def test_a_british_voice_chooses_among_british_readings():
    (sentence,) = Phonemizer().sentences("They record a record, and tear the bow", "en-gb")
    assert [sentence.words[n].phonemes.rstrip(",") for n in (1, 3, 5)] == ["ɹɪkˈɔːd", "ɹˈɛkɔːd", "tˈɛː"]


def test_the_weights_were_trained_on_these_senses():
    listed = [variant for word in senses() for variant in variants(word)]
    with np.load(model.WEIGHTS) as weights:
        assert weights["senses"].tolist() == [variant.name for variant in listed]
    assert {tag for variant in listed for tag in variant.tags} <= set(TAGS)
