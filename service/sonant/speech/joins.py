"""Making a piece's audio ready to be joined to the next.

The model leaves about 0.35 s of silence before a piece and 0.45 s after it, wherever the text was cut. That
is replaced by the pause that the cut calls for.
"""

import numpy as np
from numpy.typing import NDArray

from sonant.speech.formats import Samples
from sonant_models.kokoro import Kokoro

RATE = Kokoro.SAMPLE_RATE
BLOCK_SAMPLES = RATE // 200
FADE_SAMPLES = RATE // 100
LEAD_SECONDS, TAIL_SECONDS = 0.03, 0.06  # kept around what is audible, for soft consonants
AUDIBLE_RATIO = 10 ** (-40 / 20)  # of the piece's loudest block
MAX_PEAK = 0.95  # leaves room for the overshoot of resampling and of lossy codecs


def audible_seconds(samples: Samples) -> NDArray[np.float64]:
    """The start of each block that can be heard, in order."""
    return np.flatnonzero(_is_audible(samples, BLOCK_SAMPLES)).astype(np.float64) * (BLOCK_SAMPLES / RATE)


def silent_frames(samples: Samples) -> NDArray[np.bool_]:
    """Whether each of the model's frames is too quiet to be heard."""
    return np.logical_not(_is_audible(samples, Kokoro.SAMPLES_PER_FRAME))


def _is_audible(samples: Samples, block_samples: int) -> NDArray[np.bool_]:
    blocks = samples[: len(samples) // block_samples * block_samples].reshape(-1, block_samples)
    levels = np.sqrt(np.square(blocks).mean(axis=1))
    return np.asarray(levels >= AUDIBLE_RATIO * levels.max(initial=0))


def trim(samples: Samples, speed: float) -> tuple[Samples, float]:
    """What is audible, faded at both ends and under full scale, and the seconds dropped before it."""
    audible = audible_seconds(samples)
    if not len(audible):
        return samples, 0.0
    start = max(0, round((audible[0] - LEAD_SECONDS / max(speed, 1)) * RATE))
    stop = round((audible[-1] + TAIL_SECONDS / max(speed, 1)) * RATE) + BLOCK_SAMPLES
    kept = samples[start:stop]
    kept = kept * np.float32(MAX_PEAK / max(float(np.abs(kept).max()), MAX_PEAK))
    fade = np.linspace(0, 1, min(FADE_SAMPLES, len(kept) // 2), dtype=np.float32)
    kept[: len(fade)] *= fade
    kept[len(kept) - len(fade) :] *= fade[::-1]
    return kept, start / RATE


def silence(seconds: float) -> Samples:
    return np.zeros(round(seconds * RATE), np.float32)
