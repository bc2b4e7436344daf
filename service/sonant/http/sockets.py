"""What every WebSocket route shares: opening, JSON messages, and the ways in which it ends."""

import asyncio
import json
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from fastapi import WebSocket, WebSocketDisconnect
from starlette.status import WS_1012_SERVICE_RESTART
from starlette.websockets import WebSocketState

from sonant.errors import InvalidInput
from sonant.http.guard import KEY_SUBPROTOCOL
from sonant.serving.service import Service

Message = dict[str, Any]


class Socket:
    def __init__(self, connection: WebSocket, service: Service) -> None:
        self.connection, self.service = connection, service

    async def serve(self, converse: Callable[[], Awaitable[None]]) -> None:
        """Accept the connection, and close it once `converse` returns. A server that stops waits for that."""
        # A browser hangs up unless one of the subprotocols that it offers is chosen.
        offered = self.connection.scope["subprotocols"]
        chosen = min(offered, key=lambda name: name.startswith(KEY_SUBPROTOCOL), default=None)
        await self.connection.accept(chosen)
        with self.service.socket_open(), suppress(WebSocketDisconnect):
            await converse()
            self._check_open()
            if self.service.stopping.is_set():
                await self.connection.close(WS_1012_SERVICE_RESTART, "The server is stopping.")
            else:
                await self.connection.close()

    async def receive(self) -> str | bytes:
        """The next message. Raises `WebSocketDisconnect` once the client has gone."""
        received = await self.connection.receive()
        if received["type"] != "websocket.receive":
            raise WebSocketDisconnect
        text: str | None = received.get("text")
        return received.get("bytes") or b"" if text is None else text

    async def receive_in_time(self) -> str | bytes:
        """The next message of a client that has no reason to be silent."""
        patience = self.service.settings.stall_seconds
        try:
            async with asyncio.timeout(patience):
                return await self.receive()
        except TimeoutError:
            raise InvalidInput(f"No message came for {patience} s.") from None

    async def send(self, message: str | Message) -> None:
        self._check_open()
        await self.connection.send_text(message if isinstance(message, str) else json.dumps(message))

    def _check_open(self) -> None:
        if WebSocketState.DISCONNECTED in (self.connection.client_state, self.connection.application_state):
            raise WebSocketDisconnect


def parsed(data: str | bytes, example: str) -> Message:
    try:
        message = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f"A message is not valid JSON: {error}.") from None
    if not isinstance(message, dict):
        raise InvalidInput(f"A message must be a JSON object, such as {example}.")
    return message
