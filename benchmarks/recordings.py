"""Seeded audio files to send to a server: sound ones, damaged ones, and days of silence."""

import io
import random
from collections.abc import Iterator

import av
import numpy as np
import soundfile

RATE = 48_000
CODECS = {
    "wav": "pcm_s16le",
    "aiff": "pcm_s16be",
    "caf": "alac",
    "flac": "flac",
    "mp3": "libmp3lame",
    "ogg": "libopus",
    "webm": "libopus",
    "mp4": "aac",
    "adts": "aac",
}


def recording(seconds: float, container: str = "wav", seed: int = 0) -> bytes:
    """A tone in noise."""
    rng = np.random.default_rng(seed)
    time = np.arange(round(seconds * RATE)) / RATE
    samples = 0.3 * np.sin(2 * np.pi * rng.uniform(100, 2000) * time) + rng.normal(0, 0.05, time.size)
    frame = av.AudioFrame.from_ndarray(samples[None].astype(np.float32), "flt", "mono")
    frame.sample_rate = RATE
    file = io.BytesIO()
    with av.open(file, "w", container, {"fflags": "+bitexact"}) as output:
        track = output.add_stream(CODECS[container], RATE, layout="mono")
        output.mux([*track.encode(frame), *track.encode(None)])
    return file.getvalue()


def silence(seconds: float, rate: int = 1000, channels: int = 1, container: str = "FLAC") -> bytes:
    file = io.BytesIO()
    frames = round(seconds * rate)
    block = np.zeros((min(frames, 1 << 20), channels), np.int16)
    with soundfile.SoundFile(file, "w", rate, channels, format=container) as output:
        for start in range(0, frames, len(block)):
            output.write(block[: frames - start])
    return file.getvalue()


def damaged(count: int, seed: int = 0) -> Iterator[tuple[str, bytes]]:
    """Files, each with a name that says what was done to it."""
    rng = random.Random(seed)
    originals = {container: recording(0.5, container) for container in CODECS}
    for number in range(count):
        container = rng.choice(list(originals))
        data = bytearray(originals[container])
        # Headers and trailing indexes are small, and are where damage does the most harm.
        at = rng.choice([rng.randrange(128), len(data) - rng.randrange(1, 700), rng.randrange(len(data))])
        harm = rng.choice(["cut", "flip", "noise", "zeros", "huge", "gap", "splice"])
        match harm:
            case "cut":
                del data[at:]
            case "flip":
                data[at] ^= 1 << rng.randrange(8)
            case "noise":
                data[at : at + 16] = rng.randbytes(16)
            case "zeros":
                data[at : at + 4] = bytes(4)
            case "huge":
                data[at : at + 4] = rng.choice(
                    [b"\xff\xff\xff\xff", b"\x7f\xff\xff\xff", b"\xff\xff\xff\x7f"]
                )
            case "gap":
                del data[at : at + rng.randrange(1, 500)]
            case "splice":
                data[at:] = rng.choice(list(originals.values()))
        yield f"{number}: {container}, {harm} at byte {at}", bytes(data)
