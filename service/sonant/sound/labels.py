"""Zero-shot labelling: whether each label is present in a sound, and which of them is the likeliest."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sonant import limits
from sonant.errors import InvalidInput, LimitExceeded
from sonant.jobs import Stepwise
from sonant.sound.encoder import Encoder
from sonant.sound.results import DIMENSIONS, Vector
from sonant.sound.vocabulary import Vocabulary, load_vocabulary

# A logistic regression over all labels alike, on recordings whose events are known.
_SLOPE = 17.0
_YARDSTICK_SHARE = 0.9
_MARGIN = 0.02


def logistic(margins: NDArray[Any]) -> NDArray[np.float64]:
    """How far cosines are past the point of even odds, as probabilities."""
    probabilities: NDArray[np.float64] = 1 / (1 + np.exp(-_SLOPE * margins.astype(np.float64)))
    return probabilities


class Labels:
    """Labels with their captions' vectors."""

    def __init__(self, names: Sequence[str], vectors: Sequence[Vector], vocabulary: Vocabulary) -> None:
        self.names = list(names)
        self.vocabulary = vocabulary
        self._vectors = np.reshape(vectors, (len(names), DIMENSIONS))
        self._means_noise = vocabulary.means_noise(self._vectors)

    def cosines(self, heard: Vector) -> NDArray[np.float32]:
        cosines: NDArray[np.float32] = np.vecdot(self._vectors, heard)
        return cosines

    def presence(self, heard: Vector) -> NDArray[np.float64]:
        """The probability that each label is heard. It does not depend on the other labels."""
        yardstick = self.vocabulary.yardstick
        yardsticks = np.where(self._means_noise, yardstick(heard, for_noise=True), yardstick(heard))
        return logistic(self.cosines(heard) - _YARDSTICK_SHARE * yardsticks + _MARGIN)


def read_labels(encoder: Encoder, labels: Sequence[str], template: str | None) -> Stepwise[Labels]:
    if len(labels) > limits.MAX_LABELS:
        raise LimitExceeded(f"There are {len(labels):,} labels and the limit is {limits.MAX_LABELS:,}.")
    if template is not None and "{}" not in template:
        raise InvalidInput("The template needs {} where the label goes, as in 'This is a sound of {}.'")
    names = list(dict.fromkeys(labels))  # a repeated label would split its own probability
    vectors = yield from encoder.label_vectors(names, template)
    return Labels(names, vectors, (yield from load_vocabulary(encoder)))
