"""Which of some labels a recording sounds like, as scores that add up to 1."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, Never, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sonant.audio import Samples
from sonant.errors import InvalidInput
from sonant.jobs import Step, Stepwise
from sonant.sound.analysis import Analysis
from sonant.sound.encoder import EncodedSource, Encoder, Tasks
from sonant.sound.foreground import TICKS_PER_SECOND
from sonant.sound.labels import Labels, read_labels
from sonant.sound.results import Classification, Embedding, Score, TimeAverage, Vector, Window, WindowScores
from sonant.sound.segments import ONSET_SALIENCE, HeardSegment
from sonant.sound.taught.examples import AS_DETECTED, AS_EMBEDDED
from sonant.sound.timeline import EXACT_NAME_SHARE
from sonant.sound.vocabulary.vocabulary import softmax
from sonant.sound.windows import WINDOW_SAMPLES, check_hop, longest_seconds, spans

_FITS = 0.3  # the presence that a label needs, below which the scores are evened out
_NAMED_FLOORS = (0.5, 0.25, 0.1, 0.01)
_LISTED_SOUNDS = 5
_PAUSE_WEIGHT = 1e-9  # silence that no label names counts only where there is nothing else

# Probabilities, and then 1 if a label fits, so that one average serves both.
_Verdict: TypeAlias = NDArray[np.float64]


class _Stretch(NamedTuple):
    """The verdict on a recording from `start` until the next stretch."""

    start: float
    verdict: _Verdict
    weight: float


class Classifier:
    """Labels that are ready to score any number of clips. With none, the vocabulary's sounds are scored."""

    def __init__(self, labels: Labels, logit_scale: float) -> None:
        self._labels = labels
        self._logit_scale = logit_scale
        self.has_labels = bool(labels.names)
        self.most_scores = len(labels.names) or _LISTED_SOUNDS

    def classify(self, clip: Embedding) -> Classification:
        """Score each window, and the whole as their mean: its own vector would give one label nearly all."""
        average, windows = TimeAverage(), []
        for window in clip.windows:
            verdict = self.verdict(window.embedding)
            average.add(window, verdict)
            windows.append(WindowScores(window.start, window.end, *self.rank(verdict)))
        scores, fits = self.rank(average.mean() if len(windows) > 1 else self.verdict(clip.embedding))
        return Classification(clip.duration, scores, tuple(windows), fits, clip.lost_seconds)

    def verdict(self, heard: Vector) -> _Verdict:
        if not self.has_labels:
            vocabulary = self._labels.vocabulary
            named = vocabulary.name(heard, *_NAMED_FLOORS)
            fits = max(named.values(), default=0) >= _NAMED_FLOORS[0]
            return np.array([*(named.get(name, 0.0) for name in vocabulary.names), fits])
        probabilities = softmax(self._labels.cosines(heard), self._logit_scale)
        trust = min(1, self._labels.presence(heard) / _FITS) ** 2
        return np.append(trust * probabilities + (1 - trust) / len(probabilities), trust == 1)

    def rank(self, verdict: _Verdict) -> tuple[tuple[Score, ...], bool]:
        """The scores, best first, and whether a label fits."""
        names = self._labels.names or self._labels.vocabulary.names
        order = np.argsort(-verdict[:-1], kind="stable").tolist()
        scores = {names[row]: float(verdict[row]) for row in order}
        if not self.has_labels:
            scores = self._shortlist(scores)
        return tuple(itertools.starmap(Score, scores.items())), bool(verdict[-1] > 0)

    def _shortlist(self, ranked: dict[str, float]) -> dict[str, float]:
        """The best few sounds, each merged with its kin. They share the others' probability evenly."""
        vocabulary = self._labels.vocabulary
        merged: dict[str, float] = {}
        for name, score in ranked.items():
            if merged and not score:
                break
            kin = next((each for each in merged if vocabulary.are_kin(name, each)), name)
            total = merged.pop(kin, 0) + score
            merged[name if vocabulary.is_a(name, kin) and score >= EXACT_NAME_SHARE * total else kin] = total
        listed = sorted(merged, key=lambda name: -merged[name])[:_LISTED_SOUNDS]
        share = (1 - sum(merged[name] for name in listed)) / len(listed)
        return {name: merged[name] + share for name in listed}


