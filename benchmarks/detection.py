"""How well and how fast `detect` finds known events.

Usage: python benchmarks/detection.py [SOUNDS]

SOUNDS has a folder of .ogg clips for each label; by default it is ../shared/sounds. The recordings and
the measure, F1 over seconds, are those of ../shared/tools/soundscapes.py.
"""

import runpy
import sys
import tempfile
import time
from dataclasses import asdict
from json import loads
from pathlib import Path

import sonant

SHARED = Path(__file__).resolve().parents[2] / "shared"


def main(sounds: str = str(SHARED / "sounds")) -> None:
    soundscapes = runpy.run_path(str(SHARED / "tools" / "soundscapes.py"))
    embedder = sonant.Embedder()
    embedder.warm_up()
    with tempfile.TemporaryDirectory() as folder:
        soundscapes["main"](sounds, folder)
        truth = loads(Path(folder, "truth.json").read_text())
        labels = sorted({event["label"] for events in truth.values() for event in events})
        found, embedding_seconds, detecting_seconds = [], 0.0, 0.0
        for name in truth:
            began = time.process_time()
            embedder.embed(Path(folder, name))
            between = time.process_time()
            found.append(list(map(asdict, embedder.detect(Path(folder, name), labels).events)))
            embedding_seconds += between - began
            detecting_seconds += time.process_time() - between
    print(f"{len(truth)} recordings, {len(labels)} labels")
    print(f"F1: {soundscapes['f1'](list(truth.values()), found):.3f}")
    print(f"processor time over embed's: {detecting_seconds / embedding_seconds:.2f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
