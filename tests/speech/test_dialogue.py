"""Voices and speeds that change within a text, by marks and by SSML."""

import re
import tracemalloc
from xml.sax.saxutils import escape

import librosa
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sonant import InvalidInput, LimitExceeded, Settings, Synthesizer
from sonant.speech.cast import Cast
from sonant.speech.text import Pause, Sentence
from sonant.speech.text.parsing import parse
from sonant.speech.text.spans import Voice


def plain(synthesizer, text, **options):
    spoken = synthesizer.read(text, **options).spoken.lower()
    return " ".join("".join(c if c.isalnum() else " " for c in spoken).split())


def pitch_hertz(speech, word):
    samples = speech.samples[round(word.start * 24000) : round(word.end * 24000)]
    return np.median(librosa.yin(samples, fmin=60, fmax=400, sr=24000, frame_length=1024))


@pytest.mark.parametrize(
    "text",
    [
        "Well, no. [voice:onyx] Well, no.\n[Voice: nova][speed:0.6]Well, no.",
        '<speak>Well, no. <voice name="onyx">Well, no.</voice>'
        '<voice name="nova"><prosody rate="60%"> Well, no.</prosody></voice></speak>',
    ],
)
def test_a_man_answers_a_woman_and_a_third_speaks_slowly(synthesizer, text):
    speech = synthesizer.synthesize(text, voice="nova")
    assert [text[word.offset :][: len(word.word)] for word in speech.words] == ["Well", "no"] * 3
    woman, man, slow = speech.words[1::2]
    assert pitch_hertz(speech, man) < 125 < min(pitch_hertz(speech, woman), pitch_hertz(speech, slow))
    assert slow.end - speech.words[4].start > 1.3 * (woman.end - speech.words[0].start)


def test_the_language_follows_the_voice_and_comes_back_with_the_narrator(synthesizer):
    american, british, french = (
        synthesizer.phonemize("Part 3.", language=tag) for tag in ("en", "en-gb", "fr")
    )
    assert len({american, british, french}) == 3
    mixed = synthesizer.phonemize(
        "Part 3. [voice:fable] Part 3. [voice:onyx] Part 3. [voice:default] Part 3.", language="fr"
    )
    assert mixed == f"{french} {british} {american} {french}"


@pytest.mark.parametrize(
    ("inner", "said"),
    [
        ('<sub alias="World Wide Web">WWW</sub>', "world wide web"),
        ('<say-as interpret-as="characters">nasa-2</say-as>', "n a s a dash two"),
        ('<say-as interpret-as="digits">1984</say-as>', "one nine eight four"),
        ('<say-as interpret-as="cardinal">1984</say-as>', "one thousand nine hundred eighty four"),
        (
            '<say-as interpret-as="ordinal">12</say-as> <say-as interpret-as="ordinal">22</say-as>',
            "twelfth twenty second",
        ),
        ('<say-as interpret-as="date" format="dmy">03/04/2021</say-as>', "april third twenty twenty one"),
        ('<say-as interpret-as="telephone">(55) 12-3</say-as>', "five five one two three"),
        (
            "R&amp;D <emphasis>is</emphasis><mark name='a'/> <![CDATA[fun]]><!-- not this -->",
            "r and d is fun",
        ),
        ("<audio src='http://127.0.0.1:1/a.mp3'><desc>a bell</desc>ding</audio>", "ding"),
        ("<w>cup</w><w>board</w><amazon:breath/>door<mark name='a'/>'s", "cup board door s"),
        ("<voice language='fr-FR' gender='female'>3</voice> <s xml:lang=''>3</s>", "trois three"),
        ("<s>One</s><s>two</s>\n        <p>three</p>", "one two three"),
    ],
)
def test_ssml_is_read_as_it_asks(synthesizer, inner, said):
    text = f'\ufeff<?xml version="1.0"?>\n<speak xmlns="http://www.w3.org/2001/10/synthesis">{inner}</speak>'
    assert plain(synthesizer, text).replace("hundred and", "hundred") == said


@pytest.mark.parametrize(
    ("kind", "form", "content", "said"),
    [
        ("date", "dm", "10-9", "september tenth"),
        ("date", "ym", "2020-12", "december twenty twenty"),
        ("date", "mdy", "12-31-99", "december thirty first nineteen ninety nine"),
        ("date", "", "19600910", "september tenth nineteen sixty"),
        ("date", "ddmmyyyy", "10091960", "september tenth nineteen sixty"),
        ("date", "", "????0922", "september twenty second"),
        ("date", "m", "13", "thirteen"),
        ("fraction", "", "5+1/2", "five and a half"),
        ("time", "", "1'21&quot;", "one minute and twenty one seconds"),
        ("duration", "ms", "01:18", "one minute and eighteen seconds"),
        ("telephone", "", "555x34", "five five five extension three four"),
        ("number_digit", "", "3.14", "three point one four"),
        ("number", "ordinal", "1,001", "one thousand first"),
    ],
)
def test_say_as_takes_the_forms_of_amazon_google_and_azure(synthesizer, kind, form, content, said):
    text = f'<speak><say-as interpret-as="{kind}" format="{form}">{content}</say-as></speak>'
    assert plain(synthesizer, text) == said


