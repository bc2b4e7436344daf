"""Audio formats. One encoder serves a whole reply, so that what is streamed is one valid file."""

import io
import struct
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, cast

import numpy as np
from numpy.typing import NDArray

from sonant.errors import InvalidInput, LimitExceeded
from sonant.speech.results import Chunk, Samples, WordTime, check_sample_rate

UNKNOWN_SIZE = 0xFFFFFFFF
WAV_HEADER = struct.Struct("<4sI4s4sIHHIIHH4sI")
_MPEG_RATES = (8000, 11025, 12000, 16000, 22050, 24000, 32000, 44100, 48000)

Write = Callable[[Samples], None]


@dataclass(frozen=True)
class Format:
    name: str
    media_type: str
    codec: str = ""  # FFmpeg's names, for the formats that it writes
    container: str = ""
    bits_per_sample: float = 0
    sample_rates: tuple[int, ...] = ()  # where not every rate will do
    options: dict[str, str] = field(default_factory=dict)

    def check_rate(self, sample_rate: int) -> None:
        check_sample_rate(sample_rate)
        if self.sample_rates and sample_rate not in self.sample_rates:
            rates = ", ".join(map(str, self.sample_rates))
            raise InvalidInput(f"{self.name} has no sample rate of {sample_rate} Hz. Use one of: {rates}.")


FORMATS = {
    each.name: each
    for each in (
        Format("wav", "audio/wav"),
        Format("pcm", "audio/pcm"),
        Format("flac", "audio/flac", "flac", "flac", options={"metadata_header_padding": "0"}),
        # At a constant bit rate, players work out the right length even without a header.
        Format("mp3", "audio/mpeg", "libmp3lame", "mp3", 4, _MPEG_RATES, {"id3v2_version": "0"}),
        # Ogg holds audio back until a page is full: by default, a whole second of it.
        Format(
            "opus",
            "audio/opus",
            "libopus",
            "ogg",
            2,
            (8000, 12000, 16000, 24000, 48000),
            {"page_duration": "100000"},
        ),
        Format("aac", "audio/aac", "aac", "adts", 3, _MPEG_RATES),
    )
}
_OTHER_NAMES = {"ogg": "opus", "raw": "pcm"}


def find_format(name: str) -> Format:
    name = _OTHER_NAMES.get(name.lower(), name.lower())
    if name not in FORMATS:
        raise InvalidInput(f"Unknown audio format {name[:40]!r}. Use one of: {', '.join(FORMATS)}.")
    return FORMATS[name]


def format_of(path: Path) -> Format:
    """The format that a file's suffix stands for. A name with none gets WAV."""
    return find_format(path.suffix[1:] or "wav")


def open_encoder(file: IO[bytes], audio_format: Format, sample_rate: int) -> AbstractContextManager[Write]:
    """Gives a function that writes samples to `file`. If that can seek, its header gets true sizes."""
    audio_format.check_rate(sample_rate)
    if audio_format.codec:
        return _ffmpeg_encoder(file, audio_format, sample_rate)
    return _pcm_encoder(file, sample_rate, header=audio_format.name == "wav")


def encode_stream(
    chunks: Iterable[Chunk], audio_format: Format, sample_rate: int
) -> Iterator[tuple[bytes, tuple[WordTime, ...]]]:
    """Each chunk's bytes and words, then whatever the encoder still holds."""
    pipe = Pipe()
    with open_encoder(cast(IO[bytes], pipe), audio_format, sample_rate) as write:
        for chunk in chunks:
            write(chunk.samples)
            yield pipe.take(), chunk.words
    if rest := pipe.take():
        yield rest, ()


class Pipe(io.RawIOBase):
    """A file that cannot seek, whose bytes are taken as they come."""

    def __init__(self) -> None:
        self._blocks: list[bytes] = []

    def writable(self) -> bool:
        return True

    def write(self, data: bytes) -> int:  # type: ignore[override]
        self._blocks.append(bytes(data))
        return len(data)

    def take(self) -> bytes:
        blocks, self._blocks = self._blocks, []
        return b"".join(blocks)


def to_int16(samples: Samples) -> NDArray[np.int16]:
    return np.clip(np.rint(samples * 32768), -32768, 32767).astype("<i2")


@contextmanager
def _pcm_encoder(file: IO[bytes], sample_rate: int, *, header: bool) -> Iterator[Write]:
    """The standard library's `wave` cannot write a header of unknown length."""
    sized = header and file.seekable()
    size = 0

    def write_header(riff_size: int, data_size: int) -> None:
        layout = (16, 1, 1, sample_rate, 2 * sample_rate, 2, 16)  # PCM, mono, 16 bits
        file.write(WAV_HEADER.pack(b"RIFF", riff_size, b"WAVE", b"fmt ", *layout, b"data", data_size))

    def write(samples: Samples) -> None:
        nonlocal size
        size += 2 * len(samples)
        if sized and size + WAV_HEADER.size > UNKNOWN_SIZE:
            raise LimitExceeded(
                "The speech is past the 4 GiB that a WAV file can hold. Use flac, mp3 or opus."
            )
        file.write(to_int16(samples).tobytes())

    if header:
        write_header(UNKNOWN_SIZE, UNKNOWN_SIZE)
    yield write
    if sized:
        file.seek(0)
        write_header(size + WAV_HEADER.size - 8, size)


@contextmanager
def _ffmpeg_encoder(file: IO[bytes], audio_format: Format, sample_rate: int) -> Iterator[Write]:
    import av

    options = {"flush_packets": "1", "fflags": "bitexact", **audio_format.options}
    with av.open(file, "w", audio_format.container, container_options=options) as container:
        stream = cast(av.AudioStream, container.add_stream(audio_format.codec, sample_rate, layout="mono"))
        stream.bit_rate = round(audio_format.bits_per_sample * min(sample_rate, 32000))
        written = 0

        def write(samples: Samples) -> None:
            nonlocal written
            if len(samples):
                frame = av.AudioFrame.from_ndarray(to_int16(samples)[None], format="s16", layout="mono")
                frame.sample_rate, frame.pts = sample_rate, written
                written += len(samples)
                container.mux(stream.encode(frame))

        yield write
        container.mux(stream.encode(None))
