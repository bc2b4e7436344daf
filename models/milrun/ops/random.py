"""Random draws. A seed gives the same numbers at every call, but not the numbers that Core ML gives."""

from __future__ import annotations  # NumPy imports its random module on first use

import numpy as np

from milrun.dtypes import Array
from milrun.ops.registry import Int, Ints, Real, choose, ints, op


def _generator(seed: Int) -> np.random.Generator:
    return np.random.default_rng(None if seed == -1 else int(seed) % 2**32)


@op
def random_uniform(shape: Ints, low: Real = 0.0, high: Real = 1.0, seed: Int = -1) -> Array:
    return low + (high - low) * _generator(seed).random(ints(shape), np.float32)


@op
def random_normal(shape: Ints, mean: Real = 0.0, stddev: Real = 1.0, seed: Int = -1) -> Array:
    return mean + stddev * _generator(seed).standard_normal(ints(shape), np.float32)


@op
def random_bernoulli(shape: Ints, prob: Real = 0.5, seed: Int = -1) -> Array:
    return (random_uniform(shape, seed=seed) < prob).astype(np.float32)


@op
def random_categorical(x: Array, mode: str = "logits", size: Int = 1, seed: Int = -1) -> Array:
    logits = np.log(x) if choose("mode", mode, {"logits": False, "probs": True}) else x
    noise = _generator(seed).gumbel(size=(*x.shape[:-1], int(size), x.shape[-1]))
    return np.asarray((logits[..., None, :] + noise).argmax(-1), x.dtype)
