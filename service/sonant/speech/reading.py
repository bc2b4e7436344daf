"""What a text is read as, before any of it is spoken."""

from dataclasses import dataclass

from sonant import limits
from sonant.errors import LimitExceeded
from sonant.speech.text import Word


@dataclass(frozen=True)
class Reading:
    """How a text is read: its phonemes and its plain words."""

    phonemes: str
    spoken: str
    """The plain words: "Doctor Lee paid four dollars."."""
    words: tuple[Word, ...] | None = None
    """With `explain`, each written word, with the rule that read it and the source of its phonemes."""

    def given_fields(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if value is not None}


def check_length(characters: int) -> None:
    if characters > limits.MAX_TEXT_CHARACTERS:
        raise LimitExceeded(
            f"The text has {characters:,} characters, and the limit is {limits.MAX_TEXT_CHARACTERS:,}. "
            "Send it in parts."
        )


def mended(text: str) -> str:
    """`text` with U+FFFD for each half of a character, as JavaScript leaves when it cuts an emoji."""
    return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
