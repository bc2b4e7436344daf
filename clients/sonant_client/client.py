"""The sync and async clients. They only send and receive: each call is defined once, in `routes`."""

import asyncio
import functools
import inspect
import itertools
import time
from collections.abc import AsyncGenerator, AsyncIterable, Callable, Generator
from contextlib import aclosing, closing
from typing import Concatenate, Generic, ParamSpec, Self, TypeVar

import httpx

from sonant_client import routes
from sonant_client.connection import Call, Connection
from sonant_client.errors import InvalidRequest, error_for
from sonant_client.texts import checked, each_part

P = ParamSpec("P")
T = TypeVar("T")
R = TypeVar("R")
C = TypeVar("C")
H = TypeVar("H", bound=httpx.Client | httpx.AsyncClient)


def _method(route: Callable[P, Call[T]], run: Callable[[C, Call[T]], R]) -> Callable[Concatenate[C, P], R]:
    """Makes a client method from a route function, with the same name, signature and docstring."""

    def method(self: C, /, *args: P.args, **kwargs: P.kwargs) -> R:
        return run(self, route(*args, **kwargs))

    this = inspect.Parameter("self", inspect.Parameter.POSITIONAL_ONLY)
    signature = inspect.Signature([this, *inspect.signature(route).parameters.values()])
    functools.update_wrapper(method, route).__dict__["__signature__"] = signature
    return method


def _stream(client: "Client", call: Call[T]) -> Generator[T, None, None]:
    connection = client.connection
    if isinstance(parts := call.parts, AsyncIterable):
        raise InvalidRequest("An async iterable needs AsyncClient.")
    if parts is not None:
        if call.streams:
            from sonant_client import live

            yield from live.each(connection, call, parts)
            return
        call.text = "".join(map(checked, parts))
    with connection.request(client.http, call) as request:
        for attempt in itertools.count():
            try:
                response = client.http.send(request, stream=True)
                if response.is_success:
                    break
                response.read()
                time.sleep(connection.wait_before_retry(error_for(response), attempt))
            except httpx.RequestError as error:
                time.sleep(connection.wait_before_retry(error, attempt))
        with closing(response), connection.reading():
            call.reader.begin(response.headers)
            for data in response.iter_bytes():
                yield from call.reader.feed(data)
            yield from call.reader.finish()


async def _stream_async(client: "AsyncClient", call: Call[T]) -> AsyncGenerator[T, None]:
    connection = client.connection
    if (parts := call.parts) is not None:
        if call.streams:
            from sonant_client import live

            async with aclosing(live.each_async(connection, call, parts)) as results:
                async for result in results:
                    yield result
            return
        call.text = "".join([checked(text) async for text in each_part(parts)])
    with connection.request(client.http, call) as request:
        for attempt in itertools.count():
            try:
                response = await client.http.send(request, stream=True)
                if response.is_success:
                    break
                await response.aread()
                await asyncio.sleep(connection.wait_before_retry(error_for(response), attempt))
            except httpx.RequestError as error:
                await asyncio.sleep(connection.wait_before_retry(error, attempt))
        async with aclosing(response):
            with connection.reading():
                call.reader.begin(response.headers)
                async for data in response.aiter_bytes():
                    for result in call.reader.feed(data):
                        yield result
                for result in call.reader.finish():
                    yield result


def _single(client: "Client", call: Call[T]) -> T:
    (result,) = _stream(client, call)
    return result


async def _single_async(client: "AsyncClient", call: Call[T]) -> T:
    (result,) = [result async for result in _stream_async(client, call)]
    return result


class _Base(Generic[H]):
    _http_class: Callable[..., H]

    def __init__(
        self,
        url: str | None = None,
        *,
        api_key: str | None = None,
        timeout: float | None = None,
        retries: int = 2,
    ) -> None:
        self.connection = Connection(url, api_key, timeout, retries)
        self.http: H = self._http_class(**self.connection.httpx_options())


class Client(_Base[httpx.Client]):
    """Calls a Sonant server, and may be shared between threads.

    `url` defaults to SONANT_URL, then to http://127.0.0.1:8000, and `api_key` to SONANT_API_KEY.
    `timeout` is how many seconds to wait for data from the server. By default there is no limit, because
    a server's first call may download a model.
    """

    _http_class = httpx.Client

    def close(self) -> None:
        self.http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    embed = _method(routes.embed, _single)
    stream_windows = _method(routes.stream_windows, _stream)
    embed_text = _method(routes.embed_text, _single)
    classify = _method(routes.classify, _single)
    detect = _method(routes.detect, _single)
    teach = _method(routes.teach, _single)
    sounds = _method(routes.sounds, _single)
    remove_sound = _method(routes.remove_sound, _single)
    stream_events = _method(routes.stream_events, _stream)
    transcribe = _method(routes.transcribe, _single)
    stream_segments = _method(routes.stream_segments, _stream)
    subtitles = _method(routes.subtitles, _single)
    listen = _method(routes.listen, _stream)
    search = _method(routes.search, _single)
    describe_index = _method(routes.describe_index, _single)
    search_like = _method(routes.search_like, _single)
    hit_audio = _method(routes.hit_audio, _single)
    export_hit = _method(routes.export_hit, _single)
    duplicates = _method(routes.duplicates, _single)
    synthesize = _method(routes.synthesize, _single)
    stream_speech = _method(routes.stream_speech, _stream)
    stream_audio = _method(routes.stream_audio, _stream)
    save_speech = _method(routes.save_speech, _single)
    read = _method(routes.read, _single)
    phonemize = _method(routes.phonemize, _single)
    voices = _method(routes.voices, _single)
    models = _method(routes.models, _single)
    predict = _method(routes.predict, _single)
    health = _method(routes.health, _single)
    metrics = _method(routes.metrics, _single)


class AsyncClient(_Base[httpx.AsyncClient]):
    """`Client` for asyncio: await its calls, and read its streams with `async for`."""

    _http_class = httpx.AsyncClient

    async def aclose(self) -> None:
        await self.http.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.aclose()

    embed = _method(routes.embed, _single_async)
    stream_windows = _method(routes.stream_windows, _stream_async)
    embed_text = _method(routes.embed_text, _single_async)
    classify = _method(routes.classify, _single_async)
    detect = _method(routes.detect, _single_async)
    teach = _method(routes.teach, _single_async)
    sounds = _method(routes.sounds, _single_async)
    remove_sound = _method(routes.remove_sound, _single_async)
    stream_events = _method(routes.stream_events, _stream_async)
    transcribe = _method(routes.transcribe, _single_async)
    stream_segments = _method(routes.stream_segments, _stream_async)
    subtitles = _method(routes.subtitles, _single_async)
    listen = _method(routes.listen, _stream_async)
    search = _method(routes.search, _single_async)
    describe_index = _method(routes.describe_index, _single_async)
    search_like = _method(routes.search_like, _single_async)
    hit_audio = _method(routes.hit_audio, _single_async)
    export_hit = _method(routes.export_hit, _single_async)
    duplicates = _method(routes.duplicates, _single_async)
    synthesize = _method(routes.synthesize, _single_async)
    stream_speech = _method(routes.stream_speech, _stream_async)
    stream_audio = _method(routes.stream_audio, _stream_async)
    save_speech = _method(routes.save_speech, _single_async)
    read = _method(routes.read, _single_async)
    phonemize = _method(routes.phonemize, _single_async)
    voices = _method(routes.voices, _single_async)
    models = _method(routes.models, _single_async)
    predict = _method(routes.predict, _single_async)
    health = _method(routes.health, _single_async)
    metrics = _method(routes.metrics, _single_async)
