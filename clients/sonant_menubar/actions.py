"""The app's actions, which the menu and the window share. Only one runs at a time."""

from collections.abc import Coroutine
from concurrent.futures import Future
from contextlib import aclosing
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Signal

from sonant_client import Audio, SonantError
from sonant_menubar import devices
from sonant_menubar.background import Background
from sonant_menubar.preferences import Preferences
from sonant_menubar.problem import Problem
from sonant_menubar.server_link import ServerLink

SPEECH_RATE = 24_000
LISTEN_SECONDS = 5
LISTENING = "Listening…"


class Actions(QObject):
    activity_changed = Signal(str)
    """Carries a description of the current action, or "" when the app is idle."""
    preferences_changed = Signal()
    recorded = Signal(float)
    identified = Signal(str, object)
    """Carries the name of the sound's source, and its `Classification`."""
    finished = Signal(str)
    failed = Signal(str)

    def __init__(
        self, background: Background, server: ServerLink, preferences: Preferences, path: Path
    ) -> None:
        super().__init__()
        self.preferences = preferences
        self._path = path
        self._background = background
        self._server = server
        self._job: Future[None] | None = None

    def remember(self, **changes: object) -> None:
        self.preferences = self.preferences.model_copy(update=changes)
        self.preferences_changed.emit()
        try:
            self.preferences.save(self._path)
        except OSError as error:
            self.failed.emit(f"The settings could not be saved: {error}")

    def speak(self, text: str) -> None:
        self._start("Speaking…", self._speak(text))

    def save_speech(self, text: str, path: Path) -> None:
        self._start("Saving speech…", self._save_speech(text, path))

    def identify_file(self, path: Path) -> None:
        self._start("Identifying…", self._identify(path.name, path))

    def identify_microphone(self) -> None:
        self._start(LISTENING, self._identify_microphone())

    def stop(self) -> None:
        if self._job is not None:
            self._job.cancel()

    async def _speak(self, text: str) -> None:
        voice, speed = self.preferences.voice, self.preferences.speed
        async with (
            self._server.client() as client,
            aclosing(client.stream_speech(text, voice=voice, speed=speed, sample_rate=SPEECH_RATE)) as chunks,
        ):
            await devices.play((chunk.samples async for chunk in chunks), SPEECH_RATE)

    async def _save_speech(self, text: str, path: Path) -> None:
        async with self._server.client() as client:
            await client.save_speech(text, path, voice=self.preferences.voice, speed=self.preferences.speed)
        self.finished.emit(f"Saved {path.name}")

    async def _identify_microphone(self) -> None:
        await self._identify("the microphone", await devices.record(LISTEN_SECONDS, self.recorded.emit))

    async def _identify(self, source: str, audio: Audio) -> None:
        async with self._server.client() as client:
            self.identified.emit(source, await client.classify(audio, self.preferences.labels))

    def _start(self, activity: str, work: Coroutine[Any, Any, None]) -> None:
        self.stop()
        self.activity_changed.emit(activity)
        self._job = self._background.start(work, self._ended)

    def _ended(self, job: Future[None]) -> None:
        if job is not self._job:
            return
        self._job = None
        self.activity_changed.emit("")
        try:
            if not job.cancelled():
                job.result()
        except (SonantError, Problem, OSError) as error:
            self.failed.emit(str(error))
