"""What Japanese and Mandarin share: an optional install, and words written without spaces."""

import importlib
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from types import ModuleType

from sonant.errors import InvalidInput
from sonant.speech.text import values
from sonant.speech.text.languages.english import English
from sonant.speech.text.tokenizing.runs import Run
from sonant.speech.text.tokenizing.tokens import Token, split

# Native letters and numbers. Punctuation and the words of other scripts lie between such stretches.
_NATIVE = r"(?:[^\W\x00-\u2fff\u3130-\u318f\uac00-\ud7af{}]|[¥$]?\d+(?:[.,:]\d+)*(?:%|°C)?)+"

WordSounds = tuple[int, int, str]  # a word's start and end in its stretch, and its phonemes


def extra(module: str, language: str, name: str) -> ModuleType:
    try:
        return importlib.import_module(module)
    except ImportError:
        raise InvalidInput(f"{language} is not installed. Run: pip install 'sonant[{name}]'") from None


def unreadable(word: str, language: str) -> InvalidInput:
    return InvalidInput(
        f"The {language} dictionary has no reading for {word!r}. Give one as [{word}](/phonemes/)."
    )


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class UnspacedLanguage(English):
    """A library finds its words and their sounds. The Latin words between them are read as English."""

    is_spaced: bool = False
    segment: Callable[[str], Iterator[WordSounds]]
    foreign: str = ""  # a range of letters that the language cannot read
    time_units: str  # after the hour, the minute and the second
    fraction: str  # between the denominator and the numerator

    def tokenize(self, run: Run) -> Iterator[Token]:
        if run.text == "<3":  # between spaces, where the language has none, it is a heart
            return
        if run.phonemes or run.sign:
            yield from split(run)
            return
        done = 0
        for stretch in re.finditer(_NATIVE.format(self.foreign), run.text):
            at = stretch.start()
            opening = done + len(run.text[done:at].rstrip("“("))  # these belong to the word that follows
            yield from split(Run(run.text[done:opening], run.spans[done:opening]))
            yield Token("", trail=run.text[opening:at])
            for start, end, phonemes in self.segment(stretch[0]):
                span = run.spans[at + start][0], run.spans[at + end - 1][1]
                yield Token(stretch[0][start:end], *span, phonemes=phonemes, source="dictionary")
            done = stretch.end()
        yield from split(Run(run.text[done:], run.spans[done:]))

    def normalize(self, tokens: list[Token]) -> list[Token]:
        return super().normalize([part for token in tokens for part in self._stated(token)])

    def _stated(self, token: Token) -> list[Token]:
        """A value is written out as the library expects it, and is then words like any others."""
        if not token.value:
            return [token]
        parts = [
            part._replace(
                spoken=part.text if part.phonemes else "", rule=f"say-as.{type(token.value).__name__.lower()}"
            )
            for word in self._written(token.value, token.text).split()
            for part in self.tokenize(Run(word, [(token.start, token.end)] * len(word)))
            if part.text
        ] or [token]
        parts[0] = parts[0]._replace(lead=token.lead)
        return [*parts[:-1], parts[-1]._replace(trail=token.trail)]

    def _written(self, value: values.Value, text: str) -> str:
        match value:
            case values.Characters() | values.Digits() | values.Telephone():
                return " ".join(text.upper())
            case values.Cardinal(number) if number >= 0:
                return str(number)
            case values.Ordinal(number):
                return f"第{number}"
            case values.Fraction(numerator, denominator, None):
                return f"{denominator}{self.fraction}{numerator}"
            case values.Date(year, month, day):
                return "".join(
                    f"{n}{unit}" for n, unit in zip((year, month, day), "年月日", strict=True) if n
                )
            case values.Time(hour, minute, second, period):
                counts = (hour % 12 + 12 * (period == "pm") if period else hour, minute, second)
                parts = zip(counts, self.time_units, strict=True)
                return "".join(f"{n}{unit}" for n, unit in parts if n or unit == self.time_units[0])
        return text
