"""Many clients on mixed work, some hanging up: every answer must be right or a 503, and memory flat.

"Right" is the bytes that the same request gets alone. The server is started here, on loopback. With --slow,
the clients also read slowly, and most of them vanish in mid-stream.
"""

import argparse
import base64
import io
import json
import os
import random
import re
import socket
import statistics
import struct
import subprocess
import sys
import tempfile
import time
import wave
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import httpx
import psutil
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect
from wyoming.asr import Transcribe
from wyoming.audio import AudioChunk, AudioStart, AudioStop
from wyoming.event import Event, read_event, write_event
from wyoming.tts import Synthesize

from chat_server import chat_server
from harness import print_table, timed
from loopback import SONANT, Server, serving
from recordings import recording

NDJSON = {"Accept": "application/x-ndjson"}
LINE = "the old ferry left at nine and rain kept falling on twelve quiet boats"
LISTEN, CONVERSATION = "/listen", "/v1/realtime"
LISTENING = (LISTEN, CONVERSATION, f"{CONVERSATION}?intent=transcription")
MAX_GROWTH = 0.10
POOLED_THREADS = 2 * os.cpu_count() + 2  # fixed pools start a thread only when they first need it
TIMEOUT_SECONDS = 300

Job = tuple[str, dict[str, Any]]
Ask = Callable[[Server], bytes | None]
"""Gives the answer, or None for a 503."""


def prose(rng: random.Random, sentences: int) -> str:
    return " ".join(f"{' '.join(rng.choices(LINE.split(), k=rng.randint(2, 12)))}." for _ in range(sentences))


def post(job: Job, server: Server) -> bytes | None:
    reply = server.http.post(job[0], **job[1], timeout=TIMEOUT_SECONDS)
    if reply.status_code == 503 and "retry-after" in reply.headers:
        return None
    return reply.raise_for_status().content


def live_socket(server: Server, path: str = "/synthesize"):
    return connect(server.url.replace("http", "ws") + path, open_timeout=TIMEOUT_SECONDS, ping_interval=None)


def over_websocket(text: str, server: Server) -> bytes | None:
    with live_socket(server) as live:
        live.send(json.dumps({"format": "mp3", "text": text, "end": True}))
        messages = [live.recv(TIMEOUT_SECONDS)]
        while "audio" in json.loads(messages[-1]):
            messages.append(live.recv(TIMEOUT_SECONDS))
    return None if "queue is full" in messages[0] else "".join(messages).encode()


def tenths(pcm: bytes) -> list[bytes]:
    return [pcm[start : start + 4800] for start in range(0, len(pcm), 4800)]


def live_messages(way: str, pcm: bytes) -> list[str | bytes]:
    if way == LISTEN:
        return [json.dumps({"sample_rate": 24_000, "words": True}), *tenths(pcm), json.dumps({"end": True})]
    # The server finds the end of a conversation's turn, in the silence that follows.
    parts = (base64.b64encode(part).decode() for part in tenths(pcm + bytes(48_000)))
    events = [{"type": "input_audio_buffer.append", "audio": part} for part in parts]
    if way != CONVERSATION:
        manual = {"type": "transcription", "audio": {"input": {"turn_detection": None}}}
        events = [
            {"type": "session.update", "session": manual},
            *events,
            {"type": "input_audio_buffer.commit"},
        ]
    return list(map(json.dumps, events))


def hear(way: str, pcm: bytes, server: Server, leaves_after: float | None = None) -> bytes | None:
    """Speech at 24 kHz through a socket that listens. A client may leave after so many seconds."""
    last = "response.done" if way == CONVERSATION else "conversation.item.input_audio_transcription.completed"
    with live_socket(server, way) as live:
        with suppress(ConnectionClosed):  # a refusal is still there to be read
            for message in live_messages(way, pcm):
                live.send(message)
        if leaves_after is not None:
            time.sleep(leaves_after)
            live.close_socket()
            return b""
        lines = [json.loads(live.recv(TIMEOUT_SECONDS))]
        while not ({"error", "done"} & lines[-1].keys() or lines[-1]["type"] == last):
            lines.append(json.loads(live.recv(TIMEOUT_SECONDS)))
    if "queue is full" in str(lines[-1]):
        return None
    if way == LISTEN:  # sounds and words are each in order, but either may come first
        return str(sorted(map(json.dumps, lines))).encode()
    texts = [line["transcript"] for line in lines if "transcript" in line]
    audio = [
        base64.b64decode(line["delta"]) for line in lines if line["type"] == "response.output_audio.delta"
    ]
    return str([*texts, lines[-1].get("error")]).encode() + b"".join(audio)


