"""Reading a pipe, a URL or a microphone without waiting for its end."""

import io
import ssl
import struct
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass
from functools import partial
from multiprocessing.connection import wait
from types import SimpleNamespace
from typing import IO, Any, TypeAlias, cast

import av
from av.container import InputContainer
from numpy.typing import NDArray

from sonant.audio.containers import FORMATS, batched, sound_track
from sonant.audio.damage import frames_and_gaps
from sonant.audio.live import SLICES_PER_SECOND, Pcm
from sonant.errors import InvalidInput, Unavailable

Block: TypeAlias = tuple[NDArray[Any], int]
"""Samples shaped [frames, channels], and their rate."""

URL_SCHEMES = ("http", "https", "rtsp", "rtsps")
STALL_SECONDS = 10
_PLAYLIST_STALL_SECONDS = 30  # HLS comes in parts of up to 10 s
_READ_BYTES = 1 << 16
_LEAST_FRAMES = 256
_PACKETS_PER_SECOND = 25
_WAV_HEAD = struct.Struct("<4xI20xI")
_UNKNOWN_LENGTH = 0x7FFF0000  # what a WAV header claims when it is written to a pipe is about 2 or 4 GB
_OPTIONS = {
    "max_pixels": "1",
    # By default FFmpeg studies 5 s of a stream before it gives any, and reads WAV in long packets.
    "analyzeduration": "300000",
    "max_probe_packets": "1",
    "max_size": "1024",
}


class Dropped(Unavailable):
    """A source has stopped, and may come back. `reason` never holds its address, which may hold a secret."""

    def __init__(self, message: str, reason: str) -> None:
        super().__init__(message.format(reason))
        self.reason = reason


class Damaged(InvalidInput):
    """The fault is in the audio itself, so it would be met again."""

    def __init__(self, reason: str | None) -> None:
        super().__init__(f"The audio is damaged or cut short ({reason}).")


@dataclass(frozen=True)
class Microphone:
    """An input device, by its number or a part of its name. None is the system's default."""

    device: int | str | None = None


def microphone_blocks(microphone: Microphone, channels: int) -> Generator[Block, None, None]:
    try:
        import sounddevice
    except OSError:
        raise Unavailable(
            "The microphone needs PortAudio (on Debian: apt install libportaudio2). Or pipe audio in."
        ) from None
    try:
        with sounddevice.InputStream(device=microphone.device, channels=channels, dtype="float32") as stream:
            rate = round(stream.samplerate)
            while True:
                yield stream.read(rate // SLICES_PER_SECOND)[0], rate
    except (sounddevice.PortAudioError, ValueError) as error:
        raise Dropped(
            "No microphone could be opened ({}). Connect one, or name a source.", str(error)
        ) from None


def pcm_blocks(file: IO[bytes], pcm: Pcm) -> Generator[Block, None, None]:
    for data in iter(partial(_reader(file), _READ_BYTES), b""):
        yield pcm.block(data), pcm.rate


def pipe_blocks(file: IO[bytes]) -> Generator[Block, None, None]:
    """The sound of a container that can be read from start to end, such as WAV or Ogg."""
    read, head = _reader(file), b""
    while len(head) < _WAV_HEAD.size and (data := read(_WAV_HEAD.size - len(head))):
        head += data
    if not head:
        raise InvalidInput("The audio is empty (0 bytes). Check the program that writes it.")
    options = {"format_whitelist": FORMATS, "protocol_whitelist": "none", "formatprobesize": "32768"}
    if head.startswith(b"RIFF") and len(head) == _WAV_HEAD.size:
        length, bytes_per_second = _WAV_HEAD.unpack(head)
        options["ignore_length"] = str(int(not 44 <= length < _UNKNOWN_LENGTH))
        options["max_size"] = str(min(max(bytes_per_second // _PACKETS_PER_SECOND, 256), _READ_BYTES))
    heads = [head]
    pipe = SimpleNamespace(read=lambda size: heads.pop() if heads else read(size))
    try:
        container = av.open(cast(IO[bytes], pipe), "r", options=_OPTIONS | options, metadata_errors="replace")
    except av.FFmpegError as error:
        raise InvalidInput(
            "The audio is in no format that can be read as it comes, such as WAV, Ogg, FLAC or MP3. "
            "For raw PCM, give its rate, as in --rate 16000."
        ) from error
    with container:
        has_begun = False
        try:
            for block in _blocks(container):
                has_begun = True
                yield block
        except av.FFmpegError as error:
            if not has_begun and "mp4" in container.format.name:
                raise InvalidInput(
                    "An MP4 or M4A file that keeps its index at its end cannot be piped in. Give its path."
                ) from error
            raise Damaged(error.strerror) from error


def url_blocks(url: str) -> Generator[Block, None, None]:
    """The sound at a URL. A recording ends, or is `Damaged`. Any other end raises `Dropped`."""
    scheme, _, rest = url.partition("://")
    scheme, trusted = scheme.lower(), ssl.get_default_verify_paths().cafile
    options = _OPTIONS | {
        "format_whitelist": f"{FORMATS},rtsp,hls",
        "protocol_whitelist": "http,https,httpproxy,tcp,tls,rtp,udp,crypto",
        "rtsp_flags": "prefer_tcp",
        "allowed_media_types": "audio",
    }
    if scheme == "https":  # cameras sign their own certificates for rtsps
        options |= {"tls_verify": "1"} | ({"ca_file": trusted} if trusted else {})
    patience = _PLAYLIST_STALL_SECONDS if ".m3u8" in rest else STALL_SECONDS
    is_recording = is_damaged = False
    try:
        with av.open(
            f"{scheme}://{rest}", options=options, timeout=patience, metadata_errors="replace"
        ) as stream:
            is_recording = bool(
                stream.duration if stream.format.name in ("hls", "rtsp") else (stream.size or 0) > 0
            )
            yield from _blocks(stream)
        if is_recording:
            return
        reason = "the server ended it"
    except av.ExitError:
        reason = f"nothing came for {patience} s"
    except av.FFmpegError as error:
        reason = str(error.strerror)
        is_damaged = is_recording and isinstance(error, av.InvalidDataError)
    # Outside the handlers, so that FFmpeg's error, which quotes the URL, is not even this one's context.
    if is_damaged:
        raise Damaged(reason)
    suspects = "its address, its certificate" if scheme == "https" else "its address"
    raise Dropped(f"The stream cannot be read ({{}}). Check {suspects}, and any password.", reason)


def _blocks(container: InputContainer) -> Iterator[Block]:
    return filter(
        None, batched(frames_and_gaps(container, sound_track(container)), lambda _: None, _LEAST_FRAMES)
    )


def _reader(file: IO[bytes]) -> Callable[[int], bytes]:
    """A buffered file's `read` would wait for all that is asked for."""
    if isinstance(file, io.TextIOBase):
        raise InvalidInput("The file is open as text. Open it in binary mode, or give sys.stdin.buffer.")
    read = cast(Callable[[int], bytes], getattr(file, "read1", file.read))
    if not isinstance(getattr(file, "raw", None), io.FileIO):
        return read

    def read_when_ready(size: int) -> bytes:
        wait([file.fileno()])  # while a thread waits inside a buffer, it cannot be closed, nor Python exit
        return read(size)

    return read_when_ready
