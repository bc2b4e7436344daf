"""The SDK's calls. Each function describes one request, and becomes a method of both clients."""

import base64
import io
import json
import os
from collections.abc import AsyncIterable, Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, TypedDict, TypeVar, Unpack
from urllib.parse import quote

import numpy as np
from numpy.typing import NDArray

from sonant_client.blocks import LiveAudio
from sonant_client.connection import Call
from sonant_client.errors import InvalidRequest
from sonant_client.readers import Lines, Raw, Reader, ToFile, Whole, WholeSpeech
from sonant_client.results import (
    SPEECH_RATE,
    Chunk,
    Classification,
    Description,
    Detection,
    Duplicates,
    Embedding,
    Event,
    Health,
    Hit,
    Model,
    Notice,
    Reading,
    Report,
    Result,
    Sound,
    SoundEnded,
    SoundStarted,
    SoundWithdrawn,
    TaughtSound,
    Transcript,
    TranscriptSegment,
    Voice,
    Window,
    format_named,
    format_of,
    from_pcm,
)
from sonant_client.texts import Text
from sonant_client.uploads import Audio, sample_rate_of

T = TypeVar("T")
R = TypeVar("R", bound=Result)

_NDJSON = {"Accept": "application/x-ndjson"}
_REPORTS: dict[str, type[Result]] = {
    "started": SoundStarted,
    "event": SoundEnded,
    "withdrawn": SoundWithdrawn,
    "segment": TranscriptSegment,
    "notice": Notice,
}


class DetectOptions(TypedDict, total=False):
    examples: Mapping[str, Audio | list[Audio]] | None
    threshold: float | None
    template: str | None
    channel: int | None


class TranscribeOptions(TypedDict, total=False):
    sounds: bool | None
    channel: int | None


class SearchOptions(TypedDict, total=False):
    by: str | list[str] | None
    limit: int | None
    under: str | None
    min_duration: float | None
    max_duration: float | None


class ReadingOptions(TypedDict, total=False):
    voice: str | None
    language: str | None
    lexicon: Mapping[str, str] | None
    markup: bool | None


class SpeechOptions(ReadingOptions, total=False):
    speed: float | None
    sample_rate: int | None
    loudness: float | None
    bitrate: int | None
    phonemes: str | None
    start: int | None


def embed(audio: Audio, *, hop: float | None = None, channel: int | None = None) -> Call[Embedding]:
    """The vector of a recording, and of each 10-second window. A window starts every `hop` seconds."""
    return _upload("/embed", Whole(Embedding.model_validate_json), audio, hop=hop, channel=channel)


def stream_windows(audio: Audio, *, hop: float | None = None, channel: int | None = None) -> Call[Window]:
    """Each window of a recording, as soon as it is computed."""
    return _upload("/embed", _lines_of(Window), audio, hop=hop, channel=channel)


def embed_text(texts: str | Iterable[str]) -> Call[NDArray[np.float32]]:
    """The vector of a text, or a row for each of several, in the same space as those of sounds."""

    def parse(data: bytes) -> NDArray[np.float32]:
        rows = json.loads(data)["embeddings"]
        return np.array(rows[0] if isinstance(texts, str) else rows, np.float32)

    return Call("POST", "/embed/text", Whole(parse), {"texts": _listed(texts)})


def classify(
    audio: Audio,
    labels: Iterable[str] | None = None,
    *,
    hop: float | None = None,
    template: str | None = None,
    channel: int | None = None,
) -> Call[Classification]:
    """The probability of each label, for the whole recording and for each window."""
    reader = Whole(Classification.model_validate_json)
    return _upload(
        "/classify", reader, audio, labels=_labels(labels), hop=hop, template=template, channel=channel
    )


def detect(
    audio: Audio, labels: Iterable[str] | None = None, **options: Unpack[DetectOptions]
) -> Call[Detection]:
    """What happens when in a recording. With no labels and no examples, it names everyday sounds."""
    return _detect(Whole(Detection.model_validate_json), audio, labels, options)


def stream_events(
    audio: Audio, labels: Iterable[str] | None = None, **options: Unpack[DetectOptions]
) -> Call[Event]:
    """Each event of a recording, in order of start time, as soon as it is found."""
    return _detect(_lines_of(Event), audio, labels, options)


def listen(
    audio: LiveAudio,
    labels: Iterable[str] | None = None,
    *,
    words: bool = False,
    events: bool = True,
    threshold: float | None = None,
) -> Call[Report]:
    """Sounds, and with `words` the speech, as they happen in `(blocks, sample_rate)`."""

    def parse(line: dict[str, Any]) -> Any:
        kind = _REPORTS.get(line["type"])  # a newer server may have more
        return kind and kind.model_validate(line)

    if not (rate := sample_rate_of(audio)) or not isinstance(audio[0], Iterable | AsyncIterable):
        raise InvalidRequest("Live audio must be blocks of samples with their rate: (blocks, rate).")
    blocks = [audio[0]] if isinstance(audio[0], np.ndarray | bytes | bytearray) else audio[0]
    fields = {"labels": _labels(labels), "words": words, "events": events, "threshold": threshold}
    return Call("GET", "/listen", Lines(parse), {"sample_rate": rate, **fields}, blocks=blocks)


