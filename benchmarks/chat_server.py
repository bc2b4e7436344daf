"""A stand-in for a language model, which speaks OpenAI's chat protocol on loopback and answers at once."""

import json
import re
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

USUAL_REPLY = "Yes, I heard you. Is there anything else?"


class ChatServer(ThreadingHTTPServer):
    """Each request takes the first of `replies`, or else `usual_reply`, and is kept in `requests`.

    A reply is a text or a list of steps. A step is a text, a pause in seconds, a `threading.Event` to wait
    for, a tool call as `(name, arguments)`, or bytes to send as they are. `(status, message)` is a refusal.
    """

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.usual_reply = USUAL_REPLY
        self.replies: list = []
        self.requests: list[dict] = []
        self.keys: list[str | None] = []
        self.hung_up = threading.Event()

    def handle_error(self, *arguments) -> None:
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(*arguments)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        server = self.server
        server.requests.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        server.keys.append(self.headers["Authorization"])
        reply = server.replies.pop(0) if server.replies else server.usual_reply
        if self.path != "/v1/chat/completions":
            reply = 404, f"Cannot POST {self.path}"
        is_refusal = isinstance(reply, tuple)
        self.send_response(reply[0] if is_refusal else 200)
        self.send_header("Content-Type", "application/json" if is_refusal else "text/event-stream")
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        parts = [json.dumps({"error": {"message": reply[1]}}).encode()] if is_refusal else _events(reply)
        try:
            for part in parts:
                self.wfile.write(b"%x\r\n%s\r\n" % (len(part), part))
            self.wfile.write(b"0\r\n\r\n")
        except OSError:
            server.hung_up.set()
            self.close_connection = True

    def log_message(self, *arguments) -> None:
        pass


def _events(reply) -> Iterator[bytes]:
    calls = 0
    for step in [reply] if isinstance(reply, str) else reply:
        match step:
            case str():
                yield b"".join(_event({"content": token}) for token in re.findall(r"\s*\w+|\s*\W", step))
            case (name, arguments):
                text = json.dumps(arguments)
                yield _event(
                    {"tool_calls": [{"index": calls, "id": f"c{calls}", "function": {"name": name}}]}
                )
                for half in text[: len(text) // 2], text[len(text) // 2 :]:
                    yield _event({"tool_calls": [{"index": calls, "function": {"arguments": half}}]})
                calls += 1
            case bytes():
                yield step
                return
            case threading.Event():
                while not step.wait(0.05):
                    yield b": waiting\n\n"  # so that a client that hangs up is noticed
            case _:
                time.sleep(step)
    yield _event({}, "tool_calls" if calls else "stop") + b"data: [DONE]\n\n"


def _event(delta: dict, finish_reason: str | None = None) -> bytes:
    chunk = {"object": "chat.completion.chunk", "choices": [{"delta": delta, "finish_reason": finish_reason}]}
    return f"data: {json.dumps(chunk)}\n\n".encode()


@contextmanager
def chat_server() -> Iterator[ChatServer]:
    with ChatServer() as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
