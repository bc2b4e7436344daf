"""Zero-shot labelling: whether each label is present in a sound, and which of them is the likeliest."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sonant import limits
from sonant.errors import InvalidInput, LimitExceeded
from sonant.jobs import Stepwise
from sonant.sound.encoder import Encoder
from sonant.sound.layers import Layers
from sonant.sound.networks import probabilities
from sonant.sound.results import DIMENSIONS, Vector
from sonant.sound.taught.examples import Examples, learn
from sonant.sound.taught.saved import SavedSounds
from sonant.sound.taught.scorer import Scorer, everyday
from sonant.sound.vocabulary import Vocabulary, load_vocabulary

# A logistic regression over all labels alike, on recordings whose events are known.
_SLOPE = 17.0
_YARDSTICK_SHARE = 0.9
_MARGIN = 0.02
_PLAIN_SLOPE, _PLAIN_BIAS = 1.5, 1.0  # which put its logits on the network's scale

_KIND_HANDICAP = 0.005  # for each factor of e in their number: the best of many fits anything a little


def logistic(logits: NDArray[Any]) -> NDArray[np.float64]:
    return np.asarray(0.5 + 0.5 * np.tanh(logits.astype(np.float64) / 2))


class Worded:
    """Labels with their captions' vectors. A broad one, such as "bird", also has those of its kinds."""

    def __init__(
        self, names: Sequence[str], vectors: Sequence[Vector], vocabulary: Vocabulary, *, widen: bool = True
    ) -> None:
        self.names = list(names)
        self.vocabulary = vocabulary
        own = np.reshape(vectors, (len(names), DIMENSIONS))
        self._means_noise = vocabulary.means_noise(own)
        kinds = [vocabulary.kinds(name if widen else "") for name in names]
        counts = np.array([1 + len(each) for each in kinds], int)
        self._firsts = counts.cumsum() - counts
        self._vectors = np.vstack([own[:0], *(row for pair in zip(own, kinds, strict=True) for row in pair)])
        self._handicaps = np.repeat(_KIND_HANDICAP * np.log(counts), counts).astype(np.float32)
        self._handicaps[self._firsts] = 0
        # Some words lie near all audio, and some far from it.
        usual = np.vecdot(own[:, None], everyday())
        self._habits = np.column_stack([usual.mean(axis=1), usual.std(axis=1)])

    def cosines(self, heard: Vector) -> NDArray[np.float32]:
        cosines = np.vecdot(self._vectors, heard) - self._handicaps * np.linalg.norm(heard)
        return np.asarray(np.maximum.reduceat(cosines, self._firsts))

    def presence(self, heard: Vector) -> NDArray[np.float64]:
        """The probability that each label is what a clip holds. It does not depend on the other labels."""
        return logistic(self._logits(heard))

    def layered(self, layers: Layers) -> NDArray[np.float64]:
        shares = probabilities("presence", self.evidence(layers)).clip(min=1e-9)
        total = shares[:, 1:].sum(axis=1)
        # With no background to allow for, the plain rule is as good a judge, and errs differently.
        weight = (1 - np.linalg.norm(layers.back)) / 2
        plain = _PLAIN_SLOPE * self._logits(layers.front) + _PLAIN_BIAS
        joint = logistic((1 - weight) * np.log(total / shares[:, 0]) + weight * plain)
        return np.asarray(shares[:, 1:] * (joint / total)[:, None])

    def evidence(self, layers: Layers) -> NDArray[np.float32]:
        """The network's inputs: how each label fits each layer, beside how the everyday sounds do."""
        columns = []
        for heard in (layers.whole, layers.front, layers.back, layers.earlier):
            cosines = self.cosines(heard)
            columns += [cosines, cosines[:, None] - self._yardsticks(heard)]
        # The words for what is heard are a second witness, which the recording's colour does not sway.
        columns += [self.cosines(self.vocabulary.in_words(each)) for each in (layers.whole, layers.front)]
        return np.column_stack([*columns, self._habits, np.tile(layers.context, (len(self.names), 1))])

    def _logits(self, heard: Vector) -> NDArray[np.float32]:
        yardsticks = self._yardsticks(heard)[:, 1]
        return np.asarray(_SLOPE * (self.cosines(heard) - _YARDSTICK_SHARE * yardsticks + _MARGIN))

    def _yardsticks(self, heard: Vector) -> NDArray[np.float32]:
        plain, for_noise = self.vocabulary.yardsticks(heard)
        return np.asarray(np.where(self._means_noise[:, None], for_noise, plain))


class Labels:
    """Labels that are given in words, taught by clips, or both, in which case the higher score counts."""

    def __init__(self, names: Sequence[str], worded: Worded, taught: Mapping[str, Scorer]) -> None:
        self.names = list(dict.fromkeys([*names, *taught]))
        self.vocabulary = worded.vocabulary
        self._worded = worded
        rows = {name: row for row, name in enumerate(self.names)}
        self._worded_rows = [rows[name] for name in worded.names]
        self._taught = {rows[name]: scorer for name, scorer in taught.items()}

    def cosines(self, heard: Vector) -> NDArray[np.float32]:
        """A taught sound gets the cosine at which words would be as likely."""
        cosines = np.full(len(self.names), -np.inf, np.float32)
        cosines[self._worded_rows] = self._worded.cosines(heard)
        if self._taught:
            even_odds = _YARDSTICK_SHARE * self.vocabulary.yardsticks(heard)[0, 1] - _MARGIN
            for row, scorer in self._taught.items():
                cosines[row] = max(cosines[row], even_odds + scorer.logits(heard) / _SLOPE)
        return cosines

    def presence(self, heard: Vector) -> float:
        """The probability of the likeliest label."""
        taught = [logistic(scorer.logits(heard)) for scorer in self._taught.values()]
        return float(max([*self._worded.presence(heard), *taught]))

    def layered(self, layers: Layers) -> NDArray[np.float64]:
        """[labels, 2]: the probabilities that each is heard over the background, and as the background."""
        shares = np.zeros((len(self.names), 2))
        shares[self._worded_rows] = self._worded.layered(layers)
        for row, scorer in self._taught.items():
            whole, front, back = logistic(scorer.logits(np.array(layers[:3])))
            if (score := max(whole, front)) > shares[row].sum():
                shares[row] = score * (1 - back), score * back
        return shares


def read_labels(
    encoder: Encoder, labels: Sequence[str], template: str | None, examples: Examples, *views: int
) -> Stepwise[Labels]:
    """The name of a saved sound means that sound, and not its words. Examples of that name come first."""
    if len(labels) > limits.MAX_LABELS:
        raise LimitExceeded(f"There are {len(labels):,} labels and the limit is {limits.MAX_LABELS:,}.")
    if template is not None and "{}" not in template:
        raise InvalidInput("The template needs {} where the label goes, as in 'This is a sound of {}.'")
    names = list(dict.fromkeys(labels))  # a repeated label would split its own probability
    taught = yield from SavedSounds(encoder).scorers(names, *views)
    worded = yield from read_words(encoder, [name for name in names if name not in taught], template)
    return Labels(names, worded, taught | (yield from learn(encoder, examples)))


def read_words(encoder: Encoder, names: Sequence[str], template: str | None = None) -> Stepwise[Worded]:
    vectors = yield from encoder.label_vectors(names, template)
    return Worded(names, vectors, (yield from load_vocabulary(encoder)), widen=template is None)
