"""The sentences by which the model reads a label."""

import unicodedata

from sonant.errors import InvalidInput


def tidy(text: str) -> str:
    """Typed text without the differences that a person cannot see, and the tokenizer can."""
    visible = "".join(character for character in text if unicodedata.category(character) != "Cf")
    return " ".join(unicodedata.normalize("NFC", visible).split())


def folded(label: str) -> str:
    """A label as it is compared with a name."""
    return tidy(label.replace("_", " ")).casefold()


def captions(label: str, template: str | None = None) -> tuple[str, ...]:
    """The captions whose mean vector stands for a label."""
    if not (words := tidy(label.replace("_", " "))):
        raise InvalidInput("A label is empty. Describe each sound in a few words, such as 'dog barking'.")
    if template is not None:
        return (template.replace("{}", words),)
    # The words around a label move its vector far, even a full stop. In a mean, those moves cancel.
    words = words.rstrip(".") or words
    opening = words[0].upper() + words[1:]
    return words, f"{opening}.", f"The sounds of {words}.", f"{opening} sound effect."
