"""What the Mac's path costs apart from Core ML: text to PCM over HTTP, with models that take no time.

Usage: python benchmarks/coreml_plumbing.py

It runs on Linux, with the real workers. It fails at 1 MB to and from them per second of audio, or under
300 times real time.
"""

import os
import sys
import tempfile
import time
from pathlib import Path

import psutil

from harness import HERE, print_table, timed
from loopback import serving
from sonant_models import ModelStore
from sonant_models.coreml.race import RaceResult
from sonant_models.coreml.race_record import RaceRecord
from sonant_models.coreml.stage import race_records_folder

BYTES_PER_SECOND = 2 * 24_000
TEXT = " ".join((HERE / "sentences.txt").read_text().split())


def store_with_verdicts(home):
    """Links to the built packages, each of which the CPU has won."""
    real, store = ModelStore(backend="numpy", precision="float32"), ModelStore(home, "numpy", "float32")
    real.prepare("kokoro")
    store.layout.cache.mkdir(parents=True)
    results = {"milrun": RaceResult([1, 1]), "GPU": RaceResult([2, 2]), "CPU": RaceResult([0, 0])}
    for name in real.select(["kokoro"]):
        for folder in (real.entry(name).folder, real.plan(name).folder):
            (store.layout.cache / folder.name).symlink_to(folder)
        race_records_folder(store, name).mkdir()
        path = race_records_folder(store, name) / "free.json"
        RaceRecord(store.package(name), path, store.entry(name).digest, results=results).write()


def speak(server, text):
    answer = server.http.post("/synthesize", json={"text": text, "format": "pcm"}).raise_for_status()
    return len(answer.content) / BYTES_PER_SECOND


def costs(server):
    """The bytes that the workers have read and written, and the CPU seconds of every process."""
    parent = psutil.Process(server.process.pid)
    counters = [worker.io_counters() for worker in parent.children()]
    cpu_seconds = sum(sum(process.cpu_times()[:2]) for process in [parent, *parent.children()])
    return sum(each.read_chars + each.write_chars for each in counters), cpu_seconds


def main():
    with tempfile.TemporaryDirectory() as home:
        store_with_verdicts(home)
        os.environ["PYTHONPATH"] = os.pathsep.join([str(HERE / "free_coreml"), *sys.path])
        with serving(home=home, backend="coreml", precision="float32") as server:
            speak(server, "Hello.")
            deadline = time.monotonic() + 120
            while len(list(Path(home).glob("opened.*"))) < 8:
                assert time.monotonic() < deadline, server.log()
                time.sleep(0.2)
            speak(server, TEXT)
            before = costs(server)
            runs = [timed(speak, server, TEXT) for _ in range(5)]
            crossed, cpu_seconds = (b - a for a, b in zip(before, costs(server), strict=True))
    audio_seconds, speed = sum(audio for _, audio in runs), max(audio / seconds for seconds, audio in runs)
    megabytes = crossed / 1e6 / audio_seconds
    rows = [
        ("MB to and from the workers, per second of audio", f"{megabytes:.2f}"),
        ("times real time", f"{speed:.0f}"),
        ("seconds of audio per CPU second, over all processes", f"{audio_seconds / cpu_seconds:.0f}"),
    ]
    print_table((f"{audio_seconds:.0f} s of speech", "found"), rows)
    return not (0 < megabytes < 1 and speed >= 300)


if __name__ == "__main__":
    sys.exit(main())
