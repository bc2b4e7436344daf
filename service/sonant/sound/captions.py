"""The sentences by which the model reads a label."""

import unicodedata
from collections.abc import Sequence

from sonant import limits
from sonant.errors import InvalidInput, LimitExceeded


def tidy(text: str) -> str:
    """Typed text without the differences that a person cannot see, and the tokenizer can."""
    visible = "".join(character for character in text if unicodedata.category(character) != "Cf")
    return " ".join(unicodedata.normalize("NFC", visible).split())


def captions(labels: Sequence[str], template: str | None = None) -> dict[str, tuple[str, ...]]:
    """Each distinct label with its captions. A repeated label would split its own probability."""
    if len(labels) > limits.MAX_LABELS:
        raise LimitExceeded(f"There are {len(labels):,} labels and the limit is {limits.MAX_LABELS:,}.")
    if template is not None and "{}" not in template:
        raise InvalidInput("The template needs {} where the label goes, as in 'This is a sound of {}.'")
    words = {label: tidy(label.replace("_", " ")) for label in labels}
    if not all(words.values()):
        raise InvalidInput("A label is empty. Describe each sound in a few words, such as 'dog barking'.")
    if template is not None:
        return {label: (template.replace("{}", text),) for label, text in words.items()}
    return {label: _phrasings(text) for label, text in words.items()}


def _phrasings(words: str) -> tuple[str, ...]:
    """The words around a label move its vector far, even a full stop. In a mean, those moves cancel."""
    words = words.rstrip(".") or words
    opening = words[0].upper() + words[1:]
    return words, f"{opening}.", f"The sounds of {words}.", f"{opening} sound effect."
