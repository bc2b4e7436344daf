"""Text to speak, which may still be arriving."""

import asyncio
from collections.abc import AsyncIterable, AsyncIterator, Iterable
from typing import TypeAlias

from sonant_client.errors import InvalidRequest

Text: TypeAlias = str | Iterable[str] | AsyncIterable[str]
"""A string, or its parts as they are written. Only `AsyncClient` takes an async iterable."""


def checked(part: object) -> str:
    if not isinstance(part, str):
        raise InvalidRequest(f"A stream of text must give strings, not {type(part).__name__}.")
    return part


async def each_text(texts: Iterable[str] | AsyncIterable[str]) -> AsyncIterator[str]:
    if isinstance(texts, AsyncIterable):
        async for text in texts:
            yield text
        return
    wrapped = ([text] for text in texts)
    # Waiting for one must not stop the event loop.
    while item := await asyncio.to_thread(lambda: next(wrapped, [])):
        yield item[0]
