"""Each kind of text is said as the plain words that a person would use."""

import re
from pathlib import Path

import pytest

from sonant.speech.text import Phonemizer, Sentence


def cases(name):
    lines = (Path(__file__).parent / name).read_text(encoding="utf-8").splitlines()
    return [line.replace("⏎", "\n").split(" => ") for line in lines if " => " in line]


def words(text, language="en-us"):
    return [w for s in Phonemizer().sentences(text, language) if isinstance(s, Sentence) for w in s.words]


def plain(text):
    """Its words in small letters. Past the first word, "A" is the letter and "a" the article."""
    found = re.findall(r"[\w\u0900-\u0963]+", text.replace("'", ""))
    return [word if word == "A" and index else word.lower() for index, word in enumerate(found)]


def said(text, language="en-us"):
    return plain(" ".join(word.spoken for word in words(text, language)))


@pytest.mark.parametrize(("text", "spoken"), cases("readings.txt"))
def test_english(text, spoken):
    assert said(text) == plain(spoken) != []


@pytest.mark.parametrize(
    ("text", "sounds"),
    [
        ("Plan A is good.", "plænAɪzɡʊd"),
        ("bbc.co", "bibisidɑtkO"),
        ("notes.txt", "nOtsdɑttiɛksti"),
        ("Node.js", "nOddɑtʤAɛs"),
    ],
)
def test_letters_are_said_by_their_names(text, sounds):
    assert re.sub(r"[ˈˌ .]", "", "".join(word.phonemes for word in words(text))) == sounds


@pytest.mark.parametrize(
    ("language", "text", "spoken"),
    [
        ("en-gb", "Due 03/04/2025.", "Due the third of April, twenty twenty five."),
        (
            "en-gb",
            "We sold 1,204 or 350 in 2005.",
            "We sold one thousand two hundred and four or three hundred and fifty in two thousand and five.",
        ),
        ("es", "El Sr. Ruiz pagó 1.500 €.", "El señor Ruiz pagó mil quinientos euros."),
        ("es", "Son $2 millones, un 5%.", "Son dos millones de dólares, un cinco por ciento."),
        ("es", "Anduvo 1 km el 3/5/2020.", "Anduvo un kilómetro el tres de mayo de dos mil veinte."),
        ("fr-fr", "M. Roux arrive à 14h30.", "Monsieur Roux arrive à quatorze heures trente."),
        ("fr-fr", "Il a 2 000 € le 1er mai.", "Il a deux mille euros le premier mai."),
        ("fr-fr", "Le 2e coûte 3,50 €.", "Le deuxième coûte trois euros cinquante."),
        ("fr-fr", "Louis XIV au XVIIe siècle.", "Louis quatorze au dix-septième siècle."),
        ("es", "Hay niños <3 años.", "Hay niños menor que tres años."),
        ("es", "Te quiero <3", "Te quiero"),
        ("es", "Vive en EE. UU. ahora.", "Vive en Estados Unidos ahora."),
        ("it", "Il dott. Neri fa 5 km.", "Il dottor Neri fa cinque chilometri."),
        ("pt-br", "A Sra. Lima pagou R$ 20.", "A senhora Lima pagou vinte reais."),
        ("hi", "मेरे पास ₹५ हैं।", "मेरे पास पाँच रुपये हैं।"),
    ],
)
def test_other_languages(language, text, spoken):
    assert said(text, language) == plain(spoken)
