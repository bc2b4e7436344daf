"""Cutting sentences into the pieces that the model speaks one at a time.

The vocoder normalises over a whole piece, so nothing of a piece is heard until all of it is made. The first
is therefore short, and each later one is short enough to be made while those before it play.
"""

import enum
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, chain, pairwise
from typing import Never

from sonant.jobs import Step
from sonant.speech.text import Pause, Sentence, Word
from sonant.speech.text.pronouncing.alphabet import PUNCTUATION as PUNCTUATION
from sonant.speech.text.pronouncing.alphabet import VOWELS
from sonant.speech.text.punctuation import CLAUSE_ENDS, COMMAS, SENTENCE_ENDS
from sonant.speech.text.spans import Voice

# Lengths are in phonemes, about 16 to the second. A piece aims at a target and never passes a limit.
FIRST_TARGET, FIRST_LIMIT = 36, 90
FULL_TARGET, FULL_LIMIT = 160, 220
# As multiples of all that was said before. Playback never waits while the model runs at 4x real time.
TARGET_GROWTH, LIMIT_GROWTH = 2.0, 2.5
STUB_PHONEMES = 16  # a sentence's end that is shorter than this sounds odd alone
MAX_UNIT_PHONEMES = 44

_OPENS_CLAUSE = re.compile(
    "and|but|or|so|that|which|who|when|where|while|because|if|unless|until|although|though|since|as|than"
    "|y|pero|que|porque|cuando|et|mais|ou|qui|quand|e|ma|che|quando|mas|और|लेकिन|कि",
    re.IGNORECASE,
)
_OPENS_PHRASE = re.compile(
    "in|on|at|with|without|for|from|into|to|by|after|before|about|over|under|through|across|between|during"
    "|en|con|para|por|dans|avec|pour|per|em|com",
    re.IGNORECASE,
)

Between = Pause | Voice | Step[Never]
"""What passes through between units. A pause and a voice end a piece, and a step does not."""


class Break(enum.Enum):
    """What follows a unit: what a cut there costs, and the seconds of silence that it gets.

    A cost of 1.5 is as bad as a piece twice its target. Where there is no cost, a piece must end.
    """

    INSIDE_WORD = 3.5, 0.0
    WORD = 2.5, 0.0
    PHRASE = 1.5, 0.02
    CONJUNCTION = 1.2, 0.05
    COMMA = 0.5, 0.12
    CLAUSE = 0.3, 0.2
    SENTENCE = 0.0, 0.3
    LINE = None, 0.3
    PARAGRAPH = None, 0.6
    END = None, 0.15

    def __init__(self, cost: float | None, seconds: float) -> None:
        self.cost = cost
        self.seconds = seconds
        self.ends_sentence = not cost


@dataclass(frozen=True, slots=True)
class Unit:
    """Phonemes with no space in them: a written word, or a part of one such as "$4.50"."""

    phonemes: str
    word: Word
    after: Break
    ends_word: bool


@dataclass(frozen=True, slots=True)
class Piece:
    """The units that the model speaks at once."""

    units: tuple[Unit, ...]

    @property
    def after(self) -> Break:
        return self.units[-1].after

    @property
    def phonemes(self) -> str:
        """The model's input."""
        phonemes = " ".join(unit.phonemes for unit in self.units)
        if self.after in (Break.WORD, Break.PHRASE, Break.CONJUNCTION):
            return f"{phonemes},"  # or the voice would fall as at a full stop
        if self.after.ends_sentence and len(phonemes) < STUB_PHONEMES and phonemes[-1] not in PUNCTUATION:
            return f"{phonemes}."  # or a word or two would end in a stray sound
        return phonemes

    @property
    def is_lone_syllable(self) -> bool:
        """Whether it is one word of text, of one syllable. Phonemes that the user wrote have no `spoken`."""
        unit = self.units[0]
        is_word = len(self.units) == 1 and unit.phonemes == unit.word.phonemes and bool(unit.word.spoken)
        return is_word and len(re.findall(f"[{VOWELS}ᵊ]ə?", unit.phonemes)) == 1

    def halves(self) -> tuple["Piece", "Piece"]:
        """Cut the piece in two at its best break, because it would last too long."""
        if len(self.units) == 1:
            first, second = _parts(self.units[0], math.ceil(len(self.units[0].phonemes) / 2))
            return Piece((first,)), Piece((second,))
        length = len(self.phonemes)
        count = _best_count(self.units, length / 2, length * 0.75)
        return Piece(self.units[:count]), Piece(self.units[count:])


