"""Every interface names the rule behind each reading, and a stated value fits its sentence."""

import json
from dataclasses import asdict

import pytest

import sonant_client
from sonant.speech import Synthesizer

TEXT = "Zorblint paid $4."
EXPLAINED = [
    ("Zorblint", 0, "Zorblint", "", "guess"),
    ("paid", 9, "paid", "", "dictionary"),
    ("$4", 14, "four dollars.", "money.money", "dictionary"),
]


def rows(words):
    return [tuple(word[name] for name in ("text", "offset", "spoken", "rule", "source")) for word in words]


def say_as(kind, content, form=""):
    return f'<say-as interpret-as="{kind}" format="{form}">{content}</say-as>'


def test_the_library_explains():
    reading = Synthesizer().read(TEXT, explain=True)
    assert rows(map(asdict, reading.words)) == EXPLAINED
    assert " ".join(word.phonemes for word in reading.words) == reading.phonemes
    assert Synthesizer().read(TEXT).words is None


def test_the_route_and_the_sdk_explain(server):
    assert (
        rows(server.http.post("/phonemize", json={"text": TEXT, "explain": True}).json()["words"])
        == EXPLAINED
    )
    assert set(server.http.post("/phonemize", json={"text": TEXT}).json()) == {"phonemes", "spoken"}
    with sonant_client.Client(server.url) as client:
        assert rows(map(dict, client.read(TEXT, explain=True).words)) == EXPLAINED


def test_the_command_explains(cli):
    assert rows(json.loads(cli("phonemize", "--explain", "--json", TEXT).stdout)["words"]) == EXPLAINED
    assert set(json.loads(cli("phonemize", "--json", TEXT).stdout)) == {"phonemes", "spoken"}
    header, *_, last = cli("phonemize", "--explain", TEXT).stdout.decode().splitlines()
    assert header.split() == ["text", "spoken", "rule", "source", "phonemes"]
    assert last[header.index("rule") :].split()[:2] == ["money.money", "dictionary"]


@pytest.mark.parametrize(
    ("language", "inner", "spoken"),
    [
        ("es", f"{say_as('cardinal', 21)} personas", "veintiuna personas"),
        ("es", f"{say_as('cardinal', 1500)} km", "mil quinientos kilómetros"),
        ("es", f"la {say_as('ordinal', 3)} vez", "la tercera vez"),
        ("es", f"el {say_as('ordinal', 3)} piso", "el tercer piso"),
        ("es", f"código 123 {say_as('cardinal', 456)}", "código uno dos tres cuatrocientos cincuenta y seis"),
        ("hi", f"{say_as('cardinal', 1984)} में", "एक हज़ार नौ सौ चौरासी में"),
        ("en-gb", f"the {say_as('date', '3/4', 'md')}", "the fourth of March"),
        ("en-gb", say_as("cardinal", "CIV"), "one hundred and four"),
        (
            "en-us",
            f"{say_as('digits', 12)} - {say_as('cardinal', 1984)}",
            "one two to one thousand nine hundred eighty four",
        ),
        ("zh", say_as("ordinal", 3), "第 3"),
        ("zh", say_as("digits", 19), "1 9"),
        ("ja", say_as("date", "3/4", "dm"), "4月 3日"),
    ],
)
def test_a_stated_value_fits_its_sentence(language, inner, spoken):
    if extra := {"zh": "rjieba", "ja": "pyopenjtalk"}.get(language):
        pytest.importorskip(extra, reason=f"needs the {language} extra")
    reading = Synthesizer().read(f"<speak>{inner}</speak>", language=language, explain=True)
    assert reading.spoken.rstrip(".") == spoken
    assert any(word.rule.startswith("say-as.") for word in reading.words)
