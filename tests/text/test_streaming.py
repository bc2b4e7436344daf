"""However a reply is cut as it arrives, the same words are said."""

import random
import re
from pathlib import Path

import pytest

from sonant.speech.text import Phonemizer, Sentence, streaming
from sonant.speech.text.parsing.regions import regions
from sonant.speech.text.streaming import Stretches

LINES = (Path(__file__).parent / "readings.txt").read_text(encoding="utf-8").splitlines()
SENTENCES = [line.split(" => ")[0].replace("⏎", "\n") for line in LINES if " => " in line]
SENTENCES = [f"\n{text}\n" if "\n" in text else text for text in SENTENCES]
AWKWARD = [
    "Well, of course, it costs $4.50. Ask Dr. Lee, e.g. at 5 p.m. Monday.",
    "<think>It is 5. No, 6.\n\nYes.</think>",
    "\n```python\nx = 1. # One. Two.\n\nprint(x != y)\n```\n",
    "\n| a. b | c |\n|---|---|\n| Yes. Go | ✓ |\n",
    "See [the guide. It helps](https://a.org/x. 'A. B') now.",
    "So \\( x = 1. \\quad y \\) and $$\na. b = 2\n$$ and $n! + 1$ hold.",
    "Not ~~this. Or that~~ but `a. b != c` here.[1] And [2].",
    '<a href="x" title="One. Two">Go</a>. <!-- No. --> "Why? Now?" she asked.',
    "\n\nIV.\n\n",
    "\n1. Open it. Then wait\n2. Shut it\n- One. Two\n",
    "Wait. [pause:0.5s] Go.",
    "Say it. A [new york](/nu jˈɔɹk/) day. [pause: for now] Go.",
]


def cut(text, sizes, language="en-us"):
    stream, stretches, done = Stretches(language), [], 0
    while done < len(text):
        size = sizes()
        stretches += stream.feed(text[done : done + size])
        done += size
    return stretches + stream.finish()


def said(*texts, language="en-us"):
    items = (item for text in texts for item in Phonemizer().sentences(text, language))
    return re.findall(r"\w+", " ".join(item.spoken for item in items if isinstance(item, Sentence)))


@pytest.mark.parametrize("seed", range(60))
def test_the_stretches_say_what_the_whole_text_says(seed):
    chance = random.Random(seed)
    parts = chance.sample(SENTENCES, 4) + chance.sample(AWKWARD, 2)
    chance.shuffle(parts)
    text = "".join(part + chance.choice([" ", " ", " ", "\n", "\n\n"]) for part in parts)
    for longest in (1, 9):
        stretches = cut(text, lambda: chance.randint(1, longest))  # noqa: B023
        assert "".join(stretches) == text
        assert len(stretches) > 1
        assert said(*stretches) == said(text), stretches


@pytest.mark.parametrize("end", ["It is done.", "Is it 5?", '"Go."', "(We left.)", "Who did it?"])
@pytest.mark.parametrize("rest", ["I.\n\nYes", "V. Results", "XL. Big ones", "# Next", "> Quoted", "## II"])
def test_a_line_mark_in_mid_line_is_read_as_in_the_whole_text(end, rest):
    text = f"{end} {rest}"
    for size in (1, 3, 100):
        assert said(*cut(text, lambda: size)) == said(text)  # noqa: B023


@pytest.mark.parametrize(
    ("language", "stretches"),
    [
        (
            "en-us",
            ["Yes, of course, ", "it costs $4.50, and Dr. Lee knows. ", "Is it 5 p.m. Monday? ", "No."],
        ),
        ("en-us", ["# Plan\n\n", "- Eggs\n", "- Some milk\n\n", "| a | b |\n", "| 1 | 2 |\n", "Done now"]),
        ("en-us", ["<think>One. Two. " + "More. " * 99 + "</think>Hi. ", "[voice:a.b, c. d] Go. ", "On"]),
        ("en-us", ["Run this:\n", "```sh\nls. Now\n```\n", '"Why?" she asked. ', "Bees count.[1] ", "Yes"]),
        ("es", ["El Sr. Ruiz pagó 1.500 €. ", "¿Vive en EE. UU. ahora? ", "Sí."]),
        ("hi", ["वे कल आए। ", "सब ठीक है॥ ", "डॉ. शर्मा आए। ", "ठीक है।"]),
        ("zh", ["你好。", "银行有25个。", "好"]),
    ],
)
def test_where_a_reply_is_cut(language, stretches):
    assert cut("".join(stretches), lambda: 1, language) == stretches


