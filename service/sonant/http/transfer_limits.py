"""How much a client may send, and how long it may stall.

Starlette's own body limit answers in plain text, which OpenAI's clients cannot show.
"""

import asyncio

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from sonant import limits
from sonant.errors import SonantError
from sonant.serving.scheduler import ClientLeft
from sonant.serving.temp_space import Grow, TempSpace

# What `curl -d` and `fetch` call a body when nobody has told them what it is.
_DEFAULT_TYPES = ("", "application/x-www-form-urlencoded", "text/plain")


class TransferLimits:
    def __init__(self, app: ASGIApp, stall_seconds: float, temp_space: TempSpace) -> None:
        self.app = app
        self.stall_seconds = stall_seconds
        self.temp_space = temp_space

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_unless_stalled(message: Message) -> None:
            try:
                async with asyncio.timeout(self.stall_seconds):
                    await send(message)
            except TimeoutError:
                raise ClientLeft from None

        with self.temp_space.claim() as grow:
            if scope["type"] == "http":
                receive = self._limited(scope, receive, grow)
            await self.app(scope, receive, send_unless_stalled)

    def _limited(self, scope: Scope, receive: Receive, grow: Grow) -> Receive:
        headers = MutableHeaders(scope=scope)
        if headers.get("content-type", "").partition(";")[0] in _DEFAULT_TYPES:
            headers["content-type"] = "application/json"  # uploads are known by their content
        state = scope["state"]
        state["max_body_bytes"] = limits.MAX_JSON_BYTES  # an upload raises it before it reads
        declared = int(headers.get("content-length", 0))
        received = 0
        more_body = True

        async def receive_within_limits() -> Message:
            nonlocal received, more_body
            if not more_body:
                return await receive()
            if not received:
                _check_size(declared, state["max_body_bytes"])
                _as_http(self.temp_space.check, declared)
            try:
                async with asyncio.timeout(self.stall_seconds):
                    message = await receive()
            except TimeoutError:
                reason = f"Nothing more of the request came for {self.stall_seconds} s. Send it again."
                raise HTTPException(408, reason, {"Connection": "close"}) from None
            received += len(message.get("body", b""))
            more_body = message.get("more_body", False)
            _check_size(received, state["max_body_bytes"])
            _as_http(grow, received)
            return message

        return receive_within_limits


def _as_http(check: Grow, size: int) -> None:
    """Run `check`, and raise its error as an HTTPException. FastAPI would turn any other into a 400."""
    try:
        check(size)
    except SonantError as error:
        raise HTTPException(error.status, str(error)) from None


def _check_size(size: int, limit: int) -> None:
    if size > limit:
        raise HTTPException(
            413, f"The body is over the limit of {limit // limits.MIB} MiB. Send it in parts."
        )
