"""A real `sonant serve` on a free loopback port, for the tests and the benchmarks."""

import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx

SONANT = (sys.executable, "-m", "sonant")
# Long enough to download and build the models.
PATIENCE_SECONDS = 900


@dataclass
class Server:
    url: str
    http: httpx.Client
    process: subprocess.Popen[bytes]
    log_path: Path

    def log(self) -> str:
        return self.log_path.read_text()

    def metric(self, name: str) -> float:
        """The sum of the samples whose name and labels start with `name`."""
        lines = self.http.get("/metrics").text.splitlines()
        return sum(float(line.split()[-1]) for line in lines if line.startswith(name))


@contextmanager
def serving(command: Sequence[str] = (*SONANT, "serve"), **settings: object) -> Iterator[Server]:
    """Each keyword is a setting: `queue_size=1` is SONANT_QUEUE_SIZE=1. `http` carries the key, if any."""
    settings = {"host": "127.0.0.1", "port": 0, "api_key": "", "shutdown_seconds": 2, **settings}
    variables = {f"SONANT_{name.upper()}": str(value) for name, value in settings.items()}
    headers = {"Authorization": f"Bearer {settings['api_key']}"} if settings["api_key"] else {}
    with (
        tempfile.NamedTemporaryFile(suffix=".log") as log,
        subprocess.Popen(command, env=os.environ | variables, stdout=log, stderr=log) as process,
    ):
        try:
            url = _wait_for_url(process, Path(log.name))
            with httpx.Client(
                base_url=url, headers=headers, timeout=PATIENCE_SECONDS, trust_env=False
            ) as http:
                http.get("/health").raise_for_status()
                yield Server(url, http, process, Path(log.name))
        finally:
            process.kill()


def _wait_for_url(process: subprocess.Popen[bytes], log: Path) -> str:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        if found := re.search(r"is at http://\S+:(\d+)\n", log.read_text()):
            return f"http://127.0.0.1:{found[1]}"
        time.sleep(0.02)
    raise RuntimeError(f"The server did not start:\n{log.read_text()}")
