"""What a text is read as, before any of it is spoken."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Self

from sonant import limits
from sonant.errors import LimitExceeded
from sonant.speech.dialogue import Cast, Part, parts_of
from sonant.speech.text import Pause, Phonemizer, Sentence


@dataclass(frozen=True)
class Reading:
    phonemes: str
    spoken: str
    """The plain words: "Doctor Lee paid four dollars."."""

    @classmethod
    def joined(cls, readings: "Iterable[Reading | Sentence]") -> Self:
        pairs = [(each.phonemes, each.spoken) for each in readings]
        return cls(" ".join(pair[0] for pair in pairs), " ".join(pair[1] for pair in pairs))


def check_length(characters: int) -> None:
    if characters > limits.MAX_TEXT_CHARACTERS:
        raise LimitExceeded(
            f"The text has {characters:,} characters, and the limit is {limits.MAX_TEXT_CHARACTERS:,}. "
            "Send it in parts."
        )


def mended(text: str) -> str:
    """`text` with U+FFFD for each half of a character, as JavaScript leaves when it cuts an emoji."""
    return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")


def checked_parts(text: str, cast: Cast, phonemizer: Phonemizer) -> Iterator[Part]:
    """A whole text's parts. Whatever would fail part way through them fails now."""
    check_length(len(text))
    for part in parts_of(text, cast):
        if part.text.strip() or part.text == text:
            phonemizer.check(part.text, part.role.language)
    return parts_of(text, cast)


def read_part(part: Part, text: str, phonemizer: Phonemizer) -> Iterator[Sentence | Pause]:
    """The sentences and pauses of one of `text`'s parts."""
    for item in phonemizer.sentences(part.text, part.role.language):
        yield part.placed(item, text) if isinstance(item, Sentence) else item
