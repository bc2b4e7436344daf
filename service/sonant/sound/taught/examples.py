"""Hearing the clips that teach a sound."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from sonant import limits
from sonant.audio import Samples, Source
from sonant.errors import InvalidInput, LimitExceeded, NotFound
from sonant.jobs import Step, Stepwise
from sonant.sound.captions import captions
from sonant.sound.encoder import Encoder, Tasks
from sonant.sound.results import DIMENSIONS, Vector, Window, unit
from sonant.sound.segments import HeardSegment
from sonant.sound.taught.scorer import Rows, Scorer, discriminant
from sonant.sound.windows import SAMPLE_RATE, WINDOW_SECONDS

Examples: TypeAlias = Mapping[str, Source | list[Source]]

AS_DETECTED, AS_EMBEDDED = 0, 1
"""A clip's two vectors: that of its segments at one loudness, and that which `embed` gives."""


def by_label(pairs: Iterable[tuple[str, Source]]) -> Examples:
    examples: dict[str, list[Source]] = {}
    for label, source in pairs:
        examples.setdefault(label, []).append(source)
    return examples


def listed(clips: Source | list[Source]) -> list[Source]:
    return clips if isinstance(clips, list) else [clips]


def learn(encoder: Encoder, examples: Examples) -> Stepwise[dict[str, Scorer]]:
    """A scorer for each label, to which the other labels' clips are counter-examples."""
    if (count := sum(len(listed(each)) for each in examples.values())) > limits.MAX_EXAMPLES:
        raise LimitExceeded(f"There are {count:,} examples and the limit is {limits.MAX_EXAMPLES}.")
    heard, scorers = {}, {}
    for label, sources in examples.items():
        captions(label)  # checks the label
        if not listed(sources):
            raise InvalidInput(f"{label!r} has no examples. Give a few clips of it.")
        heard[label] = (yield from hear_clips(encoder, listed(sources), "Example", label))[:, AS_DETECTED]
    for label, clips in heard.items():
        scorers[label] = discriminant().fit(clips, others=[heard[each] for each in heard if each != label])
        yield Step()
    return scorers


def hear_clips(encoder: Encoder, sources: Sequence[Source], noun: str, label: str) -> Stepwise[Rows]:
    """[clips, 2, DIMENSIONS]."""

    def encode(blocks: Iterator[Samples]) -> Tasks[Any]:
        held, count = [], 0
        for block in blocks:
            held.append(block)
            if (count := count + len(block)) > limits.MAX_EXAMPLE_SECONDS * SAMPLE_RATE:
                raise LimitExceeded(
                    f"It is over the limit of {limits.MAX_EXAMPLE_SECONDS} s. Cut it down to the sound."
                )
            yield None
        yield from encoder.segments(iter(held))
        yield from encoder.windows(held, WINDOW_SECONDS)

    vectors: list[tuple[Vector, Vector]] = []
    for clip in encoder.hear(sources, encode):
        heard: list[HeardSegment | Window] = []
        try:
            for step in clip.steps():
                heard += step.items
                yield Step()
            vectors.append(_vectors(heard))
        except (InvalidInput, LimitExceeded, NotFound) as error:
            source = sources[len(vectors)]
            path = f" ({source})" if isinstance(source, str | Path) else ""
            raise type(error)(f"{noun} {len(vectors) + 1} of {label!r}{path}: {error}") from None
    return np.array(vectors, np.float32).reshape(-1, 2, DIMENSIONS)


def _vectors(heard: Sequence[HeardSegment | Window]) -> tuple[Vector, Vector]:
    """The loud segments count, and not the room before and after them."""
    segments = [each for each in heard if isinstance(each, HeardSegment)]
    audible = [
        (each.vector, np.sum(10 ** (each.levels / 10))) for each in segments if each.vector is not None
    ]
    if not audible:
        raise InvalidInput("It holds only silence or faint noise. Give a clip of the sound.")
    vectors, energies = zip(*audible, strict=True)
    windows = [each.embedding for each in heard if isinstance(each, Window)]
    # Not of unit length, so that it scores what its segments do on average.
    return np.average(vectors, axis=0, weights=energies), unit(np.sum(windows, axis=0))
