"""Any audio file, as a stream of 48 kHz mono samples."""

import io
import itertools
import math
import os
import shutil
import tempfile
from collections.abc import Generator, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import SimpleNamespace
from typing import IO, Any, TypeAlias, cast

import av
import numpy as np
import soxr
from av.container import InputContainer
from numpy.typing import NDArray

from sonant import limits
from sonant.errors import InvalidInput, LimitExceeded, NotFound

SAMPLE_RATE = 48_000

Samples: TypeAlias = NDArray[np.float32]
Recording: TypeAlias = tuple[NDArray[Any], int]
"""Samples shaped [frames] or [frames, channels], and their rate: what `soundfile.read` returns."""
Source: TypeAlias = str | os.PathLike[str] | bytes | IO[bytes] | Recording

# Only containers that hold their own sound. Playlists (hls, concat, dash) would open what they name.
_FORMATS = "aac,ac3,aiff,amr,ape,asf,au,avi,caf,eac3,flac,flv,matroska,mov,mp3,mpeg,mpegts,ogg,tta,w64,wav,wv"
_OPTIONS = {"format_whitelist": _FORMATS, "protocol_whitelist": "none"}
_BLOCK_FRAMES = 1 << 16
_LOUDEST_SAMPLE = 2.0**32  # some float files keep the scale of 32-bit integers
_HEADER_SLACK_SECONDS = 60
_SEEK_LEAD_SECONDS = 1.0  # lossy decoders need a run-up


def decode(
    source: Source, *, start: float = 0.0, max_seconds: float = math.inf
) -> Generator[Samples, None, None]:
    """Yield the source's sound in blocks, from `start` seconds on. Memory does not grow with its length."""
    if isinstance(source, tuple):
        yield from _convert(_array_blocks(*source, start), max_seconds)
    elif isinstance(source, np.ndarray):
        raise InvalidInput("Samples need their rate. Pass the pair (samples, rate).")
    else:
        with _opened(source) as file:
            yield from _convert(_file_blocks(file, start, max_seconds), max_seconds)


def _convert(blocks: Iterable[Recording], max_seconds: float) -> Iterator[Samples]:
    """Mix down and resample. Joined files change their rate midway, so each run has its own resampler."""
    count = 0
    for rate, run in itertools.groupby(blocks, key=lambda block: block[1]):
        for samples in _resample((_mono(block) for block, _ in run), rate):
            count += len(samples)
            _check_duration(count / SAMPLE_RATE, max_seconds)
            yield samples
    if count == 0:
        raise InvalidInput("The audio holds no samples. Check that the recording was saved.")


def _resample(blocks: Iterable[Samples], rate: int) -> Iterator[Samples]:
    if rate == SAMPLE_RATE:
        yield from blocks
        return
    resampler = soxr.ResampleStream(rate, SAMPLE_RATE, 1)
    yield from map(resampler.resample_chunk, blocks)
    yield resampler.resample_chunk(np.empty(0, np.float32), last=True)


def _mono(block: NDArray[Any]) -> Samples:
    """The channels' mean, from -1 to 1. Every sample format takes the same steps, so all round alike."""
    if block.dtype.kind == "f" and not np.abs(block).max() <= _LOUDEST_SAMPLE:
        raise InvalidInput(
            "The audio holds samples that are not finite (NaN or infinity) or are far out of range. "
            "Export it again."
        )
    mono = block[:, 0].astype(np.float32)
    for channel in block.T[1:]:
        mono += channel.astype(np.float32, copy=False)
    full_scale = 1.0 if block.dtype.kind == "f" else 2.0 ** (8 * block.itemsize - 1)
    if block.dtype.kind == "u":
        mono -= full_scale * block.shape[1]
    mono /= full_scale * block.shape[1]
    return mono


def _array_blocks(samples: NDArray[Any], rate: int, start: float) -> Iterator[Recording]:
    samples = np.asarray(samples)
    if samples.ndim not in (1, 2) or samples.dtype.kind not in "fiu":
        raise InvalidInput("Samples must be numbers shaped [frames] or [frames, channels].")
    samples = samples[:, None] if samples.ndim == 1 else samples
    _check_layout(rate, samples.shape[1])
    for first in range(round(start * rate), len(samples), _BLOCK_FRAMES):
        yield samples[first : first + _BLOCK_FRAMES], rate


@contextmanager
def _opened(source: str | os.PathLike[str] | bytes | IO[bytes]) -> Iterator[IO[bytes]]:
    with ExitStack() as stack:
        try:
            if isinstance(source, str | os.PathLike):
                source = stack.enter_context(Path(source).open("rb"))
            file = io.BytesIO(source) if isinstance(source, bytes | bytearray) else source
            if not file.seekable():  # an MP4 may keep its index at the end
                pipe, file = file, stack.enter_context(tempfile.TemporaryFile())
                shutil.copyfileobj(pipe, file)
            if file.seek(0, os.SEEK_END) == 0:
                raise InvalidInput("The audio is empty (0 bytes). Give the contents of an audio file.")
            yield file
        except FileNotFoundError as error:
            raise NotFound("There is no such file. Check its path.") from error
        except OSError as error:
            raise InvalidInput(f"The file cannot be read: {error.strerror}.") from error


def _container(file: IO[bytes]) -> InputContainer:
    def seek(offset: int, whence: int) -> int:
        try:
            return file.seek(offset, whence)
        except (OSError, ValueError, OverflowError):
            return -1  # a damaged header points anywhere; FFmpeg expects a status, not an exception

    file.seek(0)
    nameless = SimpleNamespace(read=file.read, seek=seek, tell=file.tell)  # only the content picks the format
    try:
        container = av.open(cast(IO[bytes], nameless), "r", options=_OPTIONS, metadata_errors="replace")
    except av.FFmpegError as error:
        raise InvalidInput(
            "The file is not audio, or its header is damaged. "
            "Give WAV, AIFF, CAF, FLAC, MP3, Ogg, Opus, M4A, WebM, MP4 or MOV."
        ) from error
    return container


