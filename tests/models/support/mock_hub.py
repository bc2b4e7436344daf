"""A Hugging Face Hub on loopback that has the tiny model, and can misbehave."""

import hashlib
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import tiny


class Hub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.body = tiny.CHECKPOINT
        self.requests = []
        self.stalls = self.hangs_up = False
        self.stalled, self.release = threading.Event(), threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self.release.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.requests.append(f"{self.command} {self.path}")
        if self.server.hangs_up:
            return False
        stale = "Authorization" in self.headers
        found = self.path.endswith(("/model.safetensors", "/published.bin")) and not stale
        self.send_response(200 if found else 401 if stale else 404)
        self.send_header("X-Repo-Commit", tiny.MODEL.weights.revision)
        self.send_header("ETag", hashlib.sha256(self.path.encode()).hexdigest())
        self.send_header("Content-Length", str(len(self.server.body) if found else 0))
        self.end_headers()
        return found

    def do_GET(self):
        if self.do_HEAD():
            if self.server.stalls and self.path.endswith(".safetensors"):
                self.wfile.write(self.server.body[:1000])
                self.server.stalled.set()
                self.server.release.wait()
                with suppress(ConnectionError):
                    self.wfile.write(self.server.body[1000:])
            else:
                self.wfile.write(self.server.body)

    def log_message(self, *_):
        pass
