"""Text or phonemes to speech."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Never, TypedDict, Unpack

import numpy as np

from sonant.errors import InvalidInput
from sonant.jobs import Job, Step, Stepwise
from sonant.models.store import open_store
from sonant.settings import Settings
from sonant.speech.cast import Cast
from sonant.speech.narration import MODELS, Narration, SpeechSteps
from sonant.speech.pieces import PUNCTUATION
from sonant.speech.reading import Reading, check_length, mended
from sonant.speech.results import Chunk, Speech
from sonant.speech.text import Pause, Phonemizer, Sentence, Word, read_lexicon
from sonant.speech.text.parsing import parse
from sonant.speech.text.pronouncing import dictionary
from sonant.speech.text.spans import Document, Voice
from sonant.speech.voices import DEFAULT_VOICE, Voices
from sonant_models.kokoro import Kokoro

if TYPE_CHECKING:
    from sonant.speech.live import LiveSpeech


class ReadingOptions(TypedDict, total=False):
    voice: str
    """A name or a blend."""
    language: str | None
    """A tag such as `en-gb`. By default, the voice's own."""
    lexicon: Mapping[str, str] | None
    """Words, each with a respelling or its /phonemes/. They come before the lexicon of the settings."""
    markup: bool
    """False reads the text as it stands: nothing in it is Markdown, HTML, LaTeX, SSML or a mark."""


class SpeechOptions(ReadingOptions, total=False):
    speed: float
    sample_rate: int
    loudness: float | None
    """In LUFS. By default, text is spoken at -20, and phonemes are left as the model says them."""


