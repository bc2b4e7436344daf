"""Who may call: checked from the headers alone, before any of the body is read."""

import ipaddress
import secrets
from collections.abc import Callable
from urllib.parse import unquote

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Receive, Scope, Send

from sonant.settings import Settings

# A browser cannot give a WebSocket a header, so the key may follow this in a subprotocol, as at OpenAI.
KEY_SUBPROTOCOL = "openai-insecure-api-key."
# Proxies and tunnels add one of these.
_FORWARDING_HEADERS = frozenset(
    ("forwarded", "via", "x-real-ip", "x-forwarded-for", "x-forwarded-host", "x-forwarded-proto")
)


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def allowed_origins(settings: Settings) -> list[str]:
    """The allowed origins as a browser sends them. People often paste them with a final slash."""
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
        is_public = self.is_public(scope["path"])
        self._check_host(headers)
        self._check_origin(headers)
        self._check_site(headers, is_public)
        if self.key and not is_public:
            _check_key(headers, scope, self.key)
        elif not is_public:
            _check_not_forwarded(headers, scope)
        await self.app(scope, receive, send)

    def _check_host(self, headers: Headers) -> None:
        """Refuse a foreign `Host`, which a page sends after it has rebound its name to this machine."""
        name = _host_name(headers.get("host", "localhost"))
        if not (self.any_host or is_loopback(name) or name in self.hosts):
            raise HTTPException(403, f"The host {name!r} is not allowed. Add it to SONANT_ALLOWED_HOSTS.")

    def _check_origin(self, headers: Headers) -> None:
        """Refuse a foreign `Origin`. CORS alone hides the answer, but lets a page cause the work."""
        origin = headers.get("origin", "").lower()
        if not origin or self._allows(origin):
            return
        if origin.partition("://")[2] != headers.get("host", "").lower():
            message = f"The origin {origin!r} is not allowed. Add it to SONANT_ALLOWED_ORIGINS."
            raise HTTPException(403, message)

    def _check_site(self, headers: Headers, is_public: bool) -> None:
        """Refuse a request that another site made by a tag such as <audio>, which sends no `Origin`."""
        if headers.get("sec-fetch-site", "none") in ("none", "same-origin") or "origin" in headers:
            return
        follows_link = is_public and headers.get("sec-fetch-dest") == "document"
        page = "/".join(headers.get("referer", "").lower().split("/")[:3])
        if not (follows_link or self._allows(page)):
            message = "A page of another site made this request. Add its origin to SONANT_ALLOWED_ORIGINS."
            raise HTTPException(403, message)

    def _allows(self, origin: str) -> bool:
        return origin in self.origins or "*" in self.origins


def _check_not_forwarded(headers: Headers, scope: Scope) -> None:
    """Refuse a proxied request, which only looks local. A bare nginx adds no header, but speaks HTTP/1.0."""
    if not _FORWARDING_HEADERS.isdisjoint(headers) or scope.get("http_version") == "1.0":
        raise HTTPException(
            403,
            "This request seems to have come through a proxy, and the server has no API key. "
            "Start it with SONANT_API_KEY set, and send 'Authorization: Bearer KEY'.",
        )


def _check_key(headers: Headers, scope: Scope, key: str) -> None:
    scheme, _, token = headers.get("authorization", "").partition(" ")
    for name in scope.get("subprotocols", ()):
        if name.startswith(KEY_SUBPROTOCOL):
            scheme, token = "bearer", unquote(name.removeprefix(KEY_SUBPROTOCOL), "latin-1")
    matches = secrets.compare_digest(token.strip().encode("latin-1"), key.encode())
    if not matches or scheme.lower() != "bearer":
        raise HTTPException(
            401,
            "The API key is missing or wrong. Send 'Authorization: Bearer KEY'; "
            "`sonant key` on the server shows it.",
            {"WWW-Authenticate": "Bearer"},
        )
