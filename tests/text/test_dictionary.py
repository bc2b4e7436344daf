"""English words are said as a dictionary has them. Expected sounds are model-labelled, or CMUdict's."""

import json
import random
import sqlite3
import subprocess
import sys
import tomllib
from contextlib import closing
from importlib.metadata import distribution
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sonant.speech.text import Phonemizer
from sonant.speech.text.pronouncing import dictionary
from sonant.speech.text.pronouncing.alphabet import ALPHABET
from sonant.speech.text.pronouncing.dictionary import compiled
from sonant.speech.text.pronouncing.dictionary.accents import from_cmu, to_british


def said(text, language="en-us", lexicon=None):
    return " ".join(sentence.phonemes for sentence in Phonemizer(lexicon).sentences(text, language))


def cases(table):
    return [pair.split() for pair in table.replace("\n", ";").split(";") if pair.strip()]


@pytest.mark.parametrize(
    ("word", "sounds"),
    cases(
        """Nike nˈIki; Tucson tˈusˌɑn; dopamine dˈOpəmˌin; Sochi sˈOʧi; Joaquin kˈin; Chopin ʃˈO; Uber ˈubəɹ
        Tchaikovsky ʧˌIk; Adidas dˈid; Huawei wˈɑ; metformin fˈɔɹ; acetaminophen mˈɪn; Maria ɹˈiə
        ranging ʤɪŋ; marches ʧᵻz; bathing ˈAð; Lucas kəs; recorded kˈɔɹd; dopamines mˌinz; instagrammed æmd
        Nike's nˈIkiz; Joaquin's kˈinz; Zorblint's nts; Sochi'll ʧil; café fˈA; rosé zˈA; Beyoncé nsA
        Tucson-based tˈusˌɑnbˌAst; de-ice di; TUCSON tˈusˌɑn; tucson tˈusˌɑn"""
    ),
)
def test_american_words(word, sounds):
    assert sounds in said(word).replace("dˌi", "di")


@pytest.mark.parametrize(
    ("word", "sounds"),
    cases(
        """schedule ʃˈɛ; tomato mˈɑːtQ; vitamin vˈɪt; Nottingham ŋəm; Ross ɹˈɒs; Claire klˈɛː
        marches mˈɑːʧɪz; metformin fˈɔːm; Adidas ˈad; Tucson's tˈuːsɒnz"""
    ),
)
def test_british_words(word, sounds):
    assert sounds in said(word, "en-gb")


def test_a_weak_form_follows_the_next_sound_not_its_spelling():
    assert [said(f"the {word}").split()[0] for word in ("hour", "unit", "[x](/ˈɛks/)")] == ["ði", "ðə", "ði"]
    assert [said(text).split()[1] for text in ("head to bed", "head to eat", "head to")] == ["tə", "tʊ", "tu"]


@pytest.mark.parametrize("word", ["of", "the", "and", "to", "a", "it"])
def test_a_word_by_itself_is_stressed(word):
    assert "ˈ" in said(word)


def test_the_callers_sounds_win():
    assert said("Nike", lexicon={"Nike": "/nˈIk/"}) == said("[Nike](/nˈIk/)") == "nˈIk"
    assert said("They lead us", lexicon={"lead": "led"}) == said("They led us")
    assert "lˈɛd" in said("They [lead](/lˈɛd/) us")


def test_inflections_agree_with_cmudict_on_their_endings():
    with closing(
        sqlite3.connect(distribution("gruut-lang-en").locate_file("gruut_lang_en/lexicon.db"))
    ) as cmu:
        sounds = dict(cmu.execute("SELECT word, phonemes FROM word_phonemes WHERE pron_order = 0"))
    verbs = sorted(word for word in sounds if len(word) > 3 and {f"{word}ed", f"{word}ing"} <= sounds.keys())
    pairs = [(stem, ending) for stem in random.Random(0).sample(verbs, 300) for ending in ("s", "ed", "ing")]
    agreed = [
        dictionary.inflected(from_cmu(sounds[stem]), stem, ending, british=False)[-1]
        == sounds[stem + ending][-1]
        for stem, ending in pairs
        if stem + ending in sounds
    ]
    assert sum(agreed) > 0.98 * len(agreed)


