"""What Japanese and Mandarin share: an optional install, and words written without spaces."""

import importlib
import re
from collections.abc import Callable, Iterator
from types import ModuleType

from sonant.errors import InvalidInput
from sonant.speech.text.parsing.markup import Run
from sonant.speech.text.tokenizing.tokens import Token, split

# Native letters and numbers. Punctuation and the words of other scripts lie between such stretches.
_NATIVE = r"(?:[^\W\x00-\u2fff\u3130-\u318f\uac00-\ud7af{}]|[¥$]?\d+(?:[.,:]\d+)*(?:%|°C)?)+"

Reading = tuple[int, int, str]  # a word's start and end in its stretch, and its phonemes


def extra(module: str, language: str, name: str) -> ModuleType:
    try:
        return importlib.import_module(module)
    except ImportError:
        raise InvalidInput(f"{language} is not installed. Run: pip install 'sonant[{name}]'") from None


def unreadable(word: str, language: str) -> InvalidInput:
    return InvalidInput(
        f"The {language} dictionary has no reading for {word!r}. Give one as [{word}](/phonemes/)."
    )


def tokens(run: Run, read: Callable[[str], Iterator[Reading]], foreign: str = "") -> Iterator[Token]:
    """`foreign` is a range of letters that the language cannot read."""
    done = 0
    for stretch in re.finditer(_NATIVE.format(foreign), run.text):
        at = stretch.start()
        opening = done + len(run.text[done:at].rstrip("“("))  # these belong to the word that follows
        yield from split(Run(run.text[done:opening], run.spans[done:opening]))
        yield Token("", trail=run.text[opening:at])
        for start, end, phonemes in read(stretch[0]):
            span = run.spans[at + start][0], run.spans[at + end - 1][1]
            yield Token(stretch[0][start:end], *span, phonemes=phonemes)
        done = stretch.end()
    yield from split(Run(run.text[done:], run.spans[done:]))
