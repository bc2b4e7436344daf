"""Requests whose text arrives while they are spoken, one after another on a socket of any protocol."""

import asyncio
import time
from collections import deque
from collections.abc import AsyncGenerator, Awaitable, Callable, Coroutine, Iterator
from contextlib import contextmanager
from typing import Any, Generic, TypeVar

from sonant import limits
from sonant.errors import InvalidInput, SonantError
from sonant.serving.metrics import SpeechCounter
from sonant.serving.scheduler import ClientLeft
from sonant.serving.service import Service
from sonant.serving.turns import Turns
from sonant.speech import Chunk
from sonant.speech.reading import check_length
from sonant.speech.signals import FLUSH, QUIET, QUIET_SECONDS
from sonant.speech.synthesizer import SpeechOptions

# A cancel is seen only if the socket is read, so reading goes on until this much waits for an answer.
MAX_WAITING_REQUESTS = 1024
MAX_WAITING_CHARACTERS = limits.MAX_JSON_BYTES

Opening = TypeVar("Opening")


class LiveRequest:
    """One request on a socket. The socket's reader adds to its text while its speech is made."""

    def __init__(self, service: Service, opening_characters: int) -> None:
        self.started = time.perf_counter()
        self.is_open = True
        """Whether it takes more text."""
        self._service = service
        self._texts: deque[str] = deque()
        self._quiet_at: float | None = None  # on the event loop's clock
        self._opening_characters, self._characters = opening_characters, 0
        self._error: Exception | None = None
        self._changed = asyncio.Event()
        self._cancelled = asyncio.Event()

    @property
    def characters(self) -> int:
        """How many characters all its messages have had."""
        return self._opening_characters + self._characters

    @property
    def is_cancelled(self) -> bool:
        return self._cancelled.is_set()

    def add(self, text: str) -> None:
        self._characters += len(text)
        try:
            check_length(self._characters)
        except SonantError as error:
            self.fail(error)
        if self.is_open and text:
            self._texts.append(text)
            self._quiet_at = asyncio.get_running_loop().time() + QUIET_SECONDS
        self._changed.set()  # even an empty text shows that the client is there

    def flush(self) -> None:
        """Have all the text so far spoken, without waiting for what follows it."""
        if self.is_open and not (self._texts and self._texts[-1] is FLUSH):
            self._texts.append(FLUSH)
            self._changed.set()

    def end(self) -> None:
        self.is_open = False
        self._changed.set()

    def fail(self, error: Exception) -> None:
        self._error = self._error or error
        self.end()

    def cancel(self) -> None:
        self._cancelled.set()
        self.end()

    @contextmanager
    def admitted(self) -> Iterator[Turns]:
        """The request's turns, which raise `ClientLeft` after a cancel. On exit it takes no more text."""
        try:
            with self._service.admit(self._cancelled.wait) as turns:
                yield turns
        finally:
            self.end()

    async def speak(self, turns: Turns, options: SpeechOptions) -> AsyncGenerator[Chunk, None]:
        """The speech of its text, as that arrives. While it waits for text it holds no worker."""
        speech = await turns.result(self._service.synthesizer.live_job(**options))
        counter, is_last = SpeechCounter(self.started), False
        while not is_last:
            text = await self._new_text()
            is_last = not (self.is_open or self._texts)
            job = speech.finish(text) if is_last else speech.feed(text)
            async for step in turns.each(job.steps()):
                self._check()
                for chunk in step.items:
                    counter.count(chunk)
                    yield chunk

    def wake(self) -> None:
        """Say that something other than text has come for it, such as audio."""
        self._changed.set()

    async def more(self, what: str) -> bool:
        """Wait for `wake` or the end. Returns False if it had ended already."""
        if was_open := self.is_open:
            await self._wait_for_change(what)
        self._check()
        return was_open

    async def _new_text(self) -> str:
        """The text up to the next flush, or FLUSH, or QUIET once after the text has stopped coming."""
        if self.is_open and not self._texts and not await self._wait_for_change("text"):
            return QUIET
        self._check()
        if self._texts and self._texts[0] is FLUSH:
            return self._texts.popleft()
        texts = []
        while self._texts and self._texts[0] is not FLUSH:
            texts.append(self._texts.popleft())
        return "".join(texts)

    async def _wait_for_change(self, what: str) -> bool:
        patience = self._service.settings.stall_seconds
        quiet_at = self._quiet_at
        self._changed.clear()
        try:
            async with asyncio.timeout_at(quiet_at) if quiet_at else asyncio.timeout(patience):
                await self._changed.wait()
        except TimeoutError:
            if self._changed.is_set():
                return True
            if quiet_at:
                self._quiet_at = None
                return False
            raise InvalidInput(
                f"No {what} came for {patience} s. End a request when its {what} is whole."
            ) from None
        return True

    def _check(self) -> None:
        if self.is_cancelled:
            raise ClientLeft
        if self._error:
            raise self._error


class LiveRequests(Generic[Opening]):
    """The speech requests of one connection, answered in order. `Opening` is the message that starts one."""

    def __init__(self, service: Service) -> None:
        self._service = service
        self._waiting: asyncio.Queue[tuple[Opening, LiveRequest]] = asyncio.Queue(MAX_WAITING_REQUESTS)
        self._unanswered: set[LiveRequest] = set()
        self._answered = asyncio.Event()

    async def open(self, opening: Opening, characters: int) -> LiveRequest:
        """Queue a request, once there is room. `characters` is the length of its opening message."""
        while sum(request.characters for request in self._unanswered) > MAX_WAITING_CHARACTERS:
            self._answered.clear()
            await self._answered.wait()
        request = LiveRequest(self._service, characters)
        self._unanswered.add(request)
        await self._waiting.put((opening, request))
        return request

    def cancel(self) -> bool:
        """Returns whether that stopped any request."""
        running = [request for request in self._unanswered if not request.is_cancelled]
        for request in running:
            request.cancel()
        return bool(running)

    async def serve(
        self, listening: Coroutine[Any, Any, None], answer: Callable[[Opening, LiveRequest], Awaitable[None]]
    ) -> None:
        """Answer the requests that `listening` opens, until it ends, none comes, or the server stops."""
        listener = asyncio.create_task(listening)
        listener.add_done_callback(lambda _: self.cancel())
        try:
            while waiting := await self._next(listener):
                await answer(*waiting)
                self._unanswered.remove(waiting[1])
                self._answered.set()
        finally:
            listener.cancel()
        if listener.done():
            listener.result()

    async def _next(self, listener: asyncio.Task[None]) -> tuple[Opening, LiveRequest] | None:
        coming = asyncio.create_task(self._waiting.get())
        stopping = asyncio.create_task(self._service.stopping.wait())
        try:
            await asyncio.wait(
                [coming, listener, stopping],
                timeout=self._service.settings.stall_seconds,
                return_when=asyncio.FIRST_COMPLETED,
            )
            return coming.result() if coming.done() and not listener.done() else None
        finally:
            coming.cancel()
            stopping.cancel()
