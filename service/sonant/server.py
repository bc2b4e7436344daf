"""Running the service: HTTP under uvicorn and, if it is asked for, Wyoming beside it."""

import asyncio
import gc
import logging
import math
import os
import signal
import socket
import sys
import time
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from importlib.util import find_spec

import uvicorn

from sonant import __version__, limits
from sonant.errors import Unavailable
from sonant.failures import log
from sonant.http.app import create_app
from sonant.http.guard import is_loopback
from sonant.http.protocol import IdleClosingProtocol
from sonant.serving.key import api_key
from sonant.serving.listener import HTTP_REFUSAL, Listener, raise_open_file_limit
from sonant.serving.service import Service
from sonant.settings import Settings

# Longer than a proxy's or a client's own, so that it is never we who close a connection about to be used.
KEEP_ALIVE_SECONDS = 75
# A model takes the GIL back after each of its hundreds of kernels. Beside a worker that reads a long text,
# it would wait Python's usual 5 ms every time.
SWITCH_INTERVAL_SECONDS = 0.0005
_SHUTDOWN_POLL_SECONDS = 0.1


def run(settings: Settings) -> None:
    """Serve until SIGTERM or Ctrl-C, then give running requests `shutdown_seconds` to end."""
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    log.setLevel(logging.INFO)
    logging.getLogger("sonant_models").setLevel(logging.INFO)
    logging.getLogger("python_multipart").setLevel(logging.CRITICAL)  # it quotes what the client sent
    if settings.wyoming and not (find_spec("wyoming") and find_spec("zeroconf")):
        raise Unavailable("--wyoming needs the extra of that name. Install Sonant as '.[wyoming]'.")

    with ExitStack() as stack:
        raise_open_file_limit()
        listen = partial(Listener, stall_seconds=settings.stall_seconds)
        http = stack.enter_context(
            listen(settings.host, settings.port, "--host or --port", refusal=HTTP_REFUSAL)
        )
        wyoming = (
            stack.enter_context(listen(*settings.wyoming_address, "--wyoming")) if settings.wyoming else None
        )
        address, port = http.getsockname()[:2]
        key = settings.api_key if is_loopback(address) else api_key(settings)
        service = Service(replace(settings, host=address, port=port, api_key=key))
        server = _Server(service, wyoming)
        service.preload()
        gc.freeze()  # what is loaded by now stays, and need not be looked through
        sys.setswitchinterval(SWITCH_INTERVAL_SECONDS)
        if wyoming:
            wyoming.listen()
            log.info("Wyoming, which has no key, is at tcp://%s", wyoming.address)
        http.listen()
        log.info("Sonant %s on %s is at http://%s", __version__, service.store.backend, http.address)
        if key:
            log.info("Requests need the API key, which `sonant key` shows.")
        _exit_at_once_on_signals()
        asyncio.run(server.serve([http]))


def _exit_at_once_on_signals() -> None:
    """Uvicorn takes over SIGINT and SIGTERM, and raises them again once requests have had their time.

    The command's own handlers would raise KeyboardInterrupt. A request that is running swallows it, and an
    ordinary exit waits for every thread, even one that is downloading a model.
    """
    signal.signal(signal.SIGINT, lambda number, frame: os._exit(128 + number))
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as under `nohup`
        signal.signal(signal.SIGHUP, signal.SIG_DFL)


def http_config(service: Service) -> uvicorn.Config:
    return uvicorn.Config(
        create_app(service),
        lifespan="off",
        http=IdleClosingProtocol,
        ws="websockets-sansio",
        ws_max_size=limits.MAX_JSON_BYTES,
        ws_per_message_deflate=False,
        ws_ping_timeout=None,  # a client that reads at the pace of playback answers late
        log_config=None,
        access_log=False,
        server_header=False,
        timeout_keep_alive=min(KEEP_ALIVE_SECONDS, service.settings.stall_seconds),
        timeout_graceful_shutdown=service.settings.shutdown_seconds,
    )


class _Server(uvicorn.Server):
    def __init__(self, service: Service, wyoming: socket.socket | None) -> None:
        super().__init__(http_config(service))
        self._service = service
        self._wyoming = wyoming
        self._announcing: asyncio.Task[None] | None = None

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        if self._wyoming:
            from sonant.wyoming.server import start_server

            self.servers.append(await start_server(self._service, self._wyoming))
            host, port = self._wyoming.getsockname()[:2]
            if not is_loopback(host):
                from sonant.wyoming.discovery import announce

                self._announcing = asyncio.create_task(announce(host, port, self._service.stopping))

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """Uvicorn waits only for HTTP. It would cut a WebSocket off in mid-sentence."""
        deadline = time.monotonic() + self._service.settings.shutdown_seconds
        for listener in self.servers:
            listener.close()
        self._service.stopping.set()
        if self._announcing:
            await self._announcing
        while self._service.open_sockets and not self.force_exit and time.monotonic() < deadline:
            await asyncio.sleep(_SHUTDOWN_POLL_SECONDS)
        self.config.timeout_graceful_shutdown = max(0, math.ceil(deadline - time.monotonic()))
        await super().shutdown(sockets)
