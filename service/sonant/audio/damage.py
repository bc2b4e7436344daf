"""Decoding past damage: what is missing from a stream is measured, so that later sound keeps its time."""

import itertools
import math
from collections.abc import Iterable, Iterator
from typing import Any, TypeAlias

import av
from av.container import InputContainer

# These hold no timestamps. FFmpeg numbers the frames that it finds, so only bytes show what is missing.
_BARE_FORMATS = ("aac", "ac3", "eac3", "mp3")
_TAGS = (b"ID3", b"TAG", b"APETAGEX")
_LONGEST_MPEG_FRAME_BYTES = 1729
_RECENT_WEIGHT = 0.98  # a variable bit rate is judged by the last second or so

_JITTER_SECONDS = 0.05  # Vorbis and browsers stamp their frames roughly
_RESTART_SECONDS = 0.5  # a clock that goes back further has begun anew, as in joined files
_BROADCAST_JUMP_SECONDS = 10  # a broadcast's clock may also leap ahead; FFmpeg's own threshold

_PAUSE_BYTES = 1 << 23
_PACKET_COST_BYTES = 1 << 12

_Decoded = tuple[av.Packet, list[av.AudioFrame] | None]  # type: ignore[type-arg]
FrameOrGap: TypeAlias = av.AudioFrame | float


def packets_of(container: InputContainer, track: av.AudioStream) -> Iterator["av.Packet[Any] | None"]:
    """A track's packets, and None now and then while a long stretch of other tracks is passed over."""
    passed = 0
    for packet in container.demux():
        if packet.stream is track:
            passed = 0
            yield packet
            if not packet.buffer_ptr:  # the end; PyAV would go on to fail on any track that began late
                return
        elif (passed := passed + packet.size + _PACKET_COST_BYTES) > _PAUSE_BYTES:
            passed = 0
            yield None


def frames_and_gaps(container: InputContainer, track: av.AudioStream) -> Iterator[FrameOrGap]:
    """A track's frames and, before a frame that follows damage, the seconds that are missing.

    A packet that holds no sound gives a gap of 0, so that the caller can pause in a long run of them.
    """
    packets = _decoded(container, track)
    if container.format.name in _BARE_FORMATS:
        return _gaps_by_bytes(packets)
    longest = (container.duration or math.inf) / av.time_base
    if container.format.name in ("mpeg", "mpegts"):
        longest = _BROADCAST_JUMP_SECONDS
    return _gaps_by_timestamps(packets, longest)


def _decoded(container: InputContainer, track: av.AudioStream) -> Iterator[_Decoded]:
    """Each packet with its frames, or None if it is damaged. Damage that nothing follows is an error."""
    codec = track.codec_context
    if (container.format.name, codec.name) == ("caf", "alac"):
        codec.options = {"flags2": "+skip_manual"}  # or FFmpeg trims the last packet's padding twice
    failure, failures = None, 0
    for packet in packets_of(container, track):
        if packet is None or _is_empty(packet):
            yield av.Packet() if packet is None else packet, []
            continue
        try:
            frames = track.decode(packet)
        except av.FFmpegError as error:
            failure, failures = error, failures + 1
            yield packet, None
        else:
            if frames and packet.size:
                failure, failures = None, 0
            yield packet, frames
    # An MP3 may end in tags, and a recording that was stopped in half a sample.
    if failure and not (codec.name.startswith(("mp3", "pcm")) and failures <= 3):
        raise failure


def _is_empty(packet: "av.Packet[Any]") -> bool:
    """Whether the file holds this packet with no bytes in it. The one that marks the end has no buffer."""
    return not packet.size and bool(packet.buffer_ptr)


def spoils_timestamps(packet: "av.Packet[Any]") -> bool:
    """FFmpeg counts an empty Vorbis packet as a block of sound, so the times around it may be seconds off."""
    return _is_empty(packet) and packet.stream.codec_context.name == "vorbis"


def _seconds(frame: av.AudioFrame) -> float:
    return frame.samples / frame.sample_rate


def _gaps_by_bytes(packets: Iterable[_Decoded]) -> Iterator[FrameOrGap]:
    missing_bytes, position = 0, None
    recent_bytes = recent_seconds = 0.0
    for packet, frames in packets:
        if not frames:
            yield 0.0
        skipped = packet.pos - position if packet.pos is not None and position is not None else 0
        position = None if packet.pos is None else packet.pos + packet.size
        if frames is None:
            missing_bytes += 0 if bytes(packet).startswith(_TAGS) else packet.size + max(skipped, 0)
            continue
        missing_bytes += max(skipped, 0)
        if not frames:
            continue
        seconds = sum(map(_seconds, frames))
        is_mpeg = packet.stream.codec_context.name.startswith("mp")
        if is_mpeg and packet.size > _LONGEST_MPEG_FRAME_BYTES and recent_seconds:  # zeros, then a frame
            missing_bytes += round(packet.size - seconds * recent_bytes / recent_seconds)
        else:
            recent_bytes = _RECENT_WEIGHT * recent_bytes + packet.size
            recent_seconds = _RECENT_WEIGHT * recent_seconds + seconds
        if recent_bytes and (lost := round(missing_bytes * recent_seconds / recent_bytes / seconds)) > 0:
            yield lost * seconds
        missing_bytes = 0
        yield from frames


def _gaps_by_timestamps(packets: Iterable[_Decoded], longest: float) -> Iterator[FrameOrGap]:
    clock, damaged = None, False
    for (packet, frames), following in itertools.pairwise(itertools.chain(packets, [None])):  # type: ignore[misc]
        if not frames:
            yield 0.0
        if spoils_timestamps(packet):
            longest = 0  # a leap in time no longer shows a loss
        if frames is None:
            damaged = True
            if clock is None and packet.pts is not None and packet.time_base:
                clock = max(float(packet.pts * packet.time_base), 0)
        for frame in frames or ():
            if (time := frame.time) is not None:
                late = 0.0 if clock is None else time - clock
                if clock is None or not -_RESTART_SECONDS < late < longest:
                    clock = time
                elif late > (_seconds(frame) / 2 if damaged else _JITTER_SECONDS) and _holds(time, following):
                    yield late
                    clock = time
                damaged = False
            if clock is not None:
                clock += _seconds(frame)
            yield frame


def _holds(time: float, following: _Decoded | None) -> bool:
    """Whether the next frame bears out a leap to `time`. If not, one timestamp was damaged and no sound."""
    later = following[1][0].time if following and following[1] else None
    return later is None or later >= time
