"""`start` resumes a text part way through."""

import json

import pytest

from sonant_client import Client

TEXT = "Hi 🎧. [pause:9s] [speed:2] See [the long guide](https://example.com/a) now. [pause:1s] Bye."


def words_of(server, text, start=0):
    body = {"text": text, "start": start, "format": "pcm"}
    reply = server.http.post("/synthesize", json=body, headers={"Accept": "application/x-ndjson"})
    return [word for line in reply.raise_for_status().iter_lines() for word in json.loads(line)["words"]]


def test_a_resumed_text_keeps_its_offsets_its_later_pauses_and_the_markup_before_it(server):
    words = words_of(server, TEXT, TEXT.index("long"))
    expected = [(word, TEXT.index(word)) for word in ("long", "guide", "now", "Bye")]
    assert [(word["word"], word["offset"]) for word in words] == expected
    alone = words_of(server, "[speed:2] long guide now. [pause:1s] Bye.")
    assert [word["end"] for word in words] == pytest.approx([word["end"] for word in alone], abs=0.05)


def test_the_sdk_resumes_too(server):
    with Client(server.url) as client:
        chunks = client.stream_speech(TEXT, start=TEXT.index("Bye"))
        assert [word.word for chunk in chunks for word in chunk.words] == ["Bye"]


def test_nothing_is_said_after_the_last_word(server):
    assert words_of(server, TEXT, len(TEXT)) == []


@pytest.mark.parametrize(
    "body", [{"text": "Hi.", "start": 4}, {"text": "Hi.", "start": -1}, {"phonemes": "hˈI"}]
)
def test_a_start_outside_the_text_is_refused(server, body):
    reply = server.http.post("/synthesize", json={"start": 1} | body)
    assert reply.status_code == 400
    assert "offset within the text" in reply.json()["error"]["message"]
