"""Which brackets are marks, and `markup=False`, with which none are."""

import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sonant_client
from sonant import InvalidInput, Settings, Synthesizer
from sonant.speech.text import Pause, Phonemizer, Sentence

MARKED = "Say <think>hm</think> ~~no~~ [pause:1s] now"
AS_IT_STANDS = ["Say", "think", "hm", "think", "no", "pause", "s", "now"]


def letters(text):
    return re.findall("[A-Za-z]+", text)


def written(items):
    return letters(" ".join(word.text for item in items for word in item.words))


@pytest.mark.parametrize(
    "aside",
    [
        "[Voice: calm]",
        *(f"[voice:{word}]" for word in ("calm", "harsh", "terse", "soft,low", "tranquila", "narrator")),
        "[pause]",
        "[voice: low and warm]",
        "[Voice:Narrator]",
        "[pause: briefly]",
        "[pause:long]",
        "[Pause: 2 beats]",
        "[pause: 90 seconds]",
        "[Speed: fast]",
        "[speed:slow]",
        "[speed: 88]",
        "[voice:]",
    ],
)
def test_brackets_that_hold_no_valid_mark_are_prose(synthesizer, aside):
    text = f"Well. {aside} Hello there."
    assert written(synthesizer.sentences(text)) == letters(text)


def test_prose_in_brackets_does_not_fail_a_stream(synthesizer):
    text = "[Voice: calm] [voice:calm] Hi. [pause: briefly] Bye."
    assert letters(" ".join(word.word for word in synthesizer.synthesize(iter(text)).words)) == letters(text)


def test_a_link_whose_label_looks_like_a_mark_is_a_link(synthesizer):
    assert written(synthesizer.sentences("See [Voice: a guide](https://example.com).")) == letters(
        "See Voice a guide"
    )


@pytest.mark.parametrize("start", ["# ", "* ", "- ", "> "])
def test_a_line_may_start_after_a_voice_mark(synthesizer, start):
    assert written(synthesizer.sentences(f"Hi.\n[voice:onyx] {start}Rain")) == ["Hi", "Rain"]
    assert synthesizer.read(f"[voice:onyx] {start}Rain").spoken == "Rain"


PIECES = [
    *[
        "[pause:1s]",
        "[pause:99s]",
        "[voice:nobody]",
        "[speed:9]",
        "[cat](/kˈæ/)",
        "[a](https://b.org)",
        "\n\n",
    ],
    *["<speak>", "</speak>", "<think>", "<!--", "-->", "<b>", "&amp;", "```py\n", "`", "~~", "\\frac", "$x$"],
    *["\n# ", "\n> ", "\n[id]: ./there\n", "[citation needed]", "word", "Stop."],
]


@given(st.lists(st.sampled_from(PIECES), min_size=1))
def test_without_markup_every_word_is_read_and_nothing_pauses(synthesizer, pieces):
    text = " ".join([*pieces, "end"])
    items = list(synthesizer.sentences(text, markup=False))
    assert all(isinstance(item, Sentence) for item in items)
    assert written(items) == letters(text)


FAULTS = ["[", "]", "(", ")", "/", " ", "a", "æ", "ˈ", "7", "PAUSE:", "pause:99", "voice:", "speed:9", "](/"]


@settings(max_examples=400)
@given(st.lists(st.sampled_from([*FAULTS, "[a]", "<break time='x'/>"]), max_size=7))
def test_a_text_that_passes_the_call_never_fails_later(synthesizer, pieces):
    try:
        items = synthesizer.sentences("Go [" + "".join(pieces) + "] on.")
    except InvalidInput:
        return
    first, *_ = items
    assert first.words[0].text == "Go"


@pytest.mark.parametrize("offset", range(99_990, 100_002))
def test_a_fault_far_into_a_text_is_raised_at_the_call(synthesizer, offset):
    with pytest.raises(InvalidInput, match="Did you mean"):
        synthesizer.sentences("Go.".ljust(offset) + "[voice:onix] on.")


def test_the_constructor_sets_the_default_and_a_call_overrules_it():
    plain = Synthesizer(Settings(), markup=False)
    assert written(plain.sentences(MARKED)) == written(Phonemizer().sentences(MARKED, markup=False))
    assert written(plain.sentences(MARKED)) == AS_IT_STANDS
    assert Pause(1) in plain.sentences(MARKED, markup=True)
    assert letters(" ".join(word.word for word in plain.synthesize(iter("<speak>Hi")).words)) == [
        "speak",
        "Hi",
    ]


def test_markup_is_an_option_of_the_routes_the_socket_and_the_sdk(server):
    client, text = sonant_client.Client(server.url), "~~No~~ go"
    assert (client.read(text).spoken, client.read(text, markup=False).spoken) == ("go", "No go")
    for given_text in (text, iter(text)):
        chunks = client.stream_speech(given_text, markup=False)
        assert [word.word for chunk in chunks for word in chunk.words] == ["No", "go"]
    openai = server.http.post(
        "/v1/audio/speech", json={"input": text, "response_format": "pcm", "markup": False}
    )
    assert openai.content == server.http.post("/synthesize", json={"text": "No go", "format": "pcm"}).content


def test_the_commands_take_no_markup(cli):
    assert json.loads(cli("phonemize", "--no-markup", "--json", "~~No~~ go").stdout)["spoken"] == "No go"
    plain = cli("say", "--no-markup", "~~No~~ go", "-o", "-", "--format", "pcm")
    assert plain.stdout == cli("say", "No go", "-o", "-", "--format", "pcm").stdout != b""
