"""Speech to text for one utterance, which is transcribed while it arrives."""

import asyncio
from typing import Any

import numpy as np
from numpy.typing import NDArray
from wyoming.asr import Transcribe
from wyoming.audio import AudioChunk

from sonant import limits
from sonant.audio.checks import check_duration, check_layout
from sonant.errors import InvalidInput, SonantError
from sonant.jobs import Job
from sonant.serving.live_requests import LiveRequest
from sonant.serving.metrics import count_heard
from sonant.serving.service import Service
from sonant.serving.turns import Turns
from sonant.transcription.languages import known_language
from sonant.transcription.results import NOTES
from sonant.transcription.turns import TurnEvent, TurnWords

MAX_WAITING_BYTES = 4 * limits.MIB  # past this, the connection is not read
FEED_SECONDS = 10


class Utterance:
    """The connection's reader adds audio to it, while `text` transcribes what has come."""

    def __init__(self, service: Service, asked: Transcribe) -> None:
        self.format: tuple[int, int, int] | None = None
        """The rate, the bytes in a sample and the channels, once audio has come."""
        self._service, self._asked = service, asked
        self._waiting = bytearray()
        self._taken = asyncio.Event()

    def add(self, chunk: AudioChunk, request: LiveRequest) -> None:
        try:
            self.format = _checked(chunk, self.format)
        except SonantError as error:
            request.fail(error)
        if request.is_open:
            self._waiting += chunk.audio
            request.wake()

    async def room(self, most_bytes: int = MAX_WAITING_BYTES) -> None:
        """Wait until no more than this is left to transcribe."""
        while len(self._waiting) > most_bytes:
            self._taken.clear()
            await self._taken.wait()

    async def text(self, request: LiveRequest, turns: Turns) -> str:
        """Its words, without notes such as "[unclear speech]", which would be taken for a command."""
        if not isinstance(language := self._asked.language or "", str):
            raise InvalidInput("The language must be a string, such as en.")
        await turns.run(known_language, [language])
        while not self.format:
            if not await request.more("audio"):
                return ""
        rate, width, channels = self.format
        detector = await turns.run(self._service.transcriber.turns, rate, silence_seconds=None)
        words, seconds = list[str](), 0.0
        while len(self._waiting) >= width * channels or await request.more("audio"):
            size = min(len(self._waiting) // (width * channels), FEED_SECONDS * rate) * width * channels
            data = bytes(self._waiting[:size])
            del self._waiting[:size]
            self._taken.set()
            if data:
                samples = await turns.run(_samples, data, width, channels)
                check_duration(seconds := seconds + len(samples) / rate, limits.MAX_AUDIO_SECONDS)
                count_heard(len(samples) / rate)
                words += await _words(turns, detector.feed(samples))
        self._waiting.clear()  # a part of a sample
        self._taken.set()
        return " ".join(words + await _words(turns, detector.commit()))


def _samples(data: bytes, width: int, channels: int) -> NDArray[Any]:
    """Samples of one byte are unsigned, and the others are signed and little-endian, as in a WAV file."""
    samples = np.frombuffer(data, np.uint8).reshape(-1, width)
    if width > 1:
        samples = np.pad(samples, ((0, 0), (4 - width, 0))).view("<i4")
    return samples.reshape(-1, channels)


async def _words(turns: Turns, job: Job[TurnEvent, None]) -> list[str]:
    events = [event async for step in turns.each(await turns.start(job)) for event in step.items]
    found = (each.word for event in events if isinstance(event, TurnWords) for each in event.words)
    return [word for word in found if word not in NOTES]


def _checked(chunk: AudioChunk, before: tuple[int, int, int] | None) -> tuple[int, int, int]:
    format = chunk.rate, chunk.width, chunk.channels
    if not all(type(value) is int for value in format) or not 1 <= chunk.width <= 4:
        raise InvalidInput("The audio's rate and channels must be whole numbers, and its width 1 to 4 bytes.")
    check_layout(chunk.rate, chunk.channels)
    if before not in (None, format):
        raise InvalidInput("The audio's rate, width or channels have changed. Send audio-stop first.")
    return format
