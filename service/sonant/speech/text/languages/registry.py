"""The languages that Kokoro speaks."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from sonant.errors import InvalidInput
from sonant.speech.text.languages import japanese, mandarin
from sonant.speech.text.parsing.markup import Run
from sonant.speech.text.tokenizing.tokens import Token


@dataclass(frozen=True, slots=True)
class Language:
    tag: str
    name: str
    voice: str  # one that speaks it
    espeak_voice: str
    scripts: tuple[str, ...] = ("LATIN",)  # as Unicode's character names begin
    # Finds the words and sounds of a language written without spaces. espeak gets only its Latin words.
    words: Callable[[Run], Iterator[Token]] | None = None

    @property
    def letter(self) -> str:
        """The first letter of its voices' names."""
        return self.voice[0]

    @property
    def is_english(self) -> bool:
        return self.tag.startswith("en")


LANGUAGES = {
    language.tag: language
    for language in (
        Language("en-us", "American English", "af_heart", "en-us"),
        Language("en-gb", "British English", "bf_emma", "en-gb-x-rp"),
        Language("es", "Spanish", "ef_dora", "es"),
        Language("fr-fr", "French", "ff_siwis", "fr"),
        Language("hi", "Hindi", "hf_alpha", "hi", ("DEVANAGARI", "LATIN")),
        Language("it", "Italian", "if_sara", "it"),
        Language("pt-br", "Brazilian Portuguese", "pf_dora", "pt-br"),
        Language(
            "ja", "Japanese", "jf_alpha", "en-us", ("CJK", "HIRAGANA", "KATAKANA", "LATIN"), japanese.words
        ),
        Language("zh", "Mandarin", "zf_xiaobei", "en-us", ("CJK", "LATIN"), mandarin.words),
    )
}
# The Spanish of the Americas has no θ. Where the money is pesos, that is what $ means.
_AMERICAN_SPANISH = {
    f"es-{region}": Language(tag, "Latin American Spanish", "ef_dora", "es-419")
    for tag, regions in [
        ("es-mx", "mx ar cl co cu do uy"),
        ("es-419", "419 us bo cr ec gt hn ni pa pe pr py sv ve"),
    ]
    for region in regions.split()
}
_ALIASES = {"en-uk": "en-gb", "en-au": "en-gb", "en-nz": "en-gb", "en-ie": "en-gb", "cmn": "zh"}


def find_language(name: str) -> Language:
    """The language that a tag (`en-US`, `pt_BR`, `fr`) or a voice's first letter stands for."""
    tag = name.strip().lower().replace("_", "-")
    tag = _ALIASES.get(tag, tag)
    if known := LANGUAGES.get(tag) or _AMERICAN_SPANISH.get(tag):
        return known
    for language in LANGUAGES.values():
        if tag == language.letter or tag.partition("-")[0] == language.tag.partition("-")[0]:
            return language
    raise InvalidInput(f"Unknown language {name[:40]!r}. Use one of: {', '.join(LANGUAGES)}.")
