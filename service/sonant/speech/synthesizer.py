"""Text or phonemes to speech."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, TypedDict, Unpack

import numpy as np

from sonant.errors import InvalidInput
from sonant.models.store import open_store
from sonant.settings import Settings
from sonant.speech.dialogue import Cast
from sonant.speech.narration import Narration
from sonant.speech.pieces import PUNCTUATION
from sonant.speech.reading import Reading, check_length, checked_parts, mended, read_part
from sonant.speech.results import Chunk, Speech
from sonant.speech.text import Pause, Phonemizer, Sentence, read_lexicon
from sonant.speech.text.pronouncing import dictionary
from sonant.speech.voices import DEFAULT_VOICE, Voices
from sonant_models.kokoro import Kokoro

if TYPE_CHECKING:
    from sonant.speech.live import LiveSpeech

SENTENCES_PER_READING = 50


class ReadingOptions(TypedDict, total=False):
    voice: str
    """A name or a blend."""
    language: str | None
    """A tag such as `en-gb`. By default, the voice's own."""
    lexicon: Mapping[str, str] | None
    """Words, each with a respelling or its /phonemes/. They come before the lexicon of the settings."""


class SpeechOptions(ReadingOptions, total=False):
    speed: float
    sample_rate: int
    loudness: float | None
    """In LUFS. By default, text is spoken at -20, and phonemes are left as the model says them."""


class Synthesizer:
    """Speaks with Kokoro. One serves any number of threads, and loads the model when it first speaks."""

    def __init__(self, settings: Settings | None = None) -> None:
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

    def sentences(self, text: str, **options: Unpack[ReadingOptions]) -> Iterator[Sentence | Pause]:
        """The text's sentences and pauses, read as they are needed. Bad input raises at the call."""
        _check_names(options, ReadingOptions)
        cast = Cast(self.voices, options.get("voice", DEFAULT_VOICE), options.get("language"))
        phonemizer = self._phonemizer_with(options.get("lexicon"))
        text = mended(text)
        parts = checked_parts(text, cast, phonemizer)
        return (item for part in parts if part.text.strip() for item in read_part(part, text, phonemizer))

    def stream_reading(self, text: str, **options: Unpack[ReadingOptions]) -> Iterator[Reading]:
        """`read`, some sentences at a time."""
        sentences = (item for item in self.sentences(text, **options) if isinstance(item, Sentence))
        while batch := list(islice(sentences, SENTENCES_PER_READING)):
            yield Reading.joined(batch)

    def read(self, text: str, **options: Unpack[ReadingOptions]) -> Reading:
        """The plain words and the phonemes that `text` is spoken as."""
        return Reading.joined(self.stream_reading(text, **options))

    def phonemize(self, text: str, **options: Unpack[ReadingOptions]) -> str:
        """The phonemes that `text` is spoken as."""
        return self.read(text, **options).phonemes

    def stream(
        self,
        text: str | Iterable[str] | None = None,
        *,
        phonemes: str | None = None,
        start: int = 0,
        **options: Unpack[SpeechOptions],
    ) -> Iterator[Chunk]:
        """The speech in chunks, each made when it is asked for. Bad input raises at the call.

        `text` may also be strings that are still arriving, such as a language model's reply.
        `start` resumes a text at a word's offset. What comes before is not said, but its markup still counts.
        """
        if start and not (isinstance(text, str) and 0 < start <= len(text)):
            raise InvalidInput("start must be an offset within the text. Give a word's offset, or 0.")
        if text is not None and phonemes is None:
            if not isinstance(text, str):
                return self.live(**options).stream(text)
            narration, text = self._narration(options), mended(text)
            parts = checked_parts(text, narration.cast, narration.phonemizer)
            return narration.say_text(text, parts, start=start)
        if text is None and phonemes is not None:
            return self._narration(options).say_phonemes(self._checked(phonemes))
        raise InvalidInput("Give either text or phonemes" + (", not both." if text is not None else "."))

    def live(self, **options: Unpack[SpeechOptions]) -> "LiveSpeech":
        """For a caller who hands text over as it arrives, where `stream` would ask for it."""
        from sonant.speech.live import LiveSpeech

        return LiveSpeech(self._narration(options))

    def synthesize(
        self,
        text: str | Iterable[str] | None = None,
        *,
        phonemes: str | None = None,
        **options: Unpack[SpeechOptions],
    ) -> Speech:
        """All of `stream`'s chunks as one."""
        chunks = list(self.stream(text, phonemes=phonemes, **options))
        samples = np.concatenate([chunk.samples for chunk in chunks])
        return Speech(samples, chunks[0].sample_rate, tuple(word for chunk in chunks for word in chunk.words))

    def _narration(self, options: SpeechOptions) -> Narration:
        _check_names(options, SpeechOptions)
        voice, language = options.get("voice", DEFAULT_VOICE), options.get("language")
        return Narration(
            self.model,
            self._phonemizer_with(options.get("lexicon")),
            Cast(self.voices, voice, language, options.get("speed", 1.0)),
            options.get("sample_rate", Kokoro.SAMPLE_RATE),
            options.get("loudness"),
        )

    def _phonemizer_with(self, lexicon: Mapping[str, str] | None) -> Phonemizer:
        return self._phonemizer.with_lexicon(lexicon) if lexicon else self._phonemizer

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
