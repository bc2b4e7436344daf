"""The vectors of a recording's windows, and of the whole."""

from collections.abc import Collection, Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from itertools import chain, islice
from os import PathLike

from sonant.audio import Samples, Source
from sonant.concurrency.lanes import side_by_side
from sonant.jobs import Job, Step
from sonant.sound.analysis import Analysis, Outcome
from sonant.sound.encoder import AUDIO_MODEL, EncodedSource, Encoder, Tasks
from sonant.sound.results import Embedding, TimeAverage, Window, unit
from sonant.sound.windows import check_hop, longest_seconds


class EmbeddingAnalysis(Analysis[Window, Embedding]):
    _models = (AUDIO_MODEL,)

    def __init__(self, encoder: Encoder, hop: float, channel: int | None, max_windows: float) -> None:
        super().__init__(encoder, channel)
        check_hop(hop)
        self._hop, self._max_seconds = hop, longest_seconds(max_windows, hop)

    def batch_job(self, sources: Iterable[Source]) -> Job[Outcome[Embedding], None]:
        """Decoding is a large part of embedding, so each core takes a source of its own.

        That is safe only for a collection of paths and bytes. A generator may close or overwrite a source
        when it is asked for the next, and open files may share one position, as a tar file's members do.
        """
        alone = super().batch_job
        if not (
            isinstance(sources, Collection)
            and all(isinstance(each, str | PathLike | bytes) for each in sources)
        ):
            return alone(sources)

        def outcomes(source: Source) -> Job[object, list[Outcome[Embedding]]]:
            return alone([source]).collected(lambda items, _: items)

        def work() -> Generator[Step[Outcome[Embedding]], None, None]:
            rest = iter(sources)
            while first := list(islice(rest, 2)):
                if len(first) == 2 and self._encoder.store.is_ready(AUDIO_MODEL):
                    break
                yield from alone(first).steps()
            with closing(side_by_side(map(outcomes, chain(first, rest)))) as embedding:
                for results, positions in embedding:
                    yield Step(tuple(results[0])) if results else Step((), positions[0])

        return Job(self._models, work())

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
