"""What a query sounds like: its description and its examples as vectors, and how well windows fit them."""

import os
from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sonant.audio import AudioInfo, Samples, Source, decode
from sonant.errors import SonantError
from sonant.index.calibration import USUAL_YARDSTICK, Calibration, calibration, caption
from sonant.jobs import Step, Stepwise
from sonant.sound import Embedder
from sonant.sound.results import Vector, unit
from sonant.sound.taught.scorer import Scorer
from sonant.sound.windows import SAMPLE_RATE, WINDOW_SECONDS, cut

# The model hears level, and the library's copy of an example may have any. So it is heard at these peaks.
_PEAKS_DB = (0, -6, -14, -24, -36)
_STEPS_BETWEEN_PEAKS = 4
_MOST_EXAMPLE_WINDOWS = 6

_FEEDBACK_WEIGHT, _FEEDBACK_TEMPERATURE = 1.5, 0.06
_COMMON_SHARE = 0.6  # of its likeness to all the windows, which says little, that is taken off
_LEAST_MARGIN = 0.07  # of a description's cosine over the yardstick
_LEAST_EXAMPLE_COSINE = 0.6


@dataclass(frozen=True)
class Sound:
    """`vectors` has a row for each level of the examples, or else one row."""

    vectors: Vector
    has_examples: bool = False
    calibration: Calibration | None = None
    """Given if the sound is only described."""
    least_cosine: float = -np.inf
    """Of a window that fits, where there is no calibration."""

    @property
    def center(self) -> Vector:
        """The one vector that all of an index is scanned with."""
        return self.vectors[0] if len(self.vectors) == 1 else unit(self.vectors.sum(axis=0))

    def judge(
        self, heard: Vector, bonuses: NDArray[np.float32]
    ) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
        """For the best windows of a scan, a closer score, and whether each truly fits.

        `bonuses` is what else speaks for each window.
        """
        cosines = np.vecdot(heard[:, None], self.vectors).max(axis=1)
        if self.calibration is None:
            return cosines, cosines >= self.least_cosine
        margins = cosines - self.calibration.yardsticks(heard)
        fits = margins >= _LEAST_MARGIN + self.calibration.strangeness(self.center)
        return margins + USUAL_YARDSTICK + _feedback(heard, margins, bonuses), fits


def _feedback(
    heard: Vector, margins: NDArray[np.float32], bonuses: NDArray[np.float32]
) -> NDArray[np.float32]:
    """What each window loses for not sounding like the best. Sounds compare more surely than words do.

    The best are picked with their bonuses and without, so that `cowbell` cannot push an unnamed cow down.
    """
    cosines = np.vecdot(heard[:, None], heard)
    np.fill_diagonal(cosines, -1)
    np.fill_diagonal(cosines, cosines.max(axis=1))  # or each would vouch too much for itself
    losses = []
    for scores in margins, margins + bonuses:
        weights = np.exp((scores - scores.max()) / _FEEDBACK_TEMPERATURE)
        likeness = np.vecdot(cosines, weights / weights.sum()) - _COMMON_SHARE * cosines.mean(axis=1)
        losses.append(_FEEDBACK_WEIGHT * (likeness - likeness.max()))
    return np.asarray(np.maximum(*losses))


def hear(
    embedder: Embedder, wanted: str | Scorer, examples: Sequence[Source], channel: int | None
) -> Generator[Step[float], None, Sound]:
    """Its items are the examples' lengths in seconds. Together they weigh as much as `wanted`.

    That is a description, which may be empty, or a taught sound.
    """
    if isinstance(wanted, Scorer):
        vectors = [unit(wanted.weights)]
        if not examples:
            return Sound(np.array(vectors), least_cosine=-wanted.bias / float(np.linalg.norm(wanted.weights)))
    else:
        vectors = [(yield from text_vector(embedder, wanted))] if wanted else []
        if not examples:
            return Sound(np.array(vectors), calibration=calibration(embedder.model))
    ladders = []
    for number, example in enumerate(examples, 1):
        info = AudioInfo()
        try:
            windows = yield from _windows(example, channel, info)
        except SonantError as error:
            name = os.fspath(example) if isinstance(example, str | os.PathLike) else f"Example {number}"
            raise type(error)(f"{name}: {error}") from error
        ladders.append((yield from _at_each_level(embedder, windows, with_own=len(examples) == 1)))
        yield Step((info.duration,))
    levels = [np.sum([unit(each), *vectors], axis=0) for each in np.sum(ladders, axis=0)]
    return Sound(np.array(list(map(unit, levels))), has_examples=True, least_cosine=_LEAST_EXAMPLE_COSINE)


def text_vector(embedder: Embedder, description: str) -> Stepwise[Vector]:
    """The one place where a query's text becomes a vector."""
    vectors: list[Vector] = []
    with closing(embedder.text_job([caption(description)]).steps()) as steps:
        for step in steps:
            vectors += step.items
            if not vectors:
                yield Step()
    return calibration(embedder.model).steadied(vectors[0])


def _windows(example: Source, channel: int | None, info: AudioInfo) -> Stepwise[list[Samples]]:
    """An example's windows. Of a long one, a few that are evenly spread."""
    windows, count, stride = list[Samples](), 0, 1
    with closing(decode(example, SAMPLE_RATE, channel=channel, info=info)) as blocks:
        for window in cut(blocks, WINDOW_SECONDS):
            if window:
                windows += [window[1]] if count % stride == 0 else []
                count += 1
            if len(windows) > _MOST_EXAMPLE_WINDOWS:
                windows, stride = windows[::2], 2 * stride
            yield Step()
    return windows


def _at_each_level(embedder: Embedder, windows: list[Samples], with_own: bool) -> Stepwise[Vector]:
    """The mean vector of some windows at each peak level, and between those.

    The example's own level is one of them, so that the very same sound scores 1.
    """
    peak = max(float(np.abs(each).max()) for each in windows) or 1.0
    gains = [10 ** (decibels / 20) / peak for decibels in _PEAKS_DB]
    gains = sorted({*gains, 1.0} if with_own else gains)
    clips = ((each * np.float32(gain), SAMPLE_RATE) for gain in gains for each in windows)
    vectors = []
    with closing(embedder.embedding().batch_job(clips).steps()) as steps:
        for step in steps:
            for outcome in step.items:
                if outcome.result is None:
                    raise outcome.error or AssertionError
                vectors.append(outcome.result.embedding)
            yield Step()
    rungs = np.array([unit(each.sum(axis=0)) for each in np.split(np.array(vectors), len(gains))])
    shares = np.arange(_STEPS_BETWEEN_PEAKS, dtype=np.float32)[:, None, None] / _STEPS_BETWEEN_PEAKS
    return np.vstack([*(rungs[:-1] * (1 - shares) + rungs[1:] * shares), rungs[-1:]])
