"""The languages that Kokoro speaks."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from sonant.errors import InvalidInput
from sonant.speech.text import japanese, mandarin
from sonant.speech.text.markup import Run
from sonant.speech.text.tokens import Token


@dataclass(frozen=True, slots=True)
class Language:
    tag: str
    name: str
    letter: str  # the first letter of its voices' names
    espeak_voice: str
    scripts: tuple[str, ...] = ("LATIN",)  # as Unicode's character names begin
    # Finds the words and sounds of a language written without spaces. espeak gets only its Latin words.
    words: Callable[[Run], Iterator[Token]] | None = None

    @property
    def is_english(self) -> bool:
        return self.tag.startswith("en")


LANGUAGES = {
    language.tag: language
    for language in (
        Language("en-us", "American English", "a", "en-us"),
        Language("en-gb", "British English", "b", "en-gb-x-rp"),
        Language("es", "Spanish", "e", "es"),
        Language("fr-fr", "French", "f", "fr"),
        Language("hi", "Hindi", "h", "hi", ("DEVANAGARI", "LATIN")),
        Language("it", "Italian", "i", "it"),
        Language("pt-br", "Brazilian Portuguese", "p", "pt-br"),
        Language("ja", "Japanese", "j", "en-us", ("CJK", "HIRAGANA", "KATAKANA", "LATIN"), japanese.words),
        Language("zh", "Mandarin", "z", "en-us", ("CJK", "LATIN"), mandarin.words),
    )
}
_ALIASES = {"en-uk": "en-gb", "en-au": "en-gb", "en-nz": "en-gb", "en-ie": "en-gb", "cmn": "zh"}


def find_language(name: str) -> Language:
    """The language that a tag (`en-US`, `pt_BR`, `fr`) or a voice's first letter stands for."""
    tag = name.strip().lower().replace("_", "-")
    tag = _ALIASES.get(tag, tag)
    if tag in LANGUAGES:
        return LANGUAGES[tag]
    for language in LANGUAGES.values():
        if tag == language.letter or tag.partition("-")[0] == language.tag.partition("-")[0]:
            return language
    raise InvalidInput(f"Unknown language {name[:40]!r}. Use one of: {', '.join(LANGUAGES)}.")
