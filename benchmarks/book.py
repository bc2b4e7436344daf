"""Does a long text cost the same per word, and the same memory, as a short one?

Usage: python benchmarks/book.py [WORDS ...]

Each length is spoken to MP3 in a process of its own, and compared with the first. 5,000 words are half an
hour of speech, so the default lengths are shorter.
"""

import json
import random
import re
import resource
import subprocess
import sys
import time

from harness import environment, print_table

DEFAULT_WORDS = (500, 1200)
MAX_GROWTH = 1.1
MAX_TEXT_SHARE = 0.03
ROW = "{words:,}|{complete}|{real_time:.1f}x|{ms_per_word:.0f}|{text_share:.1%}|{peak_mb:.0f} MB"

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


def measure(words: int) -> dict[str, float]:
    from sonant import Synthesizer
    from sonant.speech.formats import Encoding
    from sonant.speech.results import encode_stream

    text, synthesizer = make_text(words), Synthesizer()
    synthesizer.warm_up()
    start = time.perf_counter()
    synthesizer.phonemize(text)
    read = time.perf_counter()
    timed = [
        word for _, batch in encode_stream(synthesizer.stream(text), Encoding.named("mp3")) for word in batch
    ]
    seconds = time.perf_counter() - read
    written = [word.start() for word in re.finditer(r"\S+", text)]
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return {
        "words": len(written),
        "complete": [word.offset for word in timed] == written,
        "real_time": timed[-1].end / seconds,
        "ms_per_word": 1000 * seconds / len(written),
        "text_share": (read - start) / seconds,
        "peak_mb": peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024),
    }


def main(lengths: list[int]) -> bool:
    command = [sys.executable, __file__, "--measure"]
    runs = [json.loads(subprocess.check_output([*command, str(n)], env=environment())) for n in lengths]
    print_table(
        ("words", "each spoken once", "real time", "ms per word", "text handling", "peak memory"),
        (ROW.format_map(run).split("|") for run in runs),
    )
    return all(
        run["complete"]
        and run["text_share"] < MAX_TEXT_SHARE
        and all(run[cost] <= MAX_GROWTH * runs[0][cost] for cost in ("ms_per_word", "peak_mb"))
        for run in runs
    )


if __name__ == "__main__":
    if sys.argv[1:2] == ["--measure"]:
        print(json.dumps(measure(int(sys.argv[2]))))
    elif not main([*map(int, sys.argv[1:] or DEFAULT_WORDS)]):
        sys.exit("A word was lost, text handling took over 3%, or time per word or memory grew by over 10%.")
