"""How well turns are found in real speech, and how often other sounds start one.

Usage: python benchmarks/turn_taking.py [MEASURE...] [--sounds FOLDER]...

Audio is handed over in blocks of 0.1 s, over faint noise, and times are those of the audio. Each --sounds is
a folder of recordings without speech, such as coughs, of which the first 4 s of sound are heard.
"""

import argparse
import random
from functools import cache
from itertools import cycle
from pathlib import Path

import numpy as np

import clips
import prompts
import sonant
from harness import print_table
from prompts import SAMPLE_RATE
from sonant.transcription.turns import TurnEnd, TurnStart, TurnWords

BLOCK = SAMPLE_RATE // 10
LEAD_SECONDS = 2.5
SONGS = {f"track{n}" for n in (1, 2, 3, 29, 30, 31)}  # model-labelled: Parakeet hears their lyrics
RANDOM, NOISE = random.Random(1), np.random.default_rng(1)


def trimmed(samples):
    """At one level, and without the quiet at each end: whatever is 35 dB below the loudest 10 ms."""
    powers = np.square(samples[: len(samples) // 160 * 160]).reshape(-1, 160).mean(axis=1)
    loud = np.flatnonzero(powers > powers.max() * 10**-3.5)
    return samples[loud[0] * 160 : (loud[-1] + 1) * 160] * 0.2 / np.sqrt(powers.max())


def heard(transcriber, samples, bed=None):
    """Each event, with the time after the start of `samples` at which it came."""
    samples = np.pad(samples, (round(LEAD_SECONDS * SAMPLE_RATE), 2 * SAMPLE_RATE))
    samples = samples + NOISE.normal(0, 5e-4, len(samples)) + (0 if bed is None else bed[: len(samples)])
    detector = transcriber.turns(SAMPLE_RATE, 0.5)
    return [
        ((start + BLOCK) / SAMPLE_RATE - LEAD_SECONDS, event)
        for start in range(0, len(samples), BLOCK)
        for event in detector.feed(samples[start : start + BLOCK].astype(np.float32)).items()
    ]


def times(events, kind):
    return [time for time, event in events if isinstance(event, kind)]


def text(events):
    return " ".join(word.word for _, event in events if isinstance(event, TurnWords) for word in event.words)


@cache
def _short_prompts(language):
    return [each for each in prompts.prompts(language, 4) if each.seconds < 6]


def turn(language, count):
    """Sentences with pauses of 0.25 to 0.39 s between them, and their text. None has a longer pause."""
    parts, texts = [], []
    while len(texts) < count:
        samples = trimmed((prompt := RANDOM.choice(_short_prompts(language))).samples())
        powers = np.square(samples).reshape(-1, 160).mean(axis=1)
        if np.diff(np.flatnonzero(powers > powers.max() * 10**-3.5)).max() < 40:
            parts += [samples, np.zeros(round(RANDOM.uniform(0.25, 0.39) * SAMPLE_RATE))]
            texts.append(prompt.text)
    return np.concatenate(parts[:-1]).astype(np.float32), " ".join(texts)


def _judged(transcriber, name, turns, beds):
    cut, starts, ends, errors = 0, [], [], np.zeros((2, 2))
    for (samples, written), bed in zip(turns, beds, strict=True):
        events = heard(transcriber, samples, bed)
        cut += len(times(events, TurnEnd)) > 1
        starts += times(events, TurnStart)[:1]
        ends.append(max(times(events, TurnEnd), default=np.inf) - len(samples) / SAMPLE_RATE)
        mixed = samples if bed is None else samples + bed[round(LEAD_SECONDS * SAMPLE_RATE) :][: len(samples)]
        whole = transcriber.transcribe((mixed, SAMPLE_RATE)).text
        errors += [prompts.word_errors(written, text(events)), prompts.word_errors(written, whole)]
    yield f"{name}: cut in a pause", f"{cut} of {len(ends)}"
    for edge, found in ("start", starts), ("end", ends):
        yield f"{name}: {edge} known after, median and worst", f"{np.median(found):.2f} s, {max(found):.2f} s"
    yield f"{name}: word errors, live and as a file", ", ".join(f"{wrong / all:.1%}" for wrong, all in errors)


def pauses(transcriber, options):
    turns = [turn(language, 3) for language in ("en", "es", "fr") for _ in range(10)]
    yield from _judged(transcriber, "Quiet room", turns, [None] * len(turns))


def long_turns(transcriber, options):
    turns = [turn(language, 10) for language in ("en", "it", "ru") for _ in range(2)]
    yield from _judged(transcriber, "Turns of 30 s", turns, [None] * len(turns))


def _music():
    pieces = [piece[start * SAMPLE_RATE :] for piece in prompts.music() for start in (5, 25, 45)]
    return [piece[: 20 * SAMPLE_RATE] * 0.02 / piece[: 20 * SAMPLE_RATE].std() for piece in pieces]


def over_music(transcriber, options):
    yield from _judged(transcriber, "Over music", [turn("en", 2) for _ in range(15)], _music())


def short_answers(transcriber, options):
    spoken = [each for language in ("en", "es", "it") for each in prompts.prompts(language)]
    chosen = RANDOM.sample([each for each in spoken if len(prompts.words(each.text)) == 1], 40)
    for name, beds in ("Quiet room", [None]), ("Over music", _music()):
        pairs = zip(chosen, cycle(beds))
        found = sum(bool(text(heard(transcriber, trimmed(each.samples()), bed))) for each, bed in pairs)
        yield f"{name}: lone words that make a turn", f"{found} of {len(chosen)}"


def false_starts(transcriber, options):
    def read(path):
        return trimmed(clips.read(path, SAMPLE_RATE))[: 4 * SAMPLE_RATE]

    effects = clips.files("minetest-data", "scratch", "sonic-pi-samples")
    game = clips.files("drascula-music")
    kinds = {
        "doors": [read(path) for name, path in effects.items() if "door" in name.lower()],
        "10 s of music": [
            trimmed(piece[start * SAMPLE_RATE :][: 10 * SAMPLE_RATE])
            for piece in prompts.music()
            for start in range(10, 70, 10)
        ],
        "4 s of a game's music": [
            trimmed(piece[start * SAMPLE_RATE :][: 4 * SAMPLE_RATE])
            for piece in (clips.read(path, SAMPLE_RATE) for name, path in game.items() if name not in SONGS)
            for start in range(5, min(len(piece) // SAMPLE_RATE - 5, 45), 10)
        ],
    }
    kinds |= {folder.name: list(map(read, sorted(folder.iterdir()))) for folder in options.sounds}
    for name, sounds in kinds.items():
        started = sum(bool(times(heard(transcriber, sound), TurnStart)) for sound in sounds)
        yield f"Turns started by {name}", f"{started} of {len(sounds)}"


MEASURES = {each.__name__: each for each in (pauses, long_turns, over_music, short_answers, false_starts)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measures", nargs="*", default=list(MEASURES))
    parser.add_argument("--sounds", type=Path, action="append", default=[])
    options, transcriber = parser.parse_args(), sonant.Transcriber()
    rows = [row for name in options.measures for row in MEASURES[name](transcriber, options)]
    print_table(["measure", "found"], rows)
