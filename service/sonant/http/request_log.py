"""The outermost layer: a request gets an id, a line in the log, its metrics, and an answer if it fails."""

import re
import secrets
import time
from http import HTTPStatus

from starlette.requests import ClientDisconnect, HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from sonant.http.errors import explain
from sonant.serving.metrics import CLIENT_LEFT, count_request
from sonant.serving.scheduler import ClientLeft

_SAFE_ID = re.compile(r"[A-Za-z0-9_.-]{1,64}")


class RequestLog:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = HTTPConnection(scope)
        state = request.state
        given = request.headers.get("x-request-id", "")
        state.request_id = given if _SAFE_ID.fullmatch(given) else secrets.token_hex(8)
        state.started = time.perf_counter()
        state.status = None

        async def send_with_id(message: Message) -> None:
            if message["type"].endswith(("http.response.start", "websocket.accept")):
                state.status = message.get("status", HTTPStatus.SWITCHING_PROTOCOLS)
                message["headers"] = [*message["headers"], (b"x-request-id", state.request_id.encode())]
            await send(message)

        try:
            await self.app(scope, receive, send_with_id)
        except (ClientDisconnect, ClientLeft):
            if state.status != HTTPStatus.SWITCHING_PROTOCOLS:
                state.status = CLIENT_LEFT
        except Exception as error:  # noqa: BLE001 - it is logged, and the client is told
            answer = explain(error, request)
            if state.status is None:
                await answer.response(request)(scope, receive, send_with_id)
            # Otherwise the response stays unfinished, and so uvicorn breaks the connection.
            state.status = answer.status
        finally:
            # The route's pattern, never the URL, which is the user's text.
            route = getattr(scope.get("route"), "path", "-")
            status = int(state.status or CLIENT_LEFT)
            if status != HTTPStatus.SWITCHING_PROTOCOLS:  # a socket counts its own requests
                count_request(state.request_id, scope.get("method", "GET"), route, status, state.started)
