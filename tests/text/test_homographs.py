"""A word of two readings gets the one that its sentence means."""

from pathlib import Path

import pytest

from sonant.speech.text import Phonemizer

LINES = Path(__file__).with_name("two_readings.txt").read_text(encoding="utf-8").splitlines()


@pytest.mark.parametrize(("marked", "sounds"), [line.split(" => ") for line in LINES if " => " in line])
def test_words_with_two_readings(marked, sounds):
    words = (word for sentence in Phonemizer().sentences(marked.replace("*", "")) for word in sentence.words)
    (word,) = (word for word in words if word.offset == marked.index("*"))
    assert sounds in "".join(c for c in word.phonemes if c.isalpha() and c not in "ˈˌː")
