"""What happens when in a recording."""

import operator
from collections.abc import Generator, Iterable, Sequence
from contextlib import closing
from dataclasses import replace

import numpy as np

from sonant.audio import Source
from sonant.errors import InvalidInput, LimitExceeded, SonantError
from sonant.sound.encoder import Encoder, End
from sonant.sound.examples import Examples, learn, likeness
from sonant.sound.labels import read_labels
from sonant.sound.results import Detection, Event, Progress, Vector
from sonant.sound.segments import STEPS_PER_SECOND
from sonant.sound.timeline import Timeline

THRESHOLD = 0.5
_GOING_ON_ODDS = 1 / 3  # of the threshold's: a sound that is there already needs less evidence

Step = Progress | Event | Detection


def detect_each(
    encoder: Encoder,
    sources: Iterable[Source],
    labels: str | Sequence[str] | None = None,
    *,
    examples: Examples | None = None,
    threshold: float = THRESHOLD,
    template: str | None = None,
    channel: int | None = None,
) -> Generator[Step | SonantError, None, None]:
    """For each source, its events by start, and then either a Detection without them or its error."""
    if not 0 < threshold < 1:
        raise InvalidInput(f"threshold must be above 0 and below 1, as scores are; got {threshold}.")
    odds = _GOING_ON_ODDS * threshold / (1 - threshold)
    floor = odds / (1 + odds)
    given = [labels] if isinstance(labels, str) else [] if labels is None else labels
    worded = yield from read_labels(encoder, given, template)
    taught = yield from learn(encoder, examples or {})
    vocabulary = None if worded.names or taught else worded.vocabulary

    def scores(heard: Vector) -> dict[str, float]:
        if vocabulary:
            named = vocabulary.name(heard, threshold, floor)
            return {name: score for name, score in named.items() if not vocabulary.is_background(name)}
        presence = worded.presence(heard)
        found = {worded.names[row]: float(presence[row]) for row in np.flatnonzero(presence >= floor)}
        for label, vector in taught.items():
            if (score := likeness(heard, vector)) >= found.get(label, floor):
                found[label] = score
        return found

    is_a = vocabulary.is_a if vocabulary else operator.eq
    timeline = Timeline(threshold, is_a)
    with closing(encoder.hear(sources, encoder.segments, channel)) as items:
        for item in items:
            if isinstance(item, End):
                yield from timeline.finish(item.duration)
                yield Detection(item.duration, lost_seconds=item.lost_seconds)
            elif isinstance(item, SonantError):
                yield item
            else:
                yield from timeline.add(item, {} if item.vector is None else scores(item.vector))
                yield Progress(item.end / STEPS_PER_SECOND)
                continue
            timeline = Timeline(threshold, is_a)


def with_events(
    steps: Iterable[Step | SonantError], max_events: float = np.inf
) -> Generator[Progress | Detection | SonantError, None, None]:
    """The same steps, with each source's events gathered into its Detection."""
    events: list[Event] = []
    for step in steps:
        if isinstance(step, Event):
            events.append(step)
            if len(events) > max_events:
                raise LimitExceeded(
                    f"There are over {max_events:,} events, the limit for one reply. "
                    "Ask for a stream (NDJSON), fewer labels or a higher threshold."
                )
        elif isinstance(step, Progress):
            yield step
        else:
            yield replace(step, events=tuple(events)) if isinstance(step, Detection) else step
            events = []
