"""The type of the text to speak, which is a string or a stream of strings."""

import asyncio
from collections.abc import AsyncIterable, AsyncIterator, Iterable
from typing import TypeAlias, TypeVar

from sonant_client.errors import InvalidRequest

T = TypeVar("T")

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


async def each_part(parts: Iterable[T] | AsyncIterable[T]) -> AsyncIterator[T]:
    if isinstance(parts, AsyncIterable):
        async for part in parts:
            yield part
        return
    wrapped = ([part] for part in parts)
    # A plain iterable may block, so it is read in a thread.
    while item := await asyncio.to_thread(lambda: next(wrapped, [])):
        yield item[0]