def transcribe(audio: Audio, **options: Unpack[TranscribeOptions]) -> Call[Transcript]:
    """The speech in a recording as text, with the times of its segments and words."""

    def parse(data: bytes) -> Transcript:
        body = json.loads(data)
        words = iter(body["words"])
        for segment in body["segments"]:  # the answer lists each word once, apart from its segment
            segment["words"], rest = [], len(segment["text"]) if segment["kind"] == "speech" else 0
            while rest > 0 and (word := next(words, None)):
                segment["words"].append(word)
                rest -= len(word["word"]) + 1
        return Transcript.model_validate(body)

    return _upload("/transcribe", Whole(parse), audio, **options)


def stream_segments(audio: Audio, **options: Unpack[TranscribeOptions]) -> Call[TranscriptSegment]:
    """Each segment of a recording's transcript, with its words, as soon as it is made."""
    return _upload("/transcribe", _lines_of(TranscriptSegment), audio, **options)


def subtitles(audio: Audio, *, format: str = "srt", **options: Unpack[TranscribeOptions]) -> Call[str]:
    """The text of a recording's `srt` or `vtt` file."""
    return _upload("/transcribe", Whole(bytes.decode), audio, format=format, **options)


def teach(
    name: str,
    clips: Audio | list[Audio],
    counter_examples: Audio | list[Audio] | None = None,
    *,
    replace: bool = False,
) -> Call[TaughtSound]:
    """Saves a sound on the server, and says how it did on clips held out."""
    parts = [("file", clip) for clip in _clips(clips)] + [("not", clip) for clip in _clips(counter_examples)]
    rates = [sample_rate_of(clip) or 0 for _, clip in parts]
    fields = {"name": name, "replace": replace, "sample_rates": rates}
    return Call("POST", "/sounds", Whole(TaughtSound.model_validate_json), fields, parts)


def sounds() -> Call[list[TaughtSound]]:
    """The sounds that the server has been taught."""
    return Call("GET", "/sounds", _list_of(TaughtSound, "sounds"))


def remove_sound(name: str) -> Call[list[TaughtSound]]:
    """Deletes a taught sound, and gives those that remain."""
    return Call("POST", "/sounds/remove", _list_of(TaughtSound, "sounds"), {"name": name})


def search(
    text: str | None = None,
    *,
    like: Audio | list[Audio] | None = None,
    **options: Unpack[SearchOptions],
) -> Call[list[Hit]]:
    """The moments in the server's index that best match a text, example sounds, or both."""
    fields: dict[str, object] = {"text": text, **options}
    examples = _clips(like)
    rates = set(map(sample_rate_of, examples))
    if len(rates) > 1:
        raise InvalidRequest("Examples must be all files, or all arrays of one sample rate.")
    if rates:
        fields["sample_rate"] = rates.pop()
    return Call("POST", "/search", _list_of(Hit, "hits"), fields, [("file", each) for each in examples])


def search_like(audio: Audio, **options: Unpack[SearchOptions]) -> Call[list[Hit]]:
    """The moments in the server's index that sound most like an example."""
    return search(like=[audio], **options)


def describe_index() -> Call[Description]:
    """What the server's index holds, and which files failed."""
    return Call("GET", "/search/index", Whole(Description.model_validate_json))


def duplicates() -> Call[list[Duplicates]]:
    """The indexed files that are copies, or the same sound in another format or at another level."""
    return Call("GET", "/search/duplicates", _list_of(Duplicates, "duplicates"))


def export_hit(hit: Hit) -> Call[bytes]:
    """The moment of a hit as the bytes of a WAV file, at its source's own rate, depth and channels."""
    query = hit.model_dump(include={"path", "start", "end"})
    return Call("GET", "/search/audio", Whole(bytes), query=query | {"original": True})


def hit_audio(hit: Hit) -> Call[Sound]:
    """The sound of a hit, as WAV."""
    query = hit.model_dump(include={"path", "start", "end"})
    return Call("GET", "/search/audio", Whole(Sound.from_wav), query=query)


def synthesize(
    text: Text | None = None, *, format: str = "wav", **options: Unpack[SpeechOptions]
) -> Call[Sound]:
    """Speech for a text, or for `phonemes`, once it is all made."""
    reader = WholeSpeech(format_named(format), options.get("sample_rate"))
    return Call("POST", "/synthesize", reader, {"format": format, "stream": False, **options}, text=text)


