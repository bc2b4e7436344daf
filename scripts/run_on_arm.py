"""Run both models on 64-bit Arm under qemu, and hold them to the recorded references. It takes minutes.

    python scripts/run_on_arm.py FOLDER

It needs qemu-aarch64-static, micromamba and uv, and installs an Arm Python into FOLDER. Every package runs
there, on kernels compiled there. The steps between packages, and the comparison, run here.
"""

import os
import pickle
import runpy
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

import numpy as np

import milrun
from sonant.sound.features import log_mel
from sonant_models import ModelStore
from sonant_models.clap import Clap
from sonant_models.kokoro import Kokoro

ROOT = Path(__file__).resolve().parents[1]
PYTHON = "3.11"
SERVE = """
import functools, pickle, sys, milrun
load = functools.cache(milrun.load)
while request := pickle.load(sys.stdin.buffer):
    pickle.dump(load(request[0]).predict(request[1]), sys.stdout.buffer)
    sys.stdout.buffer.flush()
"""


def install(folder: Path) -> None:
    conda = f"micromamba create -qy --platform linux-aarch64 -c conda-forge python={PYTHON}"
    subprocess.run([*conda.split(), "sysroot_linux-aarch64=2.28", "-p", folder], check=True)
    pip = f"uv pip install -q --python-platform aarch64-manylinux_2_28 --python-version {PYTHON}"
    packages = "numba", "numpy", "platformdirs", "protobuf", "scipy"
    subprocess.run(
        [*pip.split(), "--target", folder / "site", "-c", ROOT / "constraints.txt", *packages], check=True
    )


def start(folder: Path) -> "subprocess.Popen[bytes]":
    sysroot = folder / "aarch64-conda-linux-gnu" / "sysroot"
    environment = {
        "PYTHONPATH": os.pathsep.join(map(str, (ROOT / "models", folder / "site"))),
        "LD_LIBRARY_PATH": str(folder / "lib"),
        "NUMBA_CACHE_DIR": str(folder / "kernels"),
        "NUMBA_CPU_NAME": "apple-m1",  # qemu shows the host's /proc/cpuinfo
        "NUMBA_CPU_FEATURES": "+neon",
        "PATH": os.environ["PATH"],
    }
    command = [
        "qemu-aarch64-static",
        "-L",
        str(sysroot),
        str(folder / "bin" / f"python{PYTHON}"),
        "-c",
        SERVE,
    ]
    return subprocess.Popen(command, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE)


@dataclass
class Emulated:
    process: Any
    package: Path

    def predict(self, inputs: Any) -> Any:
        pickle.dump((str(self.package), dict(inputs)), self.process.stdin)
        self.process.stdin.flush()
        return pickle.load(self.process.stdout)


class EmulatedStore(ModelStore):
    process: Any

    def on_milrun(self, name: str) -> milrun.Model:
        return cast(milrun.Model, Emulated(self.process, self.stored(name).model))


def check_speech(store: ModelStore, case: str = "one sound") -> bool:
    made = runpy.run_path(str(ROOT / "tests/models/support/made_speech.py"))
    with np.load(ROOT / "tests/models/speech_references.npz") as recorded:
        style, length, expected = (recorded[f"{case}.{key}"] for key in ("style", "samples", "decibels"))
    (phonemes, speed), model = made["CASES"][case], Kokoro(store)
    samples = model.speak(model.encode(phonemes, style.repeat(510, axis=0), speed))
    print(f"Kokoro: {len(samples)} samples, and ONNX Runtime {length}")
    if len(samples) != length:
        return False
    decibels = made["log_mel"](samples).clip(min=float(expected.max()) - made["RANGE_DB"])
    distance = float(np.abs(decibels - expected).mean())
    print(f"Kokoro: {distance:.2f} dB (log-mel) from ONNX Runtime; the limit is 1")
    return distance < 1


def check_hearing(store: ModelStore) -> bool:
    made, model = runpy.run_path(str(ROOT / "tests/sound/made_sounds.py")), Clap(store)
    with np.load(ROOT / "tests/sound/references.npz") as recorded:
        sound = model.embed_audio(log_mel(made["CLIPS"]["chirp"][0], model.mel_bank)) @ recorded["clips"][0]
        text = model.embed_texts([model.tokenize(made["TEXTS"][0])])[0] @ recorded["texts"][0]
    print(
        f"CLAP: cosine with transformers {sound:.5f} for a sound, {text:.5f} for a text; the limit is 0.999"
    )
    return bool(min(sound, text) > 0.999)


def main(folder: Path) -> int:
    if not (folder / "site").exists():
        install(folder)
    store = EmulatedStore(backend="numpy", precision="float32")
    with start(folder) as store.process:
        passed = [check_hearing(store), check_speech(store)]
        pickle.dump(None, store.process.stdin)
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve()))
