"""What a search knows about the model's text vectors. scripts/make_search_calibration.py computes it."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sonant.sound.results import Vector, unit

FILE = Path(__file__).with_name("calibration.npz")
USUAL_YARDSTICK = 0.3
_NEAREST = 10
_FAMILIAR_COSINE = 0.65
_LEAST_SPEECH_MARGIN = -0.2
_BLOCK_ROWS = 256


def caption(words: str) -> str:
    """The one phrasing of a query that the model reads."""
    return f"The sounds of {words}."


class Calibration(NamedTuple):
    correction: Vector
    """An affine map from a caption's vector to how the mean of several phrasings differs from it."""
    sounds: Vector
    """Descriptions of all kinds of sound."""
    speech: Vector
    """Descriptions of speech."""

    def steadied(self, vector: Vector) -> Vector:
        """The words around a description move its vector far. This undoes much of that."""
        return unit(vector + np.vecdot(self.correction, np.append(vector, np.float32(1))))

    def yardsticks(self, heard: Vector) -> NDArray[np.float32]:
        """For each row, the cosine that fitting words reach. Some sounds lie near every text."""
        cosines = np.vecdot(
            heard[:, None], self.sounds
        )  # a matrix product would leave BLAS's threads spinning
        yardsticks: NDArray[np.float32] = np.partition(cosines, -_NEAREST)[:, -_NEAREST:].mean(axis=1)
        return yardsticks

    def strangeness(self, description: Vector) -> float:
        """How far a text is from every known description. Nonsense and other languages are far."""
        return max(_FAMILIAR_COSINE - float(np.vecdot(self.sounds, description).max()), 0)

    def may_be_speech(self, heard: Vector) -> NDArray[np.bool_]:
        """For each row, whether it is worth transcribing. In doubt, it is."""
        blocks = np.split(heard, range(_BLOCK_ROWS, len(heard), _BLOCK_ROWS))
        margins = [
            np.vecdot(each[:, None], self.speech).max(axis=1) - self.yardsticks(each) for each in blocks
        ]
        return np.concatenate(margins) >= _LEAST_SPEECH_MARGIN


class _OfAnotherModel(Calibration):
    """The stock model's vectors say nothing about another's, so this assumes what is usual."""

    def steadied(self, vector: Vector) -> Vector:
        return vector

    def yardsticks(self, heard: Vector) -> NDArray[np.float32]:
        return np.full(len(heard), USUAL_YARDSTICK, np.float32)

    def strangeness(self, description: Vector) -> float:
        return 0

    def may_be_speech(self, heard: Vector) -> NDArray[np.bool_]:
        return np.ones(len(heard), bool)


@cache
def calibration(model: str) -> Calibration:
    with np.load(FILE) as arrays:
        kind = Calibration if arrays["model"] == model else _OfAnotherModel
        return kind(*(arrays[name].astype(np.float32) for name in Calibration._fields))
