"""Transcribing: audio is cut at its pauses, and becomes tokens, timed words and then segments."""

from sonant.transcription.results import Transcript, TranscriptSegment, TranscriptWord
from sonant.transcription.transcriber import Transcriber
from sonant.transcription.turns import TurnEnd, TurnStart, TurnWords

__all__ = [
    "Transcriber",
    "Transcript",
    "TranscriptSegment",
    "TranscriptWord",
    "TurnEnd",
    "TurnStart",
    "TurnWords",
]
