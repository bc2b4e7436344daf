"""The outermost layer: a request gets an id, a line in the log, its metrics, and an answer if it fails."""

import re
import secrets
import time

from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from sonant.http import metrics
from sonant.http.errors import explain, log

CLIENT_LEFT = 499  # nginx's number for it
_SAFE_ID = re.compile(r"[A-Za-z0-9_.-]{1,64}")
_POLLED = ("/health", "/metrics")


class Journal:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope)
        state = request.state
        given = request.headers.get("x-request-id", "")
        state.request_id = given if _SAFE_ID.fullmatch(given) else secrets.token_hex(8)
        state.started = time.perf_counter()
        state.status = None

        async def send_with_id(message: Message) -> None:
            if message["type"] == "http.response.start":
                state.status = message["status"]
                message["headers"] = [*message["headers"], (b"x-request-id", state.request_id.encode())]
            await send(message)

        try:
            await self.app(scope, receive, send_with_id)
        except ClientDisconnect:
            state.status = CLIENT_LEFT
        except Exception as error:  # noqa: BLE001 - it is logged, and the client is told
            failure = explain(error, request)
            if state.status is None:
                await failure.response(request)(scope, receive, send_with_id)
            # Otherwise the response stays unfinished, and so uvicorn breaks the connection.
            state.status = failure.status
        finally:
            _record(request)


def _record(request: Request) -> None:
    # The route's pattern, never the URL, which is the user's text.
    route = getattr(request.scope.get("route"), "path", "-")
    status = request.state.status or CLIENT_LEFT
    seconds = time.perf_counter() - request.state.started
    metrics.REQUESTS.labels(route, status).inc()
    metrics.LATENCY.labels(route).observe(seconds)
    if route not in _POLLED:
        log.info("%s %s %s %d %.3fs", request.state.request_id, request.method, route, status, seconds)
