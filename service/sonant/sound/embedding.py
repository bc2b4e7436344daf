"""The vectors of a recording's windows, and of the whole."""

from collections.abc import Generator, Iterator
from dataclasses import replace

from sonant.audio import Samples
from sonant.jobs import Step
from sonant.sound.analysis import Analysis
from sonant.sound.encoder import AUDIO_MODEL, EncodedSource, Encoder, Tasks
from sonant.sound.results import Embedding, TimeAverage, Window, unit
from sonant.sound.windows import check_hop, longest_seconds


class EmbeddingAnalysis(Analysis[Window, Embedding]):
    _models = (AUDIO_MODEL,)

    def __init__(self, encoder: Encoder, hop: float, channel: int | None, max_windows: float) -> None:
        super().__init__(encoder, channel)
        check_hop(hop)
        self._hop, self._max_seconds = hop, longest_seconds(max_windows, hop)

    def _encode(self, blocks: Iterator[Samples]) -> Tasks[Window]:
        return self._encoder.windows(blocks, self._hop)

    def _summarize(self, source: EncodedSource[Window]) -> Generator[Step[Window], None, Embedding]:
        average = TimeAverage()
        for step in source.steps():
            for window in step.items:
                average.add(window, window.embedding)
            yield step
        return Embedding(source.info.duration, unit(average.mean()), lost_seconds=source.info.lost_seconds)

    def _with_items(self, items: list[Window], result: Embedding) -> Embedding:
        return replace(result, windows=tuple(items))
