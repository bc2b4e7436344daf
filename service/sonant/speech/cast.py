"""The voices of one speech."""

import re
from dataclasses import replace
from difflib import get_close_matches
from functools import cached_property

from sonant import limits
from sonant.errors import InvalidInput, LimitExceeded
from sonant.speech import published_voices
from sonant.speech.blends import parse_blend
from sonant.speech.text import find_language
from sonant.speech.text.spans import Voice
from sonant.speech.voices import Style, Voices


class Cast:
    """Looks each voice up once. The narrator is the one that the request names."""

    def __init__(self, voices: Voices, name: str, language: str | None = None, speed: float = 1.0) -> None:
        if not limits.MIN_SPEED <= speed <= limits.MAX_SPEED:
            raise InvalidInput(
                f"The speed must be from {limits.MIN_SPEED} to {limits.MAX_SPEED:g}, not {speed}."
            )
        self._voices = voices
        self._styles: dict[str, Style] = {}
        self._languages = {name: find_language(language or voices.language_of(name)).tag}
        self.narrator = Voice(name, self._languages[name], speed)

    def has(self, name: str) -> bool:
        """Whether this is a voice, or a blend of voices, that is installed or can be downloaded."""
        try:
            return all(term in self._names for term, _ in parse_blend(name, self._names))
        except (InvalidInput, LimitExceeded):
            return False

    def resembles(self, name: str) -> bool:
        """Whether this starts like a voice's name, perhaps mistyped, and not like a word such as "calm"."""
        word = re.split(r"[(+,]", name.lower()[:80])[0]
        alike = [known for known in self._names if known[:1] == word[:1] and abs(len(known) - len(word)) < 2]
        return bool(re.match(r"[a-z][fm]_", word) or get_close_matches(word, alike, cutoff=0.75))

    def with_name(self, voice: Voice, name: str) -> Voice:
        """`voice` with another speaker, whose language it takes."""
        if name not in self._languages:
            if len(self._languages) >= limits.MAX_TEXT_VOICES:
                raise LimitExceeded(
                    f"The text has more than {limits.MAX_TEXT_VOICES} voices. Send it in parts."
                )
            self._languages[name] = self._voices.language_of(name)
        return replace(voice, name=name, language=self._languages[name])

    def style(self, name: str) -> Style:
        if name not in self._styles:
            self._styles[name] = self._voices.style(name)
        return self._styles[name]

    @cached_property
    def _names(self) -> set[str]:
        return {voice.name for voice in self._voices}.union(published_voices.NAMES)
