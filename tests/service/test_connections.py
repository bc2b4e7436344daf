"""A server near its limit of open files, connections that never make a request, and ill-timed signals."""

import http.client
import signal
import socket
import sys
from contextlib import ExitStack, closing

import httpx
import pytest

import loopback


def serve_with(limits):
    return ["sh", "-c", f'{limits}; exec "$@"', "sh", *loopback.SONANT, "serve"]


def connect(server, stack):
    return stack.enter_context(socket.create_connection(("127.0.0.1", server.http.base_url.port), timeout=60))


def test_a_low_soft_limit_is_raised(serving):
    with serving(serve_with("ulimit -S -n 64")) as server, ExitStack() as stack:
        for _ in range(100):
            connect(server, stack)
        assert httpx.get(f"{server.url}/health", trust_env=False, timeout=60).status_code == 200


def test_near_the_hard_limit_new_clients_are_refused_and_the_others_are_served(serving):
    with serving(serve_with("ulimit -n 128")) as server:
        with ExitStack() as stack:
            for _ in range(140):
                connect(server, stack)
            refused = httpx.get(f"{server.url}/health", trust_env=False, timeout=60)
            assert refused.status_code == 503
            assert "too many open connections" in refused.json()["error"]["message"]
            assert server.http.post("/synthesize", json={"text": "Hi."}).content.startswith(b"RIFF")
        server.http.get("/health")
        assert httpx.get(f"{server.url}/health", trust_env=False, timeout=60).status_code == 200
        assert (server.log().count("Refusing connections"), "Traceback" in server.log()) == (1, False)


def test_a_connection_that_never_finishes_its_request_is_closed(start_server):
    server = start_server(stall_seconds=1)
    with ExitStack() as stack:
        silent, stalled = connect(server, stack), connect(server, stack)
        stalled.sendall(b"GET /health HTTP/1.1\r\nHo")
        assert silent.recv(1) == stalled.recv(1) == b""


def test_a_closed_terminal_ends_a_server_that_is_in_a_request(serving):
    script = """
import signal, sonant.cli, sonant.serving.scheduler as scheduler
scheduler.Scheduler.check_room = lambda self: signal.raise_signal(signal.SIGHUP)
sonant.cli.main()
"""
    with serving([sys.executable, "-c", script, "serve"]) as server:
        with pytest.raises(httpx.TransportError):
            server.http.post("/phonemize", json={"text": "Hi."})
        assert (server.process.wait(60), "Traceback" in server.log()) == (-signal.SIGHUP, False)


def test_ctrl_c_does_not_wait_for_a_download(serving, tmp_path, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as silent_hub, ExitStack() as stack:
        silent_hub.settimeout(120)
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{silent_hub.getsockname()[1]}")
        monkeypatch.setenv("HF_HOME", str(tmp_path / "downloads"))
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)
        server = stack.enter_context(serving(home=tmp_path, shutdown_seconds=0))
        client = http.client.HTTPConnection("127.0.0.1", server.http.base_url.port)
        stack.enter_context(closing(client)).request("POST", "/embed/text", '{"texts": ["rain"]}')
        stack.enter_context(silent_hub.accept()[0])
        server.process.send_signal(signal.SIGINT)
        assert server.process.wait(30) == 130
