"""Record what ONNX Runtime makes of Kokoro's published model, for tests/models/test_networks.py.

python scripts/record_speech_references.py
"""

import json
import runpy
from pathlib import Path

import numpy as np
import onnxruntime

from sonant import Synthesizer
from sonant_models.kokoro.packages import TOKENIZER, WEIGHTS
from sonant_models.store.hub import download

TESTS = Path(__file__).resolve().parents[1] / "tests" / "models"


def main() -> None:
    made = runpy.run_path(str(TESTS / "support" / "made_speech.py"))
    session = onnxruntime.InferenceSession(download(WEIGHTS))
    vocabulary = json.loads(download(TOKENIZER).read_text("utf-8"))["model"]["vocab"]
    voice = Synthesizer().voices.style("default")
    arrays = {}
    for name, (phonemes, speed) in made["CASES"].items():
        style = voice[None, len(phonemes) - 1]
        ids = np.array([[0, *(vocabulary[symbol] for symbol in phonemes), 0]])
        samples = session.run(None, {"input_ids": ids, "style": style, "speed": np.float32([speed])})[0][0]
        decibels = made["log_mel"](samples)
        decibels = decibels.clip(min=decibels.max() - made["RANGE_DB"])
        arrays[f"{name}.style"], arrays[f"{name}.samples"] = style, len(samples)
        arrays[f"{name}.decibels"] = decibels.astype(np.float16)
    np.savez_compressed(TESTS / "speech_references.npz", **arrays)


if __name__ == "__main__":
    main()
