"""The plain words, in every language with rules of its own."""

import itertools
import random
import re
from pathlib import Path

import pytest

from sonant.errors import InvalidInput
from sonant.speech.captions import Captions
from sonant.speech.text import Phonemizer, Sentence


def cases():
    language = None
    for line in (Path(__file__).parent / "spoken.txt").read_text(encoding="utf-8").splitlines():
        if heading := re.fullmatch(r"\[([a-z-]+)\]", line):
            language = heading[1]
        elif " => " in line:
            yield language, *line.replace("⏎", "\n").rsplit(" => ", 1)


def words(text, language="en-us"):
    Phonemizer().check(text, language)
    return [w for s in Phonemizer().sentences(text, language) if isinstance(s, Sentence) for w in s.words]


def letters(text):
    return re.sub(r"[^\w\u0900-\u0963]", "", text.lower())


@pytest.mark.parametrize(("language", "text", "spoken"), list(cases()))
def test_words(language, text, spoken):
    choices = itertools.product(*(part.split("|") for part in re.split("[{}]", spoken)))
    said = " ".join(word.spoken for word in words(text, language))
    assert letters(said) in {letters("".join(choice)) for choice in choices}, said


@pytest.mark.parametrize(
    ("text", "spoken"),
    [
        ("① Open it ② Shut it", "one: Open it, two: Shut it"),
        ("a) eggs\nb) milk", "A: eggs. b: milk"),
        (
            "It is $3/gal. today, or $9/mo., all in.",
            "It is three dollars per gallon today, or nine dollars per month, all in.",
        ),
        ("Sent 5/4/2000 3:15 PM", "Sent May fourth, two thousand, three fifteen P M"),
        ("Order 20 5 kg bags.", "Order twenty, five kilogram bags."),
        ("At 350 5th Ave.", "At three fifty, fifth Avenue."),
    ],
)
def test_where_the_pauses_fall(text, spoken):
    assert " ".join(word.spoken for word in words(text)) == spoken


def test_kanji_beside_kana_are_read_as_japanese():
    pytest.importorskip("pyopenjtalk", reason="needs sonant[ja]")
    assert words("The verb 食べる means eat.")[2].spoken == "taberu"


def test_words_keep_their_places_around_what_is_not_said():
    text = "<think>Hm.</think>So $x^2$ is ~~odd~~ 9-4=5 [1] in Москва."
    assert [(word.text, word.offset) for word in words(text)] == [
        (written, text.index(written, 18)) for written in ("So", "$x^2$", "is", "9-4=5", "in", "Москва")
    ]


@pytest.mark.parametrize("language", ["en-us", "es", "fr-fr", "it", "pt-br", "hi"])
def test_any_mix_of_numbers_and_markup_is_read(language):
    chance = random.Random(language)
    parts = re.findall(
        r"\S+", "0 1 21 05 1000 99999999999999999999 ½ ² . , : / - – + = % $ € ° º h km e XIV x"
    )
    parts += [*"      `{}^_|()[]<>!✗я\n", "\\frac", "\\(", "\\)", "~~", "```\n"]
    for _ in range(150):
        text = "a " + "".join(chance.choices(parts, k=chance.randint(1, 8)))
        items = Phonemizer().sentences(text, language)
        found = [word for item in items if isinstance(item, Sentence) for word in item.words]
        assert all(word.text == text[word.offset :][: len(word.text)] and word.spoken for word in found), text
        assert all(a.offset <= b.offset for a, b in itertools.pairwise(found)), text


@pytest.mark.parametrize(
    "mark", ["(/təmˈɑtO)", "(təmˈɑtO/)", "(təmˈɑtO)", " (/təmˈɑtO/)", "(/təmˈɑtO/", "(//)", "(/T AH0 M/)"]
)
def test_a_malformed_pronunciation_is_an_error(mark):
    with pytest.raises(InvalidInput, match=r"pronunciation.*tomato"):
        list(Phonemizer().sentences(f"Say [tomato]{mark} now."))


def test_american_spanish_has_no_castilian_th():
    sounds = {tag: words("cereza", tag)[0].phonemes for tag in ("es", "es-MX", "es-419")}
    assert [tag for tag, phonemes in sounds.items() if "θ" in phonemes] == ["es"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [("Hmm.", "hʌm"), ("Brrr!", "bɜɹ"), ("SHHH", "ʃ"), ("Aww", "ɔ"), ("Pfft", "pfʌt"), ("Mm-hmm", "əmhʌm")],
)
def test_a_noise_is_not_spelled_out(text, expected):
    assert re.sub("[ˈˌː.!]", "", words(text)[0].phonemes) == expected


def test_captions_keep_punctuation_past_tags_and_citations():
    text = "<p>One</p><p><b>Two</b>, “<i>three</i>” [1][2].</p>Four"
    captions = Captions(text)
    assert "".join(map(captions.of, words(text))).strip() == "One Two, “three”. Four"
