"""Conversations whose user speaks."""

import base64
import io
import re
import threading

import numpy as np
import pytest
import soundfile
import soxr

pytestmark = pytest.mark.parakeet

RATE = 24_000
SECOND = np.zeros(RATE)


@pytest.fixture(scope="module")
def samples(talk):
    return np.concatenate([SECOND, soundfile.read(talk.path)[0], SECOND])


def plain(text):
    return re.findall(r"\w+", text.lower())


def test_a_transcription_session_needs_no_model(converse, server, talk, samples):
    session = converse(server, intent="transcription")
    session.append(samples, size=4801)  # so that messages end within samples
    turns = [session.until("transcription.completed") for _ in talk.sentences]
    assert [turn["transcript"] for turn in turns] == talk.sentences
    assert [event["type"].rpartition(".")[2] for event in session.events[1:8]] == [
        *("speech_started", "speech_stopped", "committed", "added", "done", "delta", "completed")
    ]
    for turn, words in zip(turns, (talk.words[:5], talk.words[5:]), strict=True):
        own = {event["type"]: event for event in session.events if event.get("item_id") == turn["item_id"]}
        start = own["input_audio_buffer.speech_started"]["audio_start_ms"] / 1000
        end = own["input_audio_buffer.speech_stopped"]["audio_end_ms"] / 1000
        assert (start, end) == pytest.approx((1 + words[0].start - 0.3, 1 + words[-1].end + 0.5), abs=0.2)
    assert session.of("committed")[1]["previous_item_id"] == turns[0]["item_id"]


@pytest.mark.parametrize(("kind", "subtype"), [("audio/pcmu", "ULAW"), ("audio/pcma", "ALAW")])
def test_the_client_may_end_the_turn_and_ask_at_once(converse, chat, talk, samples, kind, subtype):
    session = converse()
    session.update(audio={"input": {"turn_detection": None, "format": {"type": kind}}})
    soundfile.write(file := io.BytesIO(), soxr.resample(samples, RATE, 8000), 8000, subtype, format="RAW")
    session.append(file.getvalue()[:20_000])
    session.send("input_audio_buffer.clear")
    session.append(file.getvalue()[:-8000], size=160)
    session.send("input_audio_buffer.commit")
    session.respond(output_modalities=["text"])
    assert plain(chat.requests[0]["messages"][-1]["content"]) == plain(talk.text)
    assert not session.of("speech_started")


def test_an_item_with_audio_is_transcribed(converse, chat, talk, samples):
    session = converse()
    audio = base64.b64encode((samples * 32767).astype("<i2")).decode()
    item = {"type": "message", "role": "user", "content": [{"type": "input_audio", "audio": audio}]}
    session.send("conversation.item.create", item=item)
    session.respond(output_modalities=["text"])
    assert chat.requests[0]["messages"][-1]["content"] == talk.text


def test_speech_gets_an_answer_and_more_speech_interrupts_it(converse, chat, talk, samples):
    session, middle = converse(), round((2 + talk.words[4].end) * RATE)
    chat.replies.append(["Indeed it is, and the sun is out as well. " * 9, threading.Event()])
    session.append(samples[:middle])
    item_id = session.until("output_audio.delta")["item_id"]
    session.append(samples[middle:])
    session.until("speech_started")
    interrupted = session.until("response.done")["response"]
    assert interrupted["status_details"]["reason"] == "turn_detected"
    assert session.until("response.done")["response"]["status"] == "completed"

    after = session.events[session.events.index(session.of("speech_started")[1]) :]
    assert not [each for each in after if each.get("item_id") == item_id and each["type"].endswith("delta")]
    heard = [message["content"] for message in chat.requests[1]["messages"] if message["role"] == "user"]
    assert plain(" ".join(heard)) == plain(talk.text)


def test_a_turn_that_does_not_interrupt_is_answered_afterwards(converse, chat, talk, samples):
    session, rest = converse(), threading.Event()
    detection = {"type": "semantic_vad", "interrupt_response": False}
    session.update(output_modalities=["text"], audio={"input": {"turn_detection": detection}})
    chat.replies.append([rest, "Good."])
    session.append(samples)
    for _ in talk.sentences:
        session.until("transcription.completed")
    rest.set()
    assert [session.until("response.done")["response"]["status"] for _ in range(2)] == ["completed"] * 2
    assert talk.sentences[1] in chat.requests[1]["messages"][-1]["content"]
