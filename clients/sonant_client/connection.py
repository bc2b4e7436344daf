"""What both clients share: where the server is, how a call becomes a request, and when to try again."""

import json
import os
import random
import wave
from collections.abc import AsyncIterable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

import httpx
import numpy as np

from sonant_client.errors import ConnectionFailed, InvalidRequest, ServerError, SonantError, StreamInterrupted
from sonant_client.readers import Lines, Raw, Reader
from sonant_client.texts import Text
from sonant_client.uploads import Audio, open_audio

T = TypeVar("T")

DEFAULT_URL = "http://127.0.0.1:8000"
CONNECT_TIMEOUT_SECONDS = 5.0
FIRST_BACKOFF_SECONDS = 0.25
LONGEST_WAIT_SECONDS = 60.0


@dataclass
class Call(Generic[T]):
    """One request, and how to read its answer. Fields whose value is None are left to the server."""

    method: str
    path: str
    reader: Reader[T]
    fields: Mapping[str, Any] | None = None
    """Sent as JSON, or as a form beside `audio`."""
    audio: Sequence[tuple[str, Audio]] = ()
    """The audio to upload, as pairs of a form field's name and its audio."""
    text: Text | None = None
    blocks: Iterable[object] | AsyncIterable[object] | None = None
    """Live audio, which goes over a WebSocket."""
    query: Mapping[str, Any] | None = None
    body: bytes | None = None
    headers: Mapping[str, str] = field(default_factory=dict)

    @property
    def parts(self) -> Iterable[object] | AsyncIterable[object] | None:
        """The text or audio that is still arriving, if any."""
        return self.blocks if isinstance(self.text, str | None) else self.text

    @property
    def streams(self) -> bool:
        return isinstance(self.reader, Lines | Raw)


class Connection:
    def __init__(self, url: str | None, api_key: str | None, timeout: float | None, retries: int) -> None:
        self.url = _parse_url(url or os.environ.get("SONANT_URL") or DEFAULT_URL)
        self._api_key = (api_key or os.environ.get("SONANT_API_KEY", "")).strip()
        if not (self._api_key.isascii() and self._api_key.isprintable()):
            raise InvalidRequest("The API key holds characters that no key has. Copy it again.")
        self.timeout = timeout
        self._retries = retries

    @property
    def is_local(self) -> bool:
        return self.url.host in ("127.0.0.1", "localhost", "::1")

    @property
    def headers(self) -> dict[str, str]:
        return {"Authorization": f"Bearer {self._api_key}"} if self._api_key else {}

    def httpx_options(self) -> dict[str, Any]:
        return {
            "base_url": self.url,
            "headers": self.headers,
            "timeout": httpx.Timeout(self.timeout, connect=CONNECT_TIMEOUT_SECONDS),
            # Audio meant for this machine must not leave it by way of HTTP_PROXY.
            "trust_env": not self.is_local,
            # Loading certificates takes longer than most calls, and plain HTTP needs none.
            "verify": self.url.scheme == "https",
        }

    @contextmanager
    def request(self, http: httpx.Client | httpx.AsyncClient, call: Call[Any]) -> Iterator[httpx.Request]:
        """Builds the call's HTTP request, which can be sent any number of times inside the context."""
        with ExitStack() as stack:
            stack.enter_context(call.reader)
            fields = call.fields if call.text is None else {**(call.fields or {}), "text": call.text}
            content: dict[str, Any] = {"content": call.body, "headers": call.headers}
            if call.audio:
                content["data"] = given(fields)
                content["files"] = [
                    (name, ("audio", stack.enter_context(open_audio(each)))) for name, each in call.audio
                ]
            elif fields is not None:
                content["content"] = as_json(fields)
                content["headers"] = {"Content-Type": "application/json", **call.headers}
            yield http.build_request(call.method, call.path, params=given(call.query), **content)

    def wait_before_retry(self, failure: SonantError | httpx.RequestError, attempt: int) -> float:
        """The seconds to wait before sending the request again. Raises if that is unsafe or of no use.

        No route changes anything on the server, so a request may be repeated until its answer begins.
        One that timed out is not, since the server may still be working on it.
        """
        last = attempt >= self._retries
        if isinstance(failure, SonantError):
            wait = failure.retry_after
            if last or failure.status not in (429, 503) or wait is None or wait > LONGEST_WAIT_SECONDS:
                raise failure
        elif isinstance(failure, httpx.ReadTimeout | httpx.WriteTimeout):
            raise ConnectionFailed(f"{self.address} gave no answer in {self.timeout} s.") from failure
        elif last:
            raise self.no_answer(failure) from failure
        else:
            wait = min(FIRST_BACKOFF_SECONDS * 2**attempt, LONGEST_WAIT_SECONDS)
        return wait * random.uniform(1.0, 1.25)  # clients refused together should not return together

    def no_answer(self, failure: Exception) -> ConnectionFailed:
        return ConnectionFailed(
            f"No Sonant server answers at {self.address} ({str(failure) or type(failure).__name__}). "
            "Start one with `sonant serve`, or check the address."
        )

    @contextmanager
    def reading(self, broken: tuple[type[Exception], ...] = (httpx.RequestError,)) -> Iterator[None]:
        """Turns a failure while a response is being read into a `SonantError`."""
        try:
            yield
        except SonantError:
            raise
        except broken as error:
            raise StreamInterrupted(f"The answer from {self.address} broke off before its end.") from error
        except (ValueError, LookupError, TypeError, wave.Error) as error:
            raise ServerError(f"What answers at {self.address} does not speak Sonant's protocol.") from error

    @property
    def address(self) -> str:
        """The server's URL without its password, for messages."""
        return str(self.url.copy_with(userinfo=b"")).rstrip("/")


def _parse_url(text: str) -> httpx.URL:
    text = text.strip()
    problem = InvalidRequest(f"{text!r} is not a server's address. It should look like {DEFAULT_URL}.")
    try:
        url = httpx.URL(text if "://" in text else f"http://{text}")
    except httpx.InvalidURL:
        raise problem from None
    if url.scheme not in ("http", "https") or not url.host or (url.port or 0) > 0xFFFF:
        raise problem
    return url


def as_json(fields: Mapping[str, Any] | None) -> bytes:
    """Encodes fields as JSON. Lone surrogates and NaN are sent too, for the server to judge."""

    def plain(value: object) -> object:
        if isinstance(value, Mapping):
            return dict(value)
        raise InvalidRequest(f"A {type(value).__name__} cannot be sent. Give text or a number.")

    return json.dumps(given(fields), ensure_ascii=False, default=plain).encode(errors="backslashreplace")


def given(fields: Mapping[str, Any] | None) -> dict[str, Any] | None:
    if fields is None:
        return None
    present = {name: value for name, value in fields.items() if value is not None}
    return {name: value.item() if isinstance(value, np.generic) else value for name, value in present.items()}
