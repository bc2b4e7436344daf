"""The WebSocket at `/v1/realtime`, which hands a client's events to its session in order."""

import asyncio
import time
from http import HTTPStatus

from fastapi import APIRouter, WebSocket, WebSocketDisconnect

from sonant import failures
from sonant.http.dependencies import AppService
from sonant.http.realtime.events import Outbox
from sonant.http.realtime.inbox import BadEvent, Inbox
from sonant.http.realtime.options import Options
from sonant.http.realtime.session import Session
from sonant.http.sockets import Socket
from sonant.serving.metrics import count_request
from sonant.serving.scheduler import ClientLeft

PATH = "/v1/realtime"

router = APIRouter()


@router.websocket(PATH)
async def realtime(connection: WebSocket, service: AppService) -> None:
    socket = Socket(connection, service)
    await socket.serve(_Connection(socket).run)


class _Connection:
    def __init__(self, socket: Socket) -> None:
        self._socket, self._service = socket, socket.service
        self._inbox, self._outbox = Inbox(socket), Outbox(socket)
        self._left = asyncio.Event()

    async def run(self) -> None:
        started, status = time.perf_counter(), int(HTTPStatus.OK)
        transfers = asyncio.create_task(self._transfer())
        try:
            await self._converse()
        except ClientLeft:
            pass
        except Exception as error:  # noqa: BLE001 - it is logged, and the client is told
            status = failures.status_of(error)
            self._outbox.put_error(error)
        finally:
            count_request(self._socket.connection.state.request_id, "WEBSOCKET", PATH, status, started)
            await self._outbox.drain()
            transfers.cancel()

    async def _transfer(self) -> None:
        """Read and write until the client leaves, or stops reading."""
        try:
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(self._inbox.read_all())
                tasks.create_task(self._outbox.send_all())
                tasks.create_task(self._service.stopping.wait()).add_done_callback(
                    lambda _: self._inbox.close()
                )
        except* (ClientLeft, WebSocketDisconnect):
            pass
        finally:
            self._left.set()
            self._inbox.close()
            self._outbox.close()

    async def _converse(self) -> None:
        query = self._socket.connection.query_params
        can_reply = self._service.chat_model and query.get("intent") != "transcription"
        options = Options(
            type="realtime" if can_reply else "transcription", model=query.get("model", "sonant")
        )
        with self._service.admit(self._left.wait) as turns:
            session = Session(self._service, turns, self._outbox, options)
            leaving = asyncio.create_task(self._left.wait())
            leaving.add_done_callback(lambda _: session.abandon())  # also when it is cancelled
            try:
                await self._answer_all(session)
                await session.finish()
            finally:
                leaving.cancel()
                await session.finish()

    async def _answer_all(self, session: Session) -> None:
        while (event := await self._inbox.next()) is not None:
            if isinstance(event, bytearray):
                # A failure ends the session, since all later audio would fail too.
                await session.hear(bytes(event))
            elif isinstance(event, BadEvent):
                self._outbox.put_error(*event)
            else:
                try:
                    await session.handle(event)
                except ClientLeft:
                    raise
                except Exception as error:  # noqa: BLE001 - it is logged, and the client is told
                    self._outbox.put_error(error, event.get("event_id"))
            await self._outbox.drain()
