"""A run of text in one voice and at one speed, and where its words stand in what the caller wrote."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from sonant.speech.dialogue.cast import Role
from sonant.speech.text import Sentence, Word


class Origin(NamedTuple):
    """From `at` on, a part's text stands for the caller's characters `start` to `end`."""

    at: int
    start: int
    end: int
    is_copy: bool = True


@dataclass(frozen=True)
class Part:
    text: str
    role: Role
    origins: tuple[Origin, ...]

    def placed(self, sentence: Sentence, written: str) -> Sentence:
        """A sentence of this part, with its words as and where they stand in `written`."""
        if self.text == written:
            return sentence
        return replace(sentence, words=tuple(self._placed(sentence.words, written)))

    def _placed(self, words: Iterable[Word], written: str) -> Iterator[Word]:
        """Words that stand for the same characters, as those of an alias do, become one."""
        held: Word | None = None
        for word in words:
            start, end = self._span(word.offset)[0], self._span(word.offset + len(word.text) - 1)[1]
            if held and start < held.offset + len(held.text):
                phonemes, spoken = f"{held.phonemes} {word.phonemes}", f"{held.spoken} {word.spoken}"
                held = Word(written[held.offset : end], held.offset, phonemes, spoken)
                continue
            if held:
                yield held
            held = replace(word, text=written[start:end], offset=start)
        if held:
            yield held

    def _span(self, index: int) -> tuple[int, int]:
        origin = self.origins[bisect_right(self.origins, index, key=lambda each: each.at) - 1]
        start = origin.start + index - origin.at
        return (start, start + 1) if origin.is_copy else (origin.start, origin.end)
