"""Zero-shot labelling: a label becomes a caption, and cosines to the captions become probabilities."""

import unicodedata
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from sonant import limits
from sonant.errors import InvalidInput, LimitExceeded
from sonant.sound.results import Classification, Embedding, Score, TimeAverage, Vector, WindowScores

TEMPLATE = "This is a sound of {}."


def tidy(text: str) -> str:
    """Typed text without the differences that a person cannot see, and the tokenizer can."""
    return " ".join(unicodedata.normalize("NFC", text).replace("\ufeff", "").split())


def captions(labels: Sequence[str], template: str) -> dict[str, str]:
    """Each distinct label with its caption. A repeated label would split its own probability."""
    if len(labels) > limits.MAX_LABELS:
        raise LimitExceeded(f"There are {len(labels):,} labels and the limit is {limits.MAX_LABELS:,}.")
    if "{}" not in template:
        raise InvalidInput(f"The template needs {{}} where the label goes, as in '{TEMPLATE}'")
    words = {label: tidy(label.replace("_", " ")) for label in labels}
    if not all(words.values()):
        raise InvalidInput("A label is empty. Describe each sound in a few words, such as 'dog barking'.")
    if isinstance(labels, str) or len(words) < 2:
        raise InvalidInput(
            "Give at least two different labels, each on its own: "
            "the scores add up to 1, so a lone label would always score 1."
        )
    return {label: template.replace("{}", text) for label, text in words.items()}


class Labels:
    """Labels with their captions' vectors, ready to score any number of clips."""

    def __init__(self, vectors: Iterable[tuple[str, Vector]], logit_scale: float) -> None:
        self._names, rows = zip(*vectors, strict=True)
        self._vectors = np.stack(rows)
        self._logit_scale = logit_scale

    def classify(self, clip: Embedding) -> Classification:
        """The whole is the mean of the windows' scores: the mean vector would give one label nearly all."""
        average, windows = TimeAverage(), []
        for window in clip.windows:
            probabilities = self._probabilities(window.embedding)
            average.add(window, probabilities)
            windows.append(WindowScores(window.start, window.end, self._rank(probabilities)))
        whole = average.mean() if len(windows) > 1 else self._probabilities(clip.embedding)
        return Classification(clip.duration, self._rank(whole), tuple(windows), clip.lost_seconds)

    def _probabilities(self, embedding: Vector) -> NDArray[np.float64]:
        logits = np.vecdot(self._vectors, embedding).astype(np.float64) * self._logit_scale
        odds = np.exp(logits - logits.max())
        probabilities: NDArray[np.float64] = odds / odds.sum()
        return probabilities

    def _rank(self, probabilities: NDArray[np.float64]) -> tuple[Score, ...]:
        scores = map(Score, self._names, probabilities.tolist())
        return tuple(sorted(scores, key=lambda each: -each.score))
