"""The type of the text to speak, which is a string or a stream of strings."""

import asyncio
from collections.abc import AsyncIterable, AsyncIterator, Iterable
from typing import TypeAlias

from sonant_client.errors import InvalidRequest

Text: TypeAlias = str | Iterable[str] | AsyncIterable[str]
"""A string, or its parts as they are written. Only `AsyncClient` takes an async iterable."""


class _Flush(str):
    __slots__ = ()


FLUSH: str = _Flush()
"""Among the parts of a text, this has all that came before it spoken at once. It adds no text."""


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
    # A plain iterable may block, so it is read in a thread.
    while item := await asyncio.to_thread(lambda: next(wrapped, [])):
        yield item[0]