def over_wyoming(events: list[Event], server: Server, leaves_after: float | None = None) -> bytes | None:
    port, data = int(re.search(r"tcp://\S+:(\d+)", server.log())[1]), io.BytesIO()
    for event in events:
        write_event(event, data)
    with (
        socket.create_connection(("127.0.0.1", port), TIMEOUT_SECONDS) as home,
        home.makefile("rb") as replies,
    ):
        with suppress(ConnectionError):  # a refusal is still there to be read
            home.sendall(data.getvalue())
        if leaves_after is not None:
            time.sleep(leaves_after)
            return b""
        audio = b""
        while (event := read_event(replies)) and event.type not in ("audio-stop", "transcript", "error"):
            audio += event.payload or b""
    return None if "queue is full" in str(event) else audio + str(event).encode()


def wyoming_utterance(pcm: bytes) -> list[Event]:
    chunks = [AudioChunk(24_000, 2, 1, part).event() for part in tenths(pcm)]
    return [Transcribe().event(), AudioStart(24_000, 2, 1).event(), *chunks, AudioStop().event()]


def mixed_jobs(rng: random.Random, pcm: bytes) -> list[Ask]:
    jobs: list[Job] = []
    for seed, (container, speech) in enumerate([("wav", "wav"), ("mp3", "mp3"), ("mp4", "pcm")]):
        audio = recording(2 + 10 * seed, container, seed)
        jobs += [
            ("/embed", {"content": audio}),
            ("/embed", {"files": {"file": audio}, "headers": NDJSON}),
            ("/classify", {"files": {"file": audio}, "data": {"labels": ["a tone", "rain"]}}),
            ("/detect", {"files": {"file": audio}, "data": {"labels": ["a tone", "rain"]}}),
            ("/search", {"json": {"text": prose(rng, 1)}}),
            ("/embed/text", {"json": {"texts": [prose(rng, 1)]}}),
            ("/phonemize", {"json": {"text": prose(rng, 5)}}),
            ("/synthesize", {"json": {"text": prose(rng, 1 + seed), "format": speech}}),
            ("/v1/audio/speech", {"json": {"input": prose(rng, 1), "response_format": speech}}),
        ]
    texts = [prose(rng, 1), f"[voice:onyx] {prose(rng, 1)} [voice:nova] Yes."]
    sockets = [partial(over_websocket, text) for text in texts]
    sockets += [partial(over_wyoming, [Synthesize(text).event()]) for text in texts]
    sockets += [partial(over_wyoming, wyoming_utterance(pcm))]
    sockets += [partial(hear, way, pcm) for way in LISTENING]
    with wave.open(talk := io.BytesIO(), "wb") as file:
        file.setparams((1, 2, 24_000, 0, "NONE", ""))
        file.writeframes(pcm)
    jobs += [
        ("/transcribe", {"content": talk.getvalue(), "headers": NDJSON}),
        ("/v1/audio/transcriptions", {"files": {"file": talk.getvalue()}, "data": {"model": "whisper-1"}}),
    ]
    return [partial(post, job) for job in jobs] + sockets


def hang_up(server: Server, rng: random.Random, slowly: bool, pcm: bytes) -> str:
    """During an upload, live audio or a book. Its text is new, so caches by shape have a chance to grow."""
    book, pause = {"text": prose(rng, 200), "format": rng.choice(["opus", "pcm"])}, slowly * rng.uniform(0, 2)
    way = rng.choice(["upload", "http", "http", "websocket", "wyoming", *LISTENING])
    if way == "wyoming":
        over_wyoming(wyoming_utterance(pcm * rng.randint(1, 4)), server, leaves_after=rng.uniform(0, 2))
        return "hung up"
    if way in LISTENING:
        hear(way, pcm * rng.randint(1, 4), server, leaves_after=rng.uniform(0, 2))
        return "hung up"
    if way == "websocket":
        with live_socket(server) as live:
            live.send(json.dumps(book))
            for _ in range(rng.randint(1, 2)):
                time.sleep(pause)
                if "error" in (line := json.loads(live.recv(TIMEOUT_SECONDS))):
                    return "503" if "queue is full" in line["error"]["message"] else "WRONG: live book"
            live.close_socket()
        return "hung up"
    with socket.create_connection(("127.0.0.1", server.http.base_url.port), TIMEOUT_SECONDS) as connection:
        if rng.random() < 0.5:  # a reset, as when a process is killed with data unread
            connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        head = "POST {} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {}\r\n\r\n"
        if way == "upload":
            connection.sendall(head.format("/embed", 9_999_999).encode() + bytes(2_000_000))
            time.sleep(pause)
            return "hung up"
        body = json.dumps(book)
        connection.sendall((head.format("/synthesize", len(body)) + body).encode())
        status = connection.recv(12, socket.MSG_WAITALL)[-3:].decode()
        for _ in range(5 * (status == "200")):
            time.sleep(pause)
            connection.recv(100)
    return {"200": "hung up", "503": "503"}.get(status, f"WRONG: book {status}")


