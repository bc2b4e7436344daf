"""The protocol: each function describes one call, and becomes a method of both clients."""

import base64
import io
import json
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, TypedDict, TypeVar, Unpack
from urllib.parse import quote

import numpy as np
from numpy.typing import NDArray

from sonant_client.connection import Call
from sonant_client.errors import InvalidRequest
from sonant_client.readers import Lines, Raw, Reader, ToFile, Whole
from sonant_client.results import (
    Chunk,
    Classification,
    Embedding,
    Health,
    Hit,
    Model,
    Result,
    Sound,
    Voice,
    Window,
    format_named,
    format_of,
    from_pcm,
)
from sonant_client.uploads import Audio

R = TypeVar("R", bound=Result)

SPEECH_RATE = 24_000
_NDJSON = {"Accept": "application/x-ndjson"}


class SpeechOptions(TypedDict, total=False):
    voice: str | None
    speed: float | None
    language: str | None
    sample_rate: int | None
    phonemes: str | None


def embed(audio: Audio, *, hop: float | None = None) -> Call[Embedding]:
    """The vector of a recording, and of each 10-second window. A window starts every `hop` seconds."""
    return Call("POST", "/embed", Whole(Embedding.model_validate_json), {"hop": hop}, audio)


def stream_windows(audio: Audio, *, hop: float | None = None) -> Call[Window]:
    """Each window of a recording, as soon as it is computed."""
    reader = Lines(Window.model_validate, is_last=lambda line: "duration" in line)
    return Call("POST", "/embed", reader, {"hop": hop}, audio, headers=_NDJSON)


def embed_text(texts: str | Iterable[str]) -> Call[NDArray[np.float32]]:
    """The vector of a text, or a row for each of several, in the same space as those of sounds."""

    def parse(data: bytes) -> NDArray[np.float32]:
        rows = json.loads(data)["embeddings"]
        return np.array(rows[0] if isinstance(texts, str) else rows, np.float32)

    return Call("POST", "/embed/text", Whole(parse), {"texts": _listed(texts)})


def classify(
    audio: Audio, labels: Iterable[str], *, hop: float | None = None, template: str | None = None
) -> Call[Classification]:
    """The probability of each label, for the whole recording and for each window."""
    fields = {"labels": _listed(labels), "hop": hop, "template": template}
    return Call("POST", "/classify", Whole(Classification.model_validate_json), fields, audio)


def search(text: str, *, limit: int | None = None) -> Call[list[Hit]]:
    """The places in the server's index that best match a description."""
    return Call("POST", "/search", _list_of(Hit, "hits"), {"text": text, "limit": limit})


def search_like(audio: Audio, *, limit: int | None = None) -> Call[list[Hit]]:
    """The places in the server's index that sound most like an example."""
    return Call("POST", "/search", _list_of(Hit, "hits"), {"limit": limit}, audio)


def hit_audio(hit: Hit) -> Call[Sound]:
    """The sound of a hit, as WAV."""
    query = hit.model_dump(include={"path", "start", "end"})
    return Call("GET", "/search/audio", Whole(Sound.from_wav), query=query)


def synthesize(
    text: str | None = None, *, format: str = "wav", **options: Unpack[SpeechOptions]
) -> Call[Sound]:
    """Speech for a text, or for `phonemes`, once it is all made."""
    reader = Whole(lambda data: Sound(data, format_named(format), options.get("sample_rate") or SPEECH_RATE))
    return Call("POST", "/synthesize", reader, {"text": text, "format": format, "stream": False, **options})


def stream_speech(text: str | None = None, **options: Unpack[SpeechOptions]) -> Call[Chunk]:
    """Speech as it is made: samples, with the times of their words."""

    def parse(line: dict[str, Any]) -> Chunk:
        samples = from_pcm(base64.b64decode(line["audio"]))
        return Chunk(
            samples=samples, sample_rate=options.get("sample_rate") or SPEECH_RATE, words=line["words"]
        )

    return Call(
        "POST", "/synthesize", Lines(parse), {"text": text, "format": "pcm", **options}, headers=_NDJSON
    )


def stream_audio(
    text: str | None = None, *, format: str = "mp3", **options: Unpack[SpeechOptions]
) -> Call[bytes]:
    """The bytes of one audio file, as the speech is made."""
    return Call("POST", "/synthesize", Raw(), {"text": text, "format": format, "stream": True, **options})


def save_speech(
    text: str | None, path: str | os.PathLike[str], **options: Unpack[SpeechOptions]
) -> Call[Path]:
    """Writes speech of any length in the format that `path` names. A failure leaves `path` as it was."""
    path = Path(path).expanduser()
    fields = {"text": text, "format": format_of(path, "wav"), "stream": False, **options}
    return Call("POST", "/synthesize", ToFile(path), fields)


def phonemize(text: str, *, voice: str | None = None, language: str | None = None) -> Call[str]:
    """The phonemes that `synthesize` would say."""
    reader = Whole(lambda data: str(json.loads(data)["phonemes"]))
    return Call("POST", "/phonemize", reader, {"text": text, "voice": voice, "language": language})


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


def _listed(texts: str | Iterable[str]) -> list[str]:
    return [texts] if isinstance(texts, str) else list(texts)


def _list_of(kind: type[R], key: str) -> Reader[list[R]]:
    return Whole(lambda data: [kind.model_validate(item) for item in json.loads(data)[key]])