@pytest.mark.parametrize(
    ("language", "date", "ordinal", "fraction"),
    [
        ("es", "tres de abril", "tercero", "tres cuartos"),
        ("fr", "trois avril", "troisième", "trois quarts"),
        ("it", "tre aprile", "terzo", "tre quarti"),
        ("pt", "três de abril", "terceiro", "três quartos"),
        ("en-gb", "the third of april", "third", "three quarters"),
    ],
)
def test_say_as_reaches_each_language_as_its_kind(synthesizer, language, date, ordinal, fraction):
    def said(kind, content, form=""):
        text = f'<speak><say-as interpret-as="{kind}" format="{form}">{content}</say-as></speak>'
        return plain(synthesizer, text, language=language)

    assert said("date", "3/4", "dm") == said("date", "4/3", "md") == date
    assert (said("ordinal", "3"), said("fraction", "3/4")) == (ordinal, fraction)


@pytest.mark.parametrize(
    ("language", "text", "said"),
    [
        (
            "es",
            "Hay {cardinal:21} personas en el {ordinal:3} piso",
            "hay veintiuna personas en el tercer piso",
        ),
        ("es", "la {ordinal:1} vez, página {cardinal:21}", "la primera vez página veintiuno"),
        ("fr", "la {ordinal:1} fois, {cardinal:21} filles", "la première fois vingt et une filles"),
        ("en", "${cardinal:20} for {cardinal:5} km", "twenty dollars for five kilometers"),
        ("en", "{unit:1+1/2inch}", "one and a half inch"),
        ("en", "It is <sub alias='Москва'>M</sub> now", "it is moskva now"),
    ],
)
def test_a_value_fits_the_words_around_it(synthesizer, language, text, said):
    inner = re.sub(r"\{(\w+):(.*?)\}", r'<say-as interpret-as="\1">\2</say-as>', text)
    assert plain(synthesizer, f"<speak>{inner}</speak>", language=language) == said


def test_a_possessive_stays_with_a_spelled_word(synthesizer):
    text = "<speak><say-as interpret-as='characters'>fbi</say-as>'s plan</speak>"
    assert synthesizer.read(text).spoken == "F B I's plan"


@pytest.mark.parametrize(
    ("rates", "speeds"),
    [
        (["0%"], []),
        (["+0%"], []),
        (["10%"], [1.1]),
        (["80%", "80%"], [0.8]),
        (["slow", "default"], [0.8, 1]),
        (["50%", "+20%"], [0.5, 0.6]),
    ],
)
def test_only_a_change_of_rate_builds_on_the_rate_around_it(synthesizer, rates, speeds):
    text = "<speak>" + "".join(f'<prosody rate="{rate}">Go ' for rate in rates) + "</prosody>" * len(rates)
    spans = parse(text + "</speak>", Cast(synthesizer.voices, "default", speed=2)).spans()
    assert [span.speed / 2 for span in spans if isinstance(span, Voice)] == pytest.approx(speeds)


def test_a_word_in_a_language_that_kokoro_lacks_is_read_like_its_neighbours(synthesizer):
    text = "<speak>She said <lang xml:lang='de-DE'>danke</lang> and left.</speak>"
    assert synthesizer.read(text) == synthesizer.read("She said danke and left.")


def test_azures_voice_names_can_be_aliased():
    name = "en-US-Ava:DragonHDLatestNeural"
    aliased = Synthesizer(Settings(alias=(f"{name}=fable",)))
    assert aliased.read(f"<speak><voice name='{name}'>Car</voice></speak>") == aliased.read(
        "Car", voice="fable"
    )


def test_nothing_in_ssmls_text_is_a_mark(synthesizer):
    assert plain(synthesizer, "<speak>Type ~~this~~ [voice:nobody]</speak>") == "type this voice nobody"


def test_punctuation_after_a_change_of_voice_stays_with_its_word(synthesizer):
    first, second = synthesizer.sentences("<speak><voice name='onyx'>Really</voice>? Yes.</speak>")
    assert (first.spoken, second.spoken) == ("Really?", "Yes.")


