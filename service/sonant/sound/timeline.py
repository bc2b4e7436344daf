"""Joining scored segments into timed events."""

import heapq
import operator
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from sonant.sound.foreground import TICKS_PER_SECOND
from sonant.sound.results import Event

_GAP_TICKS = TICKS_PER_SECOND  # a shorter pause does not end an event
EXACT_NAME_SHARE = 0.25  # of an event's time, for "piano" to name it rather than "music"
_LONGEST_WAIT_TICKS = 300 * TICKS_PER_SECOND


@dataclass(eq=False)
class _Ongoing:
    start: int
    end: int
    scores: dict[str, float] = field(default_factory=dict)
    ticks: Counter[str] = field(default_factory=Counter)


class Timeline:
    """An event needs one segment that reaches the threshold, and spreads over weaker ones that adjoin it.

    A sound and its kinds, by `is_a`, make one event, and never overlap.
    """

    def __init__(self, threshold: float, is_a: Callable[[str, str], bool] = operator.eq) -> None:
        self._threshold = threshold
        self._is_a = is_a
        self._ongoing: dict[_Ongoing, None] = {}  # an ordered set
        self._ended: list[tuple[int, str, int, float]] = []
        self._given_until: dict[str, int] = {}

    def advance(self, now: int) -> Iterator[Event]:
        """The events that are final, once all that was heard before the tick `now` has been added."""
        # Order by start makes events wait for a longer one. That one is split, or memory would grow.
        overdue = self._ended and self._ended[0][2] < now - _LONGEST_WAIT_TICKS
        for each in list(self._ongoing):
            if each.end + _GAP_TICKS <= now or (overdue and each.start <= self._ended[0][0]):
                self._end(each)
        return self._release(min((each.start for each in self._ongoing), default=np.inf), np.inf)

    def finish(self, duration: float) -> Iterator[Event]:
        for each in list(self._ongoing):
            self._end(each)
        return self._release(np.inf, duration)

    def copy(self) -> Self:
        return deepcopy(self, {id(self._is_a): self._is_a})

    def add(self, label: str, score: float, ticks: Iterable[int]) -> None:
        """Note the ticks of one segment at which a label may be heard."""
        kin = (each for each in self._ongoing if all(self._are_kin(label, name) for name in each.scores))
        event = next(kin, None)
        for tick in ticks:
            if event and tick - event.end >= _GAP_TICKS:
                self._end(event)
                event = None
            if event is None:
                event = _Ongoing(tick, tick)
                self._ongoing[event] = None
            event.end = max(event.end, tick + 1)
            event.scores[label] = max(score, event.scores.get(label, 0))
            event.ticks[label] += 1

    def _end(self, event: _Ongoing) -> None:
        del self._ongoing[event]
        sure = [label for label, _ in event.ticks.most_common() if event.scores[label] >= self._threshold]
        if not sure:
            return
        name = sure[0]
        for label in sure:
            if self._is_a(label, name) and event.ticks[label] >= EXACT_NAME_SHARE * event.ticks.total():
                name = label
        heapq.heappush(self._ended, (event.start, name, event.end, event.scores[name]))

    def _release(self, before: float, duration: float) -> Iterator[Event]:
        while self._ended and self._ended[0][0] < before:
            start, label, end, score = heapq.heappop(self._ended)
            taken = (until for name, until in self._given_until.items() if self._are_kin(label, name))
            if (free := max(taken, default=0)) <= start:
                self._given_until[label] = end
                yield Event(label, start / TICKS_PER_SECOND, min(end / TICKS_PER_SECOND, duration), score)
            elif free < end:
                heapq.heappush(self._ended, (free, label, end, score))

    def _are_kin(self, one: str, other: str) -> bool:
        return self._is_a(one, other) or self._is_a(other, one)
