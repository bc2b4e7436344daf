"""The readings that a word can have, and the parts of speech that each can be."""

from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

from sonant.speech.text.pronouncing import dictionary
from sonant.speech.text.pronouncing.dictionary import USUAL

TAGS = ("VERB", "PAST", "PARTICIPLE", "NOUN", "NAME", "ADJ", "ADV", "OTHER")
_TAGS_BY_KEY = {
    "VERB": ("VERB", "PAST", "PARTICIPLE"),
    "VBD": ("PAST", "PARTICIPLE"),
    "NOUN": ("NOUN", "NAME"),
    "ADJ": ("ADJ",),
    "ADV": ("ADV",),
}


class Variant(NamedTuple):
    name: str  # a sense, or its first part of speech
    tags: tuple[str, ...]
    phonemes: str


@lru_cache(maxsize=16384)
def variants(word: str, british: bool = False) -> tuple[Variant, ...]:
    """The readings of a word in small letters, or none if it has only one."""
    if word in senses():
        return tuple(
            Variant(
                name,
                TAGS if tags == "*" else tuple(tags.split(",")),
                dictionary.written_entry(word, cells, british)[USUAL],
            )
            for name, tags, *cells in senses()[word]
        )
    entry = dictionary.look_up(word, british) or {}
    keys = {tag: key for key, tags in _TAGS_BY_KEY.items() if key in entry for tag in tags}
    if not keys:
        return ()
    tags_by_sound: dict[str, list[str]] = {}
    for tag in TAGS:
        tags_by_sound.setdefault(entry[keys.get(tag, USUAL)], []).append(tag)
    found = tuple(Variant(tags[0], tuple(tags), phonemes) for phonemes, tags in tags_by_sound.items())
    return found if len(found) > 1 else ()


@cache
def senses() -> dict[str, list[list[str]]]:
    """Each word's lines of senses.tsv."""
    table: dict[str, list[list[str]]] = {}
    for line in Path(__file__).with_name("senses.tsv").read_text("utf-8").splitlines():
        if not line.startswith("#"):
            word, *cells = line.split("\t")
            table.setdefault(word, []).append(cells)
    return table
