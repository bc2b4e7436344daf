"""Text to speech and speech to text for Home Assistant, in the Wyoming protocol."""

import asyncio
import json
import secrets
import socket
from contextlib import aclosing, closing, suppress
from http import HTTPStatus

from wyoming.asr import Transcribe, Transcript
from wyoming.audio import AudioChunk, AudioStart, AudioStop
from wyoming.error import Error
from wyoming.event import Event, Eventable, async_read_event, async_write_event
from wyoming.info import AsrModel, AsrProgram, Attribution, Describe, Info, TtsProgram, TtsVoice
from wyoming.ping import Ping, Pong
from wyoming.tts import (
    Synthesize,
    SynthesizeChunk,
    SynthesizeStart,
    SynthesizeStop,
    SynthesizeStopped,
    SynthesizeVoice,
)

from sonant import __version__, failures, limits
from sonant.errors import InvalidInput
from sonant.serving.live_requests import LiveRequest, LiveRequests
from sonant.serving.metrics import CLIENT_LEFT, count_request
from sonant.serving.scheduler import ClientLeft
from sonant.serving.service import Service
from sonant.speech.formats import DEFAULT_SAMPLE_RATE, to_int16
from sonant.speech.synthesizer import SpeechOptions
from sonant.speech.voices import DEFAULT_VOICE
from sonant.wyoming.hearing import Utterance
from sonant_models.parakeet.constants import LANGUAGES

EVENT_SAMPLES = 2048  # a satellite has little memory
_PCM = DEFAULT_SAMPLE_RATE, 2, 1  # rate, bytes in a sample, channels
_KOKORO = Attribution("hexgrad", "https://huggingface.co/hexgrad/Kokoro-82M")
_PARAKEET = Attribution("NVIDIA", "https://huggingface.co/nvidia/parakeet-tdt-0.6b-v3")

Opening = Synthesize | SynthesizeStart | Utterance
_SPEAKING = (Synthesize, SynthesizeStart, SynthesizeChunk, SynthesizeStop)
_UNDERSTOOD = (Describe, Ping, *_SPEAKING, Transcribe, AudioStart, AudioChunk, AudioStop)


