"""What the routes that answer with speech share."""

from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import ExitStack, closing
from tempfile import SpooledTemporaryFile
from typing import IO, Any

from fastapi import Response

from sonant import limits
from sonant.http.turns import Turns
from sonant.speech import Chunk
from sonant.speech.formats import FORMATS, Format, encode_stream, open_encoder

FILE_BLOCK_BYTES = 4 * limits.MIB
MAX_NAME_CHARACTERS = 4096
AUDIO_CONTENT: dict[str, Any] = {
    each.media_type: {"schema": {"type": "string", "format": "binary"}} for each in FORMATS.values()
}


def counted(start: Callable[[], Iterable[Chunk]], turns: Turns) -> Iterator[Chunk]:
    """The chunks of `start()`, which is called in the first turn, since checking a book takes a while."""
    for chunk in start():
        turns.spoke(chunk.duration)
        yield chunk


async def audio_response(
    chunks: Iterable[Chunk], audio_format: Format, sample_rate: int, turns: Turns, *, stream: bool
) -> Response:
    """Audio that is sent as it is made, or else a finished file with true sizes in its header."""
    if stream:
        pieces = (audio for audio, _ in encode_stream(chunks, audio_format, sample_rate))
        return await turns.stream(pieces, audio_format.media_type)
    with ExitStack() as stack:
        file = stack.enter_context(SpooledTemporaryFile(FILE_BLOCK_BYTES))
        with closing(_write(chunks, file, audio_format, sample_rate)) as steps:
            await turns.collect(steps)
        size = file.seek(0, 2)
        file.seek(0)
        if size <= FILE_BLOCK_BYTES:
            return Response(file.read(), media_type=audio_format.media_type)
        stack.pop_all()
        return await turns.stream(_blocks(file), audio_format.media_type, {"Content-Length": str(size)})


def _write(
    chunks: Iterable[Chunk], file: IO[bytes], audio_format: Format, rate: int
) -> Generator[None, None, None]:
    with open_encoder(file, audio_format, rate) as write:
        for chunk in chunks:
            write(chunk.samples)
            yield


def _blocks(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        while block := file.read(FILE_BLOCK_BYTES):
            yield block
