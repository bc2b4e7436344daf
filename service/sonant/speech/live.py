"""Speaking a text while it is still being written, as a language model's reply is."""

import codecs
from collections.abc import Callable, Iterable, Iterator

from sonant.errors import InvalidInput
from sonant.jobs import Job, Step, Stepwise
from sonant.speech.narration import MODELS, Narration, SpeechSteps
from sonant.speech.reading import check_length
from sonant.speech.results import Chunk
from sonant.speech.signals import FLUSH, QUIET
from sonant.speech.text.parsing import may_become_ssml, parse, thoughts
from sonant.speech.text.parsing.documents import Markdown, PlainText
from sonant.speech.text.punctuation import ENDS, SENTENCE_ENDS
from sonant.speech.text.spans import STEP_CHARACTERS, Document, Text, Voice
from sonant.speech.text.streaming import Stretches

# Whether a voice can read the text's script is judged on this much, so that no lone word is refused.
JUDGED_CHARACTERS = 200
REHEARSED_CHARACTERS = 300
_TELLING_CHARACTERS = 64  # by these it is known whether a text may be SSML


class LiveSpeech:
    """Call `feed` as text arrives, then `finish`. Run each call's job to its end before the next call."""

    def __init__(self, narration: Narration, *, markup: bool) -> None:
        self._narration, self._markup = narration, markup
        self._stretches = self._new_stretches()
        self._characters = 0
        # JavaScript may cut a text between the two halves of an emoji.
        self._mender = codecs.getincrementaldecoder("utf-16-le")("replace")
        self._held: list[str] | None = [] if markup else None  # SSML is read only when it is whole
        self._opening = ""
        self._judged = ""
        self._after_thought = False
        self._first: str | None = ""  # the text so far, until some of it has been said

    def feed(self, text: str) -> Job[Chunk, None]:
        """The speech of whatever `text` makes safe to say. It may be FLUSH or QUIET."""
        if text is FLUSH or text is QUIET:
            return Job(MODELS, self._release(Stretches.flush if text is FLUSH else Stretches.settle))
        return Job(MODELS, self._feed(text))

    def finish(self, text: str = "") -> Job[Chunk, None]:
        """The speech of the rest, which ends with `text`."""
        return Job(MODELS, self._finish(text))

    def stream(self, texts: Iterable[str]) -> Iterator[Chunk]:
        for text in texts:
            yield from self.feed(text).items()
        yield from self.finish().items()

    def _feed(self, text: str) -> SpeechSteps:
        text = self._taken(text)
        if self._first is not None:
            self._first = (self._first + text)[:REHEARSED_CHARACTERS]
        if self._markup and not self._after_thought and thoughts.opening_thought_end(text):
            self._stretches.await_thought_end()
        for start in range(0, len(text), STEP_CHARACTERS):
            if start:
                yield Step()
            yield from self._say("".join(self._stretches.feed(text[start : start + STEP_CHARACTERS])))
        if self._first and len(self._first) < REHEARSED_CHARACTERS:
            self._rehearse(self._first)

    def _release(self, release: Callable[[Stretches], list[str]]) -> SpeechSteps:
        if self._held is None:
            while released := "".join(release(self._stretches)):  # a new language takes some of it back
                yield from self._say(released)
        elif (ssml := "".join(self._held)).rstrip().endswith("</speak>"):
            self._held, self._opening, self._first = [], "", None
            yield from self._narration.say((yield from self._whole(ssml)), is_last=False)

    def _say(self, safe: str) -> SpeechSteps:
        while safe:
            voice = yield from self._scan(self._document(safe, continues=True), is_last=False)
            changes_language, unread = voice.language != self._narration.voice.language, ""
            if changes_language:
                # What follows the mark is cut anew, since each language has its own abbreviations.
                safe, unread = safe[: voice.end], safe[voice.end :] + "".join(self._stretches.finish())
            self._first = None
            yield from self._narration.say(self._document(safe, continues=True), is_last=False)
            self._narration.voice = voice
            self._after_thought = self._after_thought or bool(thoughts.closers().search(safe))
            if changes_language:
                self._stretches = self._new_stretches()
            safe = "".join(self._stretches.feed(unread)) if unread else ""

    def _finish(self, text: str) -> SpeechSteps:
        unread, narration = self._taken(text), self._narration
        rest = "".join(self._held or self._stretches.finish()) + unread
        if self._held and rest.strip():
            document = yield from self._whole(rest)
        else:
            document = self._document(rest, continues=False)  # a reply may well be empty
            yield from self._scan(document, is_last=True)
        yield from narration.say(document)

    def _whole(self, text: str) -> Stepwise[Document]:
        document = parse(text, self._narration.cast)
        yield from self._narration.phonemizer.check_steps(document, self._narration.voice.language)
        return document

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
        following = " The rest " if text[-1] in SENTENCE_ENDS else " and so "
        if text[-1] in ENDS and not text[-2:-1].isdigit() and self._new_stretches().feed(text + following):
            self._narration.rehearse(self._document(text, continues=True))

    def _scan(self, document: Document, *, is_last: bool) -> Stepwise[Voice]:
        """Raise if a mark is wrong or the narrator cannot read the script. Returns the last voice."""
        voice, language = self._narration.voice, self._narration.cast.narrator.language
        is_judged = len(self._judged) >= JUDGED_CHARACTERS
        for span in document.paced_spans():
            if isinstance(span, Step):
                yield span
            elif isinstance(span, Voice):
                voice = span
            elif isinstance(span, Text) and voice.language == language:
                self._judged += span.text if len(self._judged) < STEP_CHARACTERS else ""
        if not is_judged and (is_last or len(self._judged) >= JUDGED_CHARACTERS) and self._judged.strip():
            self._narration.phonemizer.check(self._judged, language, markup=False)
        return voice

    def _document(self, text: str, *, continues: bool) -> Document:
        if not self._markup:
            return PlainText(text, continues=continues)
        cast, voice = self._narration.cast, self._narration.voice
        return Markdown(text, cast, voice, continues=continues, after_thought=self._after_thought)

    def _new_stretches(self) -> Stretches:
        return Stretches(self._narration.voice.language, markup=self._markup)