async def start_server(service: Service, listener: socket.socket) -> asyncio.Server:
    async def converse(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        writer.transport.set_write_buffer_limits(0)  # what is sent has left, should the server then stop
        # Only the server's exit cancels this, and Python 3.11 would log a traceback for it.
        with service.socket_open(), closing(writer), suppress(asyncio.CancelledError):
            await _Conversation(service, reader, writer).run()

    def protocol() -> asyncio.StreamReaderProtocol:
        return asyncio.StreamReaderProtocol(_LimitedReader(limits.MAX_JSON_BYTES), converse)

    return await asyncio.get_running_loop().create_server(protocol, sock=listener)


class _LimitedReader(asyncio.StreamReader):
    """An event states its own length, which the `wyoming` package would read whatever it is."""

    async def readexactly(self, n: int) -> bytes:
        if n > limits.MAX_JSON_BYTES:
            raise ConnectionAbortedError
        return await super().readexactly(n)


class _Conversation:
    """Reads one connection's events into requests, and answers them."""

    def __init__(self, service: Service, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._service = service
        self._reader = reader
        self._writer = writer
        self._requests = LiveRequests[Opening](service)
        self._streamed: LiveRequest | None = None
        self._heard: tuple[Utterance, LiveRequest] | None = None

    async def run(self) -> None:
        try:
            await self._requests.serve(self._listen(), self._answer)
        except (OSError, ClientLeft):
            self._writer.transport.abort()

    async def _listen(self) -> None:
        while True:
            try:
                if not (event := await async_read_event(self._reader)):
                    return
                message = next(
                    (kind.from_event(event) for kind in _UNDERSTOOD if kind.is_type(event.type)), None
                )
            # These are how the package meets an event that is malformed or cut short.
            except (AttributeError, EOFError, KeyError, RecursionError, TypeError, ValueError):
                return
            await self._take(message, event)

    async def _take(self, message: Eventable | None, event: Event) -> None:
        match message:
            case Describe():
                await self._send(await asyncio.to_thread(self._info))
            case Ping():
                await self._send(Pong(message.text))
            case SynthesizeStart():
                self._end_stream()
                self._streamed = await self._requests.open(message, len(json.dumps(event.data)))
            case SynthesizeChunk() if self._streamed:
                _add_text(self._streamed, message.text)
            case SynthesizeStop():
                self._end_stream()
            case Synthesize() if not self._streamed:  # a stream repeats its text, for old servers
                request = await self._requests.open(message, len(json.dumps(event.data)))
                _add_text(request, message.text)
                request.end()
            case Transcribe():
                await self._new_utterance(message)
            case AudioStart():
                if (await self._utterance())[0].format:  # the one before has had no audio-stop
                    await self._new_utterance(Transcribe())
            case AudioChunk():
                utterance, request = await self._utterance()
                utterance.add(message, request)
                await utterance.room()
            case AudioStop():
                (await self._utterance())[1].end()

    async def _utterance(self) -> tuple[Utterance, LiveRequest]:
        """The one that is being sent. A client may leave out the events that open it."""
        is_open = self._heard and self._heard[1].is_open
        return self._heard if self._heard and is_open else await self._new_utterance(Transcribe())

    async def _new_utterance(self, asked: Transcribe) -> tuple[Utterance, LiveRequest]:
        self._end_stream()  # or it would hold up this request, whose audio would hold up the stream's end
        if self._heard:
            self._heard[1].end()
            await self._heard[0].room(0)  # so that a connection holds the audio of only one
        utterance = Utterance(self._service, asked)
        self._heard = utterance, await self._requests.open(utterance, 0)
        return self._heard

    def _end_stream(self) -> None:
        if self._streamed:
            self._streamed.end()
        self._streamed = None

    async def _answer(self, opening: Opening, request: LiveRequest) -> None:
        request_id, status = secrets.token_hex(8), int(HTTPStatus.OK)
        try:
            if isinstance(opening, Utterance):
                with request.admitted() as turns:
                    await self._send(Transcript(await opening.text(request, turns)))
            else:
                await self._speak(opening, request)
        except ClientLeft:
            status = CLIENT_LEFT
            raise
        except Exception as error:  # noqa: BLE001 - it is logged, and the client is told
            failure = failures.report(error, request_id)
            status = failure.status
            await self._send(Error(failure.message, str(status)))
            raise ClientLeft from None  # a client that skips the error would wait for audio until we hang up
        finally:
            count_request(request_id, "WYOMING", "wyoming", status, request.started)

    async def _speak(self, opening: Synthesize | SynthesizeStart, request: LiveRequest) -> None:
        with request.admitted() as turns:
            options, has_begun = await turns.run(self._options, opening.voice or SynthesizeVoice()), False
            async with aclosing(request.speak(turns, options)) as chunks:
                async for chunk in chunks:
                    if not has_begun:
                        has_begun = True
                        await self._send(AudioStart(*_PCM))
                    pcm = to_int16(chunk.samples)
                    for at in range(0, len(pcm), EVENT_SAMPLES):
                        await self._send(AudioChunk(*_PCM, pcm[at : at + EVENT_SAMPLES].tobytes()))
        await self._send(AudioStop())
        if isinstance(opening, SynthesizeStart):
            await self._send(SynthesizeStopped())

    def _options(self, wanted: SynthesizeVoice) -> SpeechOptions:
        if not all(isinstance(value, str | None) for value in (wanted.name, wanted.language)):
            raise InvalidInput("A voice's name and language must be strings.")
        if wanted.name or not wanted.language:
            return {"voice": wanted.name or DEFAULT_VOICE}
        return {
            "voice": self._service.synthesizer.voices.for_language(wanted.language),
            "language": wanted.language,
        }

    def _info(self) -> Info:
        """Home Assistant reads this once and skips what is not installed, so what can be fetched counts."""
        voices = [
            TtsVoice(name, _KOKORO, True, name, None, [_as_home_assistant_writes(language)])
            for name, language in self._service.synthesizer.voices.usable().items()
        ]
        model = AsrModel("parakeet", _PARAKEET, True, "Parakeet TDT 0.6B v3", None, list(LANGUAGES))
        return Info(
            asr=[AsrProgram("sonant", _PARAKEET, True, "Parakeet, by Sonant", __version__, [model])],
            tts=[TtsProgram("sonant", _KOKORO, True, "Kokoro, by Sonant", __version__, voices, True)],
        )

    async def _send(self, event: Eventable) -> None:
        try:
            async with asyncio.timeout(self._service.settings.stall_seconds):
                await async_write_event(event.event(), self._writer)
        except OSError:  # a timeout is one too
            raise ClientLeft from None


def _add_text(request: LiveRequest, text: object) -> None:
    if isinstance(text, str):
        request.add(text)
    else:
        request.fail(InvalidInput("The text must be a string."))


def _as_home_assistant_writes(language: str) -> str:
    code, _, region = language.partition("-")
    return f"{code}_{region.upper()}" if region else code
