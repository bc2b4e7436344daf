"""The WebSocket at `/listen`: audio in as it is recorded, and its sounds and words out as they happen."""

import asyncio
import json
import time
from collections.abc import Iterable
from http import HTTPStatus
from typing import Any

from fastapi import APIRouter, WebSocket, WebSocketDisconnect
from pydantic import BaseModel, ConfigDict, Field

from sonant import limits
from sonant.audio import Samples
from sonant.audio.live import Pcm, Slicer
from sonant.errors import InvalidInput, Unavailable
from sonant.http.bodies import validated
from sonant.http.dependencies import AppService
from sonant.http.errors import explain
from sonant.http.sockets import Socket, parsed
from sonant.listening.reports import as_message
from sonant.listening.session import Session
from sonant.serving.metrics import CLIENT_LEFT, count_heard, count_request
from sonant.serving.scheduler import ClientLeft
from sonant.serving.turns import Turns
from sonant.sound.detection import THRESHOLD

PATH = "/listen"
_OPENING, _END = '{"sample_rate": 16000}', '{"end": true}'

router = APIRouter()


class ListenFields(BaseModel):
    model_config = ConfigDict(extra="forbid")

    sample_rate: int
    labels: list[str] | None = Field(None, max_length=limits.MAX_LABELS)
    words: bool = False
    events: bool = True
    threshold: float = THRESHOLD


@router.websocket(PATH)
async def listen(connection: WebSocket, service: AppService) -> None:
    socket = Socket(connection, service)
    await socket.serve(_Stream(socket).run)


class _Stream:
    """One task reads the socket into the backlog, while the other has it heard and sends the reports."""

    def __init__(self, socket: Socket) -> None:
        self._socket, self._service = socket, socket.service
        self._left, self._added, self._taken = asyncio.Event(), asyncio.Event(), asyncio.Event()

    async def run(self) -> None:
        connection, started = self._socket.connection, time.perf_counter()
        status, last = int(HTTPStatus.OK), json.dumps({"done": True})
        stopping = asyncio.create_task(self._service.stopping.wait())
        try:
            await self._listen(await self._opening(stopping), stopping)
        except (ClientLeft, WebSocketDisconnect):
            status = CLIENT_LEFT
            raise WebSocketDisconnect from None
        except Exception as error:  # noqa: BLE001 - it is logged, and the client is told
            answer = explain(error, connection)
            status, last = answer.status, answer.body(connection).model_dump_json()
        finally:
            stopping.cancel()
            count_request(connection.state.request_id, "WEBSOCKET", PATH, status, started)
        await self._socket.send(last)

    async def _opening(self, stopping: asyncio.Task[Any]) -> ListenFields:
        receiving = asyncio.create_task(self._socket.receive_in_time())
        await asyncio.wait([receiving, stopping], return_when=asyncio.FIRST_COMPLETED)
        if receiving.cancel():
            raise _stopped()
        if isinstance(data := receiving.result(), bytes):
            raise InvalidInput(f"The first message must be text, such as {_OPENING}. The audio follows it.")
        return validated(ListenFields, parsed(data, _OPENING))

    async def _listen(self, fields: ListenFields, stopping: asyncio.Task[Any]) -> None:
        pcm = Pcm(fields.sample_rate)
        session = self._service.listener.session(**fields.model_dump(exclude={"sample_rate"}))
        with self._service.admit(self._left.wait) as turns:
            stopping.add_done_callback(lambda _: self._end(session, _stopped()))
            reading = asyncio.create_task(self._read(session, pcm))
            try:
                await self._report(session, turns)
            finally:
                reading.cancel()

    async def _report(self, session: Session, turns: Turns) -> None:
        position = 0.0
        async for step in turns.each(await turns.start(session.job())):
            count_heard(step.position - position)
            position = step.position
            self._taken.set()
            for report in step.items:
                await self._socket.send(as_message(report))
            while session.is_idle:
                self._added.clear()
                await self._added.wait()

    async def _read(self, session: Session, pcm: Pcm) -> None:
        slicer, failure = Slicer(pcm.rate), None
        try:
            try:
                while isinstance(data := await self._socket.receive_in_time(), bytes):
                    await self._add(session, slicer.add(pcm.block(data)), pcm.rate)
                if parsed(data, _END) != {"end": True}:
                    raise InvalidInput(
                        f"After the first message, send audio as binary messages, then {_END}."
                    )
            except InvalidInput as error:
                failure = error
            await self._add(session, slicer.finish(), pcm.rate)
            self._end(session, failure)
            while True:
                await self._socket.receive()
        except WebSocketDisconnect:
            self._left.set()
            self._end(session, None)

    async def _add(self, session: Session, slices: Iterable[Samples], rate: int) -> None:
        for samples in slices:
            while session.backlog.is_full:
                self._taken.clear()
                await self._taken.wait()
            if not session.backlog.has_ended:
                session.backlog.add(samples, rate)
                self._added.set()

    def _end(self, session: Session, error: Exception | None) -> None:
        session.backlog.end(error)
        self._added.set()


def _stopped() -> Unavailable:
    return Unavailable("The server is stopping. Connect again when it is back.")
