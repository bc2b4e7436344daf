"""Many clients on mixed work, some hanging up: every answer must be right or a 503, and memory flat.

"Right" is the bytes that the same request gets alone. The server is started here, on loopback.
"""

import argparse
import random
import socket
import statistics
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import httpx
import psutil

from harness import print_table, timed
from loopback import Server, serving
from recordings import recording

NDJSON = {"Accept": "application/x-ndjson"}
LINE = "the old ferry left at nine and rain kept falling on twelve quiet boats"
MAX_GROWTH = 0.10
TIMEOUT_SECONDS = 300

Job = tuple[str, dict[str, Any]]


def prose(rng: random.Random, sentences: int) -> str:
    return " ".join(f"{' '.join(rng.choices(LINE.split(), k=rng.randint(2, 12)))}." for _ in range(sentences))


def mixed_jobs(rng: random.Random) -> list[Job]:
    jobs: list[Job] = []
    for seed, (container, speech) in enumerate([("wav", "wav"), ("mp3", "mp3"), ("mp4", "pcm")]):
        audio = recording(2 + 10 * seed, container, seed)
        jobs += [
            ("/embed", {"content": audio}),
            ("/embed", {"files": {"file": audio}, "headers": NDJSON}),
            ("/classify", {"files": {"file": audio}, "data": {"labels": ["a tone", "rain"]}}),
            ("/embed/text", {"json": {"texts": [prose(rng, 1)]}}),
            ("/phonemize", {"json": {"text": prose(rng, 5)}}),
            ("/synthesize", {"json": {"text": prose(rng, 1 + seed), "format": speech}}),
            ("/v1/audio/speech", {"json": {"input": prose(rng, 1), "response_format": speech}}),
        ]
    return jobs


def hang_up(server: Server, rng: random.Random) -> str:
    """During an upload, or during a book. Its text is new, so caches by shape have a chance to grow."""
    if rng.random() < 0.3:
        with socket.create_connection(("127.0.0.1", server.http.base_url.port), TIMEOUT_SECONDS) as upload:
            upload.sendall(b"POST /embed HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9999999\r\n\r\n")
            upload.sendall(bytes(2_000_000))
        return "hung up"
    book = {"text": prose(rng, 200), "format": "opus"}
    with server.http.stream("POST", "/synthesize", json=book, timeout=TIMEOUT_SECONDS) as reply:
        return {200: "hung up", 503: "503"}.get(reply.status_code, f"WRONG: book {reply.status_code}")


def ask(server: Server, job: Job, expected: bytes) -> str:
    reply = server.http.post(job[0], **job[1], timeout=TIMEOUT_SECONDS)
    if reply.status_code == 503 and "retry-after" in reply.headers:
        return "503"
    return "right" if reply.content == expected else f"WRONG: {job[0]} {reply.status_code}"


def client(server: Server, answers: list[tuple[Job, bytes]], seed: int, deadline: float) -> Counter[str]:
    rng = random.Random(seed)
    outcomes: Counter[str] = Counter()
    while time.monotonic() < deadline:
        try:
            outcome = hang_up(server, rng) if rng.random() < 0.15 else ask(server, *rng.choice(answers))
        except (httpx.TransportError, OSError) as error:
            outcome = f"WRONG: {type(error).__name__}"
        outcomes[outcome] += 1
        time.sleep(1 if outcome == "503" else 0.01)
    return outcomes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=2)
    parser.add_argument("--clients", type=int, default=32)
    options = parser.parse_args()

    # A queue shorter than the crowd, so that refusing is soaked too.
    with serving(queue_size=options.clients * 3 // 4) as server, ThreadPoolExecutor(options.clients) as pool:
        process = psutil.Process(server.process.pid)
        jobs = mixed_jobs(random.Random(0))
        answers = [(job, server.http.post(job[0], **job[1]).raise_for_status().content) for job in jobs]
        deadline = time.monotonic() + 60 * options.minutes
        clients = [pool.submit(client, server, answers, seed, deadline) for seed in range(options.clients)]
        memory, health = [], []
        while time.monotonic() < deadline:
            memory.append(sum(p.memory_info().rss for p in [process, *process.children(True)]) / 1e6)
            health.append(1000 * timed(lambda: server.http.get("/health").raise_for_status())[0])
            time.sleep(0.5)
        outcomes = sum((each.result() for each in clients), Counter())
        time.sleep(5)  # for the last pieces of those who hung up
        still_open = server.metric("sonant_open_requests")
        failures = server.log().count(" ERROR ")

    fifth = len(memory) // 5
    fifths = [statistics.median(memory[n * fifth : (n + 1) * fifth]) for n in range(5)]
    growth = fifths[-1] / fifths[1] - 1  # the first fifth is warm-up
    rows = [
        *sorted(outcomes.items()),
        ("memory by fifths, MB", ", ".join(f"{each:.0f}" for each in fifths)),
        ("growth after warm-up", f"{growth:+.1%}"),
        ("/health, median and worst, ms", f"{statistics.median(health):.0f}, {max(health):.0f}"),
        ("requests left open", int(still_open)),
        ("errors in the log", failures),
    ]
    print_table([f"{options.clients} clients, {options.minutes:g} minutes", "result"], rows)
    wrong = any(outcome.startswith("WRONG") for outcome in outcomes) or not outcomes["right"]
    sys.exit(bool(wrong or growth > MAX_GROWTH or still_open or failures))


if __name__ == "__main__":
    main()
