"""Whether the packages survive float16: each op's result is rounded as on the Neural Engine.

Usage: python benchmarks/float16.py [--precision float16|palette8] [--clips N] [--sentences N]

It fails on an overflow, a cosine under 0.995, more word errors than float32, or a stage under its tolerance.
"""

import argparse
import sys
from functools import cache
from unittest import mock

import numpy as np

import milrun
import sonant
from harness import SHARED, print_table
from intelligibility import SENTENCES, transcribe, word_errors
from sonant.models.store import open_store
from sonant.settings import Settings
from sonant_models import ModelStore
from sonant_models.agreement import agreement_db
from sonant_models.coreml.race import race_lengths
from sonant_models.signature import resized_inputs

LEAST_COSINE = 0.995


class RoundingStore(ModelStore):
    @cache  # noqa: B019  (there is one store)
    def on_milrun(self, name):
        return milrun.load(self.stored(name).model, float16=not self.package(name).needs_float32)


def stage_rows(store):
    """The self-check, as a healthy Mac would see it. In float32 stages, only the order of sums differs."""
    for name, package in store.packages.items():
        entry = store.stored(name)
        plain = milrun.load(entry.model, optimize=False)
        cases = [resized_inputs(package, entry.probe_inputs(), n) for n in race_lengths(package)]
        found = min(agreement_db(package, plain.predict(x), store.load(name).predict(x)) for x in cases)
        yield name, f"{found:.0f} dB", f"{package.tolerance_db:g} dB", found >= package.tolerance_db


def sound_rows(exact, rounded, count):
    clips = sorted((SHARED / "sounds").glob("*/*.ogg"))
    clips = clips[:: max(1, len(clips) // count)][:count]
    texts = sorted({f"This is a sound of {clip.parent.name.replace('_', ' ')}." for clip in clips})
    embedders = sonant.Embedder(exact), sonant.Embedder(rounded)
    for kind, vectors in (
        (f"{len(clips)} clips", [[e.embed(clip).embedding for clip in clips] for e in embedders]),
        (f"{len(texts)} texts", [e.embed_text(texts) for e in embedders]),
    ):
        cosine = np.multiply(*vectors).sum(axis=1).min()
        yield f"least cosine of {kind}", f"{cosine:.5f}", LEAST_COSINE, cosine >= LEAST_COSINE


def speech_rows(exact, rounded, count):
    sentences = SENTENCES[:count]
    synthesizers = sonant.Synthesizer(exact), sonant.Synthesizer(rounded)
    clips = [s.synthesize(text).samples for s in synthesizers for text in sentences]
    errors, words = word_errors(2 * sentences, transcribe(clips))
    before, after = sum(errors[: len(sentences)]), sum(errors[len(sentences) :])
    yield f"Whisper's errors in {words // 2} words", after, f"{before}, as in float32", after <= before


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--precision", default="float16", choices=("float16", "palette8"))
    parser.add_argument("--clips", type=int, default=20)
    parser.add_argument("--sentences", type=int, default=8)
    options = parser.parse_args()
    exact = Settings(backend="numpy", precision="float32")
    rounded = Settings(backend="numpy", precision=options.precision)
    with mock.patch("sonant.models.store.ModelStore", RoundingStore):
        store = open_store(rounded)  # while it is kept, all with these settings share it
    rows = [*stage_rows(store), *speech_rows(exact, rounded, options.sentences)]
    if SHARED.is_dir():
        rows += sound_rows(exact, rounded, options.clips)
    else:
        print("No cosines: they need the clips in ../shared/sounds.")
    overflows = sum(len(store.load(name).overflows) for name in store.packages)
    rows.append(("results that overflowed", overflows, 0, not overflows))
    print_table((options.precision, "found", "bar", "passes"), rows)
    return not all(row[-1] for row in rows)


if __name__ == "__main__":
    sys.exit(main())