def make_classifier(
    encoder: Encoder, labels: Sequence[str] | None, template: str | None
) -> Stepwise[Classifier]:
    labels = [] if labels is None else labels
    if isinstance(labels, str) or len(set(labels)) == 1:
        raise InvalidInput(
            "Give at least two different labels, each on its own: the scores add up to 1, "
            "so a lone label would always score 1. To look for one sound, use detect."
        )
    read = yield from read_labels(encoder, labels, template, {}, AS_DETECTED, AS_EMBEDDED)
    return Classifier(read, encoder.clap.logit_scale)


class ClassificationAnalysis(Analysis[Never, Classification]):
    def __init__(
        self,
        encoder: Encoder,
        labels: Sequence[str] | None,
        hop: float,
        template: str | None,
        channel: int | None,
        max_windows: float,
        max_scores: float,
    ) -> None:
        super().__init__(encoder, channel)
        check_hop(hop)
        self._labels, self._hop, self._template = labels, hop, template
        self._max_windows, self._max_scores = max_windows, max_scores

    def _prepare(self) -> Stepwise[None]:
        self._classifier = yield from make_classifier(self._encoder, self._labels, self._template)
        windows = min(self._max_windows, np.floor(self._max_scores / self._classifier.most_scores))
        self._max_seconds = longest_seconds(windows, self._hop)

    def _encode(self, blocks: Iterator[Samples]) -> Tasks[Any]:
        """Hear a long recording by segments, since a window that holds two sounds is named after one."""
        opening, count = [], 0
        for block in blocks:
            opening.append(block)
            if (count := count + len(block)) > WINDOW_SAMPLES:
                yield from self._encoder.segments(itertools.chain(opening, blocks))
                return
            yield None
        yield from self._encoder.windows(opening, self._hop)

    def _summarize(self, source: EncodedSource[Window | HeardSegment]) -> Stepwise[Classification]:
        """Score each window, and the whole, as the mean over time of the stretches in it."""
        stretches: list[_Stretch] = []
        for step in source.steps():
            stretches += (each for heard in step.items for each in self._stretches(heard))
            yield Step((), step.position)
        starts, verdicts, weights = map(np.array, zip(*stretches, strict=True))
        duration = source.info.duration
        edges = np.append(starts, duration)

        def ranked(start: float, stop: float) -> tuple[tuple[Score, ...], bool]:
            first, last = edges.searchsorted(start, "right") - 1, edges.searchsorted(stop)
            seconds = np.diff(edges[first : last + 1].clip(start, stop))
            mean = np.average(verdicts[first:last], axis=0, weights=seconds * weights[first:last])
            return self._classifier.rank(mean)

        windows = []
        for span in spans(duration, self._hop):
            windows.append(WindowScores(*span, *ranked(*span)))
            yield Step((), duration)
        scores, fits = ranked(0, duration)
        return Classification(duration, scores, tuple(windows), fits, source.info.lost_seconds)

    def _stretches(self, heard: Window | HeardSegment) -> Iterator[_Stretch]:
        """A segment's sound, and the silence before and after it."""
        if isinstance(heard, Window):
            yield _Stretch(0, self._classifier.verdict(heard.embedding), 1)
            return
        audible = heard.start + np.flatnonzero(heard.levels > -np.inf)
        if heard.vector is None or audible[0] > heard.start:
            yield self._silence(heard.start)
        if heard.vector is not None:
            # A short lull before an onset was not heard, and still belongs to the sound before.
            follows_sound = audible[0] == heard.start > 0
            lull = int(np.argmax(heard.salience >= ONSET_SALIENCE)) if follows_sound else 0
            yield _Stretch((audible[0] + lull) / TICKS_PER_SECOND, self._classifier.verdict(heard.vector), 1)
            if audible[-1] + 1 < heard.end:
                yield self._silence(audible[-1] + 1)

    def _silence(self, tick: int) -> _Stretch:
        verdict = self._classifier.verdict(self._encoder.silence)
        is_named = self._classifier.has_labels and verdict[-1]
        return _Stretch(tick / TICKS_PER_SECOND, verdict, 1 if is_named else _PAUSE_WEIGHT)
