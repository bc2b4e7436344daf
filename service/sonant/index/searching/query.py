"""What is searched for: words, examples or both, as one vector."""

import os
from collections.abc import Generator, Sequence
from contextlib import closing
from numbers import Real
from typing import TypeAlias, cast

import numpy as np
from numpy.typing import ArrayLike

from sonant import limits
from sonant.audio import Source
from sonant.errors import InvalidInput, LimitExceeded, SonantError
from sonant.sound import Embedder, Embedding, Window
from sonant.sound.captions import tidy
from sonant.sound.results import DIMENSIONS, Vector, unit

Examples: TypeAlias = Source | Sequence[Source]


class Query:
    def __init__(self, text: str | None, like: Examples | None, channel: int | None) -> None:
        self._text = tidy(text or "")
        self._examples = _listed(like)
        self._channel = channel
        if not self._text and not self._examples:
            raise InvalidInput(
                "The query is empty. Describe a sound in a few words, or give an example file."
            )
        if len(self._examples) > limits.MAX_SEARCH_EXAMPLES:
            raise LimitExceeded(
                f"There are {len(self._examples):,} examples and the limit is {limits.MAX_SEARCH_EXAMPLES}."
            )

    def embed(self, embedder: Embedder) -> Generator[Window | Embedding, None, Vector]:
        """Yield what is heard of the examples, and return the vector. They weigh as much as the words."""
        halves = [embedder.embed_text(self._text)] if self._text else []
        heard = []
        for number, example in enumerate(self._examples, 1):
            try:
                with closing(embedder.stream(example, channel=self._channel)) as items:
                    for item in items:
                        yield item
            except SonantError as error:
                name = os.fspath(example) if isinstance(example, str | os.PathLike) else f"Example {number}"
                raise type(error)(f"{name}: {error}") from error
            heard.append(item.embedding)
        if heard:
            halves.append(unit(np.sum(heard, axis=0)))
        return unit(np.sum(halves, axis=0))


def _listed(like: Examples | None) -> list[Source]:
    is_recording = isinstance(like, tuple) and len(like) == 2 and isinstance(like[1], Real)
    if isinstance(like, list | tuple) and not is_recording:
        return cast(list[Source], list(like))
    return [] if like is None else [cast(Source, like)]


def checked_vector(vector: ArrayLike) -> Vector:
    query = np.asarray(vector, np.float32)
    if query.shape != (DIMENSIONS,) or not np.isfinite(query).all() or not query.any():
        raise InvalidInput(f"The query must be {DIMENSIONS} finite numbers, not all zero.")
    return unit(query)


def check_limit(limit: int) -> None:
    if not 1 <= limit <= limits.MAX_HITS:
        raise InvalidInput(f"The limit must be from 1 to {limits.MAX_HITS}, not {limit}.")
