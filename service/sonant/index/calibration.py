"""What a search knows about the model's text vectors. scripts/make_search_calibration.py computes it."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sonant.sound.results import Vector, unit

FILE = Path(__file__).with_name("calibration.npz")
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


@cache
def calibration(model: str) -> Calibration:
    """It is made for the stock model. With another, it is all zeros, and changes nothing."""
    with np.load(FILE) as arrays:
        is_stock = np.float32(arrays["model"] == model)
        return Calibration(*(arrays[name].astype(np.float32) * is_stock for name in Calibration._fields))
