"""Changing the pace of speech without changing its pitch, with FFmpeg's `atempo`."""

import math

import av
import av.filter
import numpy as np

from sonant.speech.formats import Samples

MIN_TEMPO, MAX_TEMPO = 0.5, 2.0  # one filter takes nothing slower, and skips samples when faster


def stretch(samples: Samples, sample_rate: int, tempo: float) -> Samples:
    """`samples` played `tempo` times as fast."""
    steps = 1 if MIN_TEMPO <= tempo <= MAX_TEMPO else math.ceil(abs(math.log2(tempo)))
    graph = av.filter.Graph()
    graph.link_nodes(
        graph.add_abuffer(sample_rate=sample_rate, format="flt", layout="mono"),
        *(graph.add("atempo", str(tempo ** (1 / steps))) for _ in range(steps)),
        graph.add("abuffersink"),
    ).configure()
    frame = av.AudioFrame.from_ndarray(samples[None], format="flt", layout="mono")
    frame.sample_rate = sample_rate
    graph.push(frame)
    graph.push(None)
    blocks = [samples[:0]]
    while True:
        try:
            blocks.append(np.asarray(graph.pull().to_ndarray()[0], np.float32))
        except av.EOFError:
            return np.concatenate(blocks)
