"""The app's actions, which the menu and the window share. Only one runs at a time."""

import tempfile
import threading
import wave
from collections.abc import Coroutine
from concurrent.futures import Future
from contextlib import aclosing
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QGuiApplication

from sonant_client import Audio, SonantError
from sonant_menubar import devices
from sonant_menubar.background import Background
from sonant_menubar.preferences import Preferences
from sonant_menubar.problem import Problem
from sonant_menubar.server_link import ServerLink

SPEECH_RATE = 24_000
LISTEN_SECONDS = 5
LISTENING = "Listening…"
MAX_DICTATION_SECONDS = 600
DICTATING, TRANSCRIBING = "Dictating…", "Transcribing…"


class Actions(QObject):
    activity_changed = Signal(str)
    """Carries a description of the current action, or "" when the app is idle."""
    preferences_changed = Signal()
    recorded = Signal(float)
    identified = Signal(str, object)
    """Carries the name of the sound's source, and its `Classification`."""
    transcript_started = Signal()
    transcribed = Signal(str)
    """Carries the text of the transcript's next segment."""
    _dictation_recorded = Signal(object)
    _dictated = Signal(str)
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
        self._dictation: threading.Event | None = None
        self._dictation_recorded.connect(self._transcribe_dictation)
        self._dictated.connect(self._copy_dictation)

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

    def transcribe_file(self, path: Path) -> None:
        self._start(TRANSCRIBING, self._transcribe_file(path))

    def toggle_dictation(self) -> None:
        """Starts to record, or finishes and puts the words on the clipboard."""
        if self._dictation is not None:
            self._dictation.set()
            return
        finishing = threading.Event()
        self._start(DICTATING, self._record_dictation(finishing))
        self._dictation = finishing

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

    async def _transcribe_file(self, path: Path) -> None:
        await self._transcribe(path)
        self.finished.emit(f"Transcribed {path.name}")

    async def _record_dictation(self, finishing: threading.Event) -> None:
        async with self._server.client() as client:
            await client.voices()  # an absent server or a wrong key must not cost the user a whole dictation
        self._dictation_recorded.emit(
            await devices.record(MAX_DICTATION_SECONDS, self.recorded.emit, finishing.is_set)
        )

    def _transcribe_dictation(self, recording: tuple[NDArray[np.float32], int]) -> None:
        async def work() -> None:
            try:
                self._dictated.emit(await self._transcribe(recording))
            except SonantError as error:
                path = _keep(*recording, self._path.parent)
                raise Problem(f"{error} The dictation is kept in {path}, to transcribe later.") from error

        self._start(TRANSCRIBING, work())

    def _copy_dictation(self, text: str) -> None:
        QGuiApplication.clipboard().setText(text)
        self.finished.emit("The words are on the clipboard")

    async def _transcribe(self, audio: Audio) -> str:
        """Shows each segment as it comes, and returns the words without any notes."""
        spoken: list[str] = []
        kinds: set[str] = set()
        async with self._server.client() as client, aclosing(client.stream_segments(audio)) as segments:
            async for segment in segments:
                if not kinds:  # until now, a failure leaves the last transcript on show
                    self.transcript_started.emit()
                kinds.add(segment.kind)
                self.transcribed.emit(segment.text)
                spoken += [word.word for word in segment.words]
        if not spoken:
            raise Problem(_why_no_words(kinds))
        return " ".join(spoken)

    def _start(self, activity: str, work: Coroutine[Any, Any, None]) -> None:
        self.stop()
        self._dictation = None
        self.activity_changed.emit(activity)
        self._job = self._background.start(work, self._ended)

    def _ended(self, job: Future[None]) -> None:
        if job is not self._job:
            return
        self._job = self._dictation = None
        self.activity_changed.emit("")
        try:
            if not job.cancelled():
                job.result()
        except (SonantError, Problem, OSError) as error:
            self.failed.emit(str(error))


def _why_no_words(kinds: set[str]) -> str:
    if "unsupported_language" in kinds:
        return "The model does not know this language."
    return "The speech was too unclear to transcribe." if "unclear" in kinds else "No speech was heard."


def _keep(samples: NDArray[np.float32], rate: int, folder: Path) -> str:
    """Writes a new WAV file that only this user can read, and returns its path."""
    folder.mkdir(parents=True, exist_ok=True)
    with (
        tempfile.NamedTemporaryFile(prefix="dictation-", suffix=".wav", dir=folder, delete=False) as file,
        wave.open(file, "wb") as writer,
    ):
        writer.setparams((1, 2, rate, 0, "NONE", ""))
        writer.writeframes(np.rint(samples.clip(-1, 1) * 32767).astype("<i2").tobytes())
    return file.name
