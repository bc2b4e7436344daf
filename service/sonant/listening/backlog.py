"""The audio that has arrived and has not been heard, between the thread that reads and the one that hears."""

import threading
import time
from collections import deque
from dataclasses import dataclass

from sonant import limits
from sonant.audio import Samples
from sonant.listening.reports import NoticeKind

_KEPT_SECONDS = 1  # of the newest audio, when the rest is skipped


@dataclass(frozen=True, eq=False)
class Slice:
    samples: Samples
    rate: int
    arrived: float

    @property
    def seconds(self) -> float:
        return len(self.samples) / self.rate


@dataclass(frozen=True)
class Break:
    """A place at which the audio does not go on from what came before, and how much is missing there."""

    kind: NoticeKind
    seconds: float = 0.0
    reason: str = ""


class Backlog:
    """It holds at most MAX_BACKLOG_SECONDS.

    A source that fills it faster than time passes is a recording, and is made to wait. Any other is live,
    so its oldest audio is skipped. A live source may open with a burst, so it is judged again
    whenever the backlog has run empty.
    """

    def __init__(self) -> None:
        self.has_ended = False
        self.error: BaseException | None = None
        self._entries: deque[Slice | Break] = deque()
        self._seconds = self._latest_arrival = 0.0
        self._is_recording = False
        self._changed = threading.Condition()

    @property
    def is_empty(self) -> bool:
        return not self._entries

    @property
    def is_ready(self) -> bool:
        """Whether there is anything to take, or the end."""
        return self.has_ended or not self.is_empty

    @property
    def is_full(self) -> bool:
        return self._is_recording and self._seconds >= limits.MAX_BACKLOG_SECONDS

    @property
    def lag(self) -> float:
        """How many seconds of a live source wait to be heard. A burst does not count."""
        with self._changed:
            oldest = next((entry for entry in self._entries if isinstance(entry, Slice)), None)
            if oldest is None or self._is_recording:
                return 0.0
            return min(self._latest_arrival - oldest.arrived, self._seconds)

    def add(self, samples: Samples, rate: int) -> None:
        """Call it only while the backlog is not full."""
        with self._changed:
            self._latest_arrival = time.monotonic()
            self._entries.append(Slice(samples, rate, self._latest_arrival))
            self._seconds += len(samples) / rate
            if self._seconds >= limits.MAX_BACKLOG_SECONDS:
                self._is_recording = self.lag < self._seconds / 2
                if not self._is_recording:
                    self._skip()
            self._changed.notify_all()

    def interrupt(self, gap: Break) -> None:
        with self._changed:
            self._entries.append(gap)
            self._changed.notify_all()

    def end(self, error: BaseException | None = None) -> None:
        """No more is to come. `error` is raised once what is here has been heard."""
        with self._changed:
            if not self.has_ended:
                self.error, self.has_ended = error, True
            self._changed.notify_all()

    def take(self) -> Slice | Break | None:
        with self._changed:
            entry = self._entries.popleft() if self._entries else None
            if isinstance(entry, Slice):
                self._seconds -= entry.seconds
                self._is_recording &= not self.is_empty
                self._changed.notify_all()
            return entry

    def wait_until_ready(self) -> None:
        with self._changed:
            while not self.is_ready:
                self._changed.wait(1)  # a signal's handler may have ended it on this very thread

    def wait_for_room(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self.has_ended or not self.is_full)

    def _skip(self) -> None:
        """Old audio becomes a break. The source's own breaks keep their places."""
        breaks: list[Break] = []
        while self._seconds > _KEPT_SECONDS and (entry := self.take()):
            gap = entry if isinstance(entry, Break) else Break("skipped", entry.seconds)
            if breaks and gap.kind == breaks[-1].kind == "skipped":
                gap = Break("skipped", breaks.pop().seconds + gap.seconds)
            breaks.append(gap)
        self._entries.extendleft(reversed(breaks))
