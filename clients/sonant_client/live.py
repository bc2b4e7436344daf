"""Calls whose text or audio is still arriving, over the server's WebSockets."""

import asyncio
import base64
import json
from collections.abc import AsyncGenerator, AsyncIterable, Generator, Iterable, Iterator
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager
from itertools import chain
from threading import Thread
from typing import Any, Generic, TypeVar

import httpx
from websockets.asyncio import client as async_sockets
from websockets.exceptions import ConnectionClosed, InvalidHandshake, InvalidStatus
from websockets.sync import client as sockets

from sonant_client.blocks import pcm_messages
from sonant_client.connection import CONNECT_TIMEOUT_SECONDS, Call, Connection, as_json
from sonant_client.errors import InvalidRequest, ServerError, StreamInterrupted, error_for
from sonant_client.readers import Lines
from sonant_client.texts import FLUSH, checked, each_part

T = TypeVar("T")

_END = json.dumps({"end": True})


class _Exchange(Generic[T]):
    """The WebSocket protocol of one request, which the sync and async clients share."""

    def __init__(self, connection: Connection, call: Call[T]) -> None:
        self._connection = connection
        self._call = call
        self._has_begun = False
        self.is_done = False
        self.timeout = connection.timeout if call.blocks is None else None  # a quiet room has no reports
        self.opening = as_json(call.fields).decode()
        self.options: dict[str, Any] = {
            "uri": "ws" + connection.address.removeprefix("http") + call.path,
            "additional_headers": connection.headers,
            "proxy": None if connection.is_local else True,
            "open_timeout": CONNECT_TIMEOUT_SECONDS,
            "compression": None,
            "max_size": None,  # the server echoes each word, which may be of any length
            "ping_interval": None,  # a caller that reads at playback speed would miss the pong's deadline
        }

    def messages(self, part: object) -> Iterable[str | bytes]:
        if self._call.blocks is not None:
            return pcm_messages(part)
        return [json.dumps({"flush": True} if part is FLUSH else {"text": checked(part)})]

    def results(self, message: str | bytes) -> Iterable[T]:
        line = json.loads(message)
        if "error" in line:
            error = line["error"]
            kind = InvalidRequest if error["type"] == "invalid_request_error" else ServerError
            raise (StreamInterrupted if self._has_begun else kind)(
                error["message"], None, error["request_id"]
            )
        self._has_begun, self.is_done = True, "done" in line
        if self.is_done:
            return self._call.reader.finish()
        if isinstance(self._call.reader, Lines):
            return [result] if (result := self._call.reader.parse(line)) is not None else []
        return self._call.reader.feed(base64.b64decode(line["audio"]))

    @contextmanager
    def connecting(self) -> Iterator[None]:
        try:
            yield
        except InvalidStatus as error:
            reply, request = error.response, httpx.Request("GET", self._connection.url)
            headers = list(reply.headers.raw_items())
            response = httpx.Response(
                reply.status_code, headers=headers, content=bytes(reply.body), request=request
            )
            raise error_for(response) from None
        except (OSError, InvalidHandshake) as error:
            raise self._connection.no_answer(error) from error

    @contextmanager
    def reading(self) -> Iterator[None]:
        with self._connection.reading(broken=(ConnectionClosed, TimeoutError)):
            yield


def each(connection: Connection, call: Call[T], parts: Iterable[object]) -> Generator[T, None, None]:
    exchange = _Exchange(connection, call)
    sending: Future[None] = Future()

    def was_sent(message: str | bytes) -> bool:
        """Catches only our own socket's closing: if `parts` reads a WebSocket, its errors must propagate."""
        try:
            socket.send(message)
        except ConnectionClosed:
            return False  # the reading side reports it
        return True

    def send() -> None:
        try:
            messages = chain.from_iterable(map(exchange.messages, parts))
            all(map(was_sent, chain([exchange.opening], messages, [_END])))
        except BaseException as error:  # noqa: BLE001 - it is raised where the caller reads
            sending.set_exception(error)
            socket.close()

    stack = ExitStack()
    with exchange.connecting():
        socket = stack.enter_context(sockets.connect(**exchange.options))
    stack.callback(socket.close_socket)  # a closing handshake would wait behind the unread speech
    try:
        Thread(target=send, daemon=True).start()  # it may be waiting for a part when the caller leaves
        with exchange.reading():
            while not exchange.is_done:
                yield from exchange.results(socket.recv(exchange.timeout))
    except StreamInterrupted:
        if sending.done():
            sending.result()
        raise
    finally:
        stack.close()


async def each_async(
    connection: Connection, call: Call[T], parts: Iterable[object] | AsyncIterable[object]
) -> AsyncGenerator[T, None]:
    exchange = _Exchange(connection, call)

    async def was_sent(message: str | bytes) -> bool:
        try:
            await socket.send(message)
        except ConnectionClosed:
            return False
        return True

    async def send() -> None:
        try:
            await was_sent(exchange.opening)
            async for part in each_part(parts):
                for message in exchange.messages(part):
                    if not await was_sent(message):
                        return
            await was_sent(_END)
        except BaseException:
            socket.transport.abort()
            raise

    with exchange.connecting():
        socket = await async_sockets.connect(**exchange.options)
    sending = asyncio.create_task(send())
    try:
        with exchange.reading():
            while not exchange.is_done:
                for result in exchange.results(await asyncio.wait_for(socket.recv(), exchange.timeout)):
                    yield result
    except StreamInterrupted:
        if sending.done():
            sending.result()
        raise
    finally:
        sending.cancel()
        socket.transport.abort()
