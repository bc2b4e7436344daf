"""The words of a stream that is still arriving."""

import math
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, wait
from typing import TYPE_CHECKING

from sonant.audio import Samples
from sonant.audio.live import Resampler
from sonant.concurrency import pool
from sonant.jobs import PACE_SECONDS
from sonant.transcription.analysis import encode_unless_stirring
from sonant.transcription.cutting import SAMPLE_RATE, Cutter, Utterance
from sonant.transcription.recognition import Draft, Recognizer
from sonant.transcription.results import TranscriptSegment
from sonant.transcription.sentences import Sentences
from sonant.transcription.words import Splicer

if TYPE_CHECKING:
    from sonant_models.parakeet import Parakeet

_MOST_PENDING = 2


class LiveWords:
    """Utterances are recognised in the pool, so that a long one holds back no sound. None is a pause."""

    def __init__(self, model: "Parakeet", rate: int) -> None:
        self._model = model
        self._resampler, self._cutter = Resampler(rate, SAMPLE_RATE), Cutter()
        self._recognizer, self._splicer, self._sentences = Recognizer(model), Splicer(), Sentences()
        self._pending: deque[tuple[float, Future[Draft]]] = deque()

    @property
    def is_busy(self) -> bool:
        return bool(self._pending)

    def add(self, block: Samples, is_last: bool = False) -> Iterator[TranscriptSegment | None]:
        utterances = list(self._cutter.add(self._resampler.convert(block, is_last)))
        for utterance in [*utterances, *self._cutter.finish()] if is_last else utterances:
            self._pending.append((utterance.start, pool.submit(self._draft, utterance)))
        while len(self._pending) > (0 if is_last else _MOST_PENDING):
            yield from self.wait()
        yield from self._ready(math.inf if is_last else self._cutter.position)

    def wait(self) -> Iterator[TranscriptSegment | None]:
        """The segments that are ready after a short wait."""
        wait([self._pending[0][1]], PACE_SECONDS)
        yield from self._ready(self._cutter.position)
        yield None

    def close(self) -> None:
        for _, task in self._pending:
            task.cancel()

    def _draft(self, utterance: Utterance) -> Draft:
        (draft,) = self._recognizer.decode([encode_unless_stirring(self._model, utterance)])
        return self._recognizer.mend(draft) if draft.doubts else draft

    def _ready(self, now: float) -> Iterator[TranscriptSegment]:
        steps = []
        while self._pending and self._pending[0][1].done():
            draft = self._pending.popleft()[1].result()
            steps.append(self._splicer.add(draft.utterance, self._recognizer.words(draft)))
        steps.append(self._splicer.advance(self._pending[0][0] if self._pending else now))
        for step in steps:
            yield from self._sentences.add(step.items)
            yield from self._sentences.advance(step.position)
