import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sonant.speech import WordTime
from sonant.speech.captions import Captions
from sonant.speech.subtitles import cues
from sonant.speech.text import Phonemizer, Sentence


def timed(text, start=0.0, seconds=0.25):
    return [
        WordTime(w, start + i * seconds, start + (i + 1) * seconds, 0, f" {w}", w.endswith("."))
        for i, w in enumerate(text.split())
    ]


def test_srt_and_vtt_have_a_cue_for_each_sentence():
    words = timed("Hello there. Good night.", start=3599.5)
    assert "".join(cues(words, "srt")) == (
        "1\n00:59:59,500 --> 01:00:00,000\nHello there.\n\n2\n01:00:00,000 --> 01:00:00,500\nGood night.\n\n"
    )
    assert "".join(cues(words, "vtt")).startswith(
        "WEBVTT\n\n1\n00:59:59.500 --> 01:00:00.000\nHello there.\n\n"
    )


@given(
    st.lists(st.from_regex(r"[a-z]{1,12}[,.]?", fullmatch=True), min_size=1, max_size=60), st.floats(0.1, 1)
)
def test_cues_are_short_and_hold_every_word_once(words, seconds):
    texts = [cue.strip().split("\n")[2:] for cue in cues(timed(" ".join(words), seconds=seconds))]
    assert " ".join(line for lines in texts for line in lines).split() == words
    assert all(len(lines) <= 2 and max(map(len, lines)) <= 42 for lines in texts)


@pytest.mark.parametrize("kind", ["srt", "vtt"])
def test_a_player_shows_text_that_looks_like_markup_as_text(kind, program, tmp_path):
    (tmp_path / f"in.{kind}").write_text("".join(cues(timed("<i>R&D</i> --> x"), kind)), "utf-8")
    command = [program("ffmpeg"), "-v", "error", "-i", tmp_path / f"in.{kind}", "-f", "ass", "-"]
    shown = subprocess.run(command, capture_output=True, check=True).stdout.decode()
    assert shown.replace("\u2060", "").strip().endswith(",,<i>R&D</i> --> x")


@pytest.mark.parametrize(
    ("language", "text", "shown"),
    [
        ("en-us", "Dr. Lee's well-known idea—(really!)... 'tis \"50%\" - no more.", None),
        (
            "en-us",
            "# Title\n\n* **Bold**, [Kokoro](/kˈOkəɹO/)! [pause:1s] A [link](https://example.com).",
            "Title Bold, Kokoro! A link.",
        ),
        ("es", "¿Cómo estás? ¡Bien!", None),
        ("fr-fr", "Il dit : « Bonjour ! »", None),
        ("hi", "नमस्ते दुनिया।", None),
    ],
)
def test_captions_join_into_the_users_text_without_its_markup(language, text, shown):
    captions = Captions(text)
    sentences = [item for item in Phonemizer().sentences(text, language) if isinstance(item, Sentence)]
    assert "".join(captions.of(word) for item in sentences for word in item.words).strip() == (shown or text)
