"""Spanish, French, Italian, Portuguese and Hindi say what the text says."""

import random
import re
from pathlib import Path

import pytest
from unicode_rbnf import RbnfEngine

from sonant.speech.text import Phonemizer, Sentence

# A plain word, then the words for a decimal mark, minus, less than and greater than.
WORDS = {
    "es": ("casa", "coma|punto", "menos", "menor", "mayor"),
    "fr-fr": ("maison", "virgule|point", "moins", "inférieur", "supérieur"),
    "it": ("casa", "virgola|punto", "meno", "minore", "maggiore"),
    "pt-br": ("casa", "vírgula|ponto", "menos", "menor", "maior"),
    "hi": ("घर", "दशमलव", "माइनस", "लेस|कम", "ग्रेटर|अधिक"),
}
# A and B are whole numbers, A the smaller, and D is a digit. Then come the things that must be heard.
# Dates, times, fractions, cents and phone numbers have rules of their own, and cases in the data files.
FORMS = {
    "A": "A", "-A": "- A", "A-B": "A B", "A -B km": "A B", "A - B": "A B", "(A–B)": "A B", "B/A": "B A",
    "A.D": "A . D", "A,D kg": "A . D", "p =.0D": "p . 0 D", ".D": ". D", "A'D km": "A . D", "A%": "A",
    "<A": "< A", "> A": "> A", "p<A": "p < A", "A < B": "A < B", "≥A%": "> A", "x<=A": "< A", "A>B": "A > B",
    "$A": "A", "€ A": "A", "£Az": "A z", "AxB": "A B", "A+B=D": "A B D", "#A": "A",
    "x-A": "A", "A g/B oz": "A B", "A~B": "A B", "</=A": "< A", "p>/=A": "p > A", "A +/- D": "A - D",
    ">-A": "> - A", "(< A)": "< A", "<.0D": "< . 0 D", "~-A": "- A", "x≤-A.D": "< - A . D",
}  # fmt: skip


def spoken(text, language):
    sentences = [item for item in Phonemizer().sentences(text, language) if isinstance(item, Sentence)]
    return " ".join(word.spoken for sentence in sentences for word in sentence.words)


def words(text):
    return re.findall(r"[\w\u0900-\u0963]+", text.lower().replace("\xad", ""))


def cases():
    text = Path(__file__).with_name("spoken_cldr.txt").read_text(encoding="utf-8")
    for language, lines in re.findall(r"(?m)^\[(.+)\]\n((?:.+\n)+)", text):
        yield from ((language, *line.split(" => ")) for line in lines.splitlines())


@pytest.mark.parametrize(("language", "text", "expected"), list(cases()))
def test_words(language, text, expected):
    assert words(spoken(text, language)) == words(expected)


@pytest.mark.parametrize("language", WORDS)
def test_each_number_and_comparison_can_be_recovered_from_the_words(language):
    noun, *signs = WORDS[language]
    marks = {word: mark for mark, names in zip(".-<>", signs, strict=True) for word in names.split("|")}
    engine = RbnfEngine.for_language(language[:2])
    rule_sets = [name for name in engine.rulesets if re.search("numbering$|cardinal-(masc|fem)", name)]
    # Numbers that end in one are left out, because CLDR spells some of them as they are not said.
    numbers = [n for n in range(1000) if n % 10 != 1]
    values = {
        tuple(words(engine.format_number(n, ruleset_names=[name]).text.replace("oott", "ott"))): str(n)
        for n in numbers
        for name in rule_sets
    }

    def recovered(said):
        while said:
            size = next((size for size in range(6, 0, -1) if tuple(said[:size]) in values), 1)
            yield values.get(tuple(said[:size])) or marks.get(said[0]) or (said[0] in "pz" and said[0])
            said = said[size:]

    chance = random.Random(language)
    for form, heard in list(FORMS.items()) * 8:
        low, high = sorted(chance.sample(numbers[25:], 2))
        digits = str.maketrans({"A": str(low), "B": str(high), "D": str(chance.randint(2, 9))})
        text = f"{noun} {form.translate(digits)} {noun}"
        said = re.sub(r"(pour|per) cento?", "", spoken(text, language))
        expected = heard.translate(digits).split()
        if re.search("कम|अधिक", said):  # Hindi says a comparison after its value
            expected.sort(key=lambda mark: mark in "<>")
        assert list(filter(None, recovered(words(said)))) == expected, (text, said)


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("pt-br", "O KDE abriu.", "O KDE abriu."),
        ("pt-br", "Veja ABC4 46 hoje.", "Veja ABC quatro, quarenta e seis hoje."),
        ("es", "Son 20 · 5 hoy.", "Son veinte, cinco hoy."),
        ("hi", "उसने एम.ए. की पढ़ाई की", "उसने एम ए की पढ़ाई की"),
    ],
)
def test_capitals_and_pauses(language, text, expected):
    assert spoken(text, language) == expected
