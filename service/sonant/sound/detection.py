"""What happens when in a recording."""

import operator
from collections.abc import Generator, Iterator, Sequence
from dataclasses import replace

import numpy as np

from sonant.audio import Samples
from sonant.errors import InvalidInput, LimitExceeded
from sonant.jobs import Step, Stepwise
from sonant.sound.analysis import Analysis
from sonant.sound.encoder import EncodedSource, Encoder, Tasks
from sonant.sound.examples import Examples, learn, likeness
from sonant.sound.labels import read_labels
from sonant.sound.results import Detection, Event, Vector
from sonant.sound.segments import HeardSegment
from sonant.sound.timeline import Timeline

THRESHOLD = 0.5
_GOING_ON_ODDS = 1 / 3  # of the threshold's: a sound that is there already needs less evidence


class DetectionAnalysis(Analysis[Event, Detection]):
    """Finds the labels given in words and those taught by examples, or else the vocabulary's sounds."""

    def __init__(
        self,
        encoder: Encoder,
        labels: Sequence[str],
        examples: Examples,
        threshold: float,
        template: str | None,
        channel: int | None,
        max_events: float,
    ) -> None:
        super().__init__(encoder, channel)
        if not 0 < threshold < 1:
            raise InvalidInput(f"threshold must be above 0 and below 1, as scores are; got {threshold}.")
        self._labels, self._examples, self._template = labels, examples, template
        self._threshold, self._max_events = threshold, max_events
        odds = _GOING_ON_ODDS * threshold / (1 - threshold)
        self._floor = odds / (1 + odds)

    def _prepare(self) -> Stepwise[None]:
        self._worded = yield from read_labels(self._encoder, self._labels, self._template)
        self._taught = yield from learn(self._encoder, self._examples)
        self._vocabulary = None if self._worded.names or self._taught else self._worded.vocabulary

    def _encode(self, blocks: Iterator[Samples]) -> Tasks[HeardSegment]:
        return self._encoder.segments(blocks)

    def _with_items(self, items: list[Event], result: Detection) -> Detection:
        return replace(result, events=tuple(items))

    def _summarize(self, source: EncodedSource[HeardSegment]) -> Generator[Step[Event], None, Detection]:
        count = 0
        for step in self._steps(source):
            if (count := count + len(step.items)) > self._max_events:
                raise LimitExceeded(
                    f"There are over {self._max_events:,} events, the limit for one reply. "
                    "Ask for a stream (NDJSON), fewer labels or a higher threshold."
                )
            yield step
        return Detection(source.info.duration, lost_seconds=source.info.lost_seconds)

    def _steps(self, source: EncodedSource[HeardSegment]) -> Iterator[Step[Event]]:
        timeline = Timeline(self._threshold, self._vocabulary.is_a if self._vocabulary else operator.eq)
        for step in source.steps():
            for segment in step.items:
                for label, score in ({} if segment.vector is None else self._scores(segment.vector)).items():
                    timeline.add(segment, label, score)
                    yield Step((), step.position)  # there may be thousands
                yield from (Step((event,), step.position) for event in timeline.advance(segment.end))
            yield Step((), step.position)
        yield from (Step((event,), step.position) for event in timeline.finish(source.info.duration))

    def _scores(self, heard: Vector) -> dict[str, float]:
        if vocabulary := self._vocabulary:
            named = vocabulary.name(heard, self._threshold, self._floor)
            return {name: score for name, score in named.items() if not vocabulary.is_background(name)}
        presence, names = self._worded.presence(heard), self._worded.names
        found = {names[row]: float(presence[row]) for row in np.flatnonzero(presence >= self._floor)}
        for label, vector in self._taught.items():
            if (score := likeness(heard, vector)) >= found.get(label, self._floor):
                found[label] = score
        return found
