"""Which of some labels a recording sounds like, as scores that add up to 1."""

import itertools
from collections.abc import Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import closing
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sonant import limits
from sonant.audio import Samples, Source
from sonant.errors import InvalidInput, SonantError
from sonant.sound.encoder import Encoder, End
from sonant.sound.labels import Labels, read_labels
from sonant.sound.results import (
    Classification,
    Embedding,
    Progress,
    Score,
    TimeAverage,
    Vector,
    Window,
    WindowScores,
)
from sonant.sound.segments import STEPS_PER_SECOND, HeardSegment
from sonant.sound.timeline import EXACT_NAME_SHARE
from sonant.sound.vocabulary.vocabulary import softmax
from sonant.sound.windows import WINDOW_SAMPLES, WINDOW_SECONDS, check_hop, longest_seconds, spans

_FITS = 0.3  # the presence that a label needs, below which the scores are evened out
_NAMED_FLOORS = (0.5, 0.25, 0.1, 0.01)
_LISTED_SOUNDS = 5
_PAUSE_WEIGHT = 1e-9  # silence that no label names counts only where there is nothing else

# Probabilities, and then 1 if a label fits, so that one average serves both.
_Verdict: TypeAlias = NDArray[np.float64]


class _Part(NamedTuple):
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
        """The whole is the mean of the windows' scores: the mean vector would give one label nearly all."""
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
        trust = min(1, self._labels.presence(heard).max() / _FITS) ** 2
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
        """A sound takes in its parents and kinds, and the listed share evenly what the others had."""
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
) -> Generator[Progress, None, Classifier]:
    labels = [] if labels is None else labels
    if isinstance(labels, str) or len(set(labels)) == 1:
        raise InvalidInput(
            "Give at least two different labels, each on its own: the scores add up to 1, "
            "so a lone label would always score 1. To look for one sound, use detect."
        )
    return Classifier((yield from read_labels(encoder, labels, template)), encoder.clap.logit_scale)


def classify_each(
    encoder: Encoder,
    sources: Iterable[Source],
    labels: Sequence[str] | None = None,
    hop: float = WINDOW_SECONDS,
    template: str | None = None,
    *,
    channel: int | None = None,
    is_one_reply: bool = False,
) -> Generator[Progress | Classification | SonantError, None, None]:
    """For each source, its classification or its error. `is_one_reply` applies a reply's limits."""
    check_hop(hop)
    classifier = yield from make_classifier(encoder, labels, template)
    most_windows = min(limits.MAX_WINDOWS, limits.MAX_SCORES // classifier.most_scores)
    max_seconds = longest_seconds(most_windows if is_one_reply else np.inf, hop)

    def pieces(blocks: Iterator[Samples]) -> Iterator[Future[Window] | Future[HeardSegment] | HeardSegment]:
        """A window that holds two sounds is named after one, so a long recording is heard by segments."""
        opening, count = [], 0
        while count <= WINDOW_SAMPLES and (block := next(blocks, None)) is not None:
            opening.append(block)
            count += len(block)
        if count <= WINDOW_SAMPLES:
            return encoder.windows(opening, hop)
        return encoder.segments(itertools.chain(opening, blocks))

    parts: list[_Part] = []
    with closing(encoder.hear(sources, pieces, channel, max_seconds)) as items:  # type: ignore[arg-type]
        for item in items:
            if isinstance(item, Window):
                parts.append(_Part(0, classifier.verdict(item.embedding), 1))
            elif isinstance(item, HeardSegment):
                verdict = classifier.verdict(encoder.silence if item.vector is None else item.vector)
                is_pause = item.vector is None and not (classifier.has_labels and verdict[-1])
                parts.append(_Part(item.start / STEPS_PER_SECOND, verdict, _PAUSE_WEIGHT if is_pause else 1))
                yield Progress(item.end / STEPS_PER_SECOND)
            else:
                yield _assemble(classifier, parts, item, hop) if isinstance(item, End) else item
                parts = []


def _assemble(classifier: Classifier, parts: list[_Part], end: End, hop: float) -> Classification:
    """Each window, and the whole, is the mean over time of the parts in it."""
    starts, verdicts, weights = map(np.array, zip(*parts, strict=True))
    edges = np.append(starts, end.duration)

    def ranked(start: float, stop: float) -> tuple[tuple[Score, ...], bool]:
        first, last = edges.searchsorted(start, "right") - 1, edges.searchsorted(stop)
        seconds = np.diff(edges[first : last + 1].clip(start, stop))
        return classifier.rank(
            np.average(verdicts[first:last], axis=0, weights=seconds * weights[first:last])
        )

    windows = tuple(WindowScores(*span, *ranked(*span)) for span in spans(end.duration, hop))
    scores, fits = ranked(0, end.duration)
    return Classification(end.duration, scores, windows, fits, end.lost_seconds)
