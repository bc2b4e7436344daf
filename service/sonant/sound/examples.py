"""Sounds that are taught by a few clips, where words do not reach."""

from collections.abc import Iterable, Mapping
from typing import TypeAlias

import numpy as np

from sonant import limits
from sonant.audio import Source
from sonant.errors import InvalidInput, LimitExceeded, NotFound
from sonant.jobs import Step, Stepwise
from sonant.sound.captions import captions
from sonant.sound.encoder import Encoder
from sonant.sound.labels import logistic
from sonant.sound.results import Vector, unit
from sonant.sound.segments import HeardSegment

Examples: TypeAlias = Mapping[str, Source | list[Source]]

_EVEN_ODDS_COSINE = 0.52  # it holds for one example as for five


def by_label(pairs: Iterable[tuple[str, Source]]) -> Examples:
    examples: dict[str, list[Source]] = {}
    for label, source in pairs:
        examples.setdefault(label, []).append(source)
    return examples


def likeness(heard: Vector, taught: Vector) -> float:
    """The probability that a taught sound is heard, from the mean cosine to its examples."""
    return float(logistic(heard @ taught - np.float32(_EVEN_ODDS_COSINE)))


def learn(encoder: Encoder, examples: Examples) -> Stepwise[dict[str, Vector]]:
    """Each label with the mean of its clips' vectors."""
    clips = {label: given if isinstance(given, list) else [given] for label, given in examples.items()}
    if (count := sum(map(len, clips.values()))) > limits.MAX_EXAMPLES:
        raise LimitExceeded(f"There are {count:,} examples and the limit is {limits.MAX_EXAMPLES}.")
    taught = {}
    for label, sources in clips.items():
        captions(label)  # checks the label
        if not sources:
            raise InvalidInput(f"{label!r} has no examples. Give one to five clips of it.")
        vectors = []
        for number, source in enumerate(sources, 1):
            try:
                vectors.append((yield from _clip_vector(encoder, source)))
            except (InvalidInput, LimitExceeded, NotFound) as error:
                raise type(error)(f"Example {number} of {label!r}: {error}") from None
        taught[label] = np.mean(vectors, axis=0)
    return taught


def _clip_vector(encoder: Encoder, source: Source) -> Stepwise[Vector]:
    """A clip's vector, from its segments. The loud ones count, and not the room before and after them."""
    heard: list[HeardSegment] = []
    for clip in encoder.hear([source], encoder.segments):
        for step in clip.steps():
            if step.position > limits.MAX_EXAMPLE_SECONDS:
                raise LimitExceeded(
                    f"It is over the limit of {limits.MAX_EXAMPLE_SECONDS} s. Cut it down to the sound."
                )
            heard += step.items
            yield Step()
    weighted = [each.vector * np.sum(10 ** (each.levels / 10)) for each in heard if each.vector is not None]
    if not weighted:
        raise InvalidInput("It holds only silence or faint noise. Give a clip of the sound.")
    return unit(np.sum(weighted, axis=0))