def client(
    server: Server, answers: dict[Ask, bytes], seed: int, deadline: float, slow: bool, pcm: bytes
) -> Counter[str]:
    rng = random.Random(seed)
    outcomes: Counter[str] = Counter()
    while time.monotonic() < deadline:
        try:
            if rng.random() < (0.7 if slow else 0.15):
                outcome = hang_up(server, rng, slow, pcm)
            else:
                ask = rng.choice(list(answers))
                outcome = {None: "503", answers[ask]: "right"}.get(ask(server), "WRONG: another answer")
        except (httpx.HTTPError, OSError, ConnectionClosed) as error:
            outcome = f"WRONG: {type(error).__name__}"
        outcomes[outcome] += 1
        time.sleep(1 if outcome == "503" else 0.01)
    return outcomes


def make_index(folder: Path) -> Path:
    (folder / "sounds").mkdir()
    for seed in range(4):
        (folder / "sounds" / f"{seed}.wav").write_bytes(recording(3, "wav", seed))
    subprocess.run(
        [*SONANT, "embed", folder / "sounds", "-o", folder / "index"], check=True, capture_output=True
    )
    return folder / "index"


def held(process: psutil.Process) -> tuple[int, int]:
    """Threads, and files and sockets."""
    return process.num_threads(), process.num_fds()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=2)
    parser.add_argument("--clients", type=int, default=32)
    parser.add_argument("--slow", action="store_true")
    options = parser.parse_args()

    # A queue shorter than the crowd, so that refusing is soaked too.
    with (
        tempfile.TemporaryDirectory() as folder,
        chat_server() as chat,
        serving(
            queue_size=options.clients * 3 // 4,
            wyoming=0,
            index=make_index(Path(folder)),
            llm=chat.url,
            llm_model="stand-in",
        ) as server,
        ThreadPoolExecutor(options.clients) as pool,
    ):
        process = psutil.Process(server.process.pid)
        pcm = post(("/synthesize", {"json": {"text": f"{LINE}.", "format": "pcm"}}), server)
        answers = {ask: ask(server) for ask in mixed_jobs(random.Random(0), pcm)}
        assert sum(b"quiet boats" in each for each in answers.values()) >= 6, "a way of hearing gave no words"
        assert any(b"anything else?" in each for each in answers.values()), "the conversation had no reply"
        threads_before, files_before = held(process)
        deadline = time.monotonic() + 60 * options.minutes
        clients = [
            pool.submit(client, server, answers, seed, deadline, options.slow, pcm)
            for seed in range(options.clients)
        ]
        memory, health = [], []
        while time.monotonic() < deadline:
            memory.append(sum(p.memory_info().rss for p in [process, *process.children(True)]) / 1e6)
            health.append(1000 * timed(lambda: server.http.get("/health").raise_for_status())[0])
            time.sleep(0.5)
        outcomes = sum((each.result() for each in clients), Counter())
        server.http.close()
        time.sleep(12)  # for the last pieces of those who hung up, and for idle helper threads to end
        with httpx.Client(base_url=server.url, trust_env=False) as server.http:
            still_open = server.metric("sonant_open_requests")
            threads, files = held(process)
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
        ("threads, before and after", f"{threads_before}, {threads}"),
        ("files and sockets, before and after", f"{files_before}, {files}"),
        ("errors in the log", failures),
    ]
    print_table([f"{options.clients} clients, {options.minutes:g} minutes", "result"], rows)
    wrong = any(outcome.startswith("WRONG") for outcome in outcomes) or not outcomes["right"]
    left_behind = files > files_before or threads > threads_before + POOLED_THREADS
    sys.exit(bool(wrong or left_behind or growth > MAX_GROWTH or still_open or failures))


if __name__ == "__main__":
    main()
