"""The time of a call through the SDK, against the same call by curl.

curl's figure is its own `time_total`, which leaves out starting its process.
"""

import argparse
import json
import subprocess
import tempfile
import wave
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from harness import print_table, take_turns, timed
from loopback import serving
from sonant_client import Client

RATE = 48_000
SENTENCE = "The ferry left before dawn, and nobody had read the forecast."
LABELS = ["a dog barking", "rain", "music"]


def curl(url: str, arguments: Sequence[str]) -> float:
    command = ["curl", "-sSf", "--noproxy", "*", "-o", "/dev/null", "-w", "%{time_total}", *arguments, url]
    return float(subprocess.run(command, capture_output=True, check=True).stdout)


def compare(
    name: str, call: Callable[[], object], url: str, arguments: Sequence[str], rounds: int
) -> list[str]:
    runs = {"curl": lambda: curl(url, arguments), "SDK": lambda: timed(call)[0]}
    by_curl, by_sdk = take_turns(runs, rounds, burst=2).values()
    return [name, f"{1000 * by_curl:.1f}", f"{1000 * by_sdk:.1f}", f"{by_sdk / by_curl - 1:+.1%}"]


def as_json(**fields: object) -> list[str]:
    return ["-H", "Content-Type: application/json", "-d", json.dumps(fields)]


def write_noise(path: Path, seconds: int) -> None:
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        file.writeframes(np.random.default_rng(0).normal(0, 3000, seconds * RATE).astype(np.int16).tobytes())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=8)
    rounds = parser.parse_args().rounds
    with tempfile.TemporaryDirectory() as folder, serving() as server, Client(server.url) as client:
        short, long = Path(folder, "short.wav"), Path(folder, "long.wav")
        for path, seconds in ((short, 10), (long, 60)):
            write_noise(path, seconds)
        labels = [f"-Flabels={label}" for label in LABELS]
        streamed = ["-H", "Accept: application/x-ndjson", *as_json(text=SENTENCE, format="pcm")]
        cases: list[tuple[str, Callable[[], object], str, list[str]]] = [
            ("embed 10 s", lambda: client.embed(short), "/embed", [f"-Ffile=@{short}"]),
            ("embed 60 s", lambda: client.embed(long), "/embed", [f"-Ffile=@{long}"]),
            (
                "classify 10 s",
                lambda: client.classify(short, LABELS),
                "/classify",
                [f"-Ffile=@{short}", *labels],
            ),
            (
                "synthesize a sentence",
                lambda: client.synthesize(SENTENCE),
                "/synthesize",
                as_json(text=SENTENCE),
            ),
            ("stream a sentence", lambda: list(client.stream_speech(SENTENCE)), "/synthesize", streamed),
            ("health (no model)", client.health, "/health", []),
        ]
        rows = (compare(name, call, server.url + path, flags, rounds) for name, call, path, flags in cases)
        print_table(["call", "curl, ms", "SDK, ms", "difference"], rows)


if __name__ == "__main__":
    main()
