"""Listening sockets, which turn new connections away before the process runs out of file descriptors."""

import errno
import json
import math
import resource
import socket
import time
from contextlib import suppress
from typing import Any

from sonant.errors import Unavailable
from sonant.failures import log

WANTED_OPEN_FILES = 10_240  # the most that every macOS allows
RESERVED_OPEN_FILES = 128  # for the uploads, models and index files of the requests that were let in
WARNING_INTERVAL_SECONDS = 60
FULL_MESSAGE = "The server has too many open connections. Close idle ones, or try again in a moment."

_ERROR = {"message": FULL_MESSAGE, "type": "server_error", "param": None, "code": None, "request_id": ""}
_BODY = json.dumps({"error": _ERROR})
HTTP_REFUSAL = (
    "HTTP/1.1 503 Service Unavailable\r\nContent-Type: application/json\r\nRetry-After: 1\r\n"
    f"Connection: close\r\nContent-Length: {len(_BODY)}\r\n\r\n{_BODY}"
).encode()


def raise_open_file_limit() -> None:
    """Raise the soft limit on open files. Each connection is one, and macOS starts a program with 256."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < WANTED_OPEN_FILES:
        wanted = WANTED_OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, WANTED_OPEN_FILES)
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


class Listener(socket.socket):
    """A listening socket. It is bound before the models load, so that a busy port is reported at once.

    `flags` are the options that choose its address. `refusal` is sent to a client that is turned away.
    """

    def __init__(self, host: str, port: int, flags: str, stall_seconds: int, refusal: bytes = b"") -> None:
        # asyncio turns off Nagle's delay only for sockets that name their protocol.
        super().__init__(socket.AF_INET6 if ":" in host else socket.AF_INET, proto=socket.IPPROTO_TCP)
        self._refusal = refusal
        self._warned_at = self._failed_at = -math.inf
        self.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        if hasattr(
            socket, "TCP_USER_TIMEOUT"
        ):  # or closing would wait forever for a client that does not read
            milliseconds = min(1000 * stall_seconds, 2**31 - 1)
            self.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, milliseconds)
        try:
            self.bind((host.strip("[]"), port))
        except OSError as error:
            self.close()
            raise Unavailable(
                f"Cannot listen on {host}:{port}: {error.strerror}. Choose another with {flags}."
            ) from None

    @property
    def address(self) -> str:
        host, port = self.getsockname()[:2]
        return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"

    def accept(self) -> tuple[socket.socket, Any]:
        """The event loop calls this, and takes BlockingIOError to mean that nobody is waiting."""
        try:
            connection, address = super().accept()
        except OSError as error:
            if error.errno not in (errno.EMFILE, errno.ENFILE):
                raise
            # asyncio logs this error and pauses for a second, but only after it has tried 2,048 times.
            if time.monotonic() < self._failed_at + 0.5:
                raise BlockingIOError from None
            self._failed_at = time.monotonic()
            raise
        limit = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
        # A new descriptor is the lowest free one, so its number is how many are known to be open.
        if limit < 0 or connection.fileno() < limit - min(RESERVED_OPEN_FILES, limit // 4):
            return connection, address
        self._refuse(connection, limit)
        raise BlockingIOError

    def _refuse(self, connection: socket.socket, limit: int) -> None:
        with connection, suppress(OSError):
            connection.setblocking(False)
            connection.send(self._refusal)
            connection.recv(1 << 16)  # closing with a request unread would reset the connection
        if time.monotonic() > self._warned_at + WARNING_INTERVAL_SECONDS:
            self._warned_at = time.monotonic()
            log.warning("Refusing connections near the limit of %d open files. `ulimit -n` raises it.", limit)
