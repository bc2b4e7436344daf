"""Reading an audio file with FFmpeg, at its own rate and channels, from the given bytes alone."""

import io
import itertools
import os
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace
from typing import IO, Any, NamedTuple, cast

import av
import numpy as np
from av.container import InputContainer
from numpy.typing import NDArray

from sonant.audio.arrays import BLOCK_FRAMES, RawBlock
from sonant.audio.checks import NoAudioTrack, check_duration, check_layout
from sonant.audio.damage import FrameOrGap, frames_and_gaps, packets_of, spoils_timestamps
from sonant.errors import InvalidInput, NotFound, SonantError

# Only containers that hold their own sound. Playlists (hls, concat, dash) would open what they name.
FORMATS = "aac,ac3,aiff,amr,ape,asf,au,avi,caf,eac3,flac,flv,matroska,mov,mp3,mpeg,mpegts,ogg,tta,w64,wav,wv"
# Opening a file would otherwise decode its cover art or first video frames, however large.
_OPTIONS = {"format_whitelist": FORMATS, "protocol_whitelist": "none", "max_pixels": "1"}
_HEADER_SLACK_SECONDS = 60
_SEEK_LEAD_SECONDS = 1.0  # lossy decoders need a run-up
_PAUSE_PACKETS = 1024
_PROBE_PACKETS = 64


class SoundFormat(NamedTuple):
    codec: str
    rate: int
    layout: av.AudioLayout


@contextmanager
def opened(source: str | os.PathLike[str] | bytes | IO[bytes]) -> Iterator[IO[bytes]]:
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


def _container(file: IO[bytes], **options: str) -> InputContainer:
    def seek(offset: int, whence: int) -> int:
        try:
            return file.seek(offset, whence)
        except (OSError, ValueError, OverflowError):
            return -1  # a damaged header points anywhere; FFmpeg expects a status, not an exception

    file.seek(0)
    nameless = SimpleNamespace(read=file.read, seek=seek, tell=file.tell)  # only the content picks the format
    try:
        container = av.open(
            cast(IO[bytes], nameless), "r", options=_OPTIONS | options, metadata_errors="replace"
        )
    except av.FFmpegError as error:
        raise InvalidInput(
            "The file is not audio, or its header is damaged. "
            "Give WAV, AIFF, CAF, FLAC, MP3, Ogg, Opus, M4A, WebM, MP4 or MOV."
        ) from error
    return container


def declared_seconds(path: str) -> float:
    """The length that a file's header claims, or 0. It is only good for a progress bar."""
    try:
        with opened(path) as file, _container(file) as container:
            return (container.duration or 0) / av.time_base
    except SonantError:
        return 0  # decoding it will say why


def sound_format(file: IO[bytes]) -> SoundFormat:
    with _container(file) as container:
        decoder = sound_track(container).codec_context
        return SoundFormat(decoder.name, decoder.sample_rate, decoder.layout)


def metadata(file: IO[bytes]) -> list[tuple[str, str]]:
    """The names and values of the tags of a file and of its audio tracks. Next to no sound is read."""
    with _container(file, probesize="32", analyzeduration="1") as container:
        groups = container.metadata, *(track.metadata for track in container.streams.audio)
        return [tag for group in groups for tag in group.items()]


def sound_track(container: InputContainer) -> av.AudioStream:
    # iPhones add a spatial track that FFmpeg has no decoder for.
    tracks = [track for track in container.streams.audio if track.codec_context is not None]
    if not tracks:
        raise NoAudioTrack("The file has no audio track that can be decoded. Export its sound as WAV or AAC.")
    return max(tracks, key=lambda track: bool(track.disposition & av.stream.Disposition.default))


