"""Speaking a script's parts into encoded files, each named for what is in it so that none is made twice."""

import hashlib
import json
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from sonant.book.narrator import Narrator
from sonant.book.script import Script
from sonant.concurrency.lanes import side_by_side
from sonant.files.atomic import atomic_write
from sonant.jobs import Job, Step, Stepwise
from sonant.speech.formats import Encoding, Samples
from sonant.speech.results import WordTime

MAX_PARTS_AT_ONCE = 16  # each takes memory of its own. Further cores share the parts' predictions.
# Below this, the silence at a file's ends can pull its RMS under ACX's floor, 3 dB below the usual loudness.
SHORT_CHAPTER_CHARACTERS = 600
MAX_SHORTFALL_DB = 2.2
MAX_BOOST_DB = 4.0
MAX_BOOSTED_LUFS = -16.0  # any louder, and speech no longer fits under a peak of -3 dB


@dataclass(frozen=True)
class Take:
    """A part of a chapter that is recorded, and kept, as one file."""

    script: Script
    lead_seconds: float
    tail_seconds: float
    is_measured_alone: bool
    """Whether it is a file of its own, whose level must be right with its silence counted."""


def words_path(recording: Path) -> Path:
    """The file of a recording's word times. Recordings from before subtitles and read-alongs have none."""
    return recording.with_suffix(".words")


def recorded_words(recording: Path) -> list[WordTime]:
    """With times from the recording's start."""
    return [WordTime(*fields) for fields in json.loads(words_path(recording).read_bytes())]


class Recorder:
    def __init__(self, narrator: Narrator, encoding: Encoding, folder: Path) -> None:
        self._narrator, self._encoding, self._folder = narrator, encoding, folder

    def path_of(self, part: Take) -> Path:
        encoding = self._encoding
        form = (part, encoding.format.name, encoding.sample_rate, encoding.bits_per_second)
        digest = hashlib.sha256(self._narrator.fingerprint(part.script) + repr(form).encode())
        return self._folder / f"{digest.hexdigest()[:32]}.speech"  # a suffix that no player looks for

    def record_all(self, paths: Mapping[Take, Path], progress: Callable[[int, int], None]) -> None:
        done, total = 0, sum(len(part.script.text) for part in paths)
        progress(0, total)
        if paths:
            self._narrator.synthesizer.model.prepare()
        jobs = (Job((), self._record(*each)) for each in paths.items())
        with closing(side_by_side(jobs, MAX_PARTS_AT_ONCE)) as recording:
            for lengths, offsets in recording:
                done += sum(lengths)
                progress(done + int(sum(offsets)), total)

    def _record(self, part: Take, path: Path) -> Stepwise[int]:
        """Returns the script's length. A step's position is an offset in it."""
        words: list[WordTime] = []
        lead = part.lead_seconds
        blocks: Iterable[Samples] = self._samples(part, self._narrator, words.extend)
        if part.is_measured_alone and len(part.script.text) < SHORT_CHAPTER_CHARACTERS:
            blocks = self._loud_enough(part, list(blocks))
            lead = len(blocks[0]) / self._encoding.sample_rate
        with atomic_write(path) as file, self._encoding.open(file) as write:
            for samples in blocks:
                write(samples)
                yield Step(position=words[-1].offset if words else 0)
            rows = [
                (
                    w.word,
                    round(lead + w.start, 3),
                    round(lead + w.end, 3),
                    w.offset,
                    w.caption,
                    w.ends_sentence,
                )
                for w in words
            ]
            with atomic_write(words_path(path)) as times:  # before the recording takes its name
                times.write(json.dumps(rows, separators=(",", ":")).encode())
        return len(part.script.text)

    def _samples(
        self, part: Take, narrator: Narrator, hear: Callable[[Sequence[WordTime]], None]
    ) -> Iterator[Samples]:
        rate = self._encoding.sample_rate
        yield np.zeros(round(part.lead_seconds * rate), np.float32)
        for chunk in narrator.speak(part.script, rate):
            yield chunk.samples
            hear(chunk.words)
        yield np.zeros(round(part.tail_seconds * rate), np.float32)

    def _loud_enough(self, part: Take, blocks: list[Samples]) -> list[Samples]:
        """Spoken again, since only the synthesizer can raise a level and hold the peaks, then trimmed."""
        loudness = self._narrator.loudness
        floor = 10 ** ((loudness - MAX_SHORTFALL_DB) / 10)
        power = float(np.square(np.concatenate(blocks)).mean())
        if not 0 < power < floor:
            return blocks
        wanted = min(loudness + 10 * math.log10(floor / power), loudness + MAX_BOOST_DB, MAX_BOOSTED_LUFS)
        if wanted > loudness:
            blocks = list(self._samples(part, replace(self._narrator, loudness=wanted), lambda words: None))
        lead, *speech, tail = blocks
        said = np.concatenate(speech)
        quiet_samples = max(0, round((float(np.square(said).sum()) / floor - len(said)) / 2))
        return [lead[:quiet_samples], said, tail[:quiet_samples]]
