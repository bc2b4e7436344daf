"""Running the service: HTTP under uvicorn and, if it is asked for, Wyoming beside it."""

import asyncio
import logging
import socket
from contextlib import ExitStack
from dataclasses import replace
from importlib.util import find_spec

import uvicorn

from sonant import __version__, limits
from sonant.errors import Unavailable
from sonant.failures import log
from sonant.http.app import create_app
from sonant.http.guard import is_loopback
from sonant.serving.key import api_key
from sonant.serving.service import Service
from sonant.settings import Settings

# Longer than a proxy's or a client's own, so that it is never we who close a connection about to be used.
KEEP_ALIVE_SECONDS = 75


def run(settings: Settings) -> None:
    """Serve until SIGTERM or Ctrl-C, then give running requests `shutdown_seconds` to end."""
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    log.setLevel(logging.INFO)
    logging.getLogger("sonant_models").setLevel(logging.INFO)
    logging.getLogger("python_multipart").setLevel(logging.CRITICAL)  # it quotes what the client sent
    if settings.wyoming and not find_spec("wyoming"):
        raise Unavailable("--wyoming needs the extra of that name. Install Sonant as '.[wyoming]'.")

    with ExitStack() as stack:
        http = stack.enter_context(_bind(settings.host, settings.port, "--host or --port"))
        wyoming = (
            stack.enter_context(_bind(*settings.wyoming_address, "--wyoming")) if settings.wyoming else None
        )
        address, port = http.getsockname()[:2]
        key = settings.api_key if is_loopback(address) else api_key(settings)
        service = Service(replace(settings, host=address, port=port, api_key=key))
        server = uvicorn.Server(http_config(service))
        service.preload()
        if wyoming:
            wyoming.listen()
            log.info("Wyoming, which has no key, is at tcp://%s", _address_of(wyoming))
        http.listen()
        log.info("Sonant %s on %s is at http://%s", __version__, service.store.backend, _address_of(http))
        if key:
            log.info("Requests need the API key, which `sonant key` shows.")
        asyncio.run(_serve(service, server, http, wyoming))


def http_config(service: Service) -> uvicorn.Config:
    return uvicorn.Config(
        create_app(service),
        lifespan="off",
        ws="websockets-sansio",
        ws_max_size=limits.MAX_JSON_BYTES,
        ws_per_message_deflate=False,
        ws_ping_timeout=None,  # a client that reads at the pace of playback answers late
        log_config=None,
        access_log=False,
        server_header=False,
        timeout_keep_alive=KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=service.settings.shutdown_seconds,
    )


async def _serve(
    service: Service, server: uvicorn.Server, http: socket.socket, wyoming: socket.socket | None
) -> None:
    with ExitStack() as stack:
        if wyoming:
            from sonant.wyoming_server import start_server

            stack.callback((await start_server(service, wyoming)).close)
        await server.serve([http])


def _bind(host: str, port: int, flags: str) -> socket.socket:
    """Bound before the models load, so that a busy port is reported at once."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    # asyncio turns off Nagle's delay only for sockets that name their protocol.
    listener = socket.socket(family, socket.SOCK_STREAM, socket.IPPROTO_TCP)
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        listener.bind((host.strip("[]"), port))
    except OSError as error:
        listener.close()
        raise Unavailable(
            f"Cannot listen on {host}:{port}: {error.strerror}. Choose another with {flags}."
        ) from None
    return listener


def _address_of(listener: socket.socket) -> str:
    address, port = listener.getsockname()[:2]
    return f"[{address}]:{port}" if ":" in address else f"{address}:{port}"