def text_units(items: Iterable[Sentence | Between]) -> Iterator[Unit | Between]:
    """A sentence's last unit is held until the next item shows what kind of break follows it."""
    held: Unit | None = None
    for item in items:
        if held and not isinstance(item, Step):
            # With no punctuation before the next sentence, it is a heading or an item of a list.
            is_line = held.after is Break.WORD and isinstance(item, Sentence)
            yield replace(held, after=Break.LINE) if is_line else held
            held = None
        if not isinstance(item, Sentence):
            yield item
        elif item.words:
            *units, last = (
                unit for word, then in pairwise([*item.words, None]) if word for unit in _units(word, then)
            )
            yield from units
            held = replace(last, after=Break.PARAGRAPH) if item.ends_paragraph else last
    if held:
        yield replace(held, after=Break.END)


def phoneme_units(phonemes: str, *, split_long: bool = True) -> Iterator[Unit]:
    """The units of phonemes that the user wrote. Each run between spaces counts as a word."""
    for run in re.finditer(r"\S+", phonemes):
        word = Word(run[0], run.start(), run[0])
        unit = Unit(run[0], word, _break_after(run[0], None), ends_word=True)
        yield from _parts(unit, MAX_UNIT_PHONEMES) if split_long else [unit]


def cut(units: Iterable[Unit | Between], speed: float = 1.0, said: int = 0) -> Iterator[Piece | Between]:
    """Pieces that hold every unit once, in order. Slow speech gets fewer phonemes to a piece.

    `said` is the number of phonemes spoken before these, which lets the first piece be longer.
    """
    scale = min(speed, 1.0)
    waiting: list[Unit] = []
    length = 0
    for item in chain(units, [None]):
        if isinstance(item, Step):
            yield item
            continue
        if isinstance(item, Unit):
            waiting.append(item)
            length += len(item.phonemes) + 1
        must_end = not isinstance(item, Unit) or item.after.cost is None
        while waiting:
            target = min(max(TARGET_GROWTH * said, FIRST_TARGET * scale), FULL_TARGET * scale)
            limit = min(max(LIMIT_GROWTH * said, FIRST_LIMIT * scale), FULL_LIMIT * scale)
            if length <= limit + STUB_PHONEMES and not must_end:
                break
            count = _best_count(waiting, target, limit, ends=must_end)
            piece, waiting = Piece(tuple(waiting[:count])), waiting[count:]
            taken = sum(len(unit.phonemes) + 1 for unit in piece.units)
            length -= taken
            said += taken
            yield piece
        if isinstance(item, Pause | Voice):
            yield item


def _best_count(units: Sequence[Unit], target: float, limit: float, *, ends: bool = False) -> int:
    """How many of the units to take. With `ends`, a piece must end after the last, so that cut is free."""
    lengths = list(accumulate(len(unit.phonemes) + 1 for unit in units))
    costs = [unit.after.cost or 0.0 for unit in units]
    if ends:
        costs[-1] = 0.0
    stops = [length for length, cost in zip(lengths, costs, strict=True) if cost == 0]

    def cost_at(index: int) -> float:
        length = lengths[index]
        too_long = 1.5 * max(0.0, math.log2(length / target))
        too_short = max(0.0, math.log2(min(target, FIRST_TARGET) / length))
        unused = max(0.0, math.log2(target / length))
        leaves_stub = any(0 < stop - length < STUB_PHONEMES for stop in stops)
        return costs[index] + too_long + too_short + 0.1 * unused + leaves_stub

    return 1 + min((i for i, length in enumerate(lengths) if length <= limit), key=cost_at, default=0)


def _units(word: Word, following: Word | None) -> Iterator[Unit]:
    *inner, last = word.phonemes.split()
    for run in inner:
        after = _break_after(run, None) if run[-1] in PUNCTUATION else Break.INSIDE_WORD
        yield from _parts(Unit(run, word, after, ends_word=False), MAX_UNIT_PHONEMES)
    yield from _parts(Unit(last, word, _break_after(last, following), ends_word=True), MAX_UNIT_PHONEMES)


def _parts(unit: Unit, size: int) -> Iterator[Unit]:
    last = (len(unit.phonemes) - 1) // size * size
    for start in range(0, last, size):
        yield Unit(unit.phonemes[start : start + size], unit.word, Break.INSIDE_WORD, ends_word=False)
    yield replace(unit, phonemes=unit.phonemes[last:]) if last else unit


def _break_after(phonemes: str, following: Word | None) -> Break:
    marks = set(phonemes[len(phonemes.rstrip(PUNCTUATION)) :])
    if marks & set(SENTENCE_ENDS) and marks.isdisjoint(COMMAS):
        return Break.SENTENCE
    if marks & set(CLAUSE_ENDS):
        return Break.CLAUSE
    if marks & set(COMMAS + ")"):
        return Break.COMMA
    if following and (_OPENS_CLAUSE.fullmatch(following.text) or following.phonemes[0] in "(“"):
        return Break.CONJUNCTION
    if following and _OPENS_PHRASE.fullmatch(following.text):
        return Break.PHRASE
    return Break.WORD
