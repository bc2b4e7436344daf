"""Listening: sounds and words are reported while the audio arrives, and equal those of the same file."""

from sonant.audio.streams import Microphone
from sonant.listening.listener import Listener, Listening
from sonant.listening.reports import Notice, Report, SoundEnded, SoundStarted, SoundWithdrawn
from sonant.listening.sources import RawAudio

__all__ = [
    "Listener",
    "Listening",
    "Microphone",
    "Notice",
    "RawAudio",
    "Report",
    "SoundEnded",
    "SoundStarted",
    "SoundWithdrawn",
]
