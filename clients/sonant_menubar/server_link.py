"""Keeps track of the server: whether it answers, what it runs on, and its voices."""

from concurrent.futures import Future
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal

from sonant_client import AsyncClient, AuthenticationError, ConnectionFailed, SonantError, Voice
from sonant_client.connection import Connection
from sonant_menubar.background import Background
from sonant_menubar.local_server import LocalServer
from sonant_menubar.problem import Problem

CHECK_TIMEOUT_SECONDS = 5
WHILE_STARTING_MS, OTHERWISE_MS = 400, 5000


class State(Enum):
    WAITING = auto()
    READY = auto()
    ABSENT = auto()
    REFUSED = auto()


@dataclass(frozen=True)
class Status:
    state: State
    text: str


class ServerLink(QObject):
    status_changed = Signal(Status)
    voices_changed = Signal(list)
    failed = Signal(str)

    def __init__(self, background: Background, log: Path) -> None:
        super().__init__()
        self.status = Status(State.WAITING, "Connecting…")
        self._background = background
        self._local = LocalServer(log)
        self._voices: list[Voice] = []
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(lambda: self._check())
        self._checking: Future[tuple[str, list[Voice]]] | None = None
        self.url = ""
        self.api_key = ""
        self._start_if_absent = False

    def point_at(self, url: str, api_key: str, start_if_absent: bool) -> None:
        """Raises InvalidRequest, and changes nothing, if the address or the key is malformed."""
        connection = AsyncClient(url, api_key=api_key).connection
        if self.url and connection.url != self.connection.url:
            self._local.stop()
        self.connection: Connection = connection
        self.url, self.api_key, self._start_if_absent = url or connection.address, api_key, start_if_absent
        self.refresh()

    def client(self) -> AsyncClient:
        # A server that is still starting is worth waiting for: eight retries span a minute.
        return AsyncClient(self.url, api_key=self.api_key, retries=8 if self._local.running else 1)

    @property
    def can_start(self) -> bool:
        url = self.connection.url
        return self.connection.is_local and url.scheme == "http" and self.status.state is State.ABSENT

    def start_server(self) -> None:
        try:
            self._local.start(self.connection.url.host, self.connection.url.port or 80, self.api_key)
        except (Problem, OSError) as error:
            self.failed.emit(str(error))
        else:
            self._report(State.WAITING, "Starting the server…")

    def close(self) -> None:
        self._timer.stop()
        self._checking = None
        self._local.stop()

    def refresh(self) -> None:
        """Checks the server now, and its voices too."""
        self._check(with_voices=True)

    def _check(self, with_voices: bool = False) -> None:
        # Asking for voices also tests the key, but leaves a line in the server's log.
        known = None if with_voices or self.status.state is not State.READY else self._voices
        client = AsyncClient(self.url, api_key=self.api_key, timeout=CHECK_TIMEOUT_SECONDS, retries=0)

        async def ask() -> tuple[str, list[Voice]]:
            async with client:
                voices = await client.voices() if known is None else known
                return (await client.health()).backend, [voice for voice in voices if voice.name != "default"]

        self._timer.stop()
        self._checking = self._background.start(ask(), self._checked)

    def _checked(self, answer: Future[tuple[str, list[Voice]]]) -> None:
        if answer is not self._checking:  # about a server that is no longer ours
            return
        place = self.connection.url.netloc.decode()
        try:
            backend, voices = answer.result()
        except ConnectionFailed:
            if self._local.running:
                self._report(State.WAITING, "Starting the server…")
            else:
                self._report(State.ABSENT, f"No server at {place}")
        except AuthenticationError:
            self._report(State.REFUSED, "The server needs its API key: see Settings")
        except SonantError:
            self._report(State.REFUSED, f"{place} does not answer as Sonant does")
        else:
            self._report(State.READY, f"Ready on {backend} · {place}")
            if voices != self._voices:
                self._voices = voices
                self.voices_changed.emit(voices)
        if failure := self._local.take_failure():
            self.failed.emit(failure)
        if self._start_if_absent and self.can_start:
            self.start_server()
        self._start_if_absent = False

    def _report(self, state: State, text: str) -> None:
        self.status = Status(state, text)
        self.status_changed.emit(self.status)
        self._timer.start(WHILE_STARTING_MS if state is State.WAITING else OTHERWISE_MS)
