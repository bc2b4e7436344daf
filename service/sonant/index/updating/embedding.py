"""Embedding a library's files, on this machine or on a Ray worker."""

import re
from collections.abc import Callable, Generator, Sequence
from pathlib import Path
from typing import NamedTuple, TypeAlias

from sonant.audio import NoAudioTrack
from sonant.errors import LimitExceeded, SonantError, Unavailable
from sonant.files.folders import is_named_as_audio, is_named_as_recording
from sonant.index.stored.files import LibraryFile, read_digest, read_stamp
from sonant.index.stored.folder import EmbeddingConfig
from sonant.index.updating.tags import read_tags
from sonant.sound import Embedder, Embedding

_AUDIO_OPENINGS = re.compile(rb"(RIFF|RF64|BW64)....WAVE|FORM....AIF|fLaC|ID3|OggS|caff", re.DOTALL)
_OPENING_BYTES = 12


class FileResult(NamedTuple):
    """A file with its digest and its embedding, or else with the reason why it has none."""

    file: LibraryFile
    clip: Embedding | None = None
    error: SonantError = Unavailable(
        "It changed while it was being read. Index it again when it is complete."
    )
    tags: str | None = None


EmbedFiles: TypeAlias = Callable[[Sequence[LibraryFile], EmbeddingConfig], Generator[FileResult, None, None]]


def embed_files(
    embedder: Embedder, files: Sequence[LibraryFile], config: EmbeddingConfig
) -> Generator[FileResult, None, None]:
    config.check_model(embedder.model)
    outcomes = embedder.embedding(config.hop).batch_job([file.path for file in files]).items()
    for file, outcome in zip(files, outcomes, strict=True):
        if outcome.error:
            yield FileResult(file, error=outcome.error)
            continue
        config.check_model(embedder.model)  # which is now that of the weights that ran
        tags = read_tags(file.path)
        known = file._replace(digest=file.digest or read_digest(file.path, file.stamp))
        # A new ctime alone may be a tag, or a cloud drive fetching the file. Then the content decides, by
        # a digest from before it was heard and one from after.
        if known.digest and not file.digest and read_stamp(file.path) != file.stamp:
            yield from embed_files(embedder, [known], config)
        else:
            yield FileResult(known, outcome.result, tags=tags) if is_unchanged(known) else FileResult(file)


def is_unchanged(file: LibraryFile) -> bool:
    """Whether a path still holds the content that has the file's digest."""
    stamp = read_stamp(file.path)
    if not file.digest or not file.stamp.resembles(stamp):
        return False
    return stamp == file.stamp or read_digest(file.path, file.stamp) == file.digest


def is_failure(path: str, error: SonantError) -> bool:
    """Whether a file that could not be embedded is audio, and not a note, a cover or a project file."""
    if is_named_as_audio(path):
        return True
    if isinstance(error, NoAudioTrack):
        return False
    if isinstance(error, LimitExceeded | Unavailable) or is_named_as_recording(path):
        return True
    try:
        with Path(path).open("rb") as file:
            return bool(_AUDIO_OPENINGS.match(file.read(_OPENING_BYTES)))
    except OSError:
        return not Path(path).suffix
