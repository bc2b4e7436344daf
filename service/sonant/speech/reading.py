"""What a text is read as, before any of it is spoken."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from sonant import limits
from sonant.errors import LimitExceeded


@dataclass(frozen=True)
class Reading:
    """How a text is read: its phonemes and its plain words."""

    phonemes: str
    spoken: str
    """The plain words: "Doctor Lee paid four dollars."."""

    @classmethod
    def joined(cls, readings: Iterable["Reading"]) -> Self:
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
