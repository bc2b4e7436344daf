"""The WebSocket at `/synthesize`: text in as it is written, and speech out as it is made."""

import json
from contextlib import aclosing, closing
from functools import partial
from http import HTTPStatus

from fastapi import APIRouter, WebSocket, WebSocketDisconnect
from pydantic import BaseModel, ConfigDict
from starlette.websockets import WebSocketState

from sonant.errors import InvalidInput
from sonant.http.bodies import validated
from sonant.http.dependencies import AppService
from sonant.http.errors import explain
from sonant.http.speech_schemas import SpeechFields, SpeechLine
from sonant.serving.live_requests import LiveRequest, LiveRequests
from sonant.serving.metrics import CLIENT_LEFT, count_request
from sonant.serving.scheduler import ClientLeft
from sonant.serving.service import Service
from sonant.speech import WordTime
from sonant.speech.formats import StreamEncoder

PATH = "/synthesize"
MESSAGE_AUDIO_BYTES = 600_000  # many clients refuse a message of over 1 MiB

router = APIRouter()


class Update(BaseModel):
    """Any message of a request but its first."""

    model_config = ConfigDict(extra="forbid")

    text: str = ""
    end: bool = False
    cancel: bool = False


@router.websocket(PATH)
async def synthesize_live(socket: WebSocket, service: AppService) -> None:
    await socket.accept()
    await _Conversation(socket, service).run()


class _Conversation:
    def __init__(self, socket: WebSocket, service: Service) -> None:
        self._socket = socket
        self._service = service
        self._requests = LiveRequests[object](service)
        self._has_ended = True  # whether the client has ended its latest request

    async def run(self) -> None:
        try:
            await self._requests.serve(self._listen(), self._answer)
            await self._socket.close(reason="Idle for too long.")
        except WebSocketDisconnect:
            pass

    async def _listen(self) -> None:
        while (received := await self._socket.receive())["type"] == "websocket.receive":
            try:
                await self._take(json.loads(received.get("text") or received.get("bytes") or ""))
            except Exception as error:  # noqa: BLE001 - it becomes the request's answer
                request = self._requests.latest
                if not (request and request.is_open):
                    request = await self._requests.open({})
                is_json = not isinstance(error, ValueError | RecursionError)
                request.fail(error if is_json else InvalidInput(f"A message is not valid JSON: {error}."))
        raise WebSocketDisconnect

    async def _take(self, message: object) -> None:
        """What follows a failed request's error is dropped, until its end or the next request's fields."""
        request = self._requests.latest
        is_update = (
            isinstance(message, dict) and bool(message) and message.keys() <= Update.model_fields.keys()
        )
        if not is_update and not (request and request.is_open):
            request, self._has_ended = await self._requests.open(message), False
            if isinstance(message, dict):  # the first message may hold the first text too
                await self._take(
                    {name: message.pop(name) for name in Update.model_fields if name in message}
                    or {"text": ""}
                )
            return
        update = validated(Update, message)
        if self._has_ended and update.text:  # a request that leaves every field as it is by default
            request, self._has_ended = await self._requests.open({}), False
        if request:
            request.add(update.text)
        if update.cancel:
            self._requests.cancel()
        if request and update.end:
            request.end()
        self._has_ended |= update.end or update.cancel

    async def _answer(self, opening: object, request: LiveRequest) -> None:
        status, last = int(HTTPStatus.OK), json.dumps({"done": True})
        try:
            await self._speak(opening, request)
        except (ClientLeft, WebSocketDisconnect):
            status = CLIENT_LEFT
        except Exception as error:  # noqa: BLE001 - it is logged, and the client is told
            answer = explain(error, self._socket)
            status, last = answer.status, answer.body(self._socket).model_dump_json()
        count_request(self._socket.state.request_id, "WEBSOCKET", PATH, status, request.started)
        await self._send(last)

    async def _speak(self, opening: object, request: LiveRequest) -> None:
        with request.admitted() as turns:
            fields = validated(SpeechFields, opening)
            start = partial(self._service.synthesizer.live, **fields.options)
            with closing(await turns.run(StreamEncoder, fields.encoding)) as encoder:
                async with aclosing(request.speak(turns, start)) as chunks:
                    async for chunk in chunks:
                        await self._send_audio(await turns.run(encoder.encode, chunk.samples), chunk.words)
                if rest := await turns.run(encoder.close):
                    await self._send_audio(rest, ())

    async def _send_audio(self, audio: bytes, words: tuple[WordTime, ...]) -> None:
        for start in range(0, max(len(audio), 1), MESSAGE_AUDIO_BYTES):
            line = SpeechLine.of(audio[start : start + MESSAGE_AUDIO_BYTES], () if start else words)
            await self._send(line.model_dump_json())

    async def _send(self, message: str) -> None:
        if WebSocketState.DISCONNECTED in (self._socket.client_state, self._socket.application_state):
            raise WebSocketDisconnect
        await self._socket.send_text(message)