def stream_speech(text: Text | None = None, **options: Unpack[SpeechOptions]) -> Call[Chunk]:
    """Speech as it is made: samples, with the times of their words. `text` may still be arriving."""

    def parse(line: dict[str, Any]) -> Chunk:
        samples = from_pcm(base64.b64decode(line["audio"]))
        return Chunk(
            samples=samples, sample_rate=options.get("sample_rate") or SPEECH_RATE, words=line["words"]
        )

    return Call("POST", "/synthesize", Lines(parse), {"format": "pcm", **options}, text=text, headers=_NDJSON)


def stream_audio(
    text: Text | None = None, *, format: str = "mp3", **options: Unpack[SpeechOptions]
) -> Call[bytes]:
    """The bytes of one audio file, as the speech is made. `text` may still be arriving."""
    return Call("POST", "/synthesize", Raw(), {"format": format, "stream": True, **options}, text=text)


def save_speech(
    text: Text | None, path: str | os.PathLike[str], **options: Unpack[SpeechOptions]
) -> Call[Path]:
    """Writes speech of any length in the format that `path` names. A failure leaves `path` as it was."""
    path = Path(path).expanduser()
    fields = {"format": format_of(path, "wav"), "stream": False, **options}
    return Call("POST", "/synthesize", ToFile(path), fields, text=text)


def read(text: str, *, explain: bool | None = None, **options: Unpack[ReadingOptions]) -> Call[Reading]:
    """The plain words and the phonemes that `synthesize` would say. `explain` adds how each word was read."""
    return Call(
        "POST", "/phonemize", Whole(Reading.model_validate_json), {**options, "explain": explain}, text=text
    )


def phonemize(text: str, **options: Unpack[ReadingOptions]) -> Call[str]:
    """The phonemes that `synthesize` would say."""
    reader = Whole(lambda data: Reading.model_validate_json(data).phonemes)
    return Call("POST", "/phonemize", reader, options, text=text)


def voices() -> Call[list[Voice]]:
    """The voices that the server has."""
    return Call("GET", "/voices", _list_of(Voice, "voices"))


def models() -> Call[list[Model]]:
    """The server's networks."""
    return Call("GET", "/models", _list_of(Model, "models"))


def predict(model: str, inputs: Mapping[str, NDArray[Any]]) -> Call[dict[str, NDArray[Any]]]:
    """Runs one network on its own tensors."""
    arrays: dict[str, Any] = {name: np.asarray(array) for name, array in inputs.items()}
    if any(array.dtype.hasobject for array in arrays.values()):
        raise InvalidRequest("A model's inputs must be arrays of numbers.")
    archive = io.BytesIO()
    np.savez(archive, **arrays)
    reader = Whole(lambda data: dict(np.load(io.BytesIO(data), allow_pickle=False)))
    path = f"/models/{quote(model, safe='')}/predict"
    return Call(
        "POST", path, reader, body=archive.getvalue(), headers={"Content-Type": "application/octet-stream"}
    )


def health() -> Call[Health]:
    """The server's version and back end, and whether it has an index."""
    return Call("GET", "/health", Whole(Health.model_validate_json))


def metrics() -> Call[str]:
    """The server's metrics, in Prometheus's text format."""
    return Call("GET", "/metrics", Whole(bytes.decode))


def _upload(path: str, reader: Reader[T], audio: Audio, **fields: object) -> Call[T]:
    fields["sample_rate"] = sample_rate_of(audio)
    headers = _NDJSON if isinstance(reader, Lines) else {}
    return Call("POST", path, reader, fields, [("file", audio)], headers=headers)


def _detect(reader: Reader[T], audio: Audio, labels: Iterable[str] | None, options: DetectOptions) -> Call[T]:
    taught = (options.pop("examples", None) or {}).items()
    examples = [(label, clip) for label, clips in taught for clip in _clips(clips)]
    call = _upload(
        "/detect",
        reader,
        audio,
        labels=_labels(labels),
        example_labels=[label for label, _ in examples],
        example_sample_rates=[sample_rate_of(clip) or 0 for _, clip in examples],
        **options,
    )
    return replace(call, audio=[*call.audio, *(("examples", clip) for _, clip in examples)])


def _clips(clips: Audio | list[Audio] | None) -> list[Audio]:
    return [] if clips is None else clips if isinstance(clips, list) else [clips]


def _lines_of(kind: type[R]) -> Reader[R]:
    """Reads NDJSON results, up to the closing line that describes the whole recording."""
    return Lines(kind.model_validate, is_last=lambda line: "duration" in line)


def _labels(labels: Iterable[str] | None) -> list[str] | None:
    """Refuses an empty list, which a form would send as no labels, meaning the built-in vocabulary."""
    if labels is not None and not (labels := _listed(labels)):
        raise InvalidRequest("The list of labels is empty. Give some, or None for the built-in ones.")
    return labels


def _listed(texts: str | Iterable[str]) -> list[str]:
    return [texts] if isinstance(texts, str) else list(texts)


def _list_of(kind: type[R], key: str) -> Reader[list[R]]:
    return Whole(lambda data: [kind.model_validate(item) for item in json.loads(data)[key]])
