"""The WebSocket at `/synthesize`: text in as it is written, and speech out as it is made."""

import json
from contextlib import aclosing, closing
from http import HTTPStatus

from fastapi import APIRouter, WebSocket, WebSocketDisconnect
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, ConfigDict

from sonant.errors import InvalidInput
from sonant.http.bodies import validated
from sonant.http.dependencies import AppService
from sonant.http.errors import explain
from sonant.http.sockets import Message, Socket, parsed
from sonant.http.speech_schemas import SpeechFields, SpeechLine
from sonant.serving.live_requests import LiveRequest, LiveRequests
from sonant.serving.metrics import CLIENT_LEFT, count_request
from sonant.serving.scheduler import ClientLeft
from sonant.speech import WordTime
from sonant.speech.formats import StreamEncoder

PATH = "/synthesize"
MESSAGE_AUDIO_BYTES = 600_000  # many clients refuse a message of over 1 MiB

router = APIRouter()


class Update(BaseModel):
    """The fields that any message may hold. A request's first message may also hold its options."""

    model_config = ConfigDict(extra="forbid")

    text: str = ""
    flush: bool = False
    end: bool = False
    cancel: bool = False


@router.websocket(PATH)
async def synthesize_live(connection: WebSocket, service: AppService) -> None:
    socket = Socket(connection, service)
    await socket.serve(_Conversation(socket).run)


class _Conversation:
    """Reads one WebSocket's messages into requests, and answers them."""

    def __init__(self, socket: Socket) -> None:
        self._socket = socket
        self._requests = LiveRequests[Message | None](socket.service)  # None: a cancel that found no request
        self._current: LiveRequest | None = None
        """The request that the client has yet to end. If it has failed or is cancelled, it drops its text."""

    async def run(self) -> None:
        await self._requests.serve(self._listen(), self._answer)

    async def _listen(self) -> None:
        while True:
            data = await self._socket.receive()
            try:
                await self._take(parsed(data, '{"text": "Hello."}'), len(data))
            except InvalidInput as error:
                if not (self._current and self._current.is_open):
                    self._current = await self._requests.open({}, 0)  # so that the error has its turn
                self._current.fail(error)

    async def _take(self, message: Message, characters: int) -> None:
        fields = {name: value for name, value in message.items() if name not in Update.model_fields}
        update = {name: value for name, value in message.items() if name in Update.model_fields}
        if self._starts_request(fields, update):
            self._current = await self._requests.open(fields, characters)
        elif fields:
            raise InvalidInput(
                f"The field {min(fields)[:40]!r} can only be in a request's first message. "
                'Send {"end": true} before the next request.'
            )
        await self._apply(update)

    def _starts_request(self, fields: Message, update: Message) -> bool:
        if self._current and self._current.is_open:
            return False
        if fields or not update:
            return True
        # A request that leaves every field at its default may start with its text.
        return not self._current and "text" in update and bool(update["text"] or update.get("end"))

    async def _apply(self, given: Message) -> None:
        request = self._current
        try:
            update = validated(Update, given)
        except RequestValidationError as error:
            update = Update(end=bool(given.get("end")))
            if request:
                request.fail(error)
        if update.cancel and not self._requests.cancel():
            (await self._requests.open(None, 0)).cancel()
        if request:
            request.add(update.text)
            if update.flush:
                request.flush()
            if update.end:
                request.end()
                self._current = None

    async def _answer(self, opening: Message | None, request: LiveRequest) -> None:
        if opening is None:
            await self._socket.send(json.dumps({"done": True, "idle": True}))
            return
        connection = self._socket.connection
        status, last = int(HTTPStatus.OK), json.dumps({"done": True})
        try:
            await self._speak(opening, request)
        except (ClientLeft, WebSocketDisconnect):
            status = CLIENT_LEFT
            if not request.is_cancelled:  # the client has gone, or has stopped reading
                raise
        except Exception as error:  # noqa: BLE001 - it is logged, and the client is told
            answer = explain(error, connection)
            status, last = answer.status, answer.body(connection).model_dump_json()
        finally:
            count_request(connection.state.request_id, "WEBSOCKET", PATH, status, request.started)
        request.cancel()  # a cancel from now on has not stopped it, and needs a reply of its own
        await self._socket.send(last)

    async def _speak(self, opening: Message, request: LiveRequest) -> None:
        with request.admitted() as turns:
            fields = validated(SpeechFields, opening)
            with closing(await turns.run(StreamEncoder, fields.encoding)) as encoder:
                async with aclosing(request.speak(turns, fields.options)) as chunks:
                    async for chunk in chunks:
                        await self._send_audio(await turns.run(encoder.encode, chunk.samples), chunk.words)
                if rest := await turns.run(encoder.close):
                    await self._send_audio(rest, ())

    async def _send_audio(self, audio: bytes, words: tuple[WordTime, ...]) -> None:
        for start in range(0, max(len(audio), 1), MESSAGE_AUDIO_BYTES):
            line = SpeechLine.of(audio[start : start + MESSAGE_AUDIO_BYTES], () if start else words)
            await self._socket.send(line.model_dump_json())
