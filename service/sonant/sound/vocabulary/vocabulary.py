"""A tree of sounds, in which a parent holds its children's probability."""

import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sonant.sound.captions import folded
from sonant.sound.results import Vector, unit

_NEAREST = np.array([1, 5, 40])
_BACKGROUNDS = ("silence", "noise")
_BACKGROUND_HANDICAP = 0.05  # steady sounds, such as rain, lie as near to "noise" as to their own names
_FILLERS = re.compile(r"^(the )?sounds? of |\b(an?|the|any|some) | (sound|noise)s?$|s?\.?$")


class Entry(NamedTuple):
    parent: str = ""
    role: str = ""


@cache
def entries() -> dict[str, Entry]:
    """Parents come before their children."""
    lines = Path(__file__).with_name("sounds.tsv").read_text("utf-8").splitlines()
    rows = (line.split("\t") for line in lines if not line.startswith("#"))
    return {label: Entry(*rest) for _, label, *rest in rows}


def softmax(cosines: NDArray[np.float32], scale: float) -> NDArray[np.float64]:
    odds = np.exp((cosines - cosines.max()).astype(np.float64) * scale)
    probabilities: NDArray[np.float64] = odds / odds.sum()
    return probabilities


def _gist(label: str) -> str:
    """What "The sound of birds" and "a bird" have in common."""
    return _FILLERS.sub("", folded(label))


class Vocabulary:
    def __init__(self, vectors: NDArray[np.float32], logit_scale: float) -> None:
        self.names = list(entries())
        self.vectors = vectors
        self._logit_scale = logit_scale
        self._lines: dict[str, set[str]] = {"": set()}  # each sound and its ancestors
        self._within = np.identity(len(self.names), np.float32)  # [ancestor, sound]
        self._meant: dict[str, int] = {}
        rows = {name: row for row, name in enumerate(self.names)}
        for name, (parent, role) in entries().items():
            self._lines[name] = {name} | self._lines[parent]
            self._within[[rows[each] for each in self._lines[name]], rows[name]] = 1
            self._meant[_gist(name)] = rows[parent if role == "synonym" else name]
        self._is_noise = self._within[rows["noise"]] > 0
        self._handicaps = _BACKGROUND_HANDICAP * np.array(
            list(map(self.is_background, self.names)), np.float32
        )

    def is_a(self, sound: str, kind: str) -> bool:
        return kind in self._lines[sound]

    def are_kin(self, one: str, other: str) -> bool:
        return self.is_a(one, other) or self.is_a(other, one)

    def is_background(self, name: str) -> bool:
        return not self._lines[name].isdisjoint(_BACKGROUNDS)

    def kinds(self, label: str) -> NDArray[np.float32]:
        """The vectors of the sounds that a label takes in, if it is one of the vocabulary's names."""
        row = self._meant.get(_gist(label))
        return self.vectors[:0] if row is None else self.vectors[self._within[row] > 0]

    def means_noise(self, labels: NDArray[np.float32]) -> NDArray[np.bool_]:
        """For each label's vector, whether the nearest sound is a kind of plain noise."""
        return np.asarray(self._is_noise[(labels @ self.vectors.T).argmax(axis=1)])

    def yardsticks(self, heard: Vector) -> NDArray[np.float32]:
        """The mean cosines of the 1, 5 and 40 nearest sounds: what fitting words reach for this audio.

        Noise has several names here, which would fill the list against another. In a second row, for such a
        label, they count as one.
        """
        cosines = np.vecdot(self.vectors, heard)
        lists = cosines, np.append(cosines[~self._is_noise], cosines[self._is_noise].max())
        return np.array([np.sort(each)[::-1].cumsum()[_NEAREST - 1] / _NEAREST for each in lists], np.float32)

    def in_words(self, heard: Vector) -> Vector:
        """The text vector that describes some audio: the sounds' own, each by its probability."""
        return unit(np.einsum("s,sd->d", self._shares(heard), self.vectors))

    def _shares(self, heard: Vector) -> NDArray[np.float32]:
        cosines = np.vecdot(self.vectors, heard) - self._handicaps
        return softmax(cosines, self._logit_scale).astype(np.float32)

    def name(self, heard: Vector, *floors: float) -> dict[str, float]:
        """The most exact sounds whose probability reaches the first floor, then others that reach the next.

        None is a kind of another: unsure whether it hears a pigeon or an owl, it says "bird".
        """
        totals = np.vecdot(self._within, self._shares(heard)).clip(max=1)
        named: dict[str, float] = {}
        for floor in floors:
            for row in np.flatnonzero(totals >= floor)[::-1]:
                name = self.names[row]
                if not entries()[name].role and not any(self.are_kin(name, other) for other in named):
                    named[name] = float(totals[row])
        return named
