"""Sonant beside its peers, in turn on the same cores.

Usage: python benchmarks/race.py [--rounds N] [--plot FILE] [EVENT ...]
"""

import argparse
import itertools
import json
import os
import statistics
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from contestants import material
from contestants.material import CLIPS, PARAGRAPH, PHONEMES, SENTENCE, peer_script
from harness import HERE, SHARED, Contestant, peers_python, print_table, run_command, take_turns, timed
from loopback import SONANT, serving

SAMPLE_RATE = 24_000
BATCHES = (4, 16)


class Result(NamedTuple):
    work: str
    ours: float
    peers: dict[str, float]  # the best of these is the one to beat
    unit: str = "s"
    note: str = ""

    def cells(self):
        def show(figure):
            return f"{figure * 1000:,.0f} ms" if self.unit == "s" else f"{figure:,.0f} {self.unit}"

        peers = "; ".join(f"{name} {show(figure)}" for name, figure in self.peers.items())
        return self.work, show(self.ours), peers, f"**{self.ratio:.2f}x**", self.note

    @property
    def ratio(self):
        return min(self.peers.values()) / self.ours


def peer(name, *arguments):
    return Contestant(f"contestants.peers:{name}", *arguments, peer=True)


def ours(name, *arguments):
    return Contestant(f"contestants.ours:{name}", *arguments)


def agreement(a, b):
    """The lowest cosine between matching vectors. A race with different answers does not count."""
    cosine = np.min(np.sum(a * b, -1) / np.linalg.norm(a, axis=-1) / np.linalg.norm(b, axis=-1))
    if not cosine >= 0.999:
        raise SystemExit(f"The answers differ: cosine {cosine}")
    return f"cosine {cosine:.5f}"


def speech(rounds):
    with (
        ours("speech") as sonant,
        peer("onnx_runtime", material.kokoro_file()) as onnx,
        peer("openvino", material.kokoro_file()) as openvino,
        peer("onnx_runtime", material.kokoro_file("onnx/model_quantized.onnx")) as small,
    ):
        for length, phonemes in PHONEMES.items():
            feed = material.kokoro_feed(phonemes)
            peers = {"ONNX Runtime": onnx, "OpenVINO": openvino, "8-bit": small}
            runs = {name: partial(each, feed) for name, each in peers.items()}
            times = take_turns({"ours": partial(sonant, phonemes), **runs}, 2 if length == "25 s" else rounds)
            if len(sonant.result) != len(onnx.result):
                raise SystemExit("The speech differs in length.")
            mine, eight = times.pop("ours"), times.pop("8-bit")
            note = f"8-bit ONNX Runtime {eight * 1000:,.0f} ms ({eight / mine:.2f}x)"
            yield Result(f"speech, {len(onnx.result) / SAMPLE_RATE:.1f} s", mine, times, note=note)


def first_audio(rounds):
    margins = []

    def over_http():
        start, first, seconds = time.perf_counter(), None, 0.0
        body = {"text": PARAGRAPH, "voice": "af_heart", "format": "pcm"}
        with server.http.stream("POST", "/synthesize", json=body) as response:
            for data in response.raise_for_status().iter_raw():
                now = time.perf_counter()
                first = first or now
                if now - first > 0.05:  # past the packets of the first chunk
                    margins.append(first + seconds - now)
                seconds += len(data) / 2 / SAMPLE_RATE
        return first - start

    def in_process():
        kokoro(PARAGRAPH)
        return kokoro.result[0]

    with (
        serving() as server,
        peer("kokoro_stream", material.kokoro_file(), material.kokoro_voices()) as kokoro,
    ):
        times = take_turns({"ours": over_http, "kokoro-onnx": in_process}, min(rounds, 3))
    note = f"then at least {min(margins):.1f} s ahead of playback"
    yield Result("paragraph over HTTP, first audio", times.pop("ours"), times, note=note)


def clips(rounds):
    vectors, mine, theirs = [], itertools.cycle(CLIPS[::7]), itertools.cycle(CLIPS[::7])

    def over_http():
        response = server.http.post("/embed", content=Path(next(mine)).read_bytes())
        vectors.append(response.raise_for_status().json()["embedding"])

    with serving() as server, peer("transformers_clips") as transformers, ours("clips") as sonant:
        runs = {"ours": lambda: timed(over_http)[0], "transformers": lambda: transformers([next(theirs)])}
        times = take_turns(runs, rounds, burst=6)
        note = agreement(np.array(vectors[-1]), transformers.result)
        yield Result("one clip over HTTP", times.pop("ours"), times, note=note)

        runs = {f"transformers by {batch}": partial(transformers, CLIPS, batch) for batch in BATCHES}
        times = take_turns({"ours": partial(sonant, CLIPS), **runs}, 2)
        note = agreement(sonant.result, transformers.result)
        yield Result(f"{len(CLIPS)} clips in one call", times.pop("ours"), times, note=note)


