"""Retries and broken answers, from a scripted server: a real one cannot be made to fail on cue."""

import asyncio
import json
import threading
import time
import tracemalloc
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sonant_client import (
    AsyncClient,
    Client,
    ConnectionFailed,
    InvalidRequest,
    ServerError,
    StreamInterrupted,
)
from sonant_client.readers import Lines

BUSY = b'{"error": {"message": "The queue is full."}}'
CLIP = b'{"model": "m", "duration": 1, "embedding": [1], "windows": []}'
WINDOW = b'{"start": 0, "end": 10, "embedding": [1]}\n'


def answer(status, body, header="Server: scripted"):
    """With no length, so that only the content can show that it was cut short."""
    return f"HTTP/1.0 {status} Reason\r\n{header}\r\n\r\n".encode() + body


def broken(body):
    return b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n%x\r\n%b\r\n" % (len(body), body)


class Scripted(BaseHTTPRequestHandler):
    def do_POST(self):
        expected, received = int(self.headers["Content-Length"]), 0
        while received < expected and (block := self.rfile.read(min(1 << 16, expected - received))):
            received += len(block)
        self.server.received.append(received)
        self.wfile.write(self.server.answers.pop(0))


@pytest.fixture
def scripted():
    with HTTPServer(("127.0.0.1", 0), Scripted) as server:
        server.url, server.answers, server.received = f"http://127.0.0.1:{server.server_port}", [], []
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def waits(monkeypatch):
    waited = []
    monkeypatch.setattr(time, "sleep", waited.append)
    return waited


def test_a_busy_server_gets_the_whole_upload_again_after_the_time_it_names(scripted, waits):
    date = format_datetime(datetime.now(UTC) + timedelta(seconds=40), usegmt=True)
    scripted.answers = [
        answer(503, BUSY, "Retry-After: 7"),
        answer(429, BUSY, f"Retry-After: {date}"),
        answer(200, CLIP),
    ]
    assert Client(scripted.url).embed(bytes(100_000)).duration == 1
    assert scripted.received == scripted.received[:1] * 3 and scripted.received[0] > 100_000
    assert 7 <= waits[0] <= 9 and 30 <= waits[1] <= 50


def test_the_async_client_retries_and_sees_a_cut(scripted):
    async def windows():
        async with AsyncClient(scripted.url) as client:
            return [window async for window in client.stream_windows(b"sound")]

    scripted.answers = [answer(503, BUSY, "Retry-After: 0"), broken(WINDOW)]
    with pytest.raises(StreamInterrupted):
        asyncio.run(windows())
    assert len(scripted.received) == 2


@pytest.mark.parametrize(
    ("reply", "error", "message", "attempts"),
    [
        (answer(503, BUSY, "Retry-After: 1"), ServerError, "queue is full", 3),
        (answer(503, BUSY, "Retry-After: 3600"), ServerError, "queue is full", 1),
        (answer(500, BUSY), ServerError, "queue is full", 1),
        (answer(400, BUSY, "Retry-After: 1"), InvalidRequest, "queue is full", 1),
        (answer(502, b"<html>"), ServerError, "answered 502", 1),
        (answer(200, b"<html>"), ServerError, "protocol", 1),
        (broken(CLIP[:9]), StreamInterrupted, "broke off", 1),
        (b"", ConnectionFailed, "sonant serve", 3),
    ],
)
def test_only_what_may_help_is_retried(scripted, waits, reply, error, message, attempts):
    scripted.answers = [reply] * 3
    with pytest.raises(error, match=message):
        Client(scripted.url).embed(b"sound")
    assert len(scripted.received) == attempts


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (broken(WINDOW), "broke off"),
        (answer(200, WINDOW), "before its end"),
        (answer(200, WINDOW + WINDOW[:9]), "before its end"),
        (answer(200, WINDOW + BUSY + b"\n"), "queue is full"),
    ],
)
def test_a_stream_cut_short_raises_after_what_did_arrive(scripted, reply, message):
    scripted.answers = [reply]
    windows = Client(scripted.url).stream_windows(b"sound")
    assert next(windows).end == 10
    with pytest.raises(StreamInterrupted, match=message):
        next(windows)


def test_speech_cut_short_leaves_no_file(scripted, tmp_path):
    scripted.answers = [broken(b"half a file")]
    with pytest.raises(StreamInterrupted):
        Client(scripted.url).save_speech("Hello.", tmp_path / "hello.mp3")
    assert not list(tmp_path.iterdir())


def test_a_large_file_is_not_loaded_whole(scripted, tmp_path):
    with (tmp_path / "large.wav").open("wb") as file:
        file.truncate(64_000_000)
    scripted.answers = [answer(200, CLIP)]
    client = Client(scripted.url)
    tracemalloc.start()
    try:
        client.embed(tmp_path / "large.wav")
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert scripted.received[0] > 64_000_000
    assert peak < 8_000_000


def test_an_absent_server_is_named_without_its_password(unused_url):
    with pytest.raises(ConnectionFailed, match=unused_url):
        Client(unused_url.replace("//", "//me:secret@"), retries=0).health()


@given(st.lists(st.text(st.sampled_from("a\n\r\x85\u2028é🎧"))), st.integers(1, 40))
def test_lines_survive_any_text_and_any_packet_size(words, size):
    data = "".join(json.dumps({"word": word}, ensure_ascii=False) + "\n" for word in words).encode()
    reader = Lines(lambda line: line["word"])
    read = [word for start in range(0, len(data), size) for word in reader.feed(data[start : start + size])]
    assert [*read, *reader.finish()] == words
