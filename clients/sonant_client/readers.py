"""Readers turn the bytes of an answer into results as they arrive, and do no networking themselves."""

import json
import secrets
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, Generic, TypeVar

from sonant_client.errors import ErrorBody, StreamInterrupted
from sonant_client.results import SPEECH_RATE, Sound

T = TypeVar("T")


class Reader(Generic[T]):
    def begin(self, headers: Mapping[str, str]) -> None:
        """Called when the answer starts."""

    def feed(self, data: bytes) -> Iterable[T]:
        """Takes the next bytes of the response, and returns the results that they complete."""
        raise NotImplementedError

    def finish(self) -> Iterable[T]:
        """Returns any results that remain when the response ends."""
        return ()

    def __enter__(self) -> None:
        """Called before the request is sent."""

    def __exit__(self, *exception: object) -> None:
        """Called last, however the call went."""


class Whole(Reader[T]):
    """Collects the whole response, and parses it into one result."""

    def __init__(self, parse: Callable[[bytes], T]) -> None:
        self._parse = parse
        self._pieces: list[bytes] = []

    def feed(self, data: bytes) -> Iterable[T]:
        self._pieces.append(data)
        return ()

    def finish(self) -> Iterable[T]:
        return [self._parse(b"".join(self._pieces))]


class WholeSpeech(Whole[Sound]):
    def __init__(self, format: str, sample_rate: int | None) -> None:
        super().__init__(lambda data: Sound(data, format, self._sample_rate))
        self._sample_rate = sample_rate or SPEECH_RATE

    def begin(self, headers: Mapping[str, str]) -> None:
        self._sample_rate = int(headers.get("x-sample-rate", self._sample_rate))


class Raw(Reader[bytes]):
    def feed(self, data: bytes) -> Iterable[bytes]:
        return [data]


class Lines(Reader[T]):
    """Parses each line of NDJSON into a result. `is_last` recognises the closing line, if there is one."""

    def __init__(
        self, parse: Callable[[dict[str, Any]], T], is_last: Callable[[dict[str, Any]], bool] | None = None
    ) -> None:
        self.parse = parse
        self._is_last = is_last
        self._complete = is_last is None
        self._unfinished = bytearray()

    def feed(self, data: bytes) -> Iterator[T]:
        # Split as bytes: httpx's iter_lines also breaks at U+2028, which the caller's words may hold.
        *ends, rest = data.split(b"\n")
        for end in ends:
            line = json.loads(self._unfinished + end)
            self._unfinished.clear()
            if "error" in line:
                raise StreamInterrupted(ErrorBody.model_validate(line).error.message)
            if self._is_last and self._is_last(line):
                self._complete = True
            else:
                yield self.parse(line)
        self._unfinished += rest

    def finish(self) -> Iterable[T]:
        if self._unfinished or not self._complete:
            raise StreamInterrupted("The server's answer stopped before its end.")
        return ()


class ToFile(Reader[Path]):
    """Writes the response to a temporary file, and renames that to `path` once it is complete."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._partial = path.with_name(f".sonant-{secrets.token_hex(4)}.part")

    def __enter__(self) -> None:
        try:
            self._file = self._partial.open("xb")
        except OSError as error:
            error.filename = str(self._path)
            raise

    def feed(self, data: bytes) -> Iterable[Path]:
        self._file.write(data)
        return ()

    def finish(self) -> Iterable[Path]:
        self._file.close()
        return [self._partial.replace(self._path)]

    def __exit__(self, *exception: object) -> None:
        self._partial.unlink(missing_ok=True)
        self._file.close()
