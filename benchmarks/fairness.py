"""How long does a short request wait beside two of the largest that the limits allow?

Usage: python benchmarks/fairness.py [NAME ...]

For each kind of heavy request, two are sent to a server with two workers. For some seconds, "Hello." is then
spoken again and again. The wait is its longest time, less its time on an idle server. It is counted in
pieces: the time of the longest piece of speech, while another is made beside it. Then the two clients hang
up, and the server must fall idle. Last, many long speeches go to a server with one worker.
"""

import io
import json
import socket
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import partial

import httpx
import numpy as np
import psutil
import soundfile

from harness import print_table
from loopback import Server, serving
from sonant import limits

WATCHED_SECONDS = 8
MAX_PIECES = 2.5
CROWD = 16
LONG_SENTENCE = (
    "The old miller walked down to the river " + "and waited by the wheel for the boat " * 5 + "again. "
)


def repeated(text: str, characters: int = limits.MAX_TEXT_CHARACTERS - 100) -> str:
    return text * (characters // len(text))


def speech(text: str, path: str = "/synthesize", **fields: object) -> dict[str, object]:
    return {"url": path, "content": json.dumps({"text": text, **fields}, ensure_ascii=False)}


def recording(path: str, level: float, **fields: object) -> dict[str, object]:
    file, minute = io.BytesIO(), np.random.default_rng(0).normal(0, level, 8000 * 60)
    with soundfile.SoundFile(file, "w", 8000, 1, format="FLAC") as sound:
        for _ in range(120):
            sound.write(minute)
    return {"url": path, "files": {"file": file.getvalue()}, "data": fields}


def captions() -> list[str]:
    return [f"{n} {'a dog barks at the gate ' * 70}" for n in range(limits.MAX_TEXTS)]


HEAVY: dict[str, Callable[[], dict[str, object]]] = {
    "prose": lambda: speech(repeated(LONG_SENTENCE)),
    "mandarin": lambda: speech(repeated("今天天气很好，我们去公园散步。"), language="zh"),
    "ssml": lambda: speech(f"<speak>{repeated('<s>It was <emphasis>late</emphasis>.</s>')}</speak>"),
    "markdown": lambda: speech(repeated("- **Go** to [the mill](https://example.com), `x = 1`.\n")),
    "marks": lambda: speech(repeated("[speed:1.1] Yes. [pause:0.1s] ")),
    "one word": lambda: speech(repeated("a")),
    "hidden text": lambda: speech(f"<think>{repeated('Well, maybe. ')}</think> Yes."),
    "no words": lambda: speech(repeated("... ")),
    "phonemize": lambda: speech(repeated("It cost $4.50 on 3/4/2020. "), "/phonemize"),
    "embed": lambda: recording("/embed", 0.1, hop=0.5),
    "detect": lambda: recording("/detect", 0.1),
    "detect in silence": lambda: recording("/detect", 0),
    "texts": lambda: {"url": "/embed/text", "json": {"texts": captions()}},
    "labels": lambda: recording("/classify", 0.1, labels=[text[:200] for text in captions()[:900]]),
}


@contextmanager
def open_request(server: Server, request: dict[str, object]) -> Iterator[None]:
    """Send a request and read its answer in the background, then hang up."""
    built = httpx.Request("POST", **request | {"url": server.url + str(request["url"])})
    head = b"".join(b"%b: %b\r\n" % pair for pair in built.headers.raw)

    def read() -> None:
        with suppress(OSError):
            if (start := connection.recv(300))[9:10] not in (b"2", b""):
                print(f"A heavy request was refused: {start!r}", file=sys.stderr)
            while connection.recv(1 << 20):
                pass

    with socket.create_connection(("127.0.0.1", built.url.port)) as connection:
        connection.sendall(b"POST %b HTTP/1.1\r\n%b\r\n%b" % (built.url.raw_path, head, built.read()))
        threading.Thread(target=read, daemon=True).start()
        yield
        connection.shutdown(socket.SHUT_RDWR)


def seconds_to_say(server: Server, text: str) -> float:
    start = time.perf_counter()
    server.http.post("/synthesize", json={"text": text}).raise_for_status()
    return time.perf_counter() - start


def seconds_until_idle(server: Server) -> float:
    start = time.perf_counter()
    while psutil.Process(server.process.pid).cpu_percent(0.1) > 20:
        pass
    return time.perf_counter() - start - 0.1


def measure_waits(names: list[str]) -> bool:
    with serving(preload="speech,sound") as server, ThreadPoolExecutor(2) as both:
        server.http.post("/synthesize", json={"text": "你好。", "language": "zh"}).raise_for_status()
        idle = min(seconds_to_say(server, "Hello.") for _ in range(3))
        # Behind a short sentence the long one is a piece of its own. A first piece is cut short.
        piece = min(
            max(both.map(partial(seconds_to_say, server), [f"Yes. {LONG_SENTENCE}"] * 2)) for _ in "ab"
        )
        rows = []
        for name in names:
            request, waits = HEAVY[name](), []
            with open_request(server, request), open_request(server, request):
                end = time.monotonic() + WATCHED_SECONDS
                while time.monotonic() < end:
                    waits.append(seconds_to_say(server, "Hello.") - idle)
            rows.append((name, float(np.median(waits)), max(waits), seconds_until_idle(server)))
    print(f'"Hello." takes {idle:.2f} s on an idle server, and a piece takes {piece:.2f} s.\n')
    print_table(
        ("beside two of", "median wait", "longest wait", "in pieces", "work after they leave"),
        (
            (name, f"{median:.2f} s", f"{most:.2f} s", f"{most / piece:.1f}", f"{after:.1f} s")
            for name, median, most, after in rows
        ),
    )
    return all(max(most, after) <= MAX_PIECES * piece for _, _, most, after in rows)


def measure_crowd() -> bool:
    rows = []
    for clients in 2, CROWD:
        with serving(preload="speech", workers=1) as server, ExitStack() as stack:
            process, threads, memory = psutil.Process(server.process.pid), 0, 0
            for _ in range(clients):
                stack.enter_context(open_request(server, speech(LONG_SENTENCE * 100, format="pcm")))
            end = time.monotonic() + 6 * WATCHED_SECONDS
            while time.monotonic() < end:
                threads, memory = max(threads, process.num_threads()), max(memory, process.memory_info().rss)
                time.sleep(0.05)
        rows.append((clients, threads, memory))
    print_table(
        ("long speeches on one worker", "most threads", "most memory"),
        ((str(clients), str(threads), f"{memory / 1e6:.0f} MB") for clients, threads, memory in rows),
    )
    (_, few_threads, few_memory), (_, threads, memory) = rows
    return threads <= few_threads and memory <= 1.25 * few_memory


if __name__ == "__main__":
    if not all([measure_waits(sys.argv[1:] or list(HEAVY)), bool(sys.argv[1:]) or measure_crowd()]):
        sys.exit("A short request waited too long, or threads or memory grew with the clients.")
