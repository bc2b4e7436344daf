"""Each limit, just below and far above, under a cap on memory and time. The server is started here.

Work that takes hours, such as a day of audio or a long book, passes once its stream has begun.
The upload trials write 4 GiB to the temporary folder.
"""

import argparse
import http.client
import io
import json
import select
import sys
import tempfile
import threading
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import httpx
import numpy as np
import psutil

from harness import print_table, timed
from loopback import Server
from recordings import recording, silence
from robustness import serving_every_route
from sonant import limits
from sonant.limits import MIB

NDJSON = {"Accept": "application/x-ndjson"}
MAX_MEMORY_MB = 3000
SECONDS_TO_ACCEPT = 300
SECONDS_TO_REFUSE = 30

Request = Callable[[Server], int]


def post(path: str, **request: Any) -> Request:
    def send(server: Server) -> int:
        with server.http.stream("POST", path, **request, timeout=SECONDS_TO_ACCEPT) as reply:
            return reply.status_code

    return send


def padded(path: str, head: bytes, size: int, *, declared: bool) -> Request:
    """`head`, then spaces up to `size`. As curl does, it stops sending once the server has answered."""

    def send(server: Server) -> int:
        connection = http.client.HTTPConnection("127.0.0.1", server.http.base_url.port, SECONDS_TO_ACCEPT)

        def blocks() -> Iterator[bytes]:
            yield head
            for sent in range(len(head), size, MIB):
                if select.select([connection.sock], [], [], 0)[0]:
                    return
                yield b" " * min(MIB, size - sent)

        connection.request("POST", path, blocks(), {"Content-Length": str(size)} if declared else {})
        with connection.getresponse() as reply:
            connection.close()
            return reply.status

    return send


def without_length(flac: bytes) -> bytes:
    """As an encoder that writes to a pipe leaves it: the header's 36-bit count of samples is zero."""
    return flac[:21] + bytes([flac[21] & 0xF0, 0, 0, 0, 0]) + flac[26:]


def zeros_npz(name: str, shape: tuple[int, ...]) -> bytes:
    file = io.BytesIO()
    with (
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open(f"{name}.npy", "w", force_zip64=True) as member,
    ):
        np.save(member, np.broadcast_to(np.float32(0), shape))
    return file.getvalue()


