"""Does a whole book come at the engine's speed, and in the memory of a short one?

Usage: python benchmarks/book.py [--real] [--mp3] [WORDS ...]

Each length runs in a process of its own. The engine's time is that of `Synthesizer.stream` over the same
chapters, and the book's is all of `make_audiobook`: reading, planning, speaking, encoding and binding.

100,000 words are ten hours of speech, so without --real a stand-in replays one real sentence in the model's
place. What is left is the book's own CPU time. It is set against an engine at ENGINE_REAL_TIME on CORES cores
that it keeps busy, so that none of that time is hidden.
"""

import argparse
import json
import random
import re
import resource
import subprocess
import sys
import tempfile
import time
from collections import deque
from dataclasses import replace
from pathlib import Path

import numpy as np

from harness import environment, print_table

REAL_WORDS, STAND_IN_WORDS = (500, 1200), (3_000, 15_000)
CHAPTER_WORDS = 3_000
WARM_UP_WORDS = 150  # enough for full pieces, so that the model's working memory counts
ENGINE_REAL_TIME, CORES = 20.0, 2
MIN_SHARE = 0.9
MAX_GROWTH = 1.1
ROW = "{words:,}|{complete}|{hours:.2f}|{real_time:.1f}x|{share:.1%}|{speaking_mb:.0f} MB|{peak_mb:.0f} MB"

OPENINGS = ("", "", "By the end of May, ", "When the rain had stopped, ", "Although nobody had asked, ")
SUBJECTS = ("the old miller", "her youngest sister", "a stranger from the coast", "the captain's cook")
DEEDS = ("paid $4.50 for", "had quietly hidden", "went looking for", "wrote 12 letters about", "never found")
THINGS = ("a box of brass keys", "the map", "three sacks of barley", "the lantern that hung in the barn")
ENDINGS = (
    "",
    "",
    " before the ferry left at 6:30",
    ", and the whole village talked of little else for a week",
)


def make_text(words: int) -> str:
    """Seeded prose, in which a shorter text is the start of a longer one."""
    chance = random.Random(0)
    sentences: list[str] = []
    while words > 0:
        opening, subject, deed, thing, ending = map(
            chance.choice, (OPENINGS, SUBJECTS, DEEDS, THINGS, ENDINGS)
        )
        sentence = f"{opening}{subject} {deed} {thing}{ending}."
        sentences.append(sentence[0].upper() + sentence[1:] + chance.choice([" "] * 4 + ["\n\n"]))
        words -= len(sentence.split())
    return "".join(sentences)


class StandIn:
    """Kokoro's interface, at almost no cost. The real model stays loaded, so that memory counts it."""

    def __init__(self, synthesizer) -> None:
        model, phonemes = synthesizer.model, synthesizer.phonemize(make_text(20))
        self.model, self.vocabulary, self.identity = model, model.vocabulary, model.identity
        self.prepare = model.prepare
        self.utterance = model.encode(phonemes, synthesizer.voices.style("default"))
        self.samples = model.speak(self.utterance)[model.SAMPLE_RATE // 2 : -model.SAMPLE_RATE // 2]

    def encode(self, phonemes, voice, speed=1.0):
        return replace(self.utterance, durations=np.resize([2, 2, 3], len(phonemes) + 2))

    def speak(self, utterance):
        return np.resize(self.samples, utterance.durations.sum() * self.model.SAMPLES_PER_FRAME)


def peak_mb() -> float:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024)


def measure(words: int, real: bool, mp3: bool) -> dict[str, float]:
    from sonant import Synthesizer
    from sonant.book import make_audiobook

    synthesizer = Synthesizer()
    synthesizer.synthesize(make_text(WARM_UP_WORDS))
    if not real:
        synthesizer.model = StandIn(synthesizer)
    clock = time.perf_counter if real else time.process_time
    chapters = re.findall(rf"(?:\S+\s+){{1,{CHAPTER_WORDS}}}", make_text(words))

    start, complete = clock(), True
    for text in chapters:
        offsets = [word.offset for chunk in synthesizer.stream(text) for word in chunk.words]
        complete &= offsets == [word.start() for word in re.finditer(r"\S+", text)]
    engine = clock() - start

    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "book.md")
        source.write_text("".join(f"# Chapter {n}\n\n{text}\n\n" for n, text in enumerate(chapters, 1)))
        start = clock()
        speaking_mb: deque[float] = deque(maxlen=1)
        made = make_audiobook(
            source,
            Path(folder, "mp3" if mp3 else "book.m4b"),
            synthesizer=synthesizer,
            progress=lambda done, total: speaking_mb.append(peak_mb()),
        )
        book = clock() - start
    if not real:
        engine, own = made.duration / ENGINE_REAL_TIME, (book - engine) / CORES
        book = engine + own
    return {
        "words": sum(len(text.split()) for text in chapters),
        "complete": complete,
        "hours": made.duration / 3600,
        "real_time": made.duration / book,
        "share": engine / book,
        "speaking_mb": speaking_mb[0],
        "peak_mb": peak_mb(),
    }


def main(lengths: list[int], flags: list[str]) -> bool:
    command = [sys.executable, __file__, "--measure", *flags]
    runs = [json.loads(subprocess.check_output([*command, str(n)], env=environment())) for n in lengths]
    print_table(
        (
            "words",
            "each spoken once",
            "hours",
            "real time",
            "of the engine's speed",
            "speaking",
            "peak memory",
        ),
        (ROW.format_map(run).split("|") for run in runs),
    )
    return all(
        run["complete"] and run["share"] >= MIN_SHARE and run["peak_mb"] <= MAX_GROWTH * runs[0]["peak_mb"]
        for run in runs
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", type=int, nargs="*")
    parser.add_argument("--real", action="store_true", help="speak with Kokoro, and time by the clock")
    parser.add_argument("--mp3", action="store_true", help="make a folder of MP3s, not an M4B")
    parser.add_argument("--measure", action="store_true", help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.measure:
        print(json.dumps(measure(given.words[0], given.real, given.mp3)))
    elif not main(
        given.words or list(REAL_WORDS if given.real else STAND_IN_WORDS),
        ["--real"] * given.real + ["--mp3"] * given.mp3,
    ):
        sys.exit("A word was lost, speed fell under 90% of the engine's, or memory grew by over 10%.")
