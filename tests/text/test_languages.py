"""The design of the text stage: languages as objects, pure rules, stated values and named readings."""

import ast
import random
import re
import subprocess
import sys
from pathlib import Path

import pytest

from sonant.speech.text import Phonemizer, Sentence, find_language, languages, values
from sonant.speech.text.normalizing.rules import Rule
from sonant.speech.text.normalizing.times import parse_time
from sonant.speech.text.tokenizing.tokens import Token

WITH_RULES = ["en-us", "en-gb", "es", "fr-fr", "it", "pt-br", "hi"]
TEXT_PACKAGE = Path(languages.__file__).parent.parent


def words(text, language="en-us", lexicon=None):
    items = Phonemizer(lexicon).sentences(text, language)
    return [word for item in items if isinstance(item, Sentence) for word in item.words]


def spoken(text, language="en-us", lexicon=None):
    return " ".join(word.spoken for word in words(text, language, lexicon))


def stated(value, language, written="0"):
    (token,) = find_language(language).normalize([Token(written, 0, 1, value=value)])
    return token


def test_a_token_cannot_be_changed():
    with pytest.raises(AttributeError):
        Token("Dr", trail=".").trail = ""


@pytest.mark.parametrize("language", WITH_RULES)
def test_no_rule_changes_the_text_around_it(monkeypatch, language):
    expand, answered = Rule.expand, set()

    def watched(rule, found, at):
        before = [at[step] for step in range(-40, 40)]
        said = expand(rule, found, at)
        assert [at[step] for step in range(-40, 40)] == before, rule.name
        answered.update([rule.name] if said else [])
        return said

    monkeypatch.setattr(Rule, "expand", watched)
    for name in ("spoken.txt", "readings.txt" if language == "en-us" else "spoken_cldr.txt"):
        text = Path(__file__).with_name(name).read_text(encoding="utf-8")
        for written in re.findall(r"(?m)^(.*[\d.].*) => ", text):
            words(written, language)
    own = find_language(language)
    assert len(answered) >= len({*own.number_rules, *own.word_rules}) // 2


def test_a_language_is_loaded_when_it_is_first_used():
    code = """
import sys
from sonant.speech import Synthesizer
from sonant.speech.text import LANGUAGES, find_language
def loaded():
    modules = {each.module for each in LANGUAGES.values()}
    return sorted(m for m in modules if f"sonant.speech.text.languages.{m}" in sys.modules)
print(loaded(), find_language("pt").name, loaded(), "babel" in sys.modules)
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.stdout == "[] Brazilian Portuguese ['portuguese'] False\n", done.stderr


def test_shared_rules_never_ask_which_language_they_serve():
    paths = [*TEXT_PACKAGE.glob("normalizing/*.py"), *TEXT_PACKAGE.glob("languages/cldr/*.py")]
    tests = [
        ast.unparse(node)
        for path in paths
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.Compare)
    ]
    assert len(tests) > 100
    assert [
        test for test in tests if re.search(r"\.(?:tag|espeak_voice|is_english)\b|\.locale\b(?!\))", test)
    ] == []


CATALAN = """
from sonant.speech.text.languages.cldr import CldrLanguage
from sonant.speech.text.wordlists import table, word_set

