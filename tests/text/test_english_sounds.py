"""Elided letters, and the stress of weak sentences and compounds. The phonemes are model-labelled."""

import pytest

from sonant.speech.text import Phonemizer


def said(text, language="en-us"):
    return " ".join(sentence.phonemes for sentence in Phonemizer().sentences(text, language))


@pytest.mark.parametrize(
    ("text", "phonemes"),
    [
        ("They walk'd home.", "wˈɔkt "),
        ("She lov'd him.", "lˈʌvd "),
        ("He stopp'd there.", "stˈɑpt "),
        ("They bless'd it.", "blˈɛst "),
        ("They carry'd it.", "ɹid "),
        ("It was giv'n away.", "ɡˈɪvən "),
        ("So she'd go.", "ʃid "),
        ("Go to the 'ouse now.", " ˈWs "),
        ("Do 'ave a seat.", " ˈæv "),
        ("It was 'orrible there.", " ˈɔɹəbᵊl "),
        ("She wrote 'eat more' there.", "“ˈit "),
        ("Why not?", "nˈɑt"),
        ("Who is it?", "ˈɪz ɪt"),
        ("Ring the door-bell now.", "dˈɔɹbˌɛl"),
        ("A well-fed dog.", "wˌɛlfˈɛd"),
    ],
)
def test_sounds(text, phonemes):
    assert phonemes in said(text)


@pytest.mark.parametrize("text", ["'Tis late.", "It lay 'neath a tree.", "Fish 'n' chips.", "I'm 'ungry."])
def test_an_elision_opens_no_quotation(text):
    assert not set(said(text)) & set("“”")
