"""The detector's small networks. scripts/train_detector.py trains them, and none sees a label's name."""

from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

WEIGHTS_FILE = Path(__file__).with_name("networks.npz")


@cache
def load_weights() -> dict[str, NDArray[np.float32]]:
    with np.load(WEIGHTS_FILE) as file:
        return dict(file)


def probabilities(network: str, inputs: NDArray[Any]) -> NDArray[np.float64]:
    """[rows, classes], from one hidden layer. A row's result does not depend on the other rows."""
    first, first_bias, last, last_bias = (load_weights()[f"{network}.{number}"] for number in range(4))
    hidden = np.maximum(np.vecdot(inputs[:, None].astype(np.float32), first) + first_bias, 0)
    logits = (np.vecdot(hidden[:, None], last) + last_bias).astype(np.float64)
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    shares: NDArray[np.float64] = odds / odds.sum(axis=1, keepdims=True)
    return shares
