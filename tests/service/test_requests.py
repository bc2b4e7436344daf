"""Errors, body limits, metrics and shutdown, on the real routes."""

import http.client
import json
import shutil
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from types import SimpleNamespace

import numpy as np
import psutil
import pytest

from recordings import damaged, recording
from robustness import judge
from sonant import Unavailable
from sonant.serving.temp_space import TempSpace

MIB = 1 << 20


@pytest.mark.parametrize(
    ("path", "request_", "status", "cause"),
    [
        ("/nowhere", {}, 404, "/nowhere"),
        ("/health", {}, 405, "POST /health"),
        ("/phonemize", {"content": b"{"}, 400, "not valid JSON"),
        ("/phonemize", {"content": '{"text": "café"}'.encode("cp1252")}, 400, "UTF-8"),
        ("/phonemize", {"content": b"[" * 100_000}, 400, "nests too deeply"),
        ("/phonemize", {"json": {}}, 400, "The field 'text' is missing."),
        ("/phonemize", {"json": []}, 400, "The body must be a JSON object, not a list."),
        ("/phonemize", {"json": {"text": "Hi.", "vioce": "a"}}, 400, "The field 'vioce' is not known."),
        ("/synthesize", {"json": {"speed": "fast"}}, 400, "The field 'speed' must be a number, not 'fast'."),
        ("/embed/text", {"json": {"texts": ["a", 1]}}, 400, "Item 1 of the field 'texts' must be a string"),
        ("/embed", {"files": {"audio": b"x"}}, 400, "'file'"),
        ("/embed", {"headers": {"Content-Type": "multipart/form-data"}}, 400, "boundary"),
    ],
)
def test_errors_have_openais_shape_and_name_the_cause(server, path, request_, status, cause):
    reply = server.http.post(path, **request_)
    error = reply.json()["error"]
    assert reply.status_code == status
    assert error.keys() == {"message", "type", "param", "code", "request_id"}
    assert cause in error["message"]
    assert error["request_id"] == reply.headers["x-request-id"]


@pytest.mark.parametrize("kind", ["application/x-www-form-urlencoded", "text/plain;charset=UTF-8", ""])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_json_is_read_as_people_send_it(server, kind, encoding):
    body = '{"text": "Café."}'.encode(encoding)
    reply = server.http.post("/phonemize", content=body, headers={"Content-Type": kind})
    assert reply.json() == server.http.post("/phonemize", json={"text": "Café."}).json()


@pytest.mark.parametrize(("path", "size"), [("/embed", 4096 * MIB + 1), ("/synthesize", 32 * MIB + 1)])
def test_a_declared_size_is_refused_before_the_body_is_sent(server, path, size):
    connection = http.client.HTTPConnection(server.url.removeprefix("http://"), timeout=60)
    connection.request("POST", path, headers={"Content-Length": str(size)})
    assert connection.getresponse().status == 413
    connection.close()


def test_too_many_fields_are_past_a_limit(server):
    reply = server.http.post("/classify", files={"file": b"x"}, data={"labels": ["dog"] * 5000})
    assert reply.status_code == 413


@pytest.mark.parametrize(("extra", "status"), [(0, 200), (1, 413)])
def test_an_undeclared_size_is_counted(server, extra, status):
    body = b'{"text": "Hi."}'.ljust(32 * MIB + extra)
    assert server.http.post("/phonemize", content=iter([body])).status_code == status


def test_temporary_files_share_one_limit_however_bodies_arrive(start_server):
    server = start_server(temp_mib=4)
    assert server.http.post("/embed", content=bytes(5 * MIB)).status_code == 413
    assert server.http.post("/embed", content=iter([bytes(MIB)] * 5)).status_code == 413

    def status_of_another():
        return server.http.post("/embed", content=bytes(2 * MIB)).status_code

    def status_beside_a_slow_one(head_start_seconds):
        with closing(http.client.HTTPConnection(server.url.removeprefix("http://"), timeout=60)) as slow:
            slow.request("POST", "/embed", bytes(3 * MIB), {"Content-Length": str(4 * MIB)})
            time.sleep(head_start_seconds)
            return status_of_another()

    assert 503 in map(status_beside_a_slow_one, [0.2, 1, 5, 20])
    assert 400 in (status_of_another() for _ in range(200))


def test_damaged_files_are_embedded_or_refused(server):
    outcomes = {judge(server, audio) for _, audio in damaged(30)}
    assert {"embedded", "refused, 400"} <= outcomes <= {"embedded", "refused, 400", "refused, 413"}


def test_metrics_count_requests_and_audio(server):
    names = [
        'sonant_requests_total{route="/synthesize",status="200"}',
        'sonant_request_seconds_count{route="/embed"}',
        "sonant_first_audio_seconds_count",
        'sonant_audio_seconds_total{direction="heard"}',
        'sonant_audio_seconds_total{direction="spoken"}',
    ]
    before = np.array([server.metric(name) for name in names])
    speech = server.http.post("/synthesize", json={"text": "Hi.", "format": "pcm"}).content
    server.http.post("/embed", content=recording(2))
    after = np.array([server.metric(name) for name in names])
    assert after - before == pytest.approx([1, 1, 1, 2, len(speech) / 2 / 24_000], abs=0.01)


def test_concurrent_requests_get_the_answers_of_lone_ones(server):
    requests = [
        ("/embed", {"content": recording(1)}),
        ("/embed/text", {"json": {"texts": ["rain"]}}),
        ("/synthesize", {"json": {"text": "One."}}),
        ("/synthesize", {"json": {"text": "Two.", "speed": 1.5}}),
    ]

    def ask(request):
        return server.http.post(request[0], **request[1]).raise_for_status().content

    alone = [ask(request) for request in requests]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(ask, requests * 2)) == alone * 2


def test_uploads_leave_no_file_and_sigterm_lets_a_stream_finish(start_server, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    server = start_server(shutdown_seconds=600)
    process = psutil.Process(server.process.pid)
    open_before = process.num_fds()
    for upload in [{"content": bytes(3 * MIB)}, {"files": {"file": bytes(3 * MIB)}}]:
        assert server.http.post("/embed", **upload).status_code == 400
    assert not list(tmp_path.iterdir())
    assert process.num_fds() == open_before

    headers = {"Accept": "application/x-ndjson"}
    with server.http.stream("POST", "/embed", content=recording(40), headers=headers) as reply:
        server.process.terminate()
        lines = [json.loads(line) for line in reply.iter_lines()]
    assert lines[-1]["duration"] == 40
    assert server.process.wait(60) == -signal.SIGTERM


def test_sigterm_waits_no_longer_than_it_is_told(start_server):
    server = start_server(shutdown_seconds=0)
    connection = http.client.HTTPConnection(server.url.removeprefix("http://"), timeout=60)
    connection.request("POST", "/embed", headers={"Content-Length": "9", "Expect": "100-continue"})
    assert connection.sock.recv(12) == b"HTTP/1.1 100"
    server.process.terminate()
    assert server.process.wait(60) == -signal.SIGTERM
    connection.close()


def test_a_growing_upload_asks_for_free_space_every_few_mib_and_still_sees_a_full_disk(monkeypatch):
    asked = []

    def disk_usage(folder):
        asked.append(folder)
        return SimpleNamespace(free=2**40 if len(asked) < 5 else 0)

    monkeypatch.setattr(shutil, "disk_usage", disk_usage)
    with TempSpace(1024).claim() as grow, pytest.raises(Unavailable, match="no room"):
        for size in range(0, 2**30, 2**16):
            grow(size)
    assert 16 * 2**20 <= size <= 64 * 2**20
