"""What language models send: glued sentences, tags of their own, and thoughts."""

import re

import pytest

from sonant.speech.text import Phonemizer, Sentence
from sonant.speech.text.streaming import Stretches


def said(*texts):
    items = (item for text in texts for item in Phonemizer().sentences(text))
    return " ".join(item.spoken for item in items if isinstance(item, Sentence))


def words(text):
    return re.findall(r"\w+", text)


def streamed(text):
    stream = Stretches()
    return [stretch for letter in text for stretch in stream.feed(letter)] + stream.finish()


@pytest.mark.parametrize(
    "text",
    [
        "Let me look that up.|The table is free.",
        "I'll check it.|It is free.|I found it.",
        "I will call the API.|Paris is sunny.",
        "It costs $4.50.|Your order is 2.|Delivery is free.",
        "It is 42%.|Then go.",
        "Let me check.|3 tables are free.",
        "Let me check.|**Result:** fine.",
        'Say "hi."|Nobody came.',
        "Let me look that up.|NASA says so.",
        "One moment.|Sure.|Booked.",
        "Open main.py.|The file is long.",
        "Run `make`.|Nothing is there.",
        "It opens at 3 p.m.|The door is red.",
        "Voy a buscarlo aquí.|Él está.",
        "See https://example.com/a.|The page is new.",
    ],
)
def test_glued_sentences_are_read_as_if_they_had_a_space(text):
    glued, spaced = text.replace("|", ""), text.replace("|", " ")
    assert said(glued) == said(spaced)
    assert words(said(*streamed(glued))) == words(said(spaced))


@pytest.mark.parametrize(
    "name", ["io.Reader", "ASP.NET", "os.Exit(1)", "a.org/b.Html", "report.PDF", "h11.Data", "of.05"]
)
def test_a_dotted_name_is_not_two_sentences(name):
    assert "." not in said(f"Use {name} now")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Let me do so.## Results", "Let me do so. Results"),
        ("It is <whisper>very</whisper> late.", "It is very late."),
        ("It is <soft> very late. Go home. </soft> Bye.", "It is very late. Go home. Bye."),
        ("<final_answer>\nYes.\n\nIt is.\n</final_answer>", "Yes. It is."),
        ("<happy><loud>Hello!</loud></happy> Well <sigh/> no.", "Hello! Well no."),
        ("Done.<soft> It is late.", "Done. It is late."),
        ("Press <Enter> now. Then wait.", "Press Enter now. Then wait."),
        ("They want a time.</think>It is noon.", "It is noon."),
        ("The user asks the time. Look. Say it.\n</think>\n\nIt is noon. Bye.", "It is noon. Bye."),
        ("Hm</seed:think>Noon.", "Noon."),
        ("The user wants a refund. Grant it.", "The user wants a refund. Grant it."),
        ("It ends with </think> and stops.", "It ends with and stops."),
        ("Hi. Type `</think>` now.", "Hi. Type think now."),
        (
            '<details type="reasoning" done="true" duration="2">\n<summary>Thought for 2 seconds</summary>\n'
            "> The user asks. Hm.\n</details>\nIt is noon.",
            "It is noon.",
        ),
        ('Hi. <details done="false" type="reasoning">\n> Cut. Short', "Hi."),
        ("<details><summary>More</summary>It is noon.</details>", "More. It is noon."),
        ("[THINK]Hm. Yes.[/THINK]It is noon.", "It is noon."),
        ("◁think▷Hm. Yes.◁/think▷It is noon.<｜end▁of▁sentence｜>", "It is noon."),
        (
            "<|channel|>analysis<|message|>Hm. Yes.<|end|><|start|>assistant<|channel|>final<|message|>Noon.",
            "Noon.",
        ),
    ],
)
def test_tags_and_thoughts_are_silent_whole_and_streamed(text, expected):
    assert words(said(text)) == words(said(*streamed(text))) == words(expected)


def test_a_stream_does_not_wait_for_a_tag_around_the_whole_reply():
    assert Stretches().feed("<reply>It is noon. Go home") == ["<reply>It is noon. "]


@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        (["Hm. Well. " * 500 + "</think>Noon. Go", " on."], "Noon Go on"),
        (["<think>Hm.</think>Noon. Go ", "on.</think> Bye. Now"], "Noon Go on Bye Now"),
    ],
)
def test_only_the_first_closer_ends_a_thought_that_the_prompt_opened(synthesizer, parts, expected):
    for text in (parts, "".join(parts)):
        assert " ".join(word.word for word in synthesizer.synthesize(text).words) == expected


def test_a_long_word_in_a_language_that_kokoro_lacks_does_not_fail_a_short_text(synthesizer):
    text = '<speak>Say <lang xml:lang="de-DE">Donaudampfschiff</lang>.</speak>'
    assert synthesizer.read(text).spoken == "Say Donaudampfschiff."