def test_american_sounds_made_british_agree_with_the_british_dictionary():
    us, gb = (
        json.loads(Path(distribution("misaki").locate_file(f"misaki/data/{accent}_gold.json")).read_bytes())
        for accent in ("us", "gb")
    )
    words = "car nurse square near north lot boat trap goose fleece ferry story cloth thought"
    assert {word: to_british(us[word], word) for word in words.split()} == {w: gb[w] for w in words.split()}


def test_our_additions_are_in_kokoros_alphabet():
    lines = Path(dictionary.__file__).with_name("additions.tsv").read_text("utf-8").splitlines()
    words = [line.partition("\t")[0] for line in lines if "\t" in line]
    assert len(words) == len(set(words)) > 100
    for word in words:
        for british, foreign in (False, "Qɒaː"), (True, "OæTᵻ"):
            assert set("".join(dictionary.look_up(word, british).values())) <= ALPHABET - set(foreign), word


@given(
    st.lists(
        st.sampled_from([*"aeIé-' ,", "use", "read", "re", "Nike", "s", "ed", "ing", "the"]), max_size=12
    ),
    st.sampled_from(["en-us", "en-gb"]),
)
def test_any_mix_of_stems_and_endings_is_said_in_kokoros_alphabet(parts, language):
    phonemes = said(f"Go {''.join(parts)}", language)
    assert phonemes.startswith("ɡ")
    assert set(phonemes) <= ALPHABET


def test_the_compiled_file_is_named_after_the_pinned_releases():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    pins = dict(line.split("==") for line in project["dependencies"] if "==" in line)
    assert f"misaki{pins['misaki']}-gruut{pins['gruut-lang-en']}" in compiled.FILE_NAME


def test_a_damaged_dictionary_is_compiled_again_and_a_whole_one_is_kept(tmp_path):
    whole = dictionary.prepare().read_bytes()
    path = tmp_path / "my store #1?" / "dictionary" / compiled.FILE_NAME
    path.parent.mkdir(parents=True)
    path.write_bytes(whole[: len(whole) // 2])
    assert dictionary.prepare(path.parents[1]) == path
    assert path.stat().st_size > len(whole) * 0.9
    made = path.stat().st_ino
    assert dictionary.prepare(path.parents[1]).stat().st_ino == made
    assert list(path.parent.iterdir()) == [path]


def test_the_dictionary_is_kept_in_the_store_that_the_settings_name(tmp_path):
    script = "import sonant, sys; sonant.Synthesizer(sonant.Settings(home=Path(sys.argv[1]))).read('Nike')"
    subprocess.run([sys.executable, "-c", f"from pathlib import Path; {script}", tmp_path], check=True)
    assert list(tmp_path.glob("dictionary/*.sqlite"))


def test_a_store_that_cannot_be_written_says_the_same_and_plain_text_loads_no_model(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("SONANT_HOME", str(tmp_path / "file" / "store"))
    script = """
import sys
from sonant.speech.text import Phonemizer
print(ascii(next(Phonemizer().sentences("Nike")).phonemes), any("homographs.model" in m for m in sys.modules))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert done.stdout.split() == [ascii("nˈIki"), "False"]
    assert "SONANT_HOME" in done.stderr


@pytest.mark.parametrize(
    ("printed", "kokoros"),
    [
        ("tə.ˈmeɪ.toʊ", "təmˈAtO"),
        ("ˈd\u0361ʒʌd\u035cʒ", "ʤˈʌʤ"),
        ("ˌʌndɚˈstɹɛs", "ˌʌndɚstɹˈɛs"),
        ("tˈyb", "tˈyb"),
    ],
)
def test_a_printed_dictionarys_ipa_is_put_as_kokoro_was_trained(printed, kokoros):
    assert said(f"[word](/{printed}/)") == kokoros
