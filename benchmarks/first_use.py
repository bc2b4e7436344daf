"""Each model's first use, with an empty store and no compiled kernels.

Usage: python benchmarks/first_use.py

It is timed with the weights already downloaded, and again while they arrive from a hub on loopback, as a new
user meets it. The libraries should have their bytecode, as pip leaves them (uv needs --compile-bytecode).
"""

import os
import resource
import tempfile
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from unittest.mock import patch

from harness import print_table, run_command
from loopback import SONANT
from sonant_models import catalog
from sonant_models.store.hub import cached

DOWNLOAD_MB_PER_SECOND = 50
FILES = {model.weights for model in catalog.models()}
FILES |= {file for model in catalog.models() for each in model.packages for file in each.assets}


class Hub(BaseHTTPRequestHandler):
    """Serves the files in this machine's Hugging Face cache."""

    def do_HEAD(self):
        found = [file for file in FILES if self.path.endswith(f"{file.revision}/{file.path}")]
        self.send_response(200 if found else 404)
        for file in found:
            self.send_header("X-Repo-Commit", file.revision)
            self.send_header("ETag", file.sha256)
            self.send_header("Content-Length", str(cached(file).stat().st_size))
        self.end_headers()
        return found

    def do_GET(self):
        for file in self.do_HEAD():
            start = time.perf_counter()
            with cached(file).open("rb") as source:
                while block := source.read(1_000_000):
                    self.wfile.write(block)
                    due = start + source.tell() / 1e6 / DOWNLOAD_MB_PER_SECOND
                    time.sleep(max(0, due - time.perf_counter()))

    def log_message(self, *_):
        pass


def first_use(arguments, hub=None):
    with tempfile.TemporaryDirectory() as folder:
        variables = {
            name: f"{folder}/{name}" for name in ("SONANT_HOME", "SONANT_DATA_DIR", "NUMBA_CACHE_DIR")
        }
        variables["HF_HUB_OFFLINE"] = "0" if hub else "1"
        if hub:
            variables |= {"HF_HUB_CACHE": f"{folder}/hub", "HF_ENDPOINT": hub, "NO_PROXY": "127.0.0.1"}
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        with patch.dict(os.environ, variables):
            seconds, _ = run_command([*SONANT, *arguments])
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return seconds, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def row(model, arguments, hub):
    [weights] = (each.weights for each in catalog.models() if each.name == model)
    download_seconds = cached(weights).stat().st_size / 1e6 / DOWNLOAD_MB_PER_SECOND
    figures = *first_use(arguments), first_use(arguments, hub)[0] - download_seconds
    return arguments[0], *(f"{figure:.1f}" for figure in figures)


def main():
    with tempfile.TemporaryDirectory() as folder, ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        sound, hub = Path(folder, "hello.wav"), f"http://127.0.0.1:{server.server_port}"
        rows = [row("kokoro", ["say", "Hello.", "-o", sound], hub), row("clap_audio", ["embed", sound], hub)]
        server.shutdown()
    beyond = f"seconds beyond a download at {DOWNLOAD_MB_PER_SECOND} MB/s"
    print_table(("first use", "seconds", "CPU seconds", beyond), rows)


if __name__ == "__main__":
    main()
