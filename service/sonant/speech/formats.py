"""Audio formats. One encoder serves a whole reply, so that what is streamed is one valid file."""

import io
import struct
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, TYPE_CHECKING, Self, cast

import numpy as np
from numpy.typing import NDArray

from sonant import limits
from sonant.errors import InvalidInput, LimitExceeded

if TYPE_CHECKING:
    from av.container import OutputContainer

UNKNOWN_SIZE = 0xFFFFFFFF
WAV_HEADER = struct.Struct("<4sI4s4sIHHIIHH4sI")
DEFAULT_SAMPLE_RATE = 24_000
_MPEG_RATES = (8000, 11025, 12000, 16000, 22050, 24000, 32000, 44100, 48000)
_OPUS_RATES = (8000, 12000, 16000, 24000, 48000)

Samples = NDArray[np.float32]
Write = Callable[[Samples], None]


def _mp3_bitrates(sample_rate: int) -> Sequence[int]:
    if sample_rate >= 32000:
        return (32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320)
    low = (8, 16, 24, 32, 40, 48, 56, 64)
    return low if sample_rate < 16000 else (*low, 80, 96, 112, 128, 144, 160)


@dataclass(frozen=True)
class Format:
    name: str
    media_type: str
    codec: str = ""  # FFmpeg's names, for the formats that it writes
    container: str = ""
    sample_rates: tuple[int, ...] = ()  # where not every rate will do
    bits_per_sample: float = 0  # a lossy format's default
    bitrates: Callable[[int], Sequence[int]] = lambda sample_rate: ()  # in kbit/s
    options: dict[str, str] = field(default_factory=dict)