def trials() -> Iterator[tuple[str, Request, int, Request, int]]:
    """A limit, a request just below it with its status, and one far above with its status."""
    clip = recording(1)

    def embed(audio: bytes, query: str = "") -> Request:
        return post(f"/embed{query}", content=audio, headers=NDJSON)

    def wav(rate: int = 8000, channels: int = 1) -> Request:
        return embed(silence(0.5, rate, channels, "WAV"))

    def say(text: str = "Hi.", **fields: object) -> Request:
        return post("/synthesize", content=json.dumps({"text": text, "format": "pcm", **fields}))

    def classify(labels: int) -> Request:
        return post("/classify", files={"file": clip}, data={"labels": [f"s{n}" for n in range(labels)]})

    def texts(*items: str) -> Request:
        return post("/embed/text", json={"texts": items})

    def search(hits: int) -> Request:
        return post("/search", json={"text": "rain", "limit": hits})

    def predict(size: int) -> Request:
        return post("/models/clap_audio/predict", content=zeros_npz("x", (size // 4096, 1024)))

    for declared, how in [(True, "with Content-Length"), (False, "chunked")]:
        for name, path, head, most in [
            ("upload", "/embed", clip, limits.MAX_UPLOAD_BYTES),
            ("JSON", "/phonemize", b'{"text": "Hi."}', limits.MAX_JSON_BYTES),
        ]:
            below, above = (padded(path, head, size, declared=declared) for size in (most, 4 * most))
            yield f"{name}, {how}", below, 200, above, 413
    day, days = silence(limits.MAX_AUDIO_SECONDS - 1), silence(4 * limits.MAX_AUDIO_SECONDS)
    yield "duration", embed(day), 200, embed(days), 413
    yield "duration, not in the header", embed(without_length(day)), 200, embed(without_length(days)), 413
    hour = silence(limits.MAX_WINDOWS * limits.MIN_HOP_SECONDS * 10)
    fine = f"?hop={limits.MIN_HOP_SECONDS}"
    yield (
        "windows in one reply (below: streamed)",
        embed(hour, fine),
        200,
        post(f"/embed{fine}", content=hour),
        413,
    )
    yield "hop", embed(clip, fine), 200, embed(clip, "?hop=0.000001"), 400
    yield "channels", wav(channels=limits.MAX_CHANNELS), 200, wav(channels=500), 413
    yield "highest rate", wav(limits.MAX_SAMPLE_RATE), 200, wav(20 * limits.MAX_SAMPLE_RATE), 413
    yield "lowest rate", wav(limits.MIN_SAMPLE_RATE), 200, wav(10), 413
    book = "A short line.   " * (limits.MAX_TEXT_CHARACTERS // 16)
    yield "text to speak", say(book), 200, say(book * 6), 413
    yield "slowest speed", say(speed=limits.MIN_SPEED), 200, say(speed=1e-6), 400
    yield "rate of speech", say(sample_rate=limits.MAX_SPEECH_RATE), 200, say(sample_rate=10**9), 400
    yield "pause", say(f"Hi. [pause:{limits.MAX_PAUSE_SECONDS}s]"), 200, say("Hi. [pause:999999s]"), 400
    below, above = ("+".join(["default"] * n) for n in (limits.MAX_BLEND_VOICES, 100_000))
    yield "voices in a blend", say(voice=below), 200, say(voice=above), 413
    yield "labels", classify(limits.MAX_LABELS), 200, classify(100_000), 413
    yield "texts", texts(*["rain"] * limits.MAX_TEXTS), 200, texts(*["rain"] * 3_000_000), 413
    yield "one text's length", texts("rain " * 500), 200, texts("rain " * 5_000_000), 413
    yield "hits", search(limits.MAX_HITS), 200, search(10**9), 400
    # No model takes a tensor this large: below the limit it is read, and refused for its name and shape.
    yield "tensors", predict(limits.MAX_TENSOR_BYTES - MIB), 400, predict(16 * limits.MAX_TENSOR_BYTES), 413


def attempt(server: Server, request: Request, expected: int, max_seconds: float) -> str:
    """Runs it while a watcher kills the server at the memory cap."""
    process, ended, peaks = psutil.Process(server.process.pid), threading.Event(), []

    def watch() -> None:
        while not peaks or (peaks[-1] < MAX_MEMORY_MB and not ended.wait(0.01)):
            peaks.append(process.memory_info().rss / 1e6)
        if peaks[-1] >= MAX_MEMORY_MB:
            server.process.kill()

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        seconds, status = timed(request, server)
    except (httpx.TransportError, OSError) as error:
        return f"FAULT: {type(error).__name__} at {max(peaks):.0f} MB"
    finally:
        ended.set()
        watcher.join()
    verdict = "" if status == expected and seconds <= max_seconds else "FAULT: "
    return f"{verdict}{status}, {seconds:.2f} s, +{max(peaks) - peaks[0]:.0f} MB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="?", default="", help="try only the limits whose name holds this")
    only = parser.parse_args().only
    results = []

    def rows(server: Server) -> Iterator[tuple[str, ...]]:
        for name, below, accepted, above, refused in trials():
            if only in name:
                results.append(attempt(server, below, accepted, SECONDS_TO_ACCEPT))
                # A body of unknown length cannot be refused until the limit's worth has come.
                patience = SECONDS_TO_ACCEPT if name == "upload, chunked" else SECONDS_TO_REFUSE
                results.append(attempt(server, above, refused, patience))
                yield name, *results[-2:]

    with tempfile.TemporaryDirectory() as folder, serving_every_route(Path(folder)) as server:
        print_table(["limit", "just below", "far above"], rows(server))
    sys.exit(not results or any("FAULT" in result for result in results))


if __name__ == "__main__":
    main()
