"""Estimate the cycles that speech and CLAP's encoder take on one Arm core, with no Arm machine.

    python benchmarks/arm_cycles.py [--against CHECKOUT] [CORE...]

The kernels are compiled for the core. qemu counts how often each basic block runs, and llvm-mca gives each
block's cycles. Time outside the kernels is measured here, at 3 GHz. Cache misses are left out.
It needs LLVM 19's tools, and what arm/emulator.py needs. CHECKOUT is another release to compare with.
"""

import argparse
import os
import pickle
import subprocess
import sys
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from arm import blocks, emulator
from contestants.material import CLIPS, PHONEMES, VOICE
from harness import HERE, print_table
from sonant.audio import decode
from sonant.sound.features import log_mel
from sonant_models import ModelStore
from sonant_models.clap import Clap
from sonant_models.kokoro import Kokoro

HERTZ = 3e9
HOT_SHARE = 0.05
LEAST_GAIN, LEAST_SHARE_OF_PEAK = 2, 0.8


class RecordingStore(ModelStore):
    """Lists each package that runs, with the narrowest products that it may use and its inputs."""

    def load(self, name):
        def predict(inputs):
            products = "int8" if "int8" in self.package(name).integers else "float32"
            copies = {key: np.array(value) for key, value in inputs.items()}
            self.steps.append((str(self.stored(name).model), products, copies))
            return self.on_milrun(name).predict(inputs)

        return SimpleNamespace(predict=predict)

    def run(self, names, chain, *arguments):
        return chain(self.load, *arguments)


def record_works():
    store, works = RecordingStore(backend="numpy"), {}
    store.steps = works["6 s of speech"] = []
    Kokoro(store).speak(Kokoro(store).encode(PHONEMES["6 s"], VOICE[:, 0]))
    store.steps = works["CLAP's encoder"] = []
    Clap(store).embed_audio(log_mel(np.concatenate(list(decode(CLIPS[0], 48_000))), Clap(store).mel_bank))
    return works


def estimate(checkout, core, works):
    """For each work: its cycles, and (block, cycles of one run, cycles in all) for its blocks."""
    environment = os.environ | core.variables() | {"PYTHONPATH": str(checkout / "models")}
    command = [sys.executable, HERE / "arm" / "tracing.py"]
    assemblies, traces = pickle.loads(
        subprocess.check_output(command, input=pickle.dumps(works), env=environment)
    )
    kernels = {name: blocks.with_counters(name, text, core) for name, text in assemblies.items()}
    objects = {name: (code, len(parts)) for name, (code, parts) in kernels.items()}
    repeats = {work: Counter(map(pickle.dumps, calls)) for work, (calls, _) in traces.items()}
    distinct = list(set().union(*repeats.values()))
    replayer = emulator.start(core, HERE / "arm" / "replaying.py")
    answer, _ = replayer.communicate(pickle.dumps((objects, list(map(pickle.loads, distinct)))))
    counted = dict(zip(distinct, pickle.loads(answer), strict=True))
    results = {}
    for work, (_, seconds) in traces.items():
        runs = {name: np.zeros(len(parts)) for name, (_, parts) in kernels.items()}
        for call, times in repeats[work].items():
            runs[pickle.loads(call)[0]] += times * counted[call]
        used = [(kernels[name][1][i], runs[name][i]) for name in runs for i in np.flatnonzero(runs[name])]
        each = blocks.cycles([block for block, _ in used], core)
        profile = [(block, once, once * count) for (block, count), once in zip(used, each, strict=True)]
        results[work] = seconds * HERTZ + sum(row[2] for row in profile), profile
    return results


def hot_loops(core, total, profile):
    for block, once, spent in sorted(profile, key=lambda row: -row[2]):
        if spent > HOT_SHARE * total and (products := block.products()):
            kind = f"loop of {products[0]}" if block.is_loop() else "activation"
            yield kind, spent / total, len(products) / core.pipes / once, block.spills()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("cores", nargs="*", default=["m1", "pi5", "graviton3"])
    parser.add_argument("--against", type=Path)
    options, works, totals, loops, passed = parser.parse_args(), record_works(), [], [], True
    for name in options.cores:
        core = emulator.CORES[name]
        other = options.against and estimate(options.against.resolve(), core, works)
        for work, (total, profile) in estimate(emulator.ROOT, core, works).items():
            gain = other[work][0] / total if other else None
            totals.append((name, work, f"{total / 1e6:,.0f}", f"{gain:.2f}x" if gain else ""))
            passed &= not gain or gain >= LEAST_GAIN
            for kind, share, of_peak, spills in hot_loops(core, total, profile):
                loops.append((name, work, kind, f"{share:.0%}", f"{of_peak:.0%}", spills))
                passed &= of_peak >= LEAST_SHARE_OF_PEAK and not spills
    print_table(("core", "work", "million cycles", "gain"), totals)
    print()
    print_table(("core", "work", "block", "share of the work", "share of the peak", "spills"), loops)
    return not passed


if __name__ == "__main__":
    sys.exit(main())
