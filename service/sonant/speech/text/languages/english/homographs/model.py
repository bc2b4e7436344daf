"""The learned choice of a variant. scripts/homographs/train.py makes its weights.

A two-layer bidirectional LSTM gives the chance of each part of speech. For the words of senses.tsv, a linear
model adds what the words nearby are about.
"""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sonant.speech.text.languages.english.homographs.variants import TAGS, Variant

WEIGHTS = Path(__file__).with_name("weights.npz")
PIECE = re.compile(r"[^\W\d_]+|\d+(?:[.,]\d+)*|\S")
CONTEXT_PIECES = 14  # on each side
SUFFIX_LETTERS = 3
LAYERS = 2
SHAPES = 4
MIN_CHANCE = 0.003  # the tagger is never so sure that a sense cannot overrule it

# Doubles, so that no machine's order of summing changes a choice.
Vector = NDArray[np.float64]


def key(piece: str) -> bytes:
    """The key under which a piece is looked up. All numbers share one key."""
    return b"0" if piece[0].isdigit() else piece.lower().encode(errors="replace")


def shape(piece: str) -> int:
    return 0 if piece.islower() else 1 if piece.istitle() else 2 if piece.isupper() else 3


def rows(table: NDArray[np.bytes_], keys: Sequence[bytes]) -> NDArray[np.intp]:
    """Each key's place in a sorted table, whose first row stands for all that it lacks."""
    places = np.searchsorted(table, np.array(keys, table.dtype)) % len(table)
    return np.where(table[places] == np.array(keys), places, 0)


class Model:
    def __init__(self, weights: Mapping[str, NDArray[Any]]) -> None:
        self._weights: dict[str, NDArray[Any]] = {
            name: array.astype(np.float64) if array.dtype.kind == "f" else array
            for name, array in weights.items()
        }
        self._senses = dict(zip(weights["senses"].tolist(), self._weights["sense_weights"], strict=True))

    def choose(self, variants: Sequence[Variant], pieces: Sequence[str], index: int) -> Variant:
        """The likeliest variant of `pieces[index]`."""
        scores, features = self.evidence(variants, pieces, index)
        for n, variant in enumerate(variants):
            if variant.name in self._senses:
                scores[n] += self._senses[variant.name] @ features
        return variants[int(scores.argmax())]

    def evidence(
        self, variants: Sequence[Variant], pieces: Sequence[str], index: int
    ) -> tuple[Vector, Vector]:
        """The log chance of each variant's parts of speech, and the features that tell senses apart."""
        weights, keys = self._weights, [key(piece) for piece in pieces]
        words = rows(weights["words"], keys)
        states = (
            weights["word_vectors"][words] * weights["word_scale"]
            + weights["suffix_vectors"][rows(weights["suffixes"], [k[-SUFFIX_LETTERS:] for k in keys])]
            + weights["shape_vectors"][[shape(piece) for piece in pieces]]
        )
        for layer in range(LAYERS):
            forward, backward = self._lstm(states, f"l{layer}"), self._lstm(states[::-1], f"l{layer}_reverse")
            states = np.hstack([forward, backward[::-1]])
        odds = np.exp(weights["tag_weights"] @ states[index] + weights["tag_biases"])
        chances = np.array([sum(odds[TAGS.index(tag)] for tag in r.tags) for r in variants]) / odds.sum()
        return np.log(chances + MIN_CHANCE), self._features(words, pieces, index, states[index])

    def _features(self, words: NDArray[np.intp], pieces: Sequence[str], index: int, state: Vector) -> Vector:
        topics = self._weights["topic_vectors"][words] * self._weights["topic_scale"]
        nearness = self._weights["rarity"][words] / np.sqrt(2 + np.abs(np.arange(len(words)) - index))
        nearness[index] = 0
        topic = nearness @ topics
        before, _, after = np.pad(topics, ((1, 1), (0, 0)))[index : index + 3]
        is_name = index > 0 and pieces[index].istitle()
        marks = [1.0, is_name, pieces[index].islower()]
        return np.concatenate([topic / (np.linalg.norm(topic) + 1e-9), before, after, state, marks])

    def _lstm(self, inputs: Vector, name: str) -> Vector:
        recurrent = self._weights[f"weight_hh_{name}"]
        driven = inputs @ self._weights[f"weight_ih_{name}"].T + self._weights[f"bias_{name}"]
        state = cell = np.zeros(recurrent.shape[1])
        states = []
        for step in driven:
            gates = (step + recurrent @ state).reshape(4, -1)
            admit, keep, _, emit = 0.5 + 0.5 * np.tanh(0.5 * gates)
            cell = keep * cell + admit * np.tanh(gates[2])
            state = emit * np.tanh(cell)
            states.append(state)
        return np.array(states)


@cache
def trained() -> Model:
    with np.load(WEIGHTS) as weights:
        return Model(dict(weights))


def window(pieces: Sequence[str], index: int) -> tuple[Sequence[str], int]:
    """The pieces that the model is shown, and the word's place among them."""
    start = max(0, index - CONTEXT_PIECES)
    return pieces[start : index + CONTEXT_PIECES + 1], index - start
