"""A client's events, read ahead of their answers."""

import asyncio
import base64
from collections import deque
from typing import NamedTuple

from sonant import limits
from sonant.errors import InvalidInput
from sonant.http.realtime.events import Refusal
from sonant.http.sockets import Message, Socket, parsed

APPEND = "input_audio_buffer.append"
_MAX_WAITING_EVENTS = 1024
_BLOCK_BYTES = 500_000  # bounds the memory that a block takes as samples


class BadEvent(NamedTuple):
    error: Exception
    event_id: object


def audio_bytes(text: object, param: str) -> bytes:
    try:
        return base64.b64decode("".join(text.split()), validate=True)  # type: ignore[attr-defined]
    except (AttributeError, ValueError):
        raise Refusal("invalid_value", f"The field {param!r} must be audio in base64.", param) from None


class Inbox:
    """Audio that waits is joined, so that a server that is behind catches up in fewer, larger steps."""

    def __init__(self, socket: Socket) -> None:
        self._socket = socket
        self._events: deque[Message | bytearray | BadEvent] = deque()
        self._size = 0  # of the messages since none was waiting
        self._is_closed = False
        self._arrived, self._emptied = asyncio.Event(), asyncio.Event()

    async def read_all(self) -> None:
        while True:
            data = await self._socket.receive()
            self._put(data)
            self._size += len(data)
            self._arrived.set()
            if self._size > limits.MAX_JSON_BYTES or len(self._events) > _MAX_WAITING_EVENTS:
                self._emptied.clear()
                await self._emptied.wait()

    def close(self) -> None:
        self._is_closed = True
        self._arrived.set()

    async def next(self) -> Message | bytearray | BadEvent | None:
        """An event, the audio of some that append it, or None once the inbox is closed."""
        patience = self._socket.service.settings.stall_seconds
        while not (self._events or self._is_closed):  # an append may hold no audio
            self._size = 0
            self._emptied.set()
            self._arrived.clear()
            try:
                async with asyncio.timeout(patience):
                    await self._arrived.wait()
            except TimeoutError:
                raise Refusal("session_expired", f"No event came for {patience} s. Connect again.") from None
        return None if self._is_closed else self._events.popleft()

    def _put(self, data: str | bytes) -> None:
        event: Message = {}
        try:
            event = parsed(data, '{"type": "response.create"}')
            if event.get("type") != APPEND:
                self._events.append(event)
                return
            audio = audio_bytes(event.get("audio"), "audio")
        except InvalidInput as error:
            self._events.append(BadEvent(error, event.get("event_id")))
            return
        for start in range(0, len(audio), _BLOCK_BYTES):
            last = self._events[-1] if self._events else None
            if not isinstance(last, bytearray) or len(last) >= _BLOCK_BYTES:
                self._events.append(last := bytearray())
            last += audio[start : start + _BLOCK_BYTES]
