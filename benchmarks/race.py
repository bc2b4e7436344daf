"""Sonant beside its peers, in turn on the same cores.

Usage: python benchmarks/race.py [--rounds N] [--avx2] [--plot FILE] [EVENT ...]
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
from harness import (
    HERE,
    SHARED,
    Contestant,
    peak_mb,
    peers_python,
    print_table,
    run_command,
    take_turns,
    timed,
)
from loopback import SONANT, serving

SAMPLE_RATE = 24_000
BATCHES = (4, 16)
AVX2 = {
    "NUMBA_CPU_NAME": "haswell",
    "NUMBA_CPU_FEATURES": "+avx,+avx2,+fma,+f16c,+bmi2,+sse4.2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "OV_CPU_MAX_ISA": "AVX2",
    "ATEN_CPU_CAPABILITY": "avx2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "OPENBLAS_CORETYPE": "Haswell",  # or milrun would give its large layers to a wider BLAS
}


def held_to_avx2():
    """ONNX Runtime has no such switch, so it then sits out."""
    return AVX2.items() <= os.environ.items()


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


def least_cosine(a, b):
    return np.min(np.sum(a * b, -1) / np.linalg.norm(a, axis=-1) / np.linalg.norm(b, axis=-1))


def agreement(a, b):
    """A race with different answers does not count."""
    cosine = least_cosine(a, b)
    if not cosine >= 0.999:
        raise SystemExit(f"The answers differ: cosine {cosine}")
    return f"cosine {cosine:.5f}"


def reduced(name, seconds, mine, accuracy):
    """A peer below float32 stands in the note, with its accuracy."""
    return f"{name} {seconds * 1000:,.0f} ms ({seconds / mine:.2f}x, {accuracy})"


def speech(rounds):
    with ExitStack() as stack:
        sonant = stack.enter_context(ours("speech"))
        entries = {"OpenVINO": ("openvino", material.kokoro_file())}
        lower = {}
        if not held_to_avx2():
            entries["ONNX Runtime"] = "onnx_runtime", material.kokoro_file()
            lower["8-bit ONNX Runtime"] = "onnx_runtime", material.kokoro_file("onnx/model_quantized.onnx")
            lower["bfloat16 OpenVINO"] = "openvino", material.kokoro_file(), "bf16"
        peers = {name: stack.enter_context(peer(*entry)) for name, entry in (entries | lower).items()}
        costs = {}
        for length, phonemes in PHONEMES.items():
            feed = material.kokoro_feed(phonemes)
            runs = {name: partial(each, feed) for name, each in peers.items()}
            times = take_turns({"ours": partial(sonant, phonemes), **runs}, 2 if length == "25 s" else rounds)
            exact = peers.get("ONNX Runtime", peers["OpenVINO"]).result
            distance = partial(material.spectral_distance_db, exact)
            if len(sonant.result) != len(exact) or (lower and distance(sonant.result) > 1):
                raise SystemExit("The speech differs.")
            mine, seconds = times.pop("ours"), len(exact) / SAMPLE_RATE
            notes = [f"ours {distance(sonant.result):.2f} dB"] if lower else []
            notes += [reduced(n, times.pop(n), mine, f"{distance(peers[n].result):.1f} dB") for n in lower]
            costs[length] = mine / seconds
            yield Result(f"speech, {seconds:.1f} s", mine, times, note="; ".join(notes))
    yield Result("a second of speech at 25 s", costs["25 s"], {"at 6 s": costs["6 s"]})


def short_request(rounds):
    body = {"phonemes": PHONEMES["1 s"], "voice": "af_heart"}
    with serving() as server, peer("onnx_runtime", material.kokoro_file()) as onnx:
        runs = {
            "ours": lambda: timed(lambda: server.http.post("/synthesize", json=body).raise_for_status())[0],
            "ONNX Runtime": partial(onnx, material.kokoro_feed(body["phonemes"])),
        }
        times = take_turns(runs, rounds, burst=2)
    yield Result(f"speech, {len(onnx.result) / SAMPLE_RATE:.1f} s, over HTTP", times.pop("ours"), times)


def book(rounds):
    sentences = (HERE / "sentences.txt").read_text().splitlines()
    pieces = [" ".join(sentences[first : first + 4]) for first in range(0, len(sentences), 4)]
    with ours("book") as sonant:
        ways = {"ours": ["\n\n".join(pieces)], "a piece at a time": pieces}
        runs = {name: lambda texts=texts: sonant(texts) / sonant.result for name, texts in ways.items()}
        times = take_turns(runs, 1)
    yield Result("a second of a long text, in one call", times.pop("ours"), times)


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
    """A real clip, and a pure chirp, for which we take 16 bits."""
    path, chirp, _ = material.listing("clap_audio")
    feed = material.features(CLIPS[40])
    with ExitStack() as stack:
        mine = {
            "encoder": ours("package", "clap_audio"),
            "encoder, the listing": ours("package", "clap_audio", path),
        }
        peers = {"torch": peer("torch_encoder"), "OpenVINO": peer("openvino", material.encoder_onnx())}
        lower = {"8-bit OpenVINO": peer("openvino", material.encoder_8_bit())}
        if not held_to_avx2():
            peers["ONNX Runtime"] = peer("onnx_runtime", material.encoder_onnx())
            lower["bfloat16 OpenVINO"] = peer("openvino", material.encoder_onnx(), "bf16")
        runs = {
            name: partial(stack.enter_context(each), feed) for name, each in (mine | peers | lower).items()
        }
        times = take_turns({"chirp": partial(mine["encoder"], chirp), **runs}, rounds, 8)
    exact = peers["OpenVINO"].result
    for name, contestant in mine.items():
        notes = [agreement(contestant.result, exact)]
        for other, each in lower.items():
            notes += [
                reduced(other, times[other], times[name], f"cosine {least_cosine(each.result, exact):.4f}")
            ]
        yield Result(name, times[name], {other: times[other] for other in peers}, note="; ".join(notes))
    yield Result("encoder, a pure chirp", times["chirp"], {other: times[other] for other in peers})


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
            peaks = {name: peak_mb(command) for name, command in pair.items()}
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
    event.__name__: event
    for event in (speech, short_request, book, first_audio, clips, encoder, vocoder, commands, steadiness)
}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("events", nargs="*", metavar="EVENT", help=f"of {', '.join(EVENTS)}; all by default")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--plot", type=Path, help="where to draw the ratios")
    parser.add_argument("--avx2", action="store_true", help="hold every contestant to AVX2")
    options = parser.parse_args()
    os.environ |= AVX2 if options.avx2 else {}
    os.environ["SONANT_VOICES_DIR"] = str(SHARED / "voices")
    shown, kept = itertools.tee(
        result for name in options.events or EVENTS for result in EVENTS[name](options.rounds)
    )
    print_table(("work", "Sonant", "against", "ratio", "note"), map(Result.cells, shown))
    if options.plot:
        own = {"our package", "one after another", "the same again", "at 6 s", "a piece at a time"}
        ratios = json.dumps({result.work: result.ratio for result in kept if not own & result.peers.keys()})
        subprocess.run([peers_python(), HERE / "plot.py", options.plot], input=ratios, text=True, check=True)


if __name__ == "__main__":
    main()
