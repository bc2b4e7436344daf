"""Who may call: checked from the headers alone, before any of the body is read."""

import ipaddress
import secrets
from collections.abc import Callable

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Receive, Scope, Send

from sonant.settings import Settings


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def allowed_origins(settings: Settings) -> list[str]:
    """As a browser writes them, since people paste them from its address bar with a slash."""
    return [origin.lower().rstrip("/") for origin in settings.allowed_origins]


def _host_name(authority: str) -> str:
    authority = authority.lower().rpartition("://")[2].rstrip("/")
    return authority[1:].partition("]")[0] if authority.startswith("[") else authority.partition(":")[0]


class Guard:
    def __init__(self, app: ASGIApp, settings: Settings, is_public: Callable[[str], bool]) -> None:
        self.app = app
        self.is_public = is_public
        self.key = settings.api_key
        self.hosts = {_host_name(host) for host in settings.allowed_hosts}
        self.origins = allowed_origins(settings)
        # Off loopback the key is the defence, and the server cannot know all its names.
        self.any_host = "*" in self.hosts or not is_loopback(settings.host)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(scope=scope)
        self._check_host(headers)
        self._check_origin(headers)
        if self.key and not self.is_public(scope["path"]):
            _check_key(headers, self.key)
        await self.app(scope, receive, send)

    def _check_host(self, headers: Headers) -> None:
        """A page that has rebound its own name to this machine still sends that name."""
        name = _host_name(headers.get("host", "localhost"))
        if not (self.any_host or is_loopback(name) or name in self.hosts):
            raise HTTPException(403, f"The host {name!r} is not allowed. Add it to SONANT_ALLOWED_HOSTS.")

    def _check_origin(self, headers: Headers) -> None:
        """CORS only hides the answer from a page; this keeps the page from causing the work."""
        origin = headers.get("origin", "").lower()
        if not origin or origin in self.origins or "*" in self.origins:
            return
        if origin.partition("://")[2] != headers.get("host", "").lower():
            message = f"The origin {origin!r} is not allowed. Add it to SONANT_ALLOWED_ORIGINS."
            raise HTTPException(403, message)


def _check_key(headers: Headers, key: str) -> None:
    scheme, _, token = headers.get("authorization", "").partition(" ")
    matches = secrets.compare_digest(token.strip().encode("latin-1"), key.encode())
    if not matches or scheme.lower() != "bearer":
        raise HTTPException(
            401,
            "The API key is missing or wrong. Send 'Authorization: Bearer KEY'; "
            "`sonant key` on the server shows it.",
            {"WWW-Authenticate": "Bearer"},
        )
