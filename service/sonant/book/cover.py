"""A book's cover, in a form that players show."""

from dataclasses import dataclass
from typing import cast

import av

MAX_PIXELS = 50_000_000

_CODEC_OF_START = {b"\xff\xd8\xff": "mjpeg", b"\x89PNG": "png", b"GIF8": "gif", b"RIFF": "webp"}


@dataclass(frozen=True)
class Cover:
    data: bytes
    codec: str
    width: int
    height: int


def as_cover(data: bytes) -> Cover | None:
    """JPEG and PNG as they are, GIF and WebP as PNG, and None for what is not a picture.

    Only a picture's decoder sees the bytes. A demuxer could take them for a playlist, and follow it.
    """
    codec = next((codec for start, codec in _CODEC_OF_START.items() if data.startswith(start)), None)
    if codec is None:
        return None
    decoder = cast(av.VideoCodecContext, av.CodecContext.create(codec, "r"))
    decoder.options = {"max_pixels": str(MAX_PIXELS)}
    try:
        frame, *_ = *decoder.decode(av.Packet(data)), *decoder.decode(None)
    except (av.FFmpegError, ValueError):
        return None
    if codec in ("gif", "webp"):
        codec, encoder = "png", av.CodecContext.create("png", "w")
        encoder.width, encoder.height, encoder.pix_fmt = frame.width, frame.height, "rgb24"
        data = b"".join(map(bytes, [*encoder.encode(frame.reformat(format="rgb24")), *encoder.encode(None)]))
    return Cover(data, codec, frame.width, frame.height)
