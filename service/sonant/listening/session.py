"""One stream's hearing as a job, which the library, the command and the WebSocket all run."""

import itertools
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from typing import TYPE_CHECKING

import numpy as np

from sonant.audio import Samples
from sonant.jobs import Job, Step
from sonant.listening.backlog import Backlog, Break
from sonant.listening.reports import Heard, Notice, NoticeKind, Report, delayed
from sonant.listening.sounds import LiveDetection
from sonant.listening.words import LiveWords
from sonant.sound.encoder import AUDIO_MODEL, TEXT_MODEL
from sonant.transcription.analysis import MODEL as SPEECH_MODEL

if TYPE_CHECKING:
    from sonant_models.parakeet import Parakeet

_BEHIND_SECONDS, _CAUGHT_UP_SECONDS = 3, 0.5
_MESSAGES: dict[NoticeKind, str] = {
    "behind": "Listening is {seconds:.0f} s behind, so reports come late.",
    "caught_up": "Listening has caught up.",
    "skipped": "Listening fell too far behind, and skipped {seconds:.0f} s. Give it more processor time.",
    "disconnected": "The audio has stopped ({reason}). Trying again.",
    "reconnected": "The audio is back, after {seconds:.0f} s.",
}


class Session:
    """Hears what is put in its backlog. No step waits for audio: while `is_idle`, the caller does."""

    def __init__(
        self, detection: LiveDetection | None, load_parakeet: Callable[[], "Parakeet"] | None
    ) -> None:
        self.backlog = Backlog()
        self.is_prepared = False
        self._detection, self._load_parakeet = detection, load_parakeet
        self._ids = itertools.count(1)
        self._stretch: _Stretch | None = None
        self._stretch_start = 0.0
        self._is_behind = self._is_between_slices = False

    def job(self) -> Job[Report, float]:
        """Its result is the stream's duration. Call this once."""
        models = [AUDIO_MODEL, TEXT_MODEL] if self._detection else []
        return Job([*models, SPEECH_MODEL] if self._load_parakeet else models, self._work())

    @property
    def is_idle(self) -> bool:
        return self._is_between_slices and not (self.backlog.is_ready or self._busy_words)

    @property
    def position(self) -> float:
        return self._stretch_start + (self._stretch.seconds if self._stretch else 0)

    @property
    def _busy_words(self) -> LiveWords | None:
        words = self._stretch and self._stretch.words
        return words if words and words.is_busy else None

    def _work(self) -> Generator[Step[Report], None, float]:
        if self._detection:
            yield from self._detection.prepare()
        parakeet = self._load_parakeet() if self._load_parakeet else None
        self.is_prepared = True
        with closing(self._reports(parakeet)) as reports:
            for report in reports:
                yield Step((report,) if report else (), self.position)
        if self.backlog.error:
            raise self.backlog.error
        return self.position

    def _reports(self, parakeet: "Parakeet | None") -> Generator[Report | None, None, None]:
        try:
            while True:
                has_ended = self.backlog.has_ended  # read first, so that no last slice slips in between
                if isinstance(entry := self.backlog.take(), Break):
                    yield from self._end_stretch()
                    yield self._notice(entry.kind, entry.seconds, entry.reason)
                    self._stretch_start += entry.seconds
                elif entry:
                    if self._stretch and self._stretch.rate != entry.rate:
                        yield from self._end_stretch()
                    self._stretch = self._stretch or _Stretch(
                        entry.rate, self._detection, parakeet, self._ids
                    )
                    yield from self._lag_notices()
                    yield from self._placed(self._stretch.add(entry.samples))
                elif has_ended:
                    yield from self._end_stretch()
                    return
                elif words := self._busy_words:
                    yield from self._placed(words.wait())
                self._is_between_slices = True
                yield None
                self._is_between_slices = False
        finally:
            if words := self._busy_words:
                words.close()

    def _end_stretch(self) -> Iterator[Report | None]:
        if self._stretch:
            yield from self._placed(self._stretch.add(np.empty(0, np.float32), is_last=True))
            self._stretch_start, self._stretch = self.position, None

    def _placed(self, reports: Iterator[Heard | None]) -> Iterator[Report | None]:
        return (report and delayed(report, self._stretch_start) for report in reports)

    def _lag_notices(self) -> Iterator[Notice]:
        lag = self.backlog.lag
        if lag <= _CAUGHT_UP_SECONDS if self._is_behind else lag >= _BEHIND_SECONDS:
            self._is_behind = not self._is_behind
            yield self._notice("behind" if self._is_behind else "caught_up", lag)

    def _notice(self, kind: NoticeKind, seconds: float, reason: str = "") -> Notice:
        message = _MESSAGES[kind].format(seconds=seconds, reason=reason)
        return Notice(kind, round(self.position, 3), round(seconds, 3), message)


class _Stretch:
    """Audio without a break, which is heard as a file of its own would be."""

    def __init__(
        self, rate: int, detection: LiveDetection | None, parakeet: "Parakeet | None", ids: Iterator[int]
    ) -> None:
        self.rate = rate
        self.words = parakeet and LiveWords(parakeet, rate)
        self._sounds = detection and detection.start(rate, ids)
        self._count = 0

    @property
    def seconds(self) -> float:
        return self._count / self.rate

    def add(self, block: Samples, is_last: bool = False) -> Iterator[Heard | None]:
        self._count += len(block)
        for hearing in (self._sounds, self.words):
            if hearing:
                yield from hearing.add(block, is_last)