BY_TAG = {"ca": CldrLanguage(
    tag="ca", name="Catalan", voice="cf_none", espeak_voice="ca", locale="ca",
    symbols=table("and=i; to=a"), function_words=word_set("el de a"), feminine=r"\\w+a",
    labels=frozenset(), codes=frozenset(), titles=table("sr=senyor"), before_numbers={}, abbreviations={},
    scales=table("mil k=mil,mil"), units={}, cents=table("*=cèntim,cèntims"), price="{whole} amb {count}",
    ordinal_endings={}, denominators={}, half="mig,mitja", date_joint="de", first_day="u",
    time_cues=word_set("les"), whole_hour="{hour}", clock="{hour} i {minute}",
)}
"""


def test_a_new_language_is_one_module_and_one_line(monkeypatch, tmp_path):
    (tmp_path / "catalan.py").write_text(CATALAN, encoding="utf-8")
    monkeypatch.setattr(languages, "__path__", [*languages.__path__, str(tmp_path)])
    monkeypatch.setitem(languages.LANGUAGES, "ca", languages.Listing("c", "catalan"))
    try:
        said = spoken("El Sr. Puig fa 2 km a les 9:30.", "ca")
    finally:
        find_language.cache_clear()
    assert said == "El senyor Puig fa dos quilòmetres a les nou i trenta."


@pytest.mark.parametrize(
    ("value", "english", "spanish", "french"),
    [
        (values.Date(month=4, day=3), "April third", "tres de abril", "trois avril"),
        (
            values.Date(2020, 12),
            "December twenty twenty",
            "diciembre de dos mil veinte",
            "décembre deux mille vingt",
        ),
        (values.Time(21, 5), "twenty one oh five", "veintiuna y cinco", "vingt et une heures cinq"),
        (
            values.Duration(1, 0, 2),
            "one hour and two seconds",
            "una hora y dos segundos",
            "une heure et deux secondes",
        ),
        (values.Cardinal(-1100), "minus one thousand one hundred", "menos mil cien", "moins mille cent"),
        (values.Ordinal(3), "third", "tercero", "troisième"),
        (
            values.Digits(("19", "0.5")),
            "one nine, zero point five",
            "uno nueve, cero punto cinco",
            "un neuf, zéro point cinq",
        ),
        (values.Characters("b2-c"), "B two dash C", "B dos guion C", "B deux tiret C"),
        (values.Fraction(3, 4, 2), "two and three quarters", "dos y tres cuartos", "deux et trois quarts"),
        (
            values.Money("3.50", "€"),
            "three euros and fifty cents",
            "tres euros con cincuenta céntimos",
            "trois euros cinquante",
        ),
        (values.Measure("1", "kg"), "one kilogram", "un kilogramo", "un kilogramme"),
        (
            values.Telephone(("33", "12", "40"), "7", has_plus=True),
            "plus three three, one two, four zero, extension seven",
            "más tres tres, uno dos, cuatro cero, extensión siete",
            "plus trente-trois, douze, quarante, poste sept",
        ),
    ],
)
def test_a_stated_value_is_said_as_its_kind(value, english, spanish, french):
    assert [stated(value, tag).spoken for tag in ("en-us", "es", "fr-fr")] == [english, spanish, french]


@pytest.mark.parametrize("language", WITH_RULES)
def test_a_stated_value_has_the_words_that_the_rules_give_it(language):
    chance = random.Random(language)
    for _ in range(25):
        year, month, day = chance.randint(1900, 2100), chance.randint(1, 12), chance.randint(1, 28)
        hour, minute, count = chance.randint(0, 23), chance.randint(0, 59), chance.randint(1, 999)
        for written, value in [
            (f"{year}-{month:02}-{day:02}", values.Date(year, month, day)),
            (f"{hour}:{minute:02}", values.Time(hour, minute)),
            (f"{count}kg", values.Measure(str(count), "kg")),
            (f"${count}.{minute:02}", values.Money(f"{count}.{minute:02}", "$")),
            (str(count), values.Cardinal(count)),
        ]:
            assert stated(value, language, written).spoken == spoken(written, language) != written


@pytest.mark.parametrize("language", WITH_RULES)
def test_odd_values_are_said_or_left_to_the_rules(language):
    large = 10**30
    for value in (
        values.Cardinal(large),
        values.Ordinal(0),
        values.Ordinal(large),
        values.Fraction(1, 0),
        values.Fraction(10**9, 7, 0),
        values.Duration(),
        values.Date(0),
    ):
        assert stated(value, language).rule.startswith("say-as."), value
    for value in (
        values.Date(month=13),
        values.Measure("1", "?"),
        values.Money("", "$"),
        values.Money("1", ""),
    ):
        assert stated(value, language, "7").spoken == spoken("7", language), value


@pytest.mark.parametrize(
    ("written", "time"),
    [
        ("9", values.Time(9)),
        ("9.30P.M", values.Time(9, 30, 0, "pm")),
        ("14h05", values.Time(14, 5)),
        ("23:59:07", values.Time(23, 59, 7)),
        ("25:00", None),
        ("9:5", None),
    ],
)
def test_the_clock_parser(written, time):
    assert parse_time(written) == time


@pytest.mark.parametrize(
    ("language", "text", "said"),
    [
        ("es", "15-ene-2020", "quince de enero de dos mil veinte"),
        ("it", "2020-03-04T10:30", "quattro marzo duemilaventi, dieci e trenta"),
        ("es", "entre 3:30-4:00", "entre tres y treinta a cuatro"),
        ("fr-fr", "entre 9h-10h30", "entre neuf heures et dix heures trente"),
        ("fr-fr", "00:00:00", "zéro heure"),
        ("fr-fr", "1000000 habitants", "un million d'habitants"),
        ("en-us", "45:30:10", "forty five hours thirty minutes and ten seconds"),
        ("en-us", "2020-03-04T10:30:01", "March fourth, twenty twenty at ten thirty and one second"),
    ],
)
def test_every_language_has_every_form_of_date_and_time(language, text, said):
    assert spoken(text, language) == said


def test_no_rule_consumes_a_word_of_the_lexicon():
    assert spoken("Son 5 km.", "es", {"km": "kilos"}) == "Son cinco kilos."
    assert spoken("It is $5 USD.", lexicon={"USD": "American"}) == "It is five dollars American."


def test_a_unit_after_a_sum_of_money_does_not_silence_it():
    assert spoken("Por $5 km", "es") == "Por cinco dólares kilómetros"


def test_a_paragraph_that_ends_in_a_unit_still_ends():
    first, _ = Phonemizer().sentences("Anduvo 5 km.\n\nLuego paró.", "es")
    assert first.ends_paragraph


def test_each_word_names_its_rule_and_the_source_of_its_sounds():
    text = "Dr. Zorblint will record $2 million of SQL on 3/4/2025, hmm, [so](/sˈO/) Kokoro."
    found = words(text, lexicon={"SQL": "sequel", "Kokoro": "/kˈOkəɹO/"})
    assert [(word.text, word.rule, word.source) for word in found] == [
        ("Dr", "abbreviations.abbreviation", "dictionary"),
        ("Zorblint", "", "guess"),
        ("will", "", "dictionary"),
        ("record", "", "homograph"),
        ("$2", "money.money", "dictionary"),
        ("million", "money.money", "dictionary"),
        ("of", "", "dictionary"),
        ("SQL", "lexicon", "dictionary"),
        ("on", "", "dictionary"),
        ("3/4/2025", "dates.year_last", "dictionary"),
        ("hmm", "", "interjection"),
        ("so", "", "mark"),
        ("Kokoro", "", "lexicon"),
    ]


@pytest.mark.parametrize("language", WITH_RULES)
def test_a_named_rule_accounts_for_every_number(language):
    chance = random.Random(language)
    parts = re.findall(r"\S+", "0 1 21 05 1984 ½ . , : / - + = % $ € ° h km pm x (") + [" "] * 6
    own = find_language(language)
    names = {rule.name for rule in (*own.number_rules, *own.word_rules)} | {"ranges.dash"}
    for _ in range(150):
        for word in words("a " + "".join(chance.choices(parts, k=chance.randint(1, 8))), language):
            if re.search(r"\d", word.text):
                assert set(word.rule.split(", ")) <= names, word
