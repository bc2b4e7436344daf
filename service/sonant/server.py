"""Running the application under uvicorn."""

import logging
import socket
from dataclasses import replace

import uvicorn
from fastapi import FastAPI

from sonant import __version__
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

    with _bind(settings.host, settings.port) as listener:
        address, port = listener.getsockname()[:2]
        key = settings.api_key if is_loopback(address) else api_key(settings)
        service = Service(replace(settings, host=address, port=port, api_key=key))
        app = create_app(service)
        service.preload()
        listener.listen()
        host = f"[{address}]" if ":" in address else address
        log.info("Sonant %s on %s is at http://%s:%d", __version__, service.store.backend, host, port)
        if key:
            log.info("Requests need the API key, which `sonant key` shows.")
        _serve(app, listener, settings.shutdown_seconds)


def _serve(app: FastAPI, listener: socket.socket, shutdown_seconds: int) -> None:
    config = uvicorn.Config(
        app,
        lifespan="off",
        ws="none",
        log_config=None,
        access_log=False,
        server_header=False,
        timeout_keep_alive=KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=shutdown_seconds,
    )
    uvicorn.Server(config).run([listener])


def _bind(host: str, port: int) -> socket.socket:
    """Bound before the models load, so that a busy port is reported at once."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    # asyncio turns off Nagle's delay only for sockets that name their protocol.
    listener = socket.socket(family, socket.SOCK_STREAM, socket.IPPROTO_TCP)
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        listener.bind((host.strip("[]"), port))
    except OSError as error:
        listener.close()
        cure = "Choose another with --host or --port."
        raise Unavailable(f"Cannot listen on {host}:{port}: {error.strerror}. {cure}") from None
    return listener
