"""How well and how fast `detect` finds known events.

Usage: python benchmarks/detection.py [MEASURE...] [--sounds FOLDER] [--folds 345] [--taught FOLDER]

--sounds is ESC-10 with a folder of .ogg clips for each label; by default it is ../shared/sounds, which is
fold 1, and so part of the detector's training. The recordings and the measure, F1 over seconds, are those of
../shared/tools/soundscapes.py. --taught has a folder of at least six clips for each sound.
"""

import argparse
import runpy
import tempfile
import time
from dataclasses import asdict
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import soundfile

import clips
import sonant
from clips import RATE
from harness import print_table
from sonant.sound.vocabulary.vocabulary import entries

SHARED = Path(__file__).resolve().parents[2] / "shared"
SOUNDSCAPES = runpy.run_path(str(SHARED / "tools" / "soundscapes.py"))


def scored(embedder, recordings):
    truth, heard = [], []
    made = list(recordings)  # every recording gets every label
    detection = embedder.detection(sorted({event["label"] for _, events in made for event in events}))
    for samples, events in made:
        truth.append(events)
        heard.append(list(map(asdict, detection.job((samples, RATE)).result().events)))
    return f"{SOUNDSCAPES['f1'](truth, heard):.3f} in {len(truth)} recordings"


def soundscapes(embedder, options):
    recorded = clips.esc(options.sounds, options.folds)
    for decibels in (10, 0):
        yield (
            f"F1, {decibels} dB over a steady sound",
            scored(embedder, SOUNDSCAPES["layered"](recorded, decibels)),
        )
    yield "F1, clean", scored(embedder, SOUNDSCAPES["recordings"](recorded))


def over(bed, clip, decibels, at):
    """Add a clip so much louder than a bed of unit level, as soundscapes.py does."""
    power = np.square(np.pad(clip, (0, -len(clip) % 2048))).reshape(-1, 2048).mean(axis=1)
    loud = np.sqrt(power[power > power.max() / 100].mean())
    bed[int(at * RATE) :][: len(clip)] += clip * 10 ** (decibels / 20) / loud


def outside(embedder, options):
    """Sounds, labels and backgrounds that had no part in training."""
    events = clips.named(clips.OUTSIDE, "tuxpaint-stamps-default", "scratch")
    songs, town = clips.files("drascula-music"), clips.files("lincity-ng-data")
    beds = {
        "music": [clips.read(songs[f"track{n}"]) for n in (2, 5, 9, 13)],
        "traffic and crowds": [
            np.concatenate([clips.read(town[f"{name}{n}"]) for n in (1, 2, 3)])
            for name in ("TraficHigh", "SportsCroud", "TraficLow", "IndustryHigh")
        ],
    }

    def recordings(kind, decibels):
        rng = np.random.default_rng(0)
        for bed, share in zip(beds[kind], np.array_split(rng.permutation(len(events)), 4), strict=True):
            mix, truth = np.resize(bed, (6 * len(share) + 4) * RATE), []
            mix /= mix.std()
            for slot, (label, clip) in enumerate(events[n] for n in share):
                over(mix, clip, decibels, at := 6 * slot + rng.uniform(3, 5))
                truth += [
                    {"label": label, "start": at + a, "end": at + b}
                    for a, b in SOUNDSCAPES["loud_spans"](clip)
                ]
            yield 0.02 * mix, truth

    for kind in beds:
        for decibels in (10, 0):
            yield f"F1, other sounds {decibels} dB over {kind}", scored(embedder, recordings(kind, decibels))


def speech(embedder, options):
    beds = [
        clip
        for label, clip in clips.esc(options.sounds, options.folds)
        if label in ("rain", "helicopter", "chainsaw")
    ]
    for each_tongue, step in ((10, 3), (12, 1)):  # a sample of the backgrounds, and then all of them
        spoken = [clip for tongue in ("en", "ru") for clip in clips.speech(tongue, each_tongue, 4, 8)]
        pairs = list(zip(cycle(spoken) if step == 1 else spoken, beds[::step], strict=False))
        found = false = 0
        for clip, bed in pairs:
            mix = np.resize(bed / bed.std(), 8 * RATE)
            over(mix, clip := clip[: 4 * RATE], 6, 4)
            events = embedder.detect((0.02 * mix, RATE), "speech").events
            found += any(event.end > 4.2 and event.start < 4 + len(clip) / RATE for event in events)
            false += any(event.start < 3 for event in events)
        yield "`speech` 6 dB over rain or an engine", f"{found} of {len(pairs)}; {false} start a second early"

    phrases = [clip for tongue in ("en", "ru") for clip in clips.speech(tongue, 10, 1, 3)]
    synthesizer = sonant.Synthesizer()
    said = ["Hello there.", "Hello.", "Yes.", "Thank you.", "Good morning.", "Stop!", "See you soon.", "No."]
    sources = [(clip, RATE) for clip in phrases] + [
        (synthesizer.synthesize(text).samples, 24_000) for text in said
    ]
    named = sum({event.label for event in embedder.detect(each).events} == {"speech"} for each in sources)
    best = sum(embedder.classify(each).scores[0].label == "speech" for each in sources)
    yield "One to three words named as speech", f"detect {named}, classify {best} of {len(sources)}"


