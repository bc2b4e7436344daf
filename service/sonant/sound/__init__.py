"""Hearing: audio becomes samples, windows, log-mel features and then vectors, labels and events."""

from sonant.sound.analysis import Analysis, Outcome
from sonant.sound.embedder import Embedder
from sonant.sound.results import Classification, Detection, Embedding, Event, Score, Window, WindowScores

__all__ = [
    "Analysis",
    "Classification",
    "Detection",
    "Embedder",
    "Embedding",
    "Event",
    "Outcome",
    "Score",
    "Window",
    "WindowScores",
]
