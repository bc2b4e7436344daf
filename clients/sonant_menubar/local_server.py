"""Starts `sonant serve` on this machine, and stops it when the app quits."""

import os
import shutil
import subprocess
import sysconfig
from pathlib import Path

from sonant_menubar.problem import Problem


def find_sonant() -> str | None:
    # An app started from Finder has a bare PATH, so look where installers put commands too.
    usual = [Path.home() / ".local/bin", "/opt/homebrew/bin", "/usr/local/bin"]
    folders = [sysconfig.get_path("scripts"), *os.get_exec_path(), *map(str, usual)]
    return shutil.which("sonant", path=os.pathsep.join(folders))


class LocalServer:
    def __init__(self, log: Path) -> None:
        self._log = log
        self._process: subprocess.Popen[bytes] | None = None

    @property
    def running(self) -> bool:
        return self._process is not None and self._process.poll() is None

    def start(self, host: str, port: int, api_key: str) -> None:
        command = find_sonant()
        if command is None:
            raise Problem("No server answers, and the `sonant` command is not installed to start one.")
        environment = dict(os.environ, SONANT_API_KEY=api_key) if api_key else None
        with self._log.open("wb") as log:
            self._process = subprocess.Popen(
                [command, "serve", "--host", host, "--port", str(port)],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env=environment,
            )

    def take_failure(self) -> str | None:
        """Returns the reason that the server stopped, once, or None if it has not."""
        if self._process is None or self.running:
            return None
        self._process = None
        last_line = self._log.read_text(errors="replace").strip().rpartition("\n")[2]
        return f"The server stopped: {last_line}\nIts log is {self._log}."

    def stop(self) -> None:
        if self._process is not None:
            self._process.terminate()
            self._process = None
