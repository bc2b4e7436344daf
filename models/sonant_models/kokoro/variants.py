"""Declares the vocoder's fixed-shape variants, and pads their inputs and crops their outputs."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sonant_models.kokoro.constants import COARSE_PER_FRAME, HOPS_PER_FRAME, STEPS_PER_FRAME, STYLE_SIZE
from sonant_models.package import Arrays, Package, Tensor, Variant

FRAMES_PER_ROW = 64  # 7,680 hops, where the Neural Engine allows an axis 16,384
PADDED_FRAMES = (128, 320, 640)

_MASKED = {
    "frame_mask": "asr",
    "step_mask": "F0_curve",
    "coarse_mask": "x_source_0",
    "hop_mask": "x_source_1",
}


def vocoder_variant(frames: int) -> Variant:
    """Declare a variant for up to `frames - 1` frames: the last frame makes room for the one extra hop."""
    rows = (frames // FRAMES_PER_ROW, FRAMES_PER_ROW * HOPS_PER_FRAME)
    steps, coarse = frames * STEPS_PER_FRAME, frames * COARSE_PER_FRAME
    shapes = {
        "F0_curve": (1, steps),
        "N_pred": (1, steps),
        "asr": (1, 512, frames),
        "style_timbre": (1, STYLE_SIZE),
        "x_source_0": (1, 256, coarse),
        "x_source_1": (1, 128, *rows),
        "frame_mask": (1, 1, frames),
        "step_mask": (1, 1, steps),
        "coarse_mask": (1, 1, coarse),
        "hop_mask": (1, 1, *rows),
    }
    package = Package(
        name=f"kokoro_vocoder-{frames}",
        network="sonant_models.kokoro.networks.folded:vocoder",
        version=1,
        inputs={name: Tensor(shape) for name, shape in shapes.items()},
        outputs={"anchor": Tensor((1,)), "x_pre": Tensor((1, 128, *rows))},
        tolerance_db=30,
        float16_interface=True,
    )
    return Variant(package, (frames - 1,), _pad, _crop)


def _pad(inputs: Arrays, most_frames: int) -> Arrays:
    masks = {mask: np.ones((1, 1, inputs[name].shape[-1]), np.float32) for mask, name in _MASKED.items()}
    tensors = vocoder_variant(most_frames + 1).package.inputs
    return {name: _padded(array, tensors[name].largest) for name, array in (inputs | masks).items()}


def _padded(array: NDArray[Any], shape: tuple[int, ...]) -> NDArray[np.float32]:
    padded = np.zeros(shape, np.float32)
    padded.reshape(*array.shape[:-1], -1)[..., : array.shape[-1]] = array
    return padded


def _crop(outputs: Arrays, frames: int) -> Arrays:
    unfolded = outputs["x_pre"].reshape(*outputs["x_pre"].shape[:2], -1)
    return outputs | {"x_pre": unfolded[..., : frames * HOPS_PER_FRAME + 1]}