def test_a_sentence_is_released_before_the_next_begins():
    stream = Stretches()
    assert stream.feed("It costs $4") == stream.feed(".") == stream.feed("50.") == []
    assert stream.feed(" ") == ["It costs $4.50. "]
    assert stream.feed("Ask Dr. ") == []
    assert stream.finish() == ["Ask Dr. "]


@pytest.mark.parametrize(
    ("said", "held"),
    [
        *[(text, "") for text in ("Let me check that for you.", "OK!", "Is it 5?", "Done.\n", "It is 42.\n")],
        *[(text, "") for text in ("Let me see...", "Let me see…", "Let me look it up:", '"Go."', "**Go.**")],
        *[(text, "") for text in ("It is $4.50.", "Is $5 fine?", "See example.com.", "- Eggs.", "好的。")],
        *[(text, "") for text in ("It is 21°C.", "It is at 50%.", "OK.", "One sec.", "I will sign you in.")],
        *[("Let me check.", half) for half in ("<", "<!-", "◁", "<tool_")],
        *[("", f"Let me check.{opener}") for opener in ("~~", "\\", "【")],
        *[("", text) for text in ("It is about .", "It is 5 in.", "Go to https://", "Go to a.com/b?")],
        ("Let me check.<tool_call>{}</tool_call>", ""),
        ("Let me check.", '<tool_call>{"city": "Paris. France", ' + '"a": 1, ' * 20),
        ("Let me check.", "<think>It is done."),
        *[
            ("", text)
            for text in ("Ask Dr.", "Ask Dr. ", "It is $4.", "It is 3.", "It is v1.20.", "In the U.")
        ],
        *[
            ("", text)
            for text in ("It is at 10:", "Go to www.", "Go to https:", "Mail a@example.", "See e.g.")
        ],
        *[("", text) for text in ("1.", "1. ", "IV.", "So 5!", "And then", "Well,", "Note:", "", " ", ".")],
        *[("", text) for text in ("<think>Done.", "```\nDone.", "Call `os.", "See [it.", "<!-- Done.")],
        *[("", text) for text in ("The user wants a table.", '<a title="Go.', "Not ~~this.", "$$ a = b.")],
    ],
)
def test_what_a_pause_releases(said, held):
    for size in (1, 1000):
        stream, text = Stretches(), said + held
        early = [each for at in range(0, len(text), size) for each in stream.feed(text[at : at + size])]
        assert "".join(early + stream.settle()) == said
        assert "".join(stream.finish()) == held


@pytest.mark.parametrize(
    ("language", "finished", "unfinished"),
    [
        ("es", "¿Lo compruebo?", "Pregunte al Sr."),
        ("fr-fr", "Je vérifie !", "Demandez à M."),
        ("fr-fr", "« Je vérifie. »", "Il coûte 4."),
        ("it", "Controllo subito.", "Costa 1."),
        ("hi", "मैं देखता हूँ।", "वे डॉ."),
        ("zh", "我来查一下。", "价格是4."),
        ("ja", "確認します。", "それは、"),
    ],
)
def test_a_pause_in_other_languages(language, finished, unfinished):
    stream = Stretches(language)
    assert stream.feed(finished) + stream.settle() == [finished]
    assert stream.feed(unfinished) + stream.settle() == []


@pytest.mark.parametrize("text", ["On it! 😊", "Done.👍🏽", "Done. ✅ 🎉"])
def test_an_emoji_does_not_hold_back_its_sentence(text):
    stream = Stretches()
    assert stream.feed(text) + stream.settle()


