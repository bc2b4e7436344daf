"""A tree of sounds, in which a parent holds its children's probability."""

from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from sonant.sound.results import Vector

_NEAREST = 5
_UNTOLD = ("man speaking", "woman speaking", "speaking")  # they only count towards "speech"
_BACKGROUNDS = ("silence", "noise")
_BACKGROUND_HANDICAP = 0.05  # steady sounds, such as rain, lie as near to "noise" as to their own names


@cache
def parents() -> dict[str, str]:
    """Each sound with its parent, or with nothing. Parents come before their children."""
    lines = Path(__file__).with_name("sounds.tsv").read_text("utf-8").splitlines()
    rows = (line.split("\t") for line in lines if not line.startswith("#"))
    return {label: "".join(parent) for _, label, *parent in rows}


def softmax(cosines: NDArray[np.float32], scale: float) -> NDArray[np.float64]:
    odds = np.exp((cosines - cosines.max()).astype(np.float64) * scale)
    probabilities: NDArray[np.float64] = odds / odds.sum()
    return probabilities


class Vocabulary:
    def __init__(self, vectors: NDArray[np.float32], logit_scale: float) -> None:
        self.names = list(parents())
        self._vectors = vectors
        self._logit_scale = logit_scale
        self._lines: dict[str, set[str]] = {"": set()}  # each sound and its ancestors
        self._within = np.identity(len(self.names), bool)  # [sound, ancestor]
        for row, (name, parent) in enumerate(parents().items()):
            self._lines[name] = {name} | self._lines[parent]
            if parent:
                self._within[row] |= self._within[self.names.index(parent)]
        self._is_noise = self._within[:, self.names.index("noise")]
        self._handicaps = _BACKGROUND_HANDICAP * np.array(
            list(map(self.is_background, self.names)), np.float32
        )

    def is_a(self, sound: str, kind: str) -> bool:
        return kind in self._lines[sound]

    def are_kin(self, one: str, other: str) -> bool:
        return self.is_a(one, other) or self.is_a(other, one)

    def is_background(self, name: str) -> bool:
        return not self._lines[name].isdisjoint(_BACKGROUNDS)

    def means_noise(self, labels: NDArray[np.float32]) -> NDArray[np.bool_]:
        """For each label's vector, whether the nearest sound is a kind of plain noise."""
        return np.asarray(self._is_noise[(labels @ self._vectors.T).argmax(axis=1)])

    def yardstick(self, heard: Vector, *, for_noise: bool = False) -> float:
        """The cosine that fitting words reach for this audio, which differs from sound to sound.

        Noise has four names here, which would fill the list against a fifth. For that one, they count as one.
        """
        cosines = np.vecdot(self._vectors, heard)
        if for_noise:
            cosines = np.append(cosines[~self._is_noise], cosines[self._is_noise].max())
        return float(np.partition(cosines, -_NEAREST)[-_NEAREST:].mean())

    def name(self, heard: Vector, *floors: float) -> dict[str, float]:
        """The most exact sounds whose probability reaches the first floor, then others that reach the next.

        None is a kind of another: unsure whether it hears a pigeon or an owl, it says "bird".
        """
        own = softmax(np.vecdot(self._vectors, heard) - self._handicaps, self._logit_scale)
        totals = np.vecdot(self._within.T, own).clip(max=1)
        named: dict[str, float] = {}
        for floor in floors:
            for row in np.flatnonzero(totals >= floor)[::-1]:
                name = self.names[row]
                if name not in _UNTOLD and not any(self.are_kin(name, other) for other in named):
                    named[name] = float(totals[row])
        return named
