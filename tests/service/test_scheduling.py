"""Turns, the queue and failures, on the real application with routes whose pace the test sets."""

import asyncio
import json
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import count
from types import SimpleNamespace

import httpx
import pytest
import uvicorn
from fastapi import Request

from milrun import EngineError, ModelError
from sonant import InvalidInput, Settings
from sonant.http.app import create_app
from sonant.http.dependencies import RequestTurns
from sonant.http.streams import ndjson_response, stream_response, wants_ndjson
from sonant.serving.scheduler import Account, Scheduler
from sonant.serving.service import Service
from sonant_models import StoreError

PATIENCE_SECONDS = 60


def eventually(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def add_paced_routes(app, rig):
    def gated(name, pieces):
        for _ in range(pieces):
            assert rig.gate.wait(PATIENCE_SECONDS)
            rig.order.append(name)
            yield name

    def endless():
        try:
            for _ in count():
                yield bytes(1 << 16)
        finally:
            rig.closed.set()

    def failing(after, piece):
        yield from [piece] * after
        raise InvalidInput("The third word is wrong.")

    @app.get("/gated")
    async def _(turns: RequestTurns, name: str, pieces: int = 1):
        return await turns.collect(gated(name, pieces))

    @app.get("/endless")
    async def _(request: Request, turns: RequestTurns, whole: bool = False):
        if whole:
            async for _ in turns.each(endless()):
                pass
        return await stream_response(request, turns, endless(), "audio/pcm")

    @app.get("/failing")
    async def _(request: Request, turns: RequestTurns, after: int):
        if wants_ndjson(request):
            return await ndjson_response(request, turns, failing(after, {"fine": True}))
        return await stream_response(request, turns, failing(after, b"audio"), "audio/pcm")

    @app.get("/bug")
    async def _(turns: RequestTurns, text: str):
        await turns.run(int, text)

    @app.get("/kernel-fault")
    async def _(text: str):
        raise EngineError("conv failed.") from IndexError(text)

    @app.get("/damaged-model")
    async def _():
        raise ModelError("/Users/ann/clap.mlpackage has no weights.")


@pytest.fixture
def start():
    """`start(**settings)` serves in this process, with one worker."""
    with ExitStack() as stack:

        def serve(**settings):
            rig = SimpleNamespace(gate=threading.Event(), closed=threading.Event(), order=[])
            rig.service = Service(Settings(workers=1, **settings))
            app = create_app(rig.service)
            add_paced_routes(app, rig)
            listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
            server = uvicorn.Server(uvicorn.Config(app, lifespan="off", log_config=None, access_log=False))
            rig.background = stack.enter_context(ThreadPoolExecutor(8)).submit
            rig.background(server.run, [listener])
            stack.callback(setattr, server, "should_exit", True)
            stack.callback(rig.gate.set)
            rig.address = listener.getsockname()
            client = httpx.Client(base_url=f"http://127.0.0.1:{rig.address[1]}", timeout=PATIENCE_SECONDS)
            rig.http = stack.enter_context(client)
            rig.shows = lambda line: eventually(lambda: f"\n{line}\n" in rig.http.get("/metrics").text)
            return rig

        yield serve


def send_raw(rig, request_line, headers=""):
    connection = socket.create_connection(rig.address, PATIENCE_SECONDS)
    connection.sendall(f"{request_line} HTTP/1.1\r\nHost: localhost\r\n{headers}\r\n".encode())
    return connection


def test_quick_pieces_go_between_a_books_slow_ones(start):
    rig = start()
    book = rig.background(rig.http.get, "/gated?name=book&pieces=50")
    rig.shows("sonant_open_requests 1.0")
    sentence = rig.background(rig.http.get, "/gated?name=sentence&pieces=3")
    rig.shows("sonant_queued_requests 1.0")
    time.sleep(2)  # makes the book's first piece a slow one
    rig.gate.set()
    assert sentence.result().json() == ["sentence"] * 3
    assert book.result().json() == ["book"] * 50
    assert rig.order[:5] == ["book", "sentence", "sentence", "sentence", "book"]


def test_a_stream_of_new_requests_does_not_starve_an_old_one():
    async def turns_before_the_old_one():
        scheduler, never, order = Scheduler(1, 8), asyncio.Future(), []

        async def newcomers():
            while "old" not in order and len(order) < 1000:
                await scheduler.take_turn(lambda: order.append(time.sleep(0.001)), Account(), never)

        crowd = [asyncio.create_task(newcomers()) for _ in range(3)]
        await asyncio.sleep(0)
        await scheduler.take_turn(lambda: order.append("old"), Account(due=0.02), never)
        await asyncio.gather(*crowd)
        return order.index("old")

    # Four share the worker, so 80 turns of 1 ms or more bring the clock to 0.02.
    assert asyncio.run(turns_before_the_old_one()) < 90


def test_a_full_queue_refuses_while_health_answers_and_then_recovers(start):
    rig = start(queue_size=2)
    admitted = [rig.background(rig.http.get, "/gated?name=a") for _ in range(3)]
    rig.shows("sonant_queued_requests 2.0")
    refused = rig.http.get("/gated?name=b")
    assert (refused.status_code, refused.headers["retry-after"]) == (503, "1")
    assert "queue is full" in refused.json()["error"]["message"]
    assert rig.http.get("/health").status_code == 200
    rig.gate.set()
    assert [reply.result().status_code for reply in admitted] == [200] * 3
    assert rig.http.get("/gated?name=b").json() == ["b"]


def test_a_client_that_leaves_the_queue_costs_no_work(start):
    rig = start()
    first = rig.background(rig.http.get, "/gated?name=first")
    rig.shows("sonant_open_requests 1.0")
    with send_raw(rig, "GET /gated?name=left"):
        rig.shows("sonant_queued_requests 1.0")
    rig.shows("sonant_queued_requests 0.0")
    rig.gate.set()
    first.result()
    rig.http.get("/gated?name=last")
    assert rig.order == ["first", "last"]


@pytest.mark.parametrize("path", ["/endless", "/endless?whole=true"])
def test_hanging_up_stops_the_work(start, path):
    rig = start()
    with send_raw(rig, f"GET {path}"):
        rig.shows("sonant_open_requests 1.0")
    assert rig.closed.wait(PATIENCE_SECONDS)
    rig.shows("sonant_open_requests 0.0")


def test_a_client_that_does_not_read_holds_no_worker_and_no_place(start):
    rig = start(queue_size=0)
    rig.gate.set()
    with send_raw(rig, "GET /endless") as idle:
        assert idle.recv(12) == b"HTTP/1.1 200"
        eventually(lambda: rig.http.get("/gated?name=a").status_code == 200)
        assert not rig.closed.is_set()


def test_stalled_clients_are_dropped(start):
    rig = start(stall_seconds=1)
    with send_raw(rig, "GET /endless"), send_raw(rig, "POST /embed", "Content-Length: 9\r\n") as uploader:
        assert uploader.recv(12) == b"HTTP/1.1 408"
        assert rig.closed.wait(PATIENCE_SECONDS)


def test_a_failure_is_never_a_short_success(start):
    rig = start()
    assert rig.http.get("/failing?after=0").status_code == 400
    with pytest.raises(httpx.RemoteProtocolError):
        rig.http.get("/failing?after=2")
    reply = rig.http.get("/failing?after=2", headers={"Accept": "application/x-ndjson"})
    *lines, last = map(json.loads, reply.text.splitlines())
    assert lines == [{"fine": True}] * 2
    assert last["error"]["message"] == "The third word is wrong."


def test_a_bug_shows_the_client_no_traceback_and_the_log_no_user_text(start, caplog):
    reply = start().http.get("/bug", params={"text": "my-secret"})
    assert reply.status_code == 500
    assert ".py" not in reply.text
    logged = "\n".join(record.getMessage() for record in caplog.records if record.name == "sonant")
    assert f"{reply.headers['x-request-id']} failed with ValueError" in logged
    assert "my-secret" not in logged


def test_a_fault_in_a_kernel_is_ours_and_its_cause_is_logged(start, caplog):
    assert start().http.get("/kernel-fault?text=my-secret").status_code == 500
    (logged,) = (record.getMessage() for record in caplog.records if record.name == "sonant")
    assert "EngineError: conv failed." in logged
    assert "caused by IndexError" in logged
    assert "my-secret" not in logged


@pytest.mark.parametrize(
    ("path", "body"), [("/synthesize", {"text": "Hi."}), ("/embed/text", {"texts": ["a"]})]
)
def test_a_download_holds_no_worker_and_its_failure_reaches_all_who_wait(
    start, tmp_path, monkeypatch, path, body
):
    rig, downloads, ending = start(home=tmp_path), [], threading.Event()

    def slow_download(model):
        downloads.append(model)
        assert ending.wait(PATIENCE_SECONDS)
        raise StoreError("The hub is away.")

    monkeypatch.setattr(rig.service.store, "prepare", slow_download)
    rig.gate.set()
    waiting = [rig.background(rig.http.post, path, json=body) for _ in range(2)]
    rig.shows("sonant_open_requests 2.0")
    assert rig.http.get("/gated?name=a").json() == ["a"]
    ending.set()
    assert [reply.result().json()["error"]["message"] for reply in waiting] == ["The hub is away."] * 2
    assert len(downloads) == 1


def test_a_damaged_model_keeps_its_path_for_the_log(start, caplog):
    reply = start().http.get("/damaged-model")
    assert reply.status_code == 503
    assert "/Users" not in reply.text
    assert "/Users/ann" in caplog.text