@given(
    st.sampled_from(
        [
            "date",
            "time",
            "duration",
            "ordinal",
            "digits",
            "telephone",
            "fraction",
            "characters",
            "unit",
            "currency",
            "cardinal",
        ]
    ),
    st.text("ymdhs", max_size=4),
    st.text("0129²?-./:+'x$ ", max_size=9),
    st.sampled_from(["en", "fr", "es", "hi"]),
)
def test_say_as_reads_any_content(synthesizer, kind, form, content, language):
    text = f'<speak>Go <say-as interpret-as="{kind}" format="{form}">{content}</say-as></speak>'
    assert plain(synthesizer, text, language=language).startswith("go")


def test_a_sentence_element_ends_a_sentence_whatever_it_ends_in(synthesizer):
    text = '<speak><s><phoneme ph="(h)aɪ̥">hi</phoneme></s><s>"You"</s><s>Go<break time="750"/></s></speak>'
    first, second, _, pause = synthesizer.sentences(text)
    assert (first.phonemes, second.spoken[-1], pause) == ("hI.", ".", Pause(0.75))


def test_ssml_gives_sounds_languages_pauses_and_paragraphs(synthesizer):
    text = (
        '<speak><p><phoneme alphabet="ipa" ph="təmˈɑt">tomato</phoneme></p>'
        '<s>A<break time="750ms"/></s><lang xml:lang="fr-FR">Oui.</lang></speak>'
    )
    first, _, pause, french = synthesizer.sentences(text)
    assert (first.phonemes, first.ends_paragraph, pause) == ("təmˈɑt.", True, Pause(0.75))
    assert french.phonemes == synthesizer.phonemize("Oui.", language="fr")


@pytest.mark.parametrize("filler", ["\n", "\r\n", "&#32;"])
def test_many_lines_of_ssml_take_little_memory(synthesizer, filler):
    text = f"<speak>Go{filler * 10_000}on.</speak>"
    tracemalloc.start()
    items = synthesizer.sentences(text)
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak_bytes < 100 * 10_000
    assert [word.offset for item in items for word in item.words] == [text.index("Go"), text.index("on.")]


def test_a_mark_in_code_or_in_a_thought_switches_nothing(synthesizer):
    text = "<think>Maybe [voice:onix] fits.</think>Type `[speed:x]` there."
    assert plain(synthesizer, text) == "type speed x there"


WRAPPERS = [
    "{}",
    "<s>{}</s>",
    "<voice name='onyx'>{}</voice>",
    "<sub alias='two words'>{}</sub>",
    "\r\n{}<break/>",
]


@given(
    st.lists(
        st.tuples(st.sampled_from(["café", "naïve", "R&D", "dog"]), st.sampled_from(WRAPPERS)), min_size=1
    )
)
def test_words_point_at_the_callers_own_characters(synthesizer, items):
    text = f"<speak>{' '.join(wrapper.format(escape(word)) for word, wrapper in items)}</speak>"
    words = [
        word for item in synthesizer.sentences(text) if isinstance(item, Sentence) for word in item.words
    ]
    assert [text[word.offset :][: len(word.text)] for word in words] == [escape(word) for word, _ in items]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Hi. [voice:onix] Bye.", "Did you mean 'onyx'"),
        ("Hi. [speed:9] Bye.", "0.25 to 4"),
        ("<speak>AT&T</speak>", "&amp;"),
        ("<speak><s>Hi</speak>", "mismatched tag"),
        ("<speak>Hi<break time='soon'/></speak>", "500ms"),
        ("<speak>Hi<break time='61s'/></speak>", "60"),
        ("<speak><sub>Hi</sub></speak>", "alias"),
        ("<speak><phoneme alphabet='x-sampa' ph='a'>a</phoneme></speak>", "ipa"),
        ("<speak xml:lang='de-DE'>Ja</speak>", "Unknown language"),
        ("<!DOCTYPE speak [<!ENTITY a 'b'>]><speak>&a;</speak>", "entity"),
        ("<speak>" + "<s>" * 200, "deep"),
    ],
)
def test_a_fault_anywhere_in_the_text_is_named_at_the_call(synthesizer, text, cause):
    with pytest.raises((InvalidInput, LimitExceeded), match=cause):
        synthesizer.stream(text)


@pytest.mark.parametrize("text", ["[voice:onyx]", "<speak/>", "👍"])
def test_a_text_with_nothing_to_say_is_a_brief_silence(synthesizer, text):
    speech = synthesizer.synthesize(text)
    assert 0 < speech.duration < 0.5
    assert not speech.samples.any()


def test_an_alias_is_the_other_voice_in_its_language(synthesizer):
    aliased = Synthesizer(Settings(alias=("alloy=fable", "fable=alloy"))).voices
    np.testing.assert_array_equal(aliased.style("alloy"), synthesizer.voices.style("fable"))
    assert (aliased.language_of("alloy"), aliased.language_of("fable")) == ("en-gb", "en-us")
    with pytest.raises(InvalidInput, match="NAME=VOICE"):
        Settings(alias=("alloy",))
