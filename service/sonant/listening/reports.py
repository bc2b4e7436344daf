"""What listening reports. Times are seconds from the first sample, and include any gaps."""

from dataclasses import dataclass, replace
from typing import Literal, TypeAlias, TypeVar

from sonant.sound.results import Event
from sonant.transcription.formats import segment_line
from sonant.transcription.results import TranscriptSegment, TranscriptWord


@dataclass(frozen=True)
class SoundStarted:
    """A sound has begun. One `SoundEnded` or `SoundWithdrawn` with the same `id` follows."""

    id: int
    label: str
    start: float
    score: float


@dataclass(frozen=True)
class SoundEnded(Event):
    """The final event, as `detect` finds it. Its label, start and score may differ from the first report."""

    id: int


@dataclass(frozen=True)
class SoundWithdrawn:
    """What followed did not bear out a `SoundStarted`."""

    id: int
    label: str
    start: float


NoticeKind: TypeAlias = Literal["behind", "caught_up", "skipped", "disconnected", "reconnected"]


@dataclass(frozen=True)
class Notice:
    """News of the stream itself. `seconds` is the delay, or the length of a gap that starts at `time`."""

    kind: NoticeKind
    time: float
    seconds: float
    message: str


Heard: TypeAlias = SoundStarted | SoundEnded | SoundWithdrawn | TranscriptSegment
Report: TypeAlias = Heard | Notice

_TYPES = {SoundStarted: "started", SoundEnded: "event", SoundWithdrawn: "withdrawn", Notice: "notice"}
_Timed = TypeVar("_Timed", bound=SoundStarted | Event | SoundWithdrawn | TranscriptSegment | TranscriptWord)


def as_message(report: Report) -> dict[str, object]:
    """A report as its JSON holds it."""
    if isinstance(report, TranscriptSegment):
        return {"type": "segment", **segment_line(report)}
    return {"type": _TYPES[type(report)], **vars(report)}


def delayed(timed: _Timed, seconds: float) -> _Timed:
    """The same, in a stream that began so many seconds earlier."""
    if not seconds:
        return timed
    changes = {
        name: round(getattr(timed, name) + seconds, 3) for name in ("start", "end") if hasattr(timed, name)
    }
    if isinstance(timed, TranscriptSegment):
        changes["words"] = tuple(delayed(word, seconds) for word in timed.words)
    return replace(timed, **changes)
