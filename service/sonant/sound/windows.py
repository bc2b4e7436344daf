"""Cutting a stream of samples into the model's 10-second windows."""

from collections.abc import Iterable, Iterator

import numpy as np

from sonant import limits
from sonant.audio import Samples
from sonant.errors import InvalidInput

SAMPLE_RATE = 48_000
WINDOW_SECONDS = 10
WINDOW_SAMPLES = WINDOW_SECONDS * SAMPLE_RATE


def check_hop(hop: float) -> None:
    if not limits.MIN_HOP_SECONDS <= hop <= WINDOW_SECONDS:
        raise InvalidInput(
            f"hop must be from {limits.MIN_HOP_SECONDS} to {WINDOW_SECONDS} seconds, "
            f"so that the windows cover all of the audio; got {hop}."
        )


def longest_seconds(windows: float, hop: float) -> float:
    """The most audio that so many windows cover."""
    return WINDOW_SECONDS + hop * (windows - 1)


def spans(duration: float, hop: float) -> list[tuple[float, float]]:
    """The start and end of each window that `cut` would give, in seconds."""
    count = round(duration * SAMPLE_RATE)
    last = max(count - WINDOW_SAMPLES, 0)
    starts = [*range(0, last, round(hop * SAMPLE_RATE)), last]
    return [(start / SAMPLE_RATE, min(start + WINDOW_SAMPLES, count) / SAMPLE_RATE) for start in starts]


def cut(blocks: Iterable[Samples], hop: float) -> Iterator[tuple[int, Samples] | None]:
    """Yield each window with the position of its first sample, and None for a block that completes none.

    The last window ends where the audio does and overlaps the one before, so the model never hears a
    leftover scrap on its own. Only audio under 10 s gives a shorter window.
    """
    step = round(hop * SAMPLE_RATE)
    held: list[Samples] = []
    held_from = received = start = covered = 0
    for block in blocks:
        held.append(block)
        received += len(block)
        if received < start + WINDOW_SAMPLES:
            yield None
            continue
        samples = np.concatenate(held)
        while start + WINDOW_SAMPLES <= received:
            covered = start + WINDOW_SAMPLES
            yield start, samples[start - held_from : covered - held_from]
            start += step
        held, held_from = [samples[-WINDOW_SAMPLES:]], received - WINDOW_SAMPLES
    if covered < received:
        last = np.concatenate(held)[-WINDOW_SAMPLES:]
        yield received - len(last), last
