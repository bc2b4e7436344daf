"""Hearing: audio becomes samples, windows, log-mel features and then CLAP vectors."""

from sonant.sound.containers import NoAudioTrack
from sonant.sound.embedder import Embedder
from sonant.sound.results import Classification, Embedding, Score, Window, WindowScores

__all__ = ["Classification", "Embedder", "Embedding", "NoAudioTrack", "Score", "Window", "WindowScores"]
