"""Updating and searching a large index of random vectors, each beside the least that the job could take.

It needs 6 GB of temporary disk. Usage: python benchmarks/index.py [--scale FRACTION] [EVENT ...]
"""

import os
import resource
import shutil
import subprocess
import sys
import time
from functools import partial
from types import SimpleNamespace

import numpy as np
import psutil
import soundfile

import sonant
from events import run_events
from loopback import SONANT, serving
from sonant.index import Summary
from sonant.index.stored.files import LibraryFile, Stamp, read_digest
from sonant.index.stored.folder import EmbeddingConfig
from sonant.index.stored.parts import Content
from sonant.index.stored.search_copy import SearchCopy
from sonant.index.stored.writer import Writer, create
from sonant.jobs import Job

QUERY = "a dog barking in the distance"
WALK = """
import os
for top, _, names in os.walk({!r}):
    for name in names:
        os.stat(top + "/" + name)
"""
RANDOM = np.random.default_rng(0)


def cpu_seconds(others):
    ended = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + ended.ru_utime + ended.ru_stime + sum(sum(p.cpu_times()[:2]) for p in others)


def measure(*works, rounds=1, calls=1, others=()):
    """For each work, its median [wall, CPU] seconds. They take turns."""
    times = np.empty((rounds, len(works), 2))
    for turn, place in np.ndindex(rounds, len(works)):
        before = time.perf_counter(), cpu_seconds(others)
        for _ in range(calls):
            works[place]()
        times[turn, place] = np.subtract((time.perf_counter(), cpu_seconds(others)), before) / calls
    return np.median(times, axis=0)


def row(work, ours, name, theirs):
    ratios = [f"{ratio:.3g}" for ratio in ours / theirs]
    return work, f"{ours[0] * 1000:,.0f} ms", f"{name}, {theirs[0] * 1000:,.0f} ms", *ratios


def command(*words):
    return partial(subprocess.run, list(map(str, words)), stdout=subprocess.DEVNULL, check=True)


def filled(folder, files):
    """An index of `files`: pairs of a file and a number of windows."""
    index = sonant.Index(folder)
    folder.mkdir()
    create(folder, EmbeddingConfig(index.embedder.model, 10))
    with Writer(folder, SearchCopy(folder).current()) as writer:
        for file, windows in files:
            writer.put(file, random_content(windows))
    index.check()
    return index


def random_content(windows):
    vectors, starts = RANDOM.random((windows, 512), np.float32) - 0.5, 10.0 * np.arange(windows)
    return Content(starts, starts + 10, vectors / np.linalg.norm(vectors, axis=1, keepdims=True), 0, "")


def made_up(count, windows, folder):
    return [
        (LibraryFile(f"/{folder}/{n // 100}/{n}.wav", Stamp(n, 0, 0), RANDOM.bytes(16).hex()), windows)
        for n in range(count)
    ]


def written(folder, count, size):
    """Files of random bytes, as the index would know them."""
    body = RANDOM.bytes(size)
    for number in range(count):
        path = folder / f"{number // 100}" / f"{number}.wav"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(RANDOM.bytes(16) + body)
        stamp = Stamp.of(path.stat())
        yield LibraryFile(str(path), stamp, read_digest(str(path), stamp)), 1


def moved(folder, scale):
    count = round(2000 * scale)
    index = filled(folder / "index", list(written(folder / "old", count, 500_000)))
    sounds = folder / "old"

    def update():
        assert index.update(sounds) == Summary(moved=count)

    def read():
        for path in sounds.glob("*/*"):
            path.read_bytes()

    for source in ["the page cache", "the disk"] if hasattr(os, "posix_fadvise") else ["the page cache"]:
        sounds, times = sounds.rename(folder / source), []
        for work in update, read:
            if source == "the disk":
                evict(sounds.glob("*/*"))
            times += list(measure(work))
        work = f"a moved library of {count:,} files of 500 kB, from {source}"
        yield row(work, times[0], "reading them", times[1])


def evict(paths):
    for path in paths:
        with path.open("rb") as file:
            os.fsync(file.fileno())
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def unchanged(folder, scale):
    count, sounds = round(100_000 * scale), folder / "sounds"
    index = filled(folder / "index", list(written(sounds, count, 0)))
    walk, name = WALK.format(str(sounds)), "`os.walk` with `os.stat`"

    def update():
        assert sonant.Index(index.path, index.embedder).update(sounds) == Summary(unchanged=count)

    ours, theirs = measure(update, partial(exec, walk, {}), rounds=3)
    yield row(f"`Index.update` over {count:,} unchanged files", ours, name, theirs)
    works = command(*SONANT, "embed", sounds, "-o", index.path), command(sys.executable, "-c", walk)
    ours, theirs = measure(*works, rounds=3)
    yield row("the same by `sonant embed`, with its start", ours, name, theirs)


class Rehearsed(sonant.Embedder):
    """Has heard its files beforehand, so that only the index's own work is timed."""

    def rehearse(self, paths):
        self.steps = list(super().embedding().batch_job(paths).steps())

    def embedding(self, *_, **__):
        return SimpleNamespace(batch_job=lambda paths: Job((), (step for step in self.steps)))


def large(folder, scale):
    files = made_up(round(900 * scale), 1000, "field") + made_up(round(100_000 * scale), 1, "samples")
    index, tiny = filled(folder / "large", files), filled(folder / "tiny", made_up(80, 1, "samples"))
    windows = f"{index.describe().windows:,} windows"

    shutil.rmtree(index.path / "_search")
    (rebuild,) = measure(sonant.Index(index.path, index.embedder).check)
    index.embedder, additions = Rehearsed(), []
    index.search(QUERY)
    for turn in range(3):
        (new := folder / f"new {turn}").mkdir()
        paths = [str(new / f"{number}.wav") for number in range(10)]
        for path in paths:
            soundfile.write(path, RANDOM.uniform(-0.3, 0.3, 48_000), 48_000)
        index.embedder.rehearse(paths)
        additions.append(measure(partial(index.update, new), partial(index.search, QUERY)).sum(axis=0))
    work = f"10 new files in {windows}, then a search, less their embedding"
    yield row(work, np.median(additions, axis=0), "rebuilding the search copy", rebuild)

    searches = [command(*SONANT, "search", QUERY, "--index", each.path) for each in (index, tiny)]
    measure(*searches)
    big, small = measure(*searches, rounds=5)
    more = (big - small) * 1000
    yield (
        f"`sonant search` on {windows}",
        f"{big[0] * 1000:,.0f} ms",
        f"on 80, {small[0] * 1000:,.0f} ms",
        *(f"{milliseconds:+.0f} ms" for milliseconds in more),
    )

    vectors = np.full((index.describe().windows, 512), 0.1, np.float32)
    with serving(index=index.path) as server:

        def search():
            assert len(server.http.post("/search", json={"text": QUERY}).json()["hits"]) == 10

        search()
        product = partial(np.matmul, vectors, vectors[0])
        ours, one_pass = measure(search, product, rounds=3, calls=8, others=psutil.Process().children())
    yield row(f"`POST /search` on {windows}, text to hits", ours, "NumPy's product of the vectors", one_pass)


if __name__ == "__main__":
    run_events(
        __doc__, (moved, unchanged, large), ("work", "Sonant", "against", "ratio", "ratio in CPU time")
    )
