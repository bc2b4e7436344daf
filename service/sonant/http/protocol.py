"""Uvicorn's HTTP protocol, with one change: a connection that never finishes a request's head is closed."""

import asyncio

from uvicorn.protocols.http.h11_impl import H11Protocol


class IdleClosingProtocol(H11Protocol):
    """Starts the idle timer whenever no request is under way. Uvicorn starts it only after a response."""

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._close_when_idle()

    def data_received(self, data: bytes) -> None:
        super().data_received(data)
        is_websocket = self.transport.get_protocol() is not self
        if not is_websocket and (self.cycle is None or self.cycle.response_complete):
            self._close_when_idle()

    def _close_when_idle(self) -> None:
        self._unset_keepalive_if_required()
        self.timeout_keep_alive_task = self.loop.call_later(self.timeout_keep_alive, self.transport.close)