def names(embedder, options):
    kit = clips.files("hydrogen-data")
    for pattern, name in {
        "Hat": "hi-hat",
        "Snare": "snare drum",
        "Kick": "bass drum",
        "Tom": "tom-tom",
    }.items():
        given = [embedder.detect(path).events for stem, path in kit.items() if pattern in stem]
        best = [max(events, key=lambda event: event.score).label if events else "" for events in given]
        line = [name]
        while line[-1]:
            line.append(entries()[line[-1]].parent)
        exact, fitting = best.count(name), sum(map(line.__contains__, best))
        yield f"{name}: named, broader or none, wrong", f"{exact}, {fitting - exact}, {len(best) - fitting}"


def taught(embedder, options):
    folders = [path for path in sorted((options.taught or options.sounds).iterdir()) if path.is_dir()]
    sounds = {folder.name: sorted(folder.iterdir())[:13] for folder in folders}
    with tempfile.TemporaryDirectory() as data_dir:
        embedder = sonant.Embedder(sonant.Settings(data_dir=Path(data_dir)))
        for name, paths in sounds.items():
            embedder.teach(name, paths[:5])
        together = [embedder.detection(list(sounds))]
        alone = [embedder.detection(examples={name: paths[:5]}) for name, paths in sounds.items()]
        tests = {(name, path) for name, paths in sounds.items() for path in paths[5:]}
        for title, detections in (("all saved", together), ("each alone", alone))[: 1 + options.alone]:
            found = {
                (event.label, path)
                for _, path in tests
                for detection in detections
                for event in detection.job(path).result().events
            }
            right = len(found & tests)
            yield (
                f"Taught by five clips, {title}: recall, precision",
                f"{right / len(tests):.2f}, {right / len(found):.2f}",
            )


def speed(embedder, options):
    recorded = clips.esc(options.sounds, options.folds)
    labels = sorted({label for label, _ in recorded})
    song = clips.read(clips.files("drascula-music")["track2"])
    embedder.warm_up()
    kinds = {
        "clean": [samples for samples, _ in islice(SOUNDSCAPES["recordings"](recorded), 2)],
        "over a steady sound": [samples for samples, _ in islice(SOUNDSCAPES["layered"](recorded, 10), 4)],
        "music": [np.resize(song, 60 * RATE)],
    }
    embedder.detect((song[:RATE], RATE), labels)
    with tempfile.NamedTemporaryFile(suffix=".wav") as file:
        for kind, recordings in kinds.items():
            seconds = np.zeros(2)
            for samples in recordings:
                soundfile.write(file.name, samples, RATE, "FLOAT")
                began = time.process_time()
                embedder.embed(file.name)
                between = time.process_time()
                embedder.detect(file.name, labels)
                seconds += between - began, time.process_time() - between
            yield f"Processor time over embed's, {kind}", f"{seconds[1] / seconds[0]:.2f}"


def main():
    measures = {each.__name__: each for each in (soundscapes, outside, speech, names, taught, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "measures", nargs="*", metavar="MEASURE", help=f"of {', '.join(measures)}; all by default"
    )
    parser.add_argument("--sounds", type=Path, default=SHARED / "sounds")
    parser.add_argument("--folds", default="12345")
    parser.add_argument("--taught", type=Path)
    parser.add_argument("--alone", action="store_true", help="also teach each sound without the others")
    options, embedder = parser.parse_args(), sonant.Embedder()
    rows = (row for name in options.measures or measures for row in measures[name](embedder, options))
    print_table(("Measure", "Result"), rows)


if __name__ == "__main__":
    main()
