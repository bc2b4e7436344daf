"""Telling audio that failed from the notes, covers and project files that lie beside it."""

import re
from pathlib import Path

from sonant.audio import NoAudioTrack
from sonant.errors import LimitExceeded, SonantError, Unavailable
from sonant.files.folders import AUDIO_SUFFIXES, VIDEO_SUFFIXES

_AUDIO_OPENINGS = re.compile(rb"(RIFF|RF64|BW64)....WAVE|FORM....AIF|fLaC|ID3|OggS|caff", re.DOTALL)
_OPENING_BYTES = 12


def is_named_as_audio(path: str) -> bool:
    return bool(AUDIO_SUFFIXES.fullmatch(Path(path).suffix.lower()))


def is_failure(path: str, error: SonantError) -> bool:
    """Whether a file that could not be embedded is audio, by its name or by its first bytes."""
    if is_named_as_audio(path):
        return True
    if isinstance(error, NoAudioTrack):
        return False
    if isinstance(error, LimitExceeded | Unavailable) or Path(path).suffix.lower() in VIDEO_SUFFIXES:
        return True
    try:
        with Path(path).open("rb") as file:
            return bool(_AUDIO_OPENINGS.match(file.read(_OPENING_BYTES)))
    except OSError:
        return not Path(path).suffix
