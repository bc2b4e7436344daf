"""The language model behind a conversation: any server of OpenAI's chat protocol."""

import json
from collections.abc import AsyncGenerator
from dataclasses import dataclass
from typing import Any, Self
from urllib.parse import urlsplit

import httpx2
from pydantic import BaseModel, ValidationError, model_validator

from sonant.errors import Unavailable
from sonant.settings import Settings
from sonant.speech.signals import FLUSH

_CONNECT_SECONDS = 10
_SHOWN_CHARACTERS = 300


def without_nulls(fields: object) -> object:
    return {k: v for k, v in fields.items() if v is not None} if isinstance(fields, dict) else fields


class ContextFull(Unavailable):
    """The conversation is longer than the model can read."""


class _Lenient(BaseModel):
    """Servers differ in which fields they leave out, and which they give as null."""

    _given = model_validator(mode="before")(without_nulls)


class _Function(_Lenient):
    name: str = ""
    arguments: str = ""


class _CallDelta(_Lenient):
    index: int | None = None
    id: str | None = None
    function: _Function = _Function()


class _Delta(_Lenient):
    content: str = ""
    tool_calls: list[_CallDelta] = []


class _Choice(_Lenient):
    delta: _Delta = _Delta()
    finish_reason: str | None = None


class Usage(_Lenient):
    prompt_tokens: int = 0
    completion_tokens: int = 0


class _Chunk(_Lenient):
    choices: list[_Choice] = []
    usage: Usage | None = None
    error: Any = None


@dataclass
class ToolCall:
    name: str = ""
    arguments: str = ""


class Completion:
    """What a reply holds besides its text. It is whole once the text has ended."""

    def __init__(self) -> None:
        self.calls: list[ToolCall] = []
        self.finish_reason: str | None = None
        self.usage = Usage()
        self._call_at: dict[int | None, tuple[str | None, ToolCall]] = {}

    def add(self, chunk: _Chunk) -> str:
        """Take in a chunk, and give its text."""
        self.usage = chunk.usage or self.usage
        if not chunk.choices:
            return ""
        choice = chunk.choices[0]
        self.finish_reason = choice.finish_reason or self.finish_reason
        for part in choice.delta.tool_calls:
            known_id, call = self._call_at.get(part.index, (None, None))
            # Some servers give every call the same index, and only a new id.
            if call is None or (part.id and part.id != known_id and part.function.name):
                self.calls.append(call := ToolCall())
                self._call_at[part.index] = part.id, call
            call.name = part.function.name or call.name
            call.arguments += part.function.arguments
        return choice.delta.content


class ChatModel:
    def __init__(self, url: str, name: str | None, key: str | None, stall_seconds: float) -> None:
        self.name = name
        address = urlsplit(url)
        path = (address.path.rstrip("/").removesuffix("/chat/completions") or "/v1") + "/chat/completions"
        self._url = address._replace(path=path).geturl()
        self._secrets = [each for each in (key, address.query, address.password) if each]
        self._client = httpx2.AsyncClient(
            headers={"Authorization": f"Bearer {key}"} if key else {},
            timeout=httpx2.Timeout(stall_seconds, connect=_CONNECT_SECONDS),
            # With a transport of its own, it does not send a conversation to the environment's proxy.
            transport=httpx2.AsyncHTTPTransport(limits=httpx2.Limits(max_connections=None)),
        )

    @classmethod
    def of(cls, settings: Settings) -> Self | None:
        if not settings.llm:
            return None
        return cls(settings.llm, settings.llm_model, settings.llm_key, settings.stall_seconds)

    async def stream(self, request: dict[str, Any], completion: Completion) -> AsyncGenerator[str, None]:
        """The reply's text as it is written, and FLUSH as each tool call begins.

        Closing this hangs up, which stops the model.
        """
        body = request | {"stream": True, "stream_options": {"include_usage": True}}
        content = json.dumps(body | {"model": self.name} if self.name else body)
        headers = {"Content-Type": "application/json"}
        try:
            async with self._client.stream("POST", self._url, content=content, headers=headers) as response:
                if not response.is_success:
                    raise self._refusal(response.status_code, await response.aread())
                is_whole = False
                async for event in httpx2.EventSource(response):
                    if event.data.strip() == "[DONE]":
                        is_whole = True
                    elif event.data:
                        chunk = _Chunk.model_validate_json(event.data)
                        if chunk.error:
                            raise self._failure("failed", chunk.error)
                        calls = len(completion.calls)
                        if text := completion.add(chunk):
                            yield text
                        if len(completion.calls) > calls:
                            yield FLUSH
        except (ValidationError, httpx2.SSEError):
            raise Unavailable("The server at --llm does not stream in OpenAI's chat protocol.") from None
        except httpx2.HTTPError as error:
            raise Unavailable(
                f"The chat server does not answer ({type(error).__name__}). Check that it runs at --llm."
            ) from None
        if not (is_whole or completion.finish_reason):
            raise Unavailable("The chat server broke off its reply. Try again.")

    def _refusal(self, status: int, body: bytes) -> Unavailable:
        if status in (401, 403):  # its message may quote the key
            return Unavailable("The chat server refuses the key. Set SONANT_LLM_KEY where Sonant is served.")
        try:
            error = json.loads(body)["error"]
        except (KeyError, TypeError, ValueError):
            error = body.decode(errors="replace")
        return self._failure(f"answered {status}", error)

    def _failure(self, what: str, error: object) -> Unavailable:
        detail = str(error.get("message", error) if isinstance(error, dict) else error)
        is_full = any(f"context {sign}" in detail.lower() for sign in ("size", "length", "window"))
        for secret in self._secrets:  # the client reads this
            detail = detail.replace(secret, "***")
        message = f"The chat server {what}: {detail[:_SHOWN_CHARACTERS].strip().rstrip('.')}."
        return ContextFull(message) if is_full else Unavailable(f"{message} Check --llm and --llm-model.")
