"""Train the detector's networks on mixtures whose parts are known, and make the everyday vectors.

ESC is ESC-10 with a folder of .ogg clips for each label (Karol J. Piczak, CC BY 3.0), of which only folds 1
and 2 are read. Debian's `apt-get` fetches Sonic Pi's samples (CC0), Minetest's sounds, and Asterisk's
Spanish and French prompts and its music on hold (both CC BY-SA 3.0). It needs scikit-learn, and about ten
minutes of one core.
"""

import argparse
import sys
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, starmap
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import binary_closing
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from sonant.audio import Samples
from sonant.jobs import Job
from sonant.settings import Settings
from sonant.sound.detection import THRESHOLD, Detector, Scored
from sonant.sound.edges import Contour
from sonant.sound.encoder import Encoder
from sonant.sound.features import mel_power
from sonant.sound.foreground import TICKS_PER_SECOND, contrasts
from sonant.sound.labels import Labels, read_words
from sonant.sound.layers import Background
from sonant.sound.networks import WEIGHTS_FILE, load_weights
from sonant.sound.segments import HeardSegment
from sonant.sound.taught.scorer import EVERYDAY_FILE

sys.path.append(str(Path(__file__).parents[1] / "benchmarks"))
import clips
import prompts

RATE = clips.RATE
TICK = RATE // TICKS_PER_SECOND
SECONDS = 40
SALIENCE_SCENES, SCENES, BRIEF_SCENES = 150, 240, 60
STEADY = ("rain", "sea waves", "helicopter", "fire crackling")
WORDINGS = {
    "dog bark": ("a dog barking",),
    "baby cry": ("a crying baby",),
    "clock tick": ("ticking",),
    "person sneeze": ("sneeze",),
    "rooster": ("a cock crowing",),
    "chainsaw": ("a chain saw running",),
    "rain": ("rainfall",),
    "sea waves": ("ocean",),
    "helicopter": ("aircraft",),
    "fire crackling": ("a campfire",),
    "speech": ("someone is talking",),
    "music": (),
}
KINDS = (*WORDINGS, *clips.TRAINING)
INSTRUMENTS = ("choir", "piano", "cowbell", "cymbal", "snare drum", "guitar", "bell", "tabla")
MAY_BE_IN_MUSIC = ("music", *INSTRUMENTS, "beep", "record scratch", "finger snap", "whoosh")
ASKED_SHARE = 0.15
LIVE_SHARE = 0.3

Clip = tuple[str, Samples]


class Scene(NamedTuple):
    samples: Samples
    events: dict[str, NDArray[np.bool_]]
    """The ticks at which each label sounds, within 25 dB of its loudest."""
    beds: dict[str, NDArray[np.bool_]]


def material(esc: Path) -> tuple[list[Clip], dict[str, list[Samples]]]:
    """The events, and the clips from which each kind of background is made."""
    recorded = clips.esc(esc, "12")
    spoken = [("speech", each) for tongue in ("es", "fr") for each in clips.speech(tongue, 15, 1, 8)]
    beds = {kind: [clip for label, clip in recorded if label == kind] for kind in (*STEADY, "chainsaw")}
    loops = [path for name, path in clips.files("sonic-pi-samples").items() if name.startswith("loop_")]
    beds["music"] = [*map(clips.upsampled, prompts.music())] * 6 + [*map(clips.read, loops[1:])]
    return recorded + spoken + clips.named(clips.TRAINING, *clips.TRAINING_PACKAGES), beds


def powers(clip: Samples) -> NDArray[Any]:
    return np.square(np.pad(clip, (0, -len(clip) % TICK))).reshape(-1, TICK).mean(axis=1) + 1e-12


def sounding(clip: Samples) -> NDArray[np.bool_]:
    return powers(clip) > powers(clip).max() / 316


