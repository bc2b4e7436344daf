"""What happens when in a recording."""

import operator
from collections.abc import Generator, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sonant.audio import Samples
from sonant.errors import InvalidInput, LimitExceeded
from sonant.jobs import Step, Stepwise
from sonant.sound.analysis import Analysis
from sonant.sound.edges import Contour
from sonant.sound.encoder import EncodedSource, Encoder, Tasks
from sonant.sound.labels import Labels, Worded, read_labels
from sonant.sound.layers import Background, Layers
from sonant.sound.results import Detection, Event, unit
from sonant.sound.segments import HeardSegment
from sonant.sound.taught.examples import AS_DETECTED, Examples
from sonant.sound.timeline import Timeline

THRESHOLD = 0.5
_ONLY_BACKGROUND, _SAME_SOUND = 0.8, 0.55  # cosines
_FLOOR = 0.05  # a sound that is there already needs little evidence to go on
_CORE_SHARE = 0.5  # of the probability of a segment's likeliest tick, which the others need
_EDGE = 0.5  # the probability that they also need if the score is below the threshold


class Scored(NamedTuple):
    """A segment, with the probabilities that labels are heard over its background and as its background."""

    segment: HeardSegment | None
    found: dict[str, tuple[float, float]]

    def score(self, label: str) -> float:
        return min(sum(self.found.get(label, (0.0, 0.0))), 1.0)


_NOTHING = Scored(None, {})


class Detector:
    """Finds events in one stream's segments. A segment's ticks are settled once the next has been heard."""

    def __init__(self, labels: Labels, threshold: float) -> None:
        self._labels, self._threshold = labels, threshold
        self._background = Background()
        self._before = self._latest = _NOTHING
        self._timeline = Timeline(threshold, operator.eq if labels.names else labels.vocabulary.is_a)

    def add(self, segment: HeardSegment) -> Iterator[Event | None]:
        """The events that the next segment makes final. None is a chance to pause."""
        scored = self.score(segment)
        yield from self._settle(self._timeline, scored)
        self._before, self._latest = self._latest, scored
        yield from self._timeline.advance(segment.start)

    def finish(self, duration: float) -> Iterator[Event | None]:
        """The events that remain when the stream ends."""
        yield from self._settle(self._timeline, _NOTHING)
        yield from self._timeline.finish(duration)

    def sounding(self) -> list[Event]:
        """The events that have begun and have not been given, as far as they have come.

        A live listener reports these at once. Their edges and names may still change.
        """
        timeline = self._timeline.copy()
        list(self._settle(timeline, Scored(None, self._latest.found)))  # as if each sound went on
        return list(timeline.finish(np.inf))

    def score(self, segment: HeardSegment) -> Scored:
        layers = self._background.separate(segment)
        return Scored(segment, dict(self._found(layers)) if layers else {})

    def _settle(self, timeline: Timeline, after: Scored) -> Iterator[None]:
        before, (segment, found) = self._before, self._latest
        if segment is None or segment.vector is None or not (found or after.found or before.found):
            return
        contour = Contour(before.segment, segment, after.segment)
        for label in found | before.found | after.found:
            score = self._latest.score(label)
            earlier, later = (self._kin_score(each, label) for each in (before, after))
            if score or (max(earlier, later) >= THRESHOLD and not self._kin_score(self._latest, label)):
                heard = contour.heard(*found.get(label, (0, 0)), earlier, later)
                # A sound that goes on is judged by its neighbours too.
                score = (score + float(heard.max())) / 2
                edge = max(_CORE_SHARE * heard.max(), _EDGE * (score < self._threshold))
                timeline.add(label, score, (segment.start + np.flatnonzero(heard > edge)).tolist())
            yield None  # there may be thousands

    def _kin_score(self, scored: Scored, label: str) -> float:
        """An everyday sound may be "rain" in one segment and "water" in the next."""
        if self._labels.names:
            return scored.score(label)
        kin = (name for name in scored.found if self._labels.vocabulary.are_kin(name, label))
        return max(map(scored.score, kin), default=0.0)

    def _found(self, layers: Layers) -> Iterator[tuple[str, tuple[float, float]]]:
        labels, sureness = (self._labels, 1) if self._labels.names else self._everyday(layers)
        shares = labels.layered(layers)
        totals = shares.sum(axis=1)
        shares *= (np.minimum(totals, sureness) / np.maximum(totals, 1e-9))[:, None]
        for row in np.flatnonzero(shares.sum(axis=1) >= min(_FLOOR, self._threshold)):
            yield labels.names[row], (float(shares[row, 0]), float(shares[row, 1]))

    def _everyday(self, layers: Layers) -> tuple[Worded, list[float]]:
        """The names that the layers suggest, and how sure each is among the others."""
        vocabulary, named = self._labels.vocabulary, dict[str, float]()
        heard = [layers.back]
        if layers.whole @ layers.back < _ONLY_BACKGROUND:  # or what is left of it is noise
            # A sound that goes on is named with what came before, so that its name does not flicker.
            goes_on = layers.front @ layers.earlier > _SAME_SOUND
            heard.insert(0, unit(layers.front + goes_on * layers.earlier))
        for vector in (*heard, layers.whole):
            for name, score in vocabulary.name(vector, self._threshold, self._threshold / 2).items():
                kin = {other for other in named if vocabulary.are_kin(name, other)}
                is_better = all(named[other] < min(score, self._threshold) for other in kin)
                if is_better and not vocabulary.is_background(name):
                    named = {other: named[other] for other in named if other not in kin} | {name: score}
        vectors = [vocabulary.vectors[vocabulary.names.index(name)] for name in named]
        return Worded(list(named), vectors, vocabulary), list(named.values())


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

    def _prepare(self) -> Stepwise[None]:
        self._read = yield from read_labels(
            self._encoder, self._labels, self._template, self._examples, AS_DETECTED
        )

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
        detector, position = Detector(self._read, self._threshold), 0.0
        for step in source.steps():
            position = step.position
            for segment in step.items:
                yield from (Step((event,) if event else (), position) for event in detector.add(segment))
            yield Step((), position)
        yield from (
            Step((event,) if event else (), position) for event in detector.finish(source.info.duration)
        )