def encoder(rounds):
    path, feed, _ = material.listing("clap_audio")
    with ExitStack() as stack:
        field = {
            "encoder": ours("package", "clap_audio"),
            "encoder, the listing": ours("package", "clap_audio", path),
            "torch": peer("torch_encoder"),
            "ONNX Runtime": peer("onnx_runtime", material.encoder_onnx()),
            "OpenVINO": peer("openvino", material.encoder_onnx()),
        }
        times = take_turns(
            {name: partial(stack.enter_context(each), feed) for name, each in field.items()}, rounds, 8
        )
    for name, mine in [(name, times.pop(name)) for name in list(times)[:2]]:
        yield Result(name, mine, times, note=agreement(field[name].result, field["OpenVINO"].result))


def vocoder(rounds):
    path, feed, _ = material.listing("kokoro_vocoder")
    with ours("package", "kokoro_vocoder", path) as listing, ours("package", "kokoro_vocoder") as built:
        times = take_turns({"listing": partial(listing, feed), "our package": partial(built, feed)}, rounds)
    yield Result("vocoder, the listing", times.pop("listing"), times)


def commands(rounds):
    with tempfile.TemporaryDirectory() as folder:
        wav, kokoro = Path(folder) / "speech.wav", (material.kokoro_file(), material.kokoro_voices())

        def say(text):
            mine = [*SONANT, "say", text, "--voice", "af_heart", "-o", wav]
            return {"ours": mine, "kokoro-onnx": peer_script("say", *kokoro, text, wav)}

        embed = {"ours": [*SONANT, "embed", CLIPS[0]], "transformers": peer_script("embed", CLIPS[0])}
        for work, pair in ("`sonant say`", say(SENTENCE)), ("`sonant embed`", embed):
            runs = {name: lambda command=command: run_command(command)[0] for name, command in pair.items()}
            times = take_turns(runs, min(rounds, 3))
            yield Result(f"{work}, start to end", times.pop("ours"), times)
        for work, pair in ("paragraph", say(PARAGRAPH)), ("one clip", embed):
            peaks = {name: run_command(command)[1] for name, command in pair.items()}
            yield Result(f"peak memory, {work}", peaks.pop("ours"), peaks, "MB")


def steadiness(rounds):
    """Against ourselves: four requests at once, and lengths that are new."""
    with serving() as server, ThreadPoolExecutor(4) as pool:

        def speak(phonemes):
            server.http.post("/synthesize", json={"phonemes": phonemes}).raise_for_status()

        def hear(path):
            server.http.post("/embed", content=Path(path).read_bytes()).raise_for_status()

        for work, request, four in ("speech", speak, [PHONEMES["6 s"][:50]] * 4), ("clip", hear, CLIPS[:4]):
            ways = {"ours": pool.map, "one after another": map}
            runs = {
                name: lambda way=way, job=(request, four): timed(lambda: list(way(*job)))[0]
                for name, way in ways.items()
            }
            times = take_turns(runs, rounds)
            yield Result(f"four {work} requests at once", times.pop("ours"), times)
        pairs = [
            [timed(speak, PHONEMES["6 s"][:length])[0] for _ in range(2)] for length in range(9, 100, 10)
        ]
        first, again = map(statistics.mean, zip(*pairs, strict=True))
        yield Result("speech of a length not seen before", first, {"the same again": again})


EVENTS = {
    event.__name__: event for event in (speech, first_audio, clips, encoder, vocoder, commands, steadiness)
}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("events", nargs="*", metavar="EVENT", help=f"of {', '.join(EVENTS)}; all by default")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--plot", type=Path, help="where to draw the ratios")
    options = parser.parse_args()
    os.environ["SONANT_VOICES_DIR"] = str(SHARED / "voices")
    shown, kept = itertools.tee(
        result for name in options.events or EVENTS for result in EVENTS[name](options.rounds)
    )
    print_table(("work", "Sonant", "against", "ratio", "note"), map(Result.cells, shown))
    if options.plot:
        own = {"our package", "one after another", "the same again"}
        ratios = json.dumps({result.work: result.ratio for result in kept if not own & result.peers.keys()})
        subprocess.run([peers_python(), HERE / "plot.py", options.plot], input=ratios, text=True, check=True)


if __name__ == "__main__":
    main()