def file_blocks(
    file: IO[bytes], start: float, seeks: bool, max_seconds: float, on_loss: Callable[[float], None]
) -> Iterator[RawBlock]:
    """Blocks shaped [frames, channels]. Silence stands in for damage, and `on_loss` is told its seconds."""
    seconds, seeks = 0.0, seeks and start > _SEEK_LEAD_SECONDS
    container = _container(file)
    if container.format.name == "aac" and not seeks:
        container.close()
        container = _container(file, fflags="noparse")  # the parser hides the bytes that were skipped
    elif container.format.name == "ogg" and seeks:
        with container, suppress(av.FFmpegError):  # decoding will report it
            opening = itertools.islice(packets_of(container, sound_track(container)), _PROBE_PACKETS)
            seeks = not any(packet is not None and spoils_timestamps(packet) for packet in opening)
        container = _container(file)
    with container:
        track = sound_track(container)
        declared = (container.duration or 0) / av.time_base
        check_duration(declared - _HEADER_SLACK_SECONDS, max_seconds)
        measured = False
        try:
            frames = frames_and_gaps(container, track)
            skip = start
            if seeks:
                frames, skip = _seek(container, track, frames, start)
            for batch in batched(frames, on_loss):
                if batch is None:
                    yield None
                    continue
                block, rate = batch
                seconds += len(block) / rate
                if seconds > declared + _HEADER_SLACK_SECONDS and not measured:
                    yield from _measure(file, max_seconds)
                    measured = True
                keep = round((seconds - skip) * rate)
                yield (block[-keep:], rate) if keep > 0 else None
        except av.FFmpegError as error:
            raise InvalidInput(
                f"The audio is damaged or cut short after about {seconds:.0f} s ({error.strerror}). "
                "Export it again."
            ) from error


def _seek(
    container: InputContainer, track: av.AudioStream, frames: Iterator[FrameOrGap], start: float
) -> tuple[Iterator[FrameOrGap], float]:
    """Frames from a little before `start`, and the seconds by which they are early."""
    if track.time_base is None:
        return frames, start
    origin = float((track.start_time or 0) * track.time_base)
    container.seek(int((origin + start - _SEEK_LEAD_SECONDS) / track.time_base), stream=track)
    first = next((frame for frame in frames if isinstance(frame, av.AudioFrame)), None)
    if first is None:
        return frames, 0.0
    return itertools.chain([first], frames), origin + start - (first.time or 0.0)


def batched(
    frames: Iterable[FrameOrGap], on_loss: Callable[[float], None], least: int = BLOCK_FRAMES
) -> Iterator[RawBlock]:
    """Join small codec frames inside FFmpeg: an array for each would cost as much as decoding it."""
    queue, layout, missing = av.AudioFifo(), None, 0.0
    for count, frame in enumerate(frames, 1):
        if isinstance(frame, float):
            missing += frame
            yield None
            continue
        if missing or layout != (frame.sample_rate, frame.layout.nb_channels, frame.format.name):
            if queue.samples:
                yield _take(queue)
            rate, channels, _ = layout = frame.sample_rate, frame.layout.nb_channels, frame.format.name
            check_layout(rate, channels)
            if missing:
                on_loss(missing)
            for left in range(round(missing * rate), 0, -BLOCK_FRAMES):
                yield np.zeros((min(left, BLOCK_FRAMES), channels), np.float32), rate
            queue, missing = av.AudioFifo(), 0.0
        frame.pts = None  # or the queue refuses gaps in the timestamps
        queue.write(frame)
        while queue.samples >= least:
            yield _take(queue)
        if count % _PAUSE_PACKETS == 0:  # a frame may hold a single sample
            yield None
    if queue.samples:
        yield _take(queue)


def _take(queue: av.AudioFifo) -> RawBlock:
    """The queue's next block. Blocks have one size in every format, so that all are mixed down alike."""
    frame = queue.read(min(queue.samples, BLOCK_FRAMES))
    assert frame is not None
    channels = frame.layout.nb_channels
    array: NDArray[Any]
    if frame.format.name == "s64":  # the one format that PyAV makes no array of
        array = np.frombuffer(cast(bytes, frame.planes[0]), np.int64, frame.samples * channels)
    else:
        array = frame.to_ndarray()
    return array.T if frame.format.is_planar else array.reshape(-1, channels), frame.sample_rate


def _measure(file: IO[bytes], max_seconds: float) -> Iterator[None]:
    """Refuse early a file whose header hides its length: adding up packets is far quicker than embedding."""
    position = file.tell()
    with _container(file) as container:
        track = sound_track(container)
        tick, seconds = float(track.time_base or 0), 0.0
        for count, packet in enumerate(packets_of(container, track), 1):
            if packet is not None and packet.size:
                seconds += (packet.duration or 0) * tick
                check_duration(seconds - _HEADER_SLACK_SECONDS, max_seconds)
            if packet is None or count % _PAUSE_PACKETS == 0:
                yield None
    file.seek(position)
