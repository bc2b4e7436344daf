"""Makes each process that has this folder on its path a Mac whose Core ML answers Kokoro's stages at once."""

import os
import platform
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from sonant_models.coreml import stage
from sonant_models.kokoro.packages import KOKORO
from sonant_models.signature import length_of

FRAMES_PER_TOKEN = (2, 3)  # in turn: about the real model's pace
PACKAGES = {package.name: package for package in KOKORO.packages}
# Sound in every answer, so that nothing is trimmed as silence.
NUMBERS = np.resize(np.float32(0.1) * np.sin(np.arange(4800, dtype=np.float32) / 20), 128 * 120 * 700)


def compile_model(source, destination):
    Path(destination).mkdir()


class CompiledMLModel:
    def __init__(self, path, compute_units, optimization_hints):
        self.package = PACKAGES[Path(path).parent.name.partition(".")[0]]
        Path(os.environ["SONANT_HOME"], f"opened.{self.package.name}").touch()

    def predict(self, inputs):
        length = length_of(self.package, inputs)
        shapes = {name: tensor.at(length) for name, tensor in self.package.outputs.items()}
        outputs = {name: NUMBERS[: np.prod(shape)].reshape(shape) for name, shape in shapes.items()}
        if "durations" in outputs:
            outputs["durations"] = np.resize(np.float32(FRAMES_PER_TOKEN), (1, length))
        return outputs


stage.system_name = lambda: "free"
platform.mac_ver = lambda: ("15.5", ("", "", ""), "arm64")
sys.modules["coremltools"] = SimpleNamespace(
    ComputeUnit={"CPU_ONLY": None},
    models=SimpleNamespace(
        CompiledMLModel=CompiledMLModel, utils=SimpleNamespace(compile_model=compile_model)
    ),
)
