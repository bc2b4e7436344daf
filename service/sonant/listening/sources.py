"""Reading any live source into a backlog, and opening it again when it drops."""

import os
import re
import time
from collections.abc import Callable, Generator, Iterable
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, TypeAlias

from sonant.audio import Samples, Source, streams
from sonant.audio.decoding import raw_blocks
from sonant.audio.live import Pcm, Slicer
from sonant.audio.streams import URL_SCHEMES, Block, Damaged, Dropped, Microphone
from sonant.errors import InvalidInput, SonantError
from sonant.listening.backlog import Backlog, Break

_FIRST_WAIT_SECONDS, _LONGEST_WAIT_SECONDS = 0.5, 5
_HOST = re.compile(r"\w+://(?:[^/?#]*@)?+(?:\[[^/\]]+\]|[^/?#:\[])")


@dataclass(frozen=True)
class RawAudio:
    """PCM with no header, in a file or a pipe. `encoding` is u8, s16le, s32le or f32le."""

    file: str | os.PathLike[str] | IO[bytes]
    rate: int
    channels: int = 1
    encoding: str = "s16le"


LiveSource: TypeAlias = Source | RawAudio | Microphone | None
Blocks: TypeAlias = Generator[Block | Break | None, None, None]
"""None is a chance to stop."""


def blocks_of(source: LiveSource, channel: int | None) -> Blocks:
    if source is None or isinstance(source, Microphone):
        return _reopened(partial(streams.microphone_blocks, source or Microphone(), channel or 1))
    if isinstance(source, RawAudio):
        pcm = Pcm(source.rate, source.channels, source.encoding)
        return _read(source.file, partial(streams.pcm_blocks, pcm=pcm))
    if isinstance(source, str) and "://" in source:
        if source.partition("://")[0].lower() not in URL_SCHEMES:
            raise InvalidInput(f"A stream's URL must start with one of {', '.join(URL_SCHEMES)}.")
        if not _HOST.match(source):  # FFmpeg would call this machine
            raise InvalidInput("A stream's URL must name a host, as in rtsp://camera.local/stream.")
        return _reopened(partial(streams.url_blocks, source))
    if isinstance(source, str | os.PathLike):
        if Path(source).is_fifo():
            return _read(source, streams.pipe_blocks)
    elif not isinstance(source, bytes | tuple) and hasattr(source, "read") and not source.seekable():
        return _read(source, streams.pipe_blocks)
    return raw_blocks(source)


def fill(backlog: Backlog, blocks: Blocks, channel: int | None) -> None:
    """Read until the source or the backlog ends."""
    slicer, layout, rate = None, None, 0

    def add(slices: Iterable[Samples]) -> None:
        for samples in slices:
            backlog.wait_for_room()
            if not backlog.has_ended:
                backlog.add(samples, rate)

    try:
        with closing(blocks):
            try:
                for block in blocks:
                    if backlog.has_ended:
                        return
                    if isinstance(block, Break):
                        add(slicer.finish() if slicer else ())
                        backlog.interrupt(block)
                    elif block:
                        if layout != (layout := (block[0].dtype, block[0].shape[1], block[1])) or not slicer:
                            add(slicer.finish() if slicer else ())
                            slicer, rate = Slicer(block[1], channel), block[1]
                        add(slicer.add(block[0]))
            finally:
                add(slicer.finish() if slicer else ())
        backlog.end()
    except BaseException as error:  # noqa: BLE001 - it is raised where the reports are read
        backlog.end(error)


def _read(file: str | os.PathLike[str] | IO[bytes], blocks: Callable[[IO[bytes]], Iterable[Block]]) -> Blocks:
    with ExitStack() as stack:
        if isinstance(file, str | os.PathLike):
            file = stack.enter_context(Path(file).open("rb", buffering=0))
        yield from blocks(file)


def _reopened(connect: Callable[[], Generator[Block, None, None]]) -> Blocks:
    """A source that has never given audio fails at once. One that has is tried for ever."""
    latest, is_connected, wait = None, True, _FIRST_WAIT_SECONDS
    while True:
        try:
            with closing(connect()) as blocks:
                for block in blocks:
                    if latest is not None and not is_connected:
                        yield Break("reconnected", max(time.time() - latest, 0))
                        is_connected, wait = True, _FIRST_WAIT_SECONDS
                    yield block
                    latest = time.time()  # unlike the monotonic clock, it runs while the machine sleeps
            return
        except SonantError as error:
            if latest is None or isinstance(error, Damaged):
                raise
            if is_connected:
                yield Break("disconnected", reason=error.reason if isinstance(error, Dropped) else str(error))
            is_connected = False
        time.sleep(wait)
        wait = min(2 * wait, _LONGEST_WAIT_SECONDS)
        yield None
