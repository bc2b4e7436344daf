"""The voices of one text."""

from dataclasses import dataclass, replace
from typing import Self

from sonant import limits
from sonant.errors import InvalidInput, LimitExceeded
from sonant.speech.text import find_language
from sonant.speech.voices import Style, Voices


@dataclass(frozen=True)
class Role:
    voice: str
    language: str
    speed: float

    def with_speed(self, speed: float) -> Self:
        return replace(self, speed=min(max(speed, limits.MIN_SPEED), limits.MAX_SPEED))


class Cast:
    """Each voice is looked up once. The narrator is the one that the request names."""

    def __init__(self, voices: Voices, voice: str, language: str | None = None, speed: float = 1.0) -> None:
        if not limits.MIN_SPEED <= speed <= limits.MAX_SPEED:
            raise InvalidInput(
                f"The speed must be from {limits.MIN_SPEED} to {limits.MAX_SPEED:g}, not {speed}."
            )
        self._voices = voices
        self._styles: dict[str, Style] = {}
        self._languages = {voice: find_language(language or voices.language_of(voice)).tag}
        self.narrator = Role(voice, self._languages[voice], speed)

    def with_voice(self, role: Role, voice: str) -> Role:
        """The language follows the voice."""
        if voice not in self._languages:
            if len(self._languages) >= limits.MAX_TEXT_VOICES:
                raise LimitExceeded(
                    f"The text has more than {limits.MAX_TEXT_VOICES} voices. Send it in parts."
                )
            self._languages[voice] = self._voices.language_of(voice)
        return replace(role, voice=voice, language=self._languages[voice])

    def style(self, voice: str) -> Style:
        if voice not in self._styles:
            self._styles[voice] = self._voices.style(voice)
        return self._styles[voice]