def excerpts(events: list[Clip]) -> Iterator[Clip]:
    """Up to two seconds around each clip's peak. Whole clips alone would teach that every sound lingers."""
    rng = np.random.default_rng(0)
    for label, clip in events:
        length = rng.integers(4, 21)
        first = max(powers(clip).argmax() - rng.integers(length // 2), 0)
        yield label, clip[first * TICK :][: length * TICK]


def lone(label: str, clip: Samples) -> Scene:
    """As in a library of samples, where nothing comes before a sound or after it."""
    return Scene(clip, {label: sounding(clip)}, {})


def background(rng: np.random.Generator, parts: list[Samples]) -> Samples:
    """One long clip, or a few short ones that each repeat at a pace of their own."""
    mix = np.zeros(SECONDS * RATE, np.float32)
    for _ in range(rng.integers(1, 3)):
        part = np.trim_zeros(parts[rng.integers(len(parts))])
        part = np.resize(
            np.roll(part, rng.integers(len(part)))[: int(len(part) * rng.uniform(0.8, 1))], len(mix)
        )
        mix += part / part.std()
        if len(parts) > 20:
            break
    drift = np.interp(np.arange(len(mix)), np.linspace(0, len(mix), 6), rng.normal(0, 1.5, 6))
    return (mix / mix.std() * 10 ** (drift / 20)).astype(np.float32)


def scene(seed: int, events: list[Clip], beds: dict[str, list[Samples]]) -> Scene:
    rng, count = np.random.default_rng(seed), SECONDS * TICKS_PER_SECOND
    kind = rng.choice(["", "", "", "", "", "music", "music", *beds])
    noise = np.fft.rfft(rng.standard_normal(SECONDS * RATE, np.float32))
    mix = np.fft.irfft(noise / np.sqrt(np.arange(len(noise), dtype=np.float32) + 20 * SECONDS))
    mix *= 10 ** (rng.uniform(-70, -50) / 20) / mix.std() * (rng.random() > 0.2)
    made = Scene(mix, {}, {})
    if kind:
        lasts = np.ones(count, bool)
        if rng.random() < 0.3:  # it starts or stops midway
            lasts = (np.arange(count) < rng.integers(100, 300)) ^ (rng.random() < 0.5)
        mix += 0.02 * background(rng, beds[kind]) * lasts.repeat(TICK)
        made.beds[kind] = lasts
    at, typical_db = int(rng.integers(0, 50)) * (rng.random() > 0.25), rng.uniform(-3, 13)
    longest_pause = rng.choice([20, 70] if kind else [5, 20, 70])  # a pause below 0 is an overlap
    while at < count - 20:
        label, clip = events[rng.integers(len(events))]
        if label == kind or (kind == "music" and label in MAY_BE_IN_MUSIC) or (kind and label in STEADY):
            continue
        clip = np.pad(clip, (0, -len(clip) % TICK))[: (count - at) * TICK]
        power = powers(clip)
        level = 0.02 * 10 ** ((typical_db + rng.uniform(-3, 3) * (1 if kind else 2)) / 20)
        mix[at * TICK :][: len(clip)] += clip * level / np.sqrt(power[power > power.max() / 100].mean())
        made.events.setdefault(label, np.zeros(count, bool))[at:][: len(power)] |= sounding(clip)
        at += max(len(power) + int(rng.integers(-25, longest_pause)), 10)
    return made


def fit(
    name: str, inputs: NDArray[Any], classes: NDArray[Any], count: int, units: int, alpha: float, epochs: int
) -> None:
    """Train some networks, join them into one that averages them and scales its inputs, and save it."""
    mean, spread = inputs.mean(axis=0), inputs.std(axis=0)
    scaled = ((inputs - mean) / spread).astype(np.float32)
    networks = [
        MLPClassifier((units,), alpha=alpha, batch_size=256, max_iter=epochs, random_state=seed).fit(
            scaled, classes
        )
        for seed in range(count)
    ]
    first = np.hstack([each.coefs_[0] for each in networks])
    first_bias = np.hstack([each.intercepts_[0] for each in networks])
    last = np.vstack([each.coefs_[1] for each in networks]) / count
    last_bias = np.mean([each.intercepts_[1] for each in networks], axis=0)
    if len(last_bias) == 1:  # two classes share one output
        last, last_bias = np.pad(last, [(0, 0), (1, 0)]), np.pad(last_bias, (1, 0))
    layers = first.T / spread, first_bias - mean / spread @ first, last.T, last_bias
    weights = dict(np.load(WEIGHTS_FILE)) if WEIGHTS_FILE.exists() else {}
    weights |= {f"{name}.{n}": np.ascontiguousarray(each, np.float32) for n, each in enumerate(layers)}
    np.savez(WEIGHTS_FILE, **weights)
    load_weights.cache_clear()
    print(f"{name}: {len(inputs):,} rows, loss {networks[0].loss_:.3f}")


def train_salience(encoder: Encoder, scenes: Iterator[Scene]) -> None:
    inputs, classes = [], []
    for each in scenes:
        blocks = filter(None, contrasts(mel_power([each.samples], encoder.clap.mel_bank)))
        inputs += [block[2] for block in blocks]
        classes.append(np.any(list(each.events.values()), axis=0))
    fit("salience", np.concatenate(inputs), np.concatenate(classes), 1, 24, 0.05, 25)


def heard(encoder: Encoder, samples: Samples) -> list[HeardSegment]:
    sources = encoder.hear([(samples, RATE)], encoder.segments)
    return [segment for source in sources for step in source.steps() for segment in step.items]


def train_presence(encoder: Encoder, scenes: Iterable[tuple[Scene, list[HeardSegment]]]) -> None:
    """Each label is absent from a segment, heard over its background, or its background."""
    wordings = [(label, words) for label in KINDS for words in (label, *WORDINGS.get(label, ()))]
    labels = Job((), read_words(encoder, [words for _, words in wordings])).result()
    rng, inputs, classes = np.random.default_rng(0), [], []
    for made, segments in scenes:
        behind = Background()
        for segment in segments:
            if not (layers := behind.separate(segment)):
                continue
            span = slice(segment.start, segment.end)
            present = {label: 1 for label, ticks in made.events.items() if ticks[span].any()}
            present |= {label: 2 for label, ticks in made.beds.items() if ticks[span].mean() > 0.3}
            is_musical = not present.keys().isdisjoint(MAY_BE_IN_MUSIC)
            for (label, _), row in zip(wordings, labels.evidence(layers), strict=True):
                # People look for sounds that are likely to occur, and an instrument may be part of music.
                is_asked = label in made.events or label in made.beds or rng.random() < ASKED_SHARE
                if label in present or (is_asked and not (is_musical and label in MAY_BE_IN_MUSIC)):
                    inputs.append(row)
                    classes.append(present.get(label, 0))
    fit("presence", np.array(inputs), np.array(classes), 3, 16, 0.3, 40)


def beginning(segment: HeardSegment, rng: np.random.Generator) -> HeardSegment:
    """What a live listener has of a segment, some time after its loudest tick."""
    part = slice(segment.levels.argmax() + rng.integers(3, 15))
    return replace(
        segment, levels=segment.levels[part], salience=segment.salience[part], spectra=segment.spectra[part]
    )


def train_edges(encoder: Encoder, scenes: Iterable[tuple[Scene, list[HeardSegment]]]) -> None:
    """Whether a label sounds at a tick, or pauses there for under a second."""
    rng, inputs, classes = np.random.default_rng(0), [], []
    for made, segments in scenes:
        names = sorted({*made.events, *made.beds, *WORDINGS})
        detector = Detector(Labels(names, Job((), read_words(encoder, names)).result(), {}), THRESHOLD)
        truth = {
            name: binary_closing(np.pad(ticks, 10), np.ones(10))[10:-10]
            for name, ticks in made.events.items()
        }
        truth |= made.beds
        scored = [Scored(None, {}), *map(detector.score, segments), Scored(None, {})]
        for before, now, segment, after in zip(scored, scored[1:], segments, scored[2:], strict=False):
            if segment.vector is None:
                continue
            views = [(segment, after)]
            if rng.random() < LIVE_SHARE:  # as `Detector.sounding` has it
                views.append((beginning(segment, rng), Scored(None, now.found)))
            for part, following in views:
                contour, is_audible = Contour(before.segment, part, following.segment), part.levels > -np.inf
                for name in names:
                    around = before.score(name), following.score(name)
                    if now.score(name) or max(around) >= THRESHOLD:
                        inputs.append(contour.inputs(*now.found.get(name, (0, 0)), *around)[is_audible])
                        ticks = truth.get(name, np.zeros(part.end, bool))
                        classes.append(ticks[part.start : part.end][is_audible])
    fit("edges", np.concatenate(inputs), np.concatenate(classes), 2, 32, 0.05, 10)


def save_everyday(encoder: Encoder, segments: list[HeardSegment]) -> None:
    """Vectors of all sorts of audio: some of the scenes', and one for each of Sonic Pi's samples."""
    chosen = [each for each in segments if each.vector is not None][::10]
    for name, path in clips.files("sonic-pi-samples").items():
        if name != "rand-stream":  # random numbers, and no sample
            chosen.append(
                max(heard(encoder, clips.read(path)[: 2 * RATE]), key=lambda each: each.levels.max())
            )
    np.array([each.vector for each in chosen if each.vector is not None], "<f2").tofile(EVERYDAY_FILE)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("esc", metavar="ESC", type=Path)
    warnings.simplefilter("ignore", ConvergenceWarning)  # the number of epochs is meant
    encoder, (events, beds) = Encoder(Settings()), material(parser.parse_args().esc)
    train_salience(encoder, (scene(1000 + seed, events, beds) for seed in range(SALIENCE_SCENES)))
    brief = list(excerpts(events))
    scenes = chain(
        (scene(seed, events, beds) for seed in range(SCENES)),
        (scene(2000 + seed, brief, beds) for seed in range(BRIEF_SCENES)),
        starmap(lone, events + brief),
    )
    encoded = [
        (each._replace(samples=each.samples[:0].copy()), heard(encoder, each.samples)) for each in scenes
    ]
    save_everyday(encoder, [segment for _, segments in encoded for segment in segments])
    train_presence(encoder, encoded)
    train_edges(encoder, encoded)


if __name__ == "__main__":
    main()
