"""No text makes one turn long. Work is counted in the speech code's calls, on the real routes."""

import asyncio
import json
import socket
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import httpx
import pytest
import uvicorn
from websockets.sync.client import connect
from wyoming.event import read_event, write_event
from wyoming.tts import Synthesize

import sonant.speech
from sonant import Settings
from sonant.concurrency import pool
from sonant.http.app import create_app
from sonant.serving.scheduler import Scheduler
from sonant.serving.service import Service
from sonant.wyoming.server import start_server

PATIENCE_SECONDS = 60
SPEECH_CODE = str(Path(sonant.speech.__file__).parent)
# Reading the longest passage takes about 200,000 calls. Each text below takes more than its bound in all.
MAX_CALLS, MAX_PARSING_CALLS = 300_000, 150_000
CHARACTERS = 40_000


def repeated(unit, opening="", closing=""):
    return opening + unit * (CHARACTERS // len(unit)) + closing


SILENT = {
    "blank lines": repeated("\n", closing="Hi."),
    "emoji": repeated("👍 ", closing="Hi."),
    "tags": repeated("<b>", closing="Hi."),
    "citations": repeated("[1]", closing=" Hi."),
    "brackets": repeated("[", closing=" Hi."),
    "pauses": repeated("[pause:0s]", closing="Hi."),
    "voices": repeated("[voice:onyx][speed:2]", closing="Hi."),
    "code": repeated("{}", "```\n", "\n```\nHi."),
    "ssml tags": repeated("<s/>", "<speak>", "Hi.</speak>"),
    "ssml entities": repeated("&#32;", "<speak>", "Hi.</speak>"),
    "ssml alias": repeated("👍 ", "<speak><sub alias='", "'>a</sub> Hi.</speak>"),
}
WORDY = {
    "one paragraph": repeated("and on "),
    "foreign words": repeated("so we say да "),
}


@pytest.fixture(scope="module")
def rig():
    """A server in this process with one worker. `rig.turns` has each turn's request and its calls."""
    rig, take_turn = SimpleNamespace(turns=[]), Scheduler.take_turn

    def counted_turn(scheduler, piece, account, left):
        def counted():
            calls = 0

            def count(frame, event, argument):
                nonlocal calls
                calls += event.endswith("call") and frame.f_code.co_filename.startswith(SPEECH_CODE)

            sys.setprofile(count)
            try:
                return piece()
            finally:
                sys.setprofile(None)
                rig.turns.append((account, calls))

        return take_turn(scheduler, counted, account, left)

    async def serve():
        async with await start_server(service, wyoming):
            await server.serve([listener])

    service = Service(Settings(workers=1))
    service.synthesizer.warm_up()
    server = uvicorn.Server(uvicorn.Config(create_app(service), lifespan="off", log_config=None))
    with ExitStack() as stack:
        stack.enter_context(pytest.MonkeyPatch.context()).setattr(Scheduler, "take_turn", counted_turn)
        listener, wyoming = (stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(2))
        rig.address, rig.wyoming = listener.getsockname(), wyoming.getsockname()
        stack.enter_context(ThreadPoolExecutor(1)).submit(asyncio.run, serve())
        stack.callback(setattr, server, "should_exit", True)
        url = f"http://127.0.0.1:{rig.address[1]}"
        rig.http = stack.enter_context(httpx.Client(base_url=url, timeout=PATIENCE_SECONDS))
        yield rig


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def wait_for_open_requests(rig, count):
    wait_until(lambda: f"\nsonant_open_requests {count}.0\n" in rig.http.get("/metrics").text)


def by_synthesize(rig, text, **fields):
    with rig.http.stream("POST", "/synthesize", json={"text": text, "format": "pcm", **fields}) as reply:
        assert any(next(reply.raise_for_status().iter_bytes()))


def by_phonemize(rig, text, **fields):
    assert rig.http.post("/phonemize", json={"text": text, **fields}).raise_for_status().json()["phonemes"]


def by_openai(rig, text):
    with rig.http.stream("POST", "/v1/audio/speech", json={"input": text, "response_format": "pcm"}) as reply:
        assert any(next(reply.raise_for_status().iter_bytes()))


def by_socket(rig, text, end=True):
    with connect(f"ws://127.0.0.1:{rig.address[1]}/synthesize", proxy=None) as connection:
        connection.send(json.dumps({"format": "pcm", "text": text, "end": end}))
        assert json.loads(connection.recv(PATIENCE_SECONDS))["audio"]


def by_open_socket(rig, text):
    by_socket(rig, f"{text} Go on. And on. ", end=False)


def by_wyoming(rig, text):
    with (
        socket.create_connection(rig.wyoming, PATIENCE_SECONDS) as connection,
        connection.makefile("rwb") as file,
    ):
        write_event(Synthesize(text).event(), file)
        assert read_event(file).type == "audio-start"


def longest_turn(rig, ask, text, **fields):
    rig.turns.clear()
    ask(rig, text, **fields)
    wait_for_open_requests(rig, 0)
    return max(calls for _, calls in rig.turns)


@pytest.mark.parametrize("name", SILENT)
def test_a_text_that_says_almost_nothing_is_passed_over_in_short_turns(rig, name):
    assert longest_turn(rig, by_synthesize, SILENT[name]) < MAX_PARSING_CALLS


@pytest.mark.parametrize("name", WORDY)
def test_a_text_with_no_sentence_end_is_read_in_short_turns(rig, name):
    assert longest_turn(rig, by_phonemize, WORDY[name]) < MAX_CALLS


@pytest.mark.parametrize("ask", [by_phonemize, by_openai, by_socket, by_open_socket, by_wyoming])
def test_every_way_in_takes_short_turns(rig, ask):
    assert longest_turn(rig, ask, SILENT["tags"]) < MAX_PARSING_CALLS


@pytest.mark.parametrize("text", [SILENT["code"], WORDY["one paragraph"]], ids=len)
def test_a_stream_that_never_ends_a_sentence_takes_short_turns(rig, text):
    assert longest_turn(rig, by_open_socket, text) < MAX_CALLS


def test_mandarin_and_a_large_lexicon_take_short_turns(rig):
    pytest.importorskip("rjieba", reason="needs the zh extra")
    lexicon = {f"word{number}": "a long way to say it" for number in range(4000)}
    assert (
        longest_turn(rig, by_synthesize, "今天天气很好。" * 3000, language="zh", lexicon=lexicon) < MAX_CALLS
    )


def test_a_fault_at_the_end_of_a_long_text_still_gets_its_status(rig):
    reply = rig.http.post(
        "/synthesize", json={"text": repeated("Fine. ", closing="[pause:61s]"), "format": "pcm"}
    )
    assert (reply.status_code, "at most 60" in reply.text) == (400, True)


def test_a_short_request_passes_two_long_ones_whose_work_ends_when_their_clients_leave(rig):
    body = json.dumps({"text": "<speak>" + "<s/>" * 1_200_000 + "Hi.</speak>"}).encode()
    head = f"POST /synthesize HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}\r\n"
    request = f"{head}Content-Type: application/json\r\n\r\n".encode() + body
    rig.turns.clear()
    with ExitStack() as connections:
        for _ in range(2):
            connections.enter_context(socket.create_connection(rig.address, PATIENCE_SECONDS)).sendall(
                request
            )
        wait_until(lambda: len({id(account) for account, _ in rig.turns}) == 2)
        by_phonemize(rig, "Hello.")
        wait_for_open_requests(rig, 2)
    wait_for_open_requests(rig, 0)
    assert sum(calls for _, calls in rig.turns) < 2 * 1_200_000  # less than one call for each tag


def test_long_speeches_share_one_pool(synthesizer):
    before = set(threading.enumerate())
    streams = [synthesizer.stream("This goes on and on, and on. " * 30, speed=1.3) for _ in range(2)]
    for stream in streams:
        next(chunk for chunk in stream if chunk.words[-1].offset > 220)
    assert len(set(threading.enumerate()) - before) <= pool.size()