@pytest.mark.parametrize("seed", range(20))
def test_a_pause_after_any_word_changes_no_word(seed):
    chance, stream = random.Random(seed), Stretches()
    text = " ".join(chance.sample(chance.sample(SENTENCES, 4) + chance.sample(AWKWARD, 2), 6))
    parts = re.findall(r"\s*(?:\S*?\d\.|\S+)|\s+", text)
    stretches = [each for part in parts for each in stream.feed(part) + stream.settle()] + stream.finish()
    assert "".join(stretches) == text
    assert said(*stretches) == said(text), stretches


@pytest.mark.parametrize(
    ("said", "held"),
    [
        ("Ask Dr.", ""),
        ("It is $4", ""),
        ("It is <5", ""),
        ("Wait ", "[pause:1"),
        ("Press <Enter> or `x", ""),
        ("So ", "<think>No"),
        ("Run", "```\nls"),
    ],
)
def test_a_flush_releases_all_but_an_open_thought_or_fence(said, held):
    stream = Stretches()
    assert "".join(stream.feed(said + held) + stream.flush()) == said
    assert "".join(stream.flush() + stream.finish()) == held


@pytest.mark.parametrize(
    "thought",
    [
        "<think>No. Never.</think>",
        "<tool_call>{}</tool_call>",
        "[THINK]No. Never.[/THINK]",
        "◁think▷No. Never.◁/think▷",
        "<|channel|>analysis No. Never.<|end|>",
        '<details type="reasoning">No. Never.</details>',
    ],
)
@pytest.mark.parametrize("release", [Stretches.settle, Stretches.flush, lambda stream: []])
def test_no_pause_or_flush_in_a_thought_or_its_tags_has_it_spoken(thought, release):
    stream = Stretches()
    stretches = stream.feed("Wait.")
    stretches += [each for letter in thought for each in stream.feed(letter) + release(stream)]
    assert said(*stretches, *stream.feed(" Yes."), *stream.finish()) == ["Wait", "Yes"]


@pytest.mark.parametrize("stop", "।॥?!")
def test_hindi_is_released_at_each_of_its_stops(stop):
    stream = Stretches("hi")
    assert stream.feed(f"वे कल आए{stop}") == []
    assert stream.feed(" ") == [f"वे कल आए{stop} "]


def test_without_markup_nothing_waits_for_a_closer():
    text = "Use <think> and ``` here. Then [go on. "
    assert Stretches(markup=False).feed(text) == ["Use <think> and ``` here. ", "Then [go on. "]


@pytest.mark.parametrize("size", [700, 10**6])
@pytest.mark.parametrize(
    "text",
    [
        "Hi. <think>" + "More. " * 4000 + "</think>It is $4.50. Go on. ",
        "Run:\n```\n" + "x != y\n" * 1500 + "```\nIt is done. Go on. ",
        "and on " * 3000 + "we go. Go on. ",
        "It is $4.50. " * 1000 + "Go on. ",
    ],
    ids=["thought", "code", "sentence", "sentences"],
)
def test_what_follows_a_very_long_part_is_still_released(text, size):
    stream = Stretches()
    stretches = [each for at in range(0, len(text), size) for each in stream.feed(text[at : at + size])]
    stretches += stream.feed("Go on. " * 200)
    assert "".join(stretches).startswith(text)
    assert said(*stretches, *stream.finish()) == said(text + "Go on. " * 200)


@pytest.mark.parametrize("unit", ["Dr. ", "<think>. ", "[a. ", "\n```\n", "a, B"])
def test_held_text_is_not_read_over_and_over(unit, monkeypatch):
    lengths = []
    monkeypatch.setattr(streaming, "regions", lambda text: lengths.append(len(text)) or regions(text))
    cut(unit * (20_000 // len(unit)), lambda: 20)
    assert 0 < sum(lengths) < 12 * 20_000