def _sound_track(container: InputContainer) -> av.AudioStream:
    # iPhones add a spatial track that FFmpeg has no decoder for.
    tracks = [track for track in container.streams.audio if track.codec_context is not None]
    if not tracks:
        raise InvalidInput("The file has no audio track that can be decoded. Export its sound as WAV or AAC.")
    return max(tracks, key=lambda track: bool(track.disposition & av.stream.Disposition.default))


def _file_blocks(file: IO[bytes], start: float, max_seconds: float) -> Iterator[Recording]:
    seconds = 0.0
    with _container(file) as container:
        track = _sound_track(container)
        declared = (container.duration or 0) / av.time_base
        _check_duration(declared - _HEADER_SLACK_SECONDS, max_seconds)
        measured = False
        try:
            frames = _frames(container, track)
            skip = 0.0
            if start > 0:
                frames, skip = _seek(container, track, frames, start)
            for block, rate in _batched(frames):
                seconds += len(block) / rate
                if seconds > declared + _HEADER_SLACK_SECONDS and not measured:
                    _measure(file, max_seconds)
                    measured = True
                if (keep := round((seconds - skip) * rate)) > 0:
                    yield block[-keep:], rate
        except av.FFmpegError as error:
            raise InvalidInput(
                f"The audio is damaged or cut short after about {seconds:.0f} s ({error.strerror}). "
                "Export it again."
            ) from error


def _frames(container: InputContainer, track: av.AudioStream) -> Iterator[av.AudioFrame]:
    """Decode a track. A few packets may fail harmlessly: tags amid an MP3, or half of a last PCM sample."""
    codec = track.codec_context
    if (container.format.name, codec.name) == ("caf", "alac"):
        codec.options = {"flags2": "+skip_manual"}  # or FFmpeg trims the last packet's padding twice
    failures = 0
    for count, packet in enumerate(container.demux(track)):
        try:
            yield from track.decode(packet)
        except av.InvalidDataError:
            failures += 1
            if not codec.name.startswith(("mp3", "pcm")) or failures > 3 + count // 100:
                raise


def _seek(
    container: InputContainer, track: av.AudioStream, frames: Iterator[av.AudioFrame], start: float
) -> tuple[Iterator[av.AudioFrame], float]:
    """Frames from a little before `start`, and the seconds by which they are early."""
    if start <= _SEEK_LEAD_SECONDS or track.time_base is None:
        return frames, start
    origin = float((track.start_time or 0) * track.time_base)
    container.seek(int((origin + start - _SEEK_LEAD_SECONDS) / track.time_base), stream=track)
    first = next(frames, None)
    if first is None:
        return frames, 0.0
    return itertools.chain([first], frames), origin + start - (first.time or 0.0)


def _batched(frames: Iterable[av.AudioFrame]) -> Iterator[Recording]:
    """Join small codec frames inside FFmpeg: an array for each would cost as much as decoding it."""

    def layout(frame: av.AudioFrame) -> tuple[int, int, str]:
        return frame.sample_rate, frame.layout.nb_channels, frame.format.name

    for (rate, channels, _), run in itertools.groupby(frames, key=layout):
        _check_layout(rate, channels)
        queue = av.AudioFifo()
        for frame in run:
            frame.pts = None  # or the queue refuses gaps in the timestamps
            queue.write(frame)
            if queue.samples >= _BLOCK_FRAMES:
                yield _drain(queue, channels), rate
        if queue.samples:
            yield _drain(queue, channels), rate


def _drain(queue: av.AudioFifo, channels: int) -> NDArray[Any]:
    frame = queue.read()
    assert frame is not None
    array = frame.to_ndarray()
    return array.T if frame.format.is_planar else array.reshape(-1, channels)


def _measure(file: IO[bytes], max_seconds: float) -> None:
    """Refuse early a file whose header hides its length: adding up packets is far quicker than embedding."""
    position = file.tell()
    with _container(file) as container:
        track = _sound_track(container)
        tick, seconds = float(track.time_base or 0), 0.0
        for packet in container.demux(track):
            seconds += (packet.duration or 0) * tick
            _check_duration(seconds - _HEADER_SLACK_SECONDS, max_seconds)
    file.seek(position)


def _check_layout(rate: int, channels: int) -> None:
    if not limits.MIN_SAMPLE_RATE <= rate <= limits.MAX_SAMPLE_RATE:
        raise LimitExceeded(
            f"The sample rate of {rate:,} Hz is outside the limits of {limits.MIN_SAMPLE_RATE:,} to "
            f"{limits.MAX_SAMPLE_RATE:,} Hz. Resample the audio."
        )
    if not 1 <= channels <= limits.MAX_CHANNELS:
        raise LimitExceeded(
            f"The audio has {channels:,} channels and the limit is {limits.MAX_CHANNELS}. Mix it down."
        )


def _check_duration(seconds: float, max_seconds: float) -> None:
    if seconds > limits.MAX_AUDIO_SECONDS:
        raise LimitExceeded(
            f"The audio is longer than the limit of {limits.MAX_AUDIO_SECONDS // 3600} hours. Split it."
        )
    if seconds > max_seconds:
        raise LimitExceeded(
            f"The audio is longer than {max_seconds:,.0f} s, the limit for one reply with these options. "
            "Split it, or ask for less: a larger hop, or fewer labels."
        )
