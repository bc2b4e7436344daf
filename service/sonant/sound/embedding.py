"""The vectors of a recording's windows, and of the whole."""

from collections.abc import Generator
from dataclasses import replace
from functools import partial

from sonant.jobs import Step
from sonant.sound.analysis import Analysis, Method
from sonant.sound.encoder import AUDIO_MODEL, Encoder, Hearing, Preparation
from sonant.sound.results import Embedding, TimeAverage, Window, unit
from sonant.sound.windows import check_hop, longest_seconds


def embedding(
    encoder: Encoder, hop: float, channel: int | None, max_windows: float
) -> Analysis[Window, Embedding]:
    def prepare() -> Preparation[Method[Window, Embedding]]:
        yield Step()
        return Method(partial(encoder.windows, hop=hop), _average, longest_seconds(max_windows, hop))

    check_hop(hop)
    return Analysis(
        encoder,
        (AUDIO_MODEL,),
        channel,
        prepare,
        lambda windows, whole: replace(whole, windows=tuple(windows)),
    )


def _average(hearing: Hearing[Window]) -> Generator[Step[Window], None, Embedding]:
    average = TimeAverage()
    for step in hearing.steps():
        for window in step.items:
            average.add(window, window.embedding)
        yield step
    return Embedding(hearing.info.duration, unit(average.mean()), lost_seconds=hearing.info.lost_seconds)