class Synthesizer:
    """Speaks with Kokoro. One serves any number of threads, and loads the model when it first speaks.

    `markup` is the default for the option of that name.
    """

    def __init__(self, settings: Settings | None = None, *, markup: bool = True) -> None:
        self._markup = markup
        self._settings = settings = settings or Settings()
        dictionary.use_store(settings.home)
        self._phonemizer = Phonemizer(read_lexicon(settings.lexicon) if settings.lexicon else None)
        self.voices = Voices(settings)

    @cached_property
    def model(self) -> Kokoro:
        return Kokoro(open_store(self._settings))

    def warm_up(self) -> None:
        """Load the model and the front end now, so that the first real text does not wait for them."""
        self.synthesize("Ready to read.")

    def sentences(
        self, text: str | Document, **options: Unpack[ReadingOptions]
    ) -> Iterator[Sentence | Pause]:
        """The text's sentences and pauses, read as they are needed. Bad input raises at the call."""
        items = Job((), self._prepare_reading(text, options)).result()
        return (item for item in items if isinstance(item, Sentence | Pause))

    def reading_job(
        self, text: str | Document, *, explain: bool = False, **options: Unpack[ReadingOptions]
    ) -> Job[Never, Reading]:
        """`read` in steps. It needs no model."""

        def work() -> Stepwise[Reading]:
            phonemes, spoken, words = [], [], list[Word]()
            for item in (yield from self._prepare_reading(text, options)):
                if isinstance(item, Step):
                    yield item
                elif isinstance(item, Sentence):
                    phonemes.append(item.phonemes)
                    spoken.append(item.spoken)
                    words += item.words if explain else ()
            return Reading(" ".join(phonemes), " ".join(spoken), tuple(words) if explain else None)

        return Job((), work())

    def read(
        self, text: str | Document, *, explain: bool = False, **options: Unpack[ReadingOptions]
    ) -> Reading:
        """The plain words and the phonemes that `text` is spoken as. `explain` adds each word's rule."""
        return self.reading_job(text, explain=explain, **options).result()

    def phonemize(self, text: str, **options: Unpack[ReadingOptions]) -> str:
        """The phonemes that `text` is spoken as."""
        return self.read(text, **options).phonemes

    def speech_job(
        self,
        text: str | Document | None = None,
        *,
        phonemes: str | None = None,
        start: int = 0,
        **options: Unpack[SpeechOptions],
    ) -> Job[Chunk, None]:
        """`stream` in steps. Bad input raises before the first step that has a chunk."""

        def work() -> SpeechSteps:
            yield from (yield from self._prepare_speech(text, phonemes, start, options))

        return Job(MODELS, work())

    def stream(
        self,
        text: str | Document | Iterable[str] | None = None,
        *,
        phonemes: str | None = None,
        start: int = 0,
        **options: Unpack[SpeechOptions],
    ) -> Iterator[Chunk]:
        """The speech in chunks, each made when it is asked for. Bad input raises at the call.

        `text` may also be strings that are still arriving, such as a language model's reply. Among them,
        `sonant.FLUSH` has all the text before it spoken at once.
        `start` resumes a text at a word's offset. What comes before is not said, but its markup still counts.
        """
        if isinstance(text, str | Document | None) or phonemes is not None or start:
            return Job(MODELS, Job((), self._prepare_speech(text, phonemes, start, options)).result()).items()
        return self.live_job(**options).result().stream(text)

    def live_job(self, **options: Unpack[SpeechOptions]) -> "Job[Never, LiveSpeech]":
        """Start a speech for a caller who hands text over as it arrives, where `stream` would ask for it."""
        from sonant.speech.live import LiveSpeech

        def work() -> Stepwise[LiveSpeech]:
            narration = yield from self._narration(options)
            return LiveSpeech(narration, markup=options.get("markup", self._markup))

        return Job(MODELS, work())

    def synthesize(
        self,
        text: str | Document | Iterable[str] | None = None,
        *,
        phonemes: str | None = None,
        **options: Unpack[SpeechOptions],
    ) -> Speech:
        """All of `stream`'s chunks as one."""
        chunks = list(self.stream(text, phonemes=phonemes, **options))
        samples = np.concatenate([chunk.samples for chunk in chunks])
        return Speech(samples, chunks[0].sample_rate, tuple(word for chunk in chunks for word in chunk.words))

    def _prepare_reading(
        self, text: str | Document, options: ReadingOptions
    ) -> Stepwise[Iterator[Sentence | Pause | Voice | Step[Never]]]:
        _check_names(options, ReadingOptions)
        cast = Cast(self.voices, options.get("voice", DEFAULT_VOICE), options.get("language"))
        phonemizer = yield from self._phonemizer.lexicon_steps(options.get("lexicon") or {})
        document = self._document(text, cast, options)
        yield from phonemizer.check_steps(document, cast.narrator.language)
        return phonemizer.read(document, cast.narrator.language)

    def _prepare_speech(
        self, text: object, phonemes: str | None, start: int, options: SpeechOptions
    ) -> Stepwise[SpeechSteps]:
        if start and not (isinstance(text, str) and 0 < start <= len(text)):
            raise InvalidInput("start must be an offset within the text. Give a word's offset, or 0.")
        if (text is None) == (phonemes is None):
            raise InvalidInput("Give either text or phonemes" + (", not both." if text is not None else "."))
        narration = yield from self._narration(options)
        if not isinstance(text, str | Document):
            return narration.say_phonemes(self._checked(phonemes or ""))
        document = self._document(text, narration.cast, options)
        yield from narration.phonemizer.check_steps(document, narration.voice.language)
        return narration.say(document, start=start)

    def _narration(self, options: SpeechOptions) -> Stepwise[Narration]:
        _check_names(options, SpeechOptions)
        voice, language = options.get("voice", DEFAULT_VOICE), options.get("language")
        return Narration(
            self.model,
            (yield from self._phonemizer.lexicon_steps(options.get("lexicon") or {})),
            Cast(self.voices, voice, language, options.get("speed", 1.0)),
            options.get("sample_rate", Kokoro.SAMPLE_RATE),
            options.get("loudness"),
        )

    def _document(self, text: str | Document, cast: Cast, options: ReadingOptions) -> Document:
        if isinstance(text, Document):
            return text
        check_length(len(text))
        return parse(mended(text), cast, markup=options.get("markup", self._markup))

    def _checked(self, phonemes: str) -> str:
        check_length(len(phonemes))
        phonemes = re.sub(r"[^\S ]", " ", phonemes.rstrip("\r\n"))
        if not phonemes.strip(PUNCTUATION + " "):
            raise InvalidInput("The phonemes are empty. Give at least one sound.")
        if unknown := set(phonemes) - self.model.vocabulary.keys():
            raise InvalidInput(
                f"These symbols are not in Kokoro's alphabet: {', '.join(map(repr, sorted(unknown)[:10]))}. "
                "Give words as text, or see what /phonemize makes of them."
            )
        return phonemes


def _check_names(options: Mapping[str, object], known: type) -> None:
    if unknown := options.keys() - known.__annotations__.keys():
        raise TypeError(f"There is no option {min(unknown)!r}. They are {', '.join(known.__annotations__)}.")
