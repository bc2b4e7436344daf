"""The share of a book, an index run and a long transcript that only one core can do.

Usage: python benchmarks/one_core.py [book] [mp3s] [index] [transcript]

That is the CPU time of the caller's thread, which keeps the work in order, and the CPU time for which other
threads hold the GIL. The kernel's profiling timer interrupts whichever thread is running, and a handler in
machine code notes which of these it is. So other programs on the machine do not bias the samples, as they do
those of `py-spy --gil`, which is still the way to see where the time goes. It needs Linux.

Each job first runs on a short input, so that loading does not count.
"""

import ctypes
import re
import signal
import sys
import tempfile
import time
from itertools import repeat
from pathlib import Path

import numba

from harness import SHARED, print_table

MOST_SHARE = 0.05
SAMPLE_SECONDS = 0.001  # of CPU time. The kernel rounds it up to its tick.
CHAPTERS, CHAPTER_WORDS = 2, 150
TRANSCRIPT_PROMPTS = 30
FREE, HOLDS_GIL, IS_CALLER = range(3)


def book(folder, output="book.m4b"):
    from book import make_text
    from sonant import Synthesizer
    from sonant.book import make_audiobook

    synthesizer, words = Synthesizer(), make_text(CHAPTERS * CHAPTER_WORDS)
    chapters = re.findall(rf"(?:\S+\s+){{1,{CHAPTER_WORDS}}}", words)[:CHAPTERS]
    (folder / "book.md").write_text(
        "".join(f"# Part {n}\n\n{text}\n\n" for n, text in enumerate(chapters, 1))
    )
    (folder / "short.md").write_text("# One\n\nIt cost $4 at 6:30.\n")
    make_audiobook(folder / "short.md", folder / f"short-{output}", synthesizer=synthesizer)
    return lambda: make_audiobook(folder / "book.md", folder / output, synthesizer=synthesizer)


def mp3s(folder):
    return book(folder, "mp3s")


def index(folder):
    from sonant import Embedder, Index

    embedder = Embedder()
    Index(folder / "short", embedder).update([SHARED / "sounds" / "rain"])
    return lambda: Index(folder / "index", embedder).update([SHARED / "sounds"])


def transcript(folder):
    import prompts
    from sonant import Transcriber
    from sonant.speech.formats import Encoding

    samples = prompts.join(prompts.prompts("en", least_words=8)[:TRANSCRIPT_PROMPTS], repeat(0.4))
    (path := folder / "talk.mp3").write_bytes(Encoding.named("mp3", prompts.SAMPLE_RATE).encode(samples))
    transcriber = Transcriber()
    transcriber.transcribe((samples[: 5 * prompts.SAMPLE_RATE], prompts.SAMPLE_RATE))
    return lambda: transcriber.transcribe(path)


JOBS = {job.__name__: job for job in (book, mp3s, index, transcript)}


def c_function(library, name, *arguments):
    return ctypes.CFUNCTYPE(ctypes.c_int64, *arguments)((name, library))


def profile(job):
    """The job's CPU seconds, and the shares of them on the caller's thread and, elsewhere, under the GIL."""
    libc, number = ctypes.CDLL(None), ctypes.c_int64
    thread = c_function(libc, "pthread_self")
    holds_gil = ctypes.CFUNCTYPE(ctypes.c_int32)(("PyGILState_Check", ctypes.pythonapi))
    write = c_function(libc, "write", number, number, number)
    kinds = ctypes.create_string_buffer(bytes(range(3)))
    with tempfile.TemporaryFile("a+b") as log:
        caller, descriptor, kinds_address = thread(), log.fileno(), ctypes.addressof(kinds)

        @numba.cfunc("void(int32)")
        def note(_):
            write(descriptor, kinds_address + (IS_CALLER if thread() == caller else holds_gil()), 1)

        c_function(libc, "signal", number, number)(signal.SIGPROF, note.address)
        start = time.process_time()
        signal.setitimer(signal.ITIMER_PROF, SAMPLE_SECONDS, SAMPLE_SECONDS)
        job()
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, signal.SIG_IGN)
        log.seek(0)
        samples = log.read()
    return time.process_time() - start, *(samples.count(n) / len(samples) for n in (IS_CALLER, HOLDS_GIL))


def main(names):
    shares = []

    def rows():
        for name in names:
            with tempfile.TemporaryDirectory() as folder:
                seconds, caller, gil = profile(JOBS[name](Path(folder)))
            shares.append(caller + gil)
            yield name, f"{seconds:.1f}", f"{caller:.1%}", f"{gil:.1%}", f"{caller + gil:.1%}"

    print_table(("job", "CPU seconds", "the caller's thread", "the GIL, elsewhere", "one core only"), rows())
    if max(shares) > MOST_SHARE:
        sys.exit(f"More than {MOST_SHARE:.0%} of a job can run on only one core.")


if __name__ == "__main__":
    main(sys.argv[1:] or list(JOBS))
