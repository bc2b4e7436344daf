"""The languages that Kokoro speaks. Each is a module, which is imported when its language is first used."""

import importlib
from functools import lru_cache
from importlib.util import find_spec
from typing import NamedTuple

from sonant.errors import InvalidInput
from sonant.speech.text.languages.base import Language

__all__ = ["LANGUAGES", "Language", "find_language"]


class Listing(NamedTuple):
    letter: str  # the first of its voices' names
    module: str  # its `BY_TAG` holds the language, and any regional variants
    other_tag: str | None = None
    library: str | None = None  # of the extra that it needs

    @property
    def is_installed(self) -> bool:
        return not self.library or bool(find_spec(self.library))


LANGUAGES: dict[str, Listing] = {
    "en-us": Listing("a", "english"),
    "en-gb": Listing("b", "english"),
    "es": Listing("e", "spanish"),
    "fr-fr": Listing("f", "french"),
    "hi": Listing("h", "hindi"),
    "it": Listing("i", "italian"),
    "pt-br": Listing("p", "portuguese"),
    "ja": Listing("j", "japanese", library="pyopenjtalk"),
    "zh": Listing("z", "mandarin", "cmn", "rjieba"),
}


@lru_cache(maxsize=64)
def find_language(name: str) -> Language:
    """The language that a tag (`en-US`, `pt_BR`, `fr`) or a voice's first letter stands for."""
    tag = name.strip().lower().replace("_", "-")
    for listed, (letter, module, other_tag, _) in LANGUAGES.items():
        if tag in (letter, other_tag) or tag.partition("-")[0] == listed.partition("-")[0]:
            by_tag: dict[str, Language] = importlib.import_module(f"{__name__}.{module}").BY_TAG
            return by_tag.get(tag, by_tag[listed])
    raise InvalidInput(f"Unknown language {name[:40]!r}. Use one of: {', '.join(LANGUAGES)}.")