FORMATS = {
    each.name: each
    for each in (
        Format("wav", "audio/wav"),
        Format("pcm", "audio/pcm"),
        Format("flac", "audio/flac", "flac", "flac", options={"metadata_header_padding": "0"}),
        # At a constant bit rate, players work out the right length even without a header.
        Format(
            "mp3", "audio/mpeg", "libmp3lame", "mp3", _MPEG_RATES, 4, _mp3_bitrates, {"id3v2_version": "0"}
        ),
        # Ogg holds audio back until a page is full: by default, a whole second of it.
        Format(
            "opus",
            "audio/opus",
            "libopus",
            "ogg",
            _OPUS_RATES,
            2,
            lambda rate: range(6, 257),
            {"page_duration": "100000"},
        ),
        # A frame of AAC holds at most 6 bits for each sample.
        Format(
            "aac", "audio/aac", "aac", "adts", _MPEG_RATES, 3, lambda rate: range(8, 6 * rate // 1000 + 1)
        ),
        Format("mulaw", "audio/PCMU", "pcm_mulaw", "mulaw", (8000,)),
        Format("alaw", "audio/PCMA", "pcm_alaw", "alaw", (8000,)),
    )
}
_OTHER_NAMES = {"ogg": "opus", "raw": "pcm", "ulaw": "mulaw"}


def check_sample_rate(sample_rate: int) -> None:
    if not limits.MIN_SPEECH_RATE <= sample_rate <= limits.MAX_SPEECH_RATE:
        raise InvalidInput(
            f"The sample rate must be from {limits.MIN_SPEECH_RATE} to {limits.MAX_SPEECH_RATE} Hz, "
            f"not {sample_rate}."
        )


def format_of(path: Path) -> str:
    """The format that a file's suffix stands for. A name with none gets WAV."""
    return path.suffix[1:] or "wav"


@dataclass(frozen=True)
class Encoding:
    """A format at a sample rate, and at a bit rate in kbit/s if not its default."""

    format: Format
    sample_rate: int
    bitrate: int | None = None

    @classmethod
    def named(cls, name: str, sample_rate: int | None = None, bitrate: int | None = None) -> Self:
        """The encoding of that name. The default rate is 24 kHz, or else the first that is allowed."""
        name = _OTHER_NAMES.get(name.lower(), name.lower())
        if name not in FORMATS:
            raise InvalidInput(f"Unknown audio format {name[:40]!r}. Use one of: {', '.join(FORMATS)}.")
        chosen = FORMATS[name]
        if sample_rate is None:
            rates = [
                rate
                for rate in (DEFAULT_SAMPLE_RATE, 44100, 8000)
                if rate in chosen.sample_rates or not chosen.sample_rates
            ]
            sample_rate = next((rate for rate in rates if bitrate in chosen.bitrates(rate)), rates[0])
        return cls(chosen, sample_rate, bitrate)

    def __post_init__(self) -> None:
        name, rates = self.format.name, self.format.sample_rates
        check_sample_rate(self.sample_rate)
        if rates and self.sample_rate not in rates:
            listed = ", ".join(map(str, rates))
            raise InvalidInput(f"{name} has no sample rate of {self.sample_rate} Hz. Use one of: {listed}.")
        allowed = self.format.bitrates(self.sample_rate)
        if self.bitrate is None or self.bitrate in allowed:
            return
        if not allowed:
            raise InvalidInput(f"{name} has no bit rate to choose. Leave it out, or use mp3, opus or aac.")
        listed = (
            f"{allowed[0]} to {allowed[-1]}" if isinstance(allowed, range) else ", ".join(map(str, allowed))
        )
        raise InvalidInput(
            f"{name} at {self.sample_rate} Hz has no bit rate of {self.bitrate} kbit/s. It takes {listed}."
        )

    @property
    def bits_per_second(self) -> int:
        default = round(self.format.bits_per_sample * min(self.sample_rate, 32000))
        return 1000 * self.bitrate if self.bitrate else default

    def open(self, file: IO[bytes]) -> AbstractContextManager[Write]:
        """Gives a function that writes samples to `file`. If that can seek, its header gets true sizes."""
        if self.format.codec:
            return _ffmpeg_encoder(file, self)
        return _pcm_encoder(file, self.sample_rate, header=self.format.name == "wav")

    def encode(self, samples: Samples) -> bytes:
        """A whole file."""
        file = io.BytesIO()
        with self.open(file) as write:
            write(samples)
        return file.getvalue()


class StreamEncoder:
    """Takes samples as they are made, and gives the next bytes of one file."""

    def __init__(self, encoding: Encoding) -> None:
        self._pipe = _Pipe()
        self._open = ExitStack()
        self._write = self._open.enter_context(encoding.open(cast(IO[bytes], self._pipe)))

    def encode(self, samples: Samples) -> bytes:
        self._write(samples)
        return self._pipe.take()

    def close(self) -> bytes:
        """End the file, and return the bytes that the codec still held."""
        self._open.close()
        return self._pipe.take()


class _Pipe(io.RawIOBase):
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
def open_container(file: IO[bytes], name: str, **options: str) -> Iterator["OutputContainer"]:
    """An FFmpeg muxer that writes to `file`, and gives the same bytes for the same audio."""
    import av

    # On a full disk a buffered file also fails at each seek, and PyAV prints every error but the last.
    unbuffered = file.raw if isinstance(file, io.BufferedRandom) else file
    container = av.open(unbuffered, "w", name, container_options={"fflags": "+bitexact", **options})
    try:
        yield container
    except BaseException:
        with suppress(av.FFmpegError, OSError):  # this would hide the cause
            container.close()
        raise
    container.close()


@contextmanager
def _ffmpeg_encoder(file: IO[bytes], encoding: Encoding) -> Iterator[Write]:
    import av

    audio_format, sample_rate = encoding.format, encoding.sample_rate
    with open_container(file, audio_format.container, flush_packets="1", **audio_format.options) as container:
        stream = cast(av.AudioStream, container.add_stream(audio_format.codec, sample_rate, layout="mono"))
        stream.options = {"aac_coder": "fast"} if audio_format.codec == "aac" else {}  # three times as fast
        stream.bit_rate = encoding.bits_per_second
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
