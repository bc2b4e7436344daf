"""Speaking a text while it is still being written, as a language model's reply is."""

import codecs
import re
from collections.abc import Iterable, Iterator

from sonant.errors import InvalidInput
from sonant.speech.dialogue import Part, marked_parts, may_become_ssml
from sonant.speech.narration import Narration
from sonant.speech.reading import check_length, checked_parts
from sonant.speech.results import Chunk
from sonant.speech.text.streaming import Stretches

# Whether a voice can read the text's script is judged on this much, so that no lone word is refused.
JUDGED_CHARACTERS = 200
REHEARSED_CHARACTERS = 300
_TELLING_CHARACTERS = 64  # by these it is known whether a text may be SSML


class LiveSpeech:
    """Call `feed` as text arrives, then `finish`. Use up each call's chunks before the next call."""

    def __init__(self, narration: Narration) -> None:
        self._narration = narration
        self._role = narration.cast.narrator
        self._stretches = Stretches(self._role.language)
        self._stretches_language = self._role.language
        self._characters = 0
        # JavaScript may cut a text between the two halves of an emoji.
        self._mender = codecs.getincrementaldecoder("utf-16-le")("replace")
        self._held: list[str] | None = []  # all of a text that may be SSML, which is read only when whole
        self._opening = ""
        self._judged = ""
        self._first: str | None = ""  # the text so far, until some of it has been said

    def feed(self, text: str) -> Iterator[Chunk]:
        """The speech of whatever `text` makes safe to say."""
        unread = self._taken(text)
        if self._first is not None:
            self._first = (self._first + unread)[:REHEARSED_CHARACTERS]
        while unread and (safe := "".join(self._stretches.feed(unread))):
            parts, unread = self._parts(safe), ""
            if self._role.language != self._stretches_language:
                # What follows the mark is cut anew, since each language has its own abbreviations.
                last = parts.pop().text
                safe, unread = safe[: len(safe) - len(last)], last + "".join(self._stretches.finish())
                self._stretches, self._stretches_language = (
                    Stretches(self._role.language),
                    self._role.language,
                )
            self._first = None
            yield from self._say(safe, parts, is_last=False)
        if self._first and len(self._first) < REHEARSED_CHARACTERS:
            self._rehearse(self._first)

    def finish(self, text: str = "") -> Iterator[Chunk]:
        """The speech of the rest, which ends with `text`."""
        unread, narration = self._taken(text), self._narration
        rest = "".join(self._held or self._stretches.finish()) + unread
        if self._held and rest.strip():
            yield from narration.say_text(rest, checked_parts(rest, narration.cast, narration.phonemizer))
        else:
            yield from self._say(rest, self._parts(rest), is_last=True)  # a reply may well be empty

    def stream(self, texts: Iterable[str]) -> Iterator[Chunk]:
        for text in texts:
            yield from self.feed(text)
        yield from self.finish()

    def _taken(self, text: str) -> str:
        """What there is now to read, which is nothing while the text may be SSML."""
        if not isinstance(text, str):
            raise InvalidInput(f"A stream of text must give strings, not {type(text).__name__}.")
        text = self._mender.decode(text.encode("utf-16-le", "surrogatepass"))
        self._characters += len(text)
        check_length(self._characters)
        if self._held is not None:
            self._held.append(text)
            self._opening = (self._opening + text).lstrip()[:_TELLING_CHARACTERS]
            if may_become_ssml(self._opening):
                return ""
            text, self._held = "".join(self._held), None
        return text

    def _rehearse(self, text: str) -> None:
        """Only the next word shows that a clause has ended. Its sound is made while that word is awaited."""
        following = " and so " if text[-1] in ",;" else " The rest "
        if re.search(r"\D[.!?,;]\Z", text) and Stretches(self._role.language).feed(text + following):
            self._narration.rehearse(text, marked_parts(text, self._narration.cast, self._role))

    def _parts(self, text: str) -> list[Part]:
        parts = list(marked_parts(text, self._narration.cast, self._role))
        self._role = parts[-1].role
        return parts

    def _say(self, text: str, parts: list[Part], *, is_last: bool) -> Iterator[Chunk]:
        self._judge_script(parts, is_last)
        return self._narration.say_text(text, parts, is_last=is_last)

    def _judge_script(self, parts: list[Part], is_last: bool) -> None:
        language = self._narration.cast.narrator.language
        if len(self._judged) < JUDGED_CHARACTERS:
            self._judged += "".join(part.text for part in parts if part.role.language == language)
            if (is_last or len(self._judged) >= JUDGED_CHARACTERS) and self._judged.strip():
                self._narration.phonemizer.check(self._judged, language)
