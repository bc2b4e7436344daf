"""Writing the moment of a hit as WAV, with the very samples of its file."""

import io
import itertools
import math
import os
from pathlib import Path
from typing import IO, Any

import av
import numpy as np
from numpy.typing import NDArray

from sonant.audio.containers import file_blocks, sound_format
from sonant.errors import InvalidInput
from sonant.files.atomic import atomic_write
from sonant.index.results import Hit
from sonant.index.searching.excerpt import open_indexed
from sonant.index.stored.snapshot import Snapshot
from sonant.sound.windows import SAMPLE_RATE

# For each type of sample, FFmpeg's name for it and the codec that keeps it.
_FORMATS = {
    "uint8": ("u8", "pcm_u8"),
    "int16": ("s16", "pcm_s16le"),
    "int32": ("s32", "pcm_s32le"),
    "int64": ("s64", "pcm_s64le"),
    "float32": ("flt", "pcm_f32le"),
    "float64": ("dbl", "pcm_f64le"),
}
_MOST_STEM_BYTES = 200


def export(snapshot: Snapshot, hit: Hit, folder: Path) -> Path:
    """The file is named after its source, with the time if it is only a part. A taken name gets a number."""
    stem = Path(hit.path).stem.encode()[:_MOST_STEM_BYTES].decode(errors="ignore")
    if hit.end - hit.start < hit.duration:
        stem += f" {hit.start:.1f}-{hit.end:.1f}s"
    folder.mkdir(parents=True, exist_ok=True)
    write_excerpt(snapshot, hit.path, hit.start, hit.end, wave := io.BytesIO())
    data = wave.getvalue()
    for number in itertools.count(1):
        target = folder / (f"{stem} ({number}).wav" if number > 1 else f"{stem}.wav")
        if not os.path.lexists(target):
            with atomic_write(target) as file:
                file.write(data)
        elif not (target.is_file() and target.stat().st_size == len(data) and target.read_bytes() == data):
            continue
        break
    return target


def write_excerpt(snapshot: Snapshot, path: str, start: float, end: float, out: IO[bytes]) -> None:
    with open_indexed(snapshot, path, start, end) as (file, seeks):
        source_codec, _, layout = sound_format(file)
        samples, rate = _samples(file, start, end, seeks)
    format, codec = _FORMATS[samples.dtype.name]
    if format == "s32" and "32" not in source_codec and not (samples & 0xFF).any():
        codec = "pcm_s24le"  # which FFmpeg decodes into the top of 32 bits
    if layout.nb_channels != samples.shape[1] or layout.name.endswith("channels"):
        layout = av.AudioLayout(f"{samples.shape[1]}{'c' if samples.shape[1] <= 2 else 'C'}")
    frame = av.AudioFrame(format, layout, len(samples), align=1)
    frame.planes[0].update(samples.tobytes())
    frame.sample_rate = rate
    with av.open(out, "w", "wav", container_options={"fflags": "bitexact"}) as container:
        stream = container.add_stream(codec, rate, layout=layout, format=format)
        assert isinstance(stream, av.AudioStream)
        container.mux([*stream.encode(frame), *stream.encode(None)])


def _samples(file: IO[bytes], start: float, end: float, seeks: bool) -> tuple[NDArray[Any], int]:
    """[frames, channels], and their rate."""
    pieces, kinds, count, wanted = [], set(), 0, None
    for block, rate in filter(None, file_blocks(file, start, seeks, math.inf, lambda lost: None)):
        pieces.append(block)
        kinds.add((rate, block.shape[1]))
        # The index knows a length only to a sample at the model's rate, so a file that ends so near is whole.
        if (count := count + len(block)) > (end - start + 1 / SAMPLE_RATE) * rate + 1:
            wanted = max(round((end - start) * rate), 1)
            break
    if len(kinds) != 1:
        cause = "changes its rate or channels there" if kinds else "ends before that time"
        raise InvalidInput(f"The file {cause}, so that span cannot be written as it is.")
    # Silence that stands in for damage comes as floats, whatever the file's own type.
    kind = next((piece.dtype for piece in pieces if piece.any()), pieces[0].dtype)
    silence = 128 if kind == np.uint8 else 0
    same = [each if each.dtype == kind else np.full(each.shape, silence, kind) for each in pieces]
    return np.concatenate(same)[:wanted], kinds.pop()[0]
