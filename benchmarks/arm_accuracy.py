"""Run the three models on Arm cores under qemu, and hold them to the accuracy bars of x86.

    python benchmarks/arm_accuracy.py [--models clap kokoro parakeet] [CORE...]

Every package is packed and run there, in the number type that Sonant would try first, on kernels compiled
there. The steps between packages, and the comparisons, run here. A core takes about ten minutes.
"""

import argparse
import pickle
import runpy
import sys
from functools import cache, partial
from types import SimpleNamespace

import numpy as np

import milrun
import sonant
from arm import emulator
from arm.emulator import ROOT
from contestants.material import CLIPS
from harness import print_table
from sonant.audio import decode
from sonant.sound.features import log_mel
from sonant_models import ModelStore
from sonant_models.agreement import agreement_db
from sonant_models.clap import Clap
from sonant_models.kokoro import Kokoro
from sonant_models.parakeet import Parakeet

SENTENCE = "Seven ships sailed north."
SERVE = """
import functools, pickle, sys, milrun
milrun.set_thread_count(1)
load = functools.cache(lambda path, products: milrun.load(path, products=products))
while request := pickle.load(sys.stdin.buffer):
    path, candidates, inputs = request
    model = load(path, next(each for each in milrun.available_products() if each in (*candidates, "float32")))
    pickle.dump((model.products, model.predict(inputs)), sys.stdout.buffer)
    sys.stdout.buffer.flush()
"""


class EmulatedStore(ModelStore):
    def __init__(self, process):
        super().__init__(backend="numpy")
        self._process, self.products = process, {}

    def load(self, name):
        return SimpleNamespace(predict=partial(self.emulate, name))

    def run(self, names, chain, *arguments):
        return chain(self.load, *arguments)

    def emulate(self, name, inputs, may_widen=True):
        package = self.package(name)
        is_hard = may_widen and package.too_hard_for_bytes and package.too_hard_for_bytes(inputs)
        request = str(self.stored(name).model), ("int16",) if is_hard else package.integers, dict(inputs)
        pickle.dump(request, self._process.stdin)
        self._process.stdin.flush()
        self.products[name], outputs = pickle.load(self._process.stdout)
        return outputs


def check_integers(store, name):
    """The check that a build makes, against the plain ops in float32."""
    plain, least_db = cache(lambda name: milrun.load(store.stored(name).model, optimize=False)), {}

    def predict(name, inputs):
        expected, package = plain(name).predict(inputs), store.package(name)
        if "int8" in package.integers:
            found = agreement_db(package, expected, store.emulate(name, inputs, may_widen=False))
            least_db[name] = min(found, least_db.get(name, found))
        return expected

    for probe in store.model(name).probes:
        probe(lambda name: SimpleNamespace(predict=partial(predict, name)))
    for name, found in least_db.items():
        needed = store.package(name).integer_tolerance_db
        yield f"{name} in {store.products[name]}", f"{found:.1f} dB", f"{needed} dB", found >= needed


def check_clap(store):
    yield from check_integers(store, "clap_audio")
    made, model = runpy.run_path(str(ROOT / "tests/sound/made_sounds.py")), Clap(store)
    with np.load(ROOT / "tests/sound/references.npz") as recorded:
        chirp = model.embed_audio(log_mel(made["CLIPS"]["chirp"][0], model.mel_bank)) @ recorded["clips"][0]
        text = model.embed_texts([model.tokenize(made["TEXTS"][0])])[0] @ recorded["texts"][0]
    exact = Clap(ModelStore(backend="numpy", precision="float32"))
    clips = [log_mel(np.concatenate(list(decode(clip, 48_000))), model.mel_bank) for clip in CLIPS[::30]]
    real = min(model.embed_audio(each) @ exact.embed_audio(each) for each in clips)
    for name, cosine in ("a chirp", chirp), ("a text", text), (f"the worst of {len(clips)} clips", real):
        yield f"cosine of {name}", f"{cosine:.5f}", 0.999, cosine > 0.999


def check_kokoro(store, case="one sound"):
    yield from check_integers(store, "kokoro_vocoder")
    made = runpy.run_path(str(ROOT / "tests/models/support/made_speech.py"))
    with np.load(ROOT / "tests/models/speech_references.npz") as recorded:
        style, length, expected = (recorded[f"{case}.{key}"] for key in ("style", "samples", "decibels"))
    (phonemes, speed), model = made["CASES"][case], Kokoro(store)
    samples = model.speak(model.encode(phonemes, style.repeat(510, axis=0), speed))
    yield "samples, against ONNX Runtime's", len(samples), length, len(samples) == length
    if len(samples) == length:
        decibels = made["log_mel"](samples).clip(min=float(expected.max()) - made["RANGE_DB"])
        distance = float(np.abs(decibels - expected).mean())
        yield "log-mel distance from ONNX Runtime", f"{distance:.2f} dB", "1 dB", distance < 1


def check_parakeet(store):
    yield from check_integers(store, "parakeet_encoder")
    model, speech = (
        Parakeet(store),
        sonant.Synthesizer().synthesize(SENTENCE, sample_rate=Parakeet.SAMPLE_RATE),
    )
    heard = "".join(token.text for token in model.decode([model.encode(speech.samples)])[0]).strip()
    yield "transcript", heard, SENTENCE, heard == SENTENCE


def main():
    checks = {"clap": check_clap, "kokoro": check_kokoro, "parakeet": check_parakeet}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("cores", nargs="*", default=list(emulator.CORES))
    parser.add_argument("--models", nargs="+", default=list(checks), choices=checks)
    options, passed = parser.parse_args(), []

    def rows():
        for core in options.cores:
            with emulator.start(emulator.CORES[core], "-c", SERVE) as process:
                for model in options.models:
                    for *row, is_met in checks[model](EmulatedStore(process)):
                        passed.append(is_met)
                        yield core, *row, "met" if is_met else "MISSED"
                pickle.dump(None, process.stdin)

    print_table(("core", "measure", "found", "bar", ""), rows())
    return not all(passed)


if __name__ == "__main__":
    sys.exit(main())
