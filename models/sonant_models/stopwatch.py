"""The one clock by which back ends are compared."""

from collections.abc import Callable
from time import perf_counter
from typing import TypeVar

T = TypeVar("T")


def timed(work: Callable[[], T]) -> tuple[T, float]:
    """Call `work`, and return its result and the seconds that it took."""
    start = perf_counter()
    result = work()
    return result, perf_counter() - start
