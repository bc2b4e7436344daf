"""What the routes that answer with speech share."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain
from tempfile import SpooledTemporaryFile
from typing import IO, Any

from fastapi import Request, Response

from sonant import limits
from sonant.http.streams import stream_response
from sonant.jobs import Job, Step, Stepwise
from sonant.serving.metrics import SpeechCounter
from sonant.serving.temp_space import IN_MEMORY_BYTES, Grow
from sonant.serving.turns import Turns
from sonant.speech import Chunk
from sonant.speech.formats import FORMATS, Encoding
from sonant.speech.results import encode_stream

SAMPLE_RATE_HEADER = "X-Sample-Rate"
FILE_BLOCK_BYTES = 4 * limits.MIB
AUDIO_CONTENT: dict[str, Any] = {
    each.media_type: {"schema": {"type": "string", "format": "binary"}} for each in FORMATS.values()
}


async def start_speech(request: Request, turns: Turns, job: Job[Chunk, None]) -> Iterator[Chunk | None]:
    """The job's chunks, with None for each step that has none.

    It first runs up to its first chunk, so that bad input anywhere in the text gets its status.
    """
    steps, counter = await turns.start(job.paced()), SpeechCounter(request.state.started)
    step: Step[Chunk] = Step()
    while not step.items:  # every speech has a chunk, if only of silence
        step = await turns.run(next, steps)

    def chunks() -> Iterator[Chunk | None]:
        for each in chain([step], steps):
            for chunk in each.items:
                counter.count(chunk)
            yield from each.items or [None]

    return chunks()


async def audio_response(
    request: Request, turns: Turns, chunks: Iterable[Chunk | None], encoding: Encoding, *, stream: bool
) -> Response:
    """Audio that is sent as it is made, or else a finished file with true sizes in its header."""
    media_type, headers = encoding.format.media_type, {SAMPLE_RATE_HEADER: str(encoding.sample_rate)}
    if stream:
        pieces = (audio for audio, _ in encode_stream(chunks, encoding))
        return await stream_response(request, turns, pieces, media_type, headers)
    file = turns.hold(SpooledTemporaryFile(IN_MEMORY_BYTES))  # noqa: SIM115 - the turns close it
    grow = turns.hold(request.app.state.service.temp_space.claim())
    await turns.collect(Job((), _write(chunks, file, encoding, grow)).paced().steps())
    size = file.seek(0, 2)
    file.seek(0)
    if size <= FILE_BLOCK_BYTES:
        return Response(file.read(), headers=headers, media_type=media_type)
    blocks = iter(partial(file.read, FILE_BLOCK_BYTES), b"")
    return await stream_response(request, turns, blocks, media_type, headers | {"Content-Length": str(size)})


def _write(chunks: Iterable[Chunk | None], file: IO[bytes], encoding: Encoding, grow: Grow) -> Stepwise[None]:
    with encoding.open(file) as write:
        for chunk in chunks:
            if chunk:
                write(chunk.samples)
                grow(file.tell())
            yield Step()
