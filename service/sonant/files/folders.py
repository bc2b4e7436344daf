"""Which files are recordings, by their names."""

import os
import re
from pathlib import Path

from sonant.errors import NotFound

AUDIO_SUFFIXES = re.compile(
    r"\.(aac|e?ac3|aif[cf]?|am[br]|ape|au|bwf|caf|d[fs]f|dts|flac|m4[abr]|mka|mp[23c]|og[ag]|opus|rf64|snd"
    r"|spx|tta|w64|wave?|weba|wma|wv)"
)
VIDEO_SUFFIXES = {".3gp", ".avi", ".flv", ".m4v", ".mkv", ".mov", ".mp4", ".mpg", ".webm", ".wmv"}


def is_named_as_recording(path: str) -> bool:
    suffix = Path(path).suffix.lower()
    return suffix in VIDEO_SUFFIXES or bool(AUDIO_SUFFIXES.fullmatch(suffix))


def recordings(path: str) -> list[str]:
    """The recordings under a folder, in order and without hidden names; or else the path itself."""
    if not Path(path).is_dir():
        return [path]
    found: list[str] = []
    # A folder that cannot be listed stays in the list, so that reading it reports the cause.
    for folder, inner, names in os.walk(path, onerror=lambda error: found.append(error.filename)):
        inner[:] = [name for name in inner if not name.startswith(".")]
        wanted = (name for name in names if not name.startswith(".") and is_named_as_recording(name))
        found.extend(str(Path(folder, name)) for name in wanted)
    if not found:
        raise NotFound(f"{path} holds no audio files. Check its path, and that its disk is connected.")
    return sorted(found)
