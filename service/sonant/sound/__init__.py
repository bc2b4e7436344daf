"""Hearing: audio becomes samples, windows, log-mel features and then vectors, labels and events."""

from typing import TYPE_CHECKING

from sonant.lazy import lazy_names
from sonant.sound.analysis import Analysis, Outcome
from sonant.sound.results import (
    Classification,
    Detection,
    Embedding,
    Event,
    Score,
    TaughtSound,
    Window,
    WindowScores,
)

if TYPE_CHECKING:
    from sonant.sound.embedder import Embedder

__all__ = [
    "Analysis",
    "Classification",
    "Detection",
    "Embedder",
    "Embedding",
    "Event",
    "Outcome",
    "Score",
    "TaughtSound",
    "Window",
    "WindowScores",
]

# Transcribing shares `Analysis`, and should not wait for labels and events to import.
__getattr__ = lazy_names(__name__, {"Embedder": "sonant.sound.embedder"})
