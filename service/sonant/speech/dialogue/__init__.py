"""Who says which part of a text, and how fast: from `[voice:NAME]` and `[speed:1.2]` marks, or from SSML."""

from collections.abc import Iterator

from sonant.speech.dialogue.cast import Cast, Role
from sonant.speech.dialogue.marks import marked_parts
from sonant.speech.dialogue.part import Part
from sonant.speech.dialogue.ssml import is_ssml, may_become_ssml, ssml_parts

__all__ = ["Cast", "Part", "Role", "marked_parts", "may_become_ssml", "parts_of"]


def parts_of(text: str, cast: Cast) -> Iterator[Part]:
    """A whole text's parts, in order."""
    return ssml_parts(text, cast) if is_ssml(text) else marked_parts(text, cast, cast.narrator)
