"""Declares Kokoro's stages as packages for the store."""

from functools import partial

import numpy as np

from sonant_models.kokoro import chain
from sonant_models.kokoro.constants import (
    BINS,
    COARSE_PER_FRAME,
    HOPS_PER_FRAME,
    MAX_FRAMES,
    MAX_TOKENS,
    PUBLISHED_VOICES,
    SAMPLES_PER_FRAME,
    STEPS_PER_FRAME,
    STYLE_SIZE,
    VOCABULARY_SIZE,
)
from sonant_models.kokoro.variants import PADDED_FRAMES, vocoder_variant
from sonant_models.package import Arrays, HubFile, Length, Model, Package, Tensor

_file = partial(HubFile, "onnx-community/Kokoro-82M-v1.0-ONNX", "1939ad2a8e416c0acfeecc08a694d14ef25f2231")
WEIGHTS = _file("onnx/model.onnx", "8fbea51ea711f2af382e88c833d9e288c6dc82ce5e98421ea61c058ce21a34cb")
TOKENIZER = _file("tokenizer.json", "77a02c8e164413299b4b4c403b14f8e0e1c1b727db4d46a09d6327b861060a34")
VOICES = {name: _file(f"voices/{name}.bin") for name in PUBLISHED_VOICES}

_tokens = Length("tokens", MAX_TOKENS)
_frames = partial(Length, "frames", MAX_FRAMES)

_PHONEME_IDS = Tensor((1, _tokens), ids=VOCABULARY_SIZE)
_CONTEXT = Tensor((1, _tokens, 512))
_STYLE = Tensor((1, STYLE_SIZE))
_CURVE = Tensor((1, _frames(STEPS_PER_FRAME)))
_SPECTRUM = Tensor((1, 2 * BINS, _frames(HOPS_PER_FRAME, 1)))
_FINE_FEATURES = Tensor((1, 128, _frames(HOPS_PER_FRAME, 1)))
_SOURCES = {"x_source_0": Tensor((1, 256, _frames(COARSE_PER_FRAME))), "x_source_1": _FINE_FEATURES}

_DECODER_TOLERANCE_DB = 28  # at 35 dB, whole speech is 0.1 dB (log-mel) from that of float32
_NETWORKS = "sonant_models.kokoro.networks"


def _complex_spectrum(outputs: Arrays) -> Arrays:
    """Convert the spectrum to real and imaginary parts for comparison.

    Rounding may flip a phase between -pi and pi. That is harmless except in the first bin, whose phase is
    compared too.
    """
    magnitude, phase = np.split(outputs["spectrum"], 2, axis=1)
    parts = [magnitude * np.cos(phase), magnitude * np.sin(phase), (magnitude * phase)[:, :1]]
    return {"spectrum": np.concatenate(parts, axis=1)}


def _without_anchor(outputs: Arrays) -> Arrays:
    """The anchor is a mean near zero that nothing reads."""
    return {"x_pre": outputs["x_pre"]}


# No stage that durations or pitch come from tries integers: an error of pitch adds up in the phase.
_STAGES = (
    Package(
        name="kokoro_albert",
        network=f"{_NETWORKS}.language:albert",
        version=1,
        inputs={"input_ids": _PHONEME_IDS},
        outputs={"context": _CONTEXT},
        tolerance_db=25,
        affects_durations=True,
        assets=(TOKENIZER,),
    ),
    Package(
        name="kokoro_duration",
        network=f"{_NETWORKS}.language:duration",
        version=1,
        inputs={"context": _CONTEXT, "style_prosody": _STYLE},
        outputs={"features": Tensor((1, _tokens, 640)), "durations": Tensor((1, _tokens))},
        tolerance_db=30,
        affects_durations=True,
        recurrent=True,
    ),
    Package(
        name="kokoro_text",
        network=f"{_NETWORKS}.language:text_encoder",
        version=1,
        inputs={"input_ids": _PHONEME_IDS},
        outputs={"encoding": Tensor((1, 512, _tokens))},
        tolerance_db=35,
        integers=("int16",),
        integer_tolerance_db=45,
        recurrent=True,
    ),
    Package(
        name="kokoro_prosody",
        network=f"{_NETWORKS}.language:prosody",
        version=1,
        inputs={"features": Tensor((1, _frames(), 640)), "style_prosody": _STYLE},
        outputs={"F0_curve": _CURVE, "N_pred": _CURVE},
        tolerance_db=35,
        recurrent=True,
    ),
    Package(
        name="kokoro_source",
        network=f"{_NETWORKS}.signal:source",
        version=1,
        inputs={"F0_curve": _CURVE},
        outputs={"spectrum": _SPECTRUM},
        tolerance_db=50,
        comparable=_complex_spectrum,
        needs_float32=True,
    ),
    Package(
        name="kokoro_noise",
        network=f"{_NETWORKS}.decoder:noise",
        version=1,
        inputs={"spectrum": _SPECTRUM, "style_timbre": _STYLE},
        outputs=_SOURCES,
        tolerance_db=50,
        integers=("int8", "int16"),
        integer_tolerance_db=_DECODER_TOLERANCE_DB,
        needs_float32=True,
    ),
    Package(
        name="kokoro_vocoder",
        network=f"{_NETWORKS}.decoder:vocoder",
        version=1,
        inputs={
            "F0_curve": _CURVE,
            "N_pred": _CURVE,
            "asr": Tensor((1, 512, _frames())),
            "style_timbre": _STYLE,
            **_SOURCES,
        },
        outputs={"anchor": Tensor((1,)), "x_pre": _FINE_FEATURES},
        tolerance_db=30,
        comparable=_without_anchor,
        integers=("int8", "int16"),
        integer_tolerance_db=_DECODER_TOLERANCE_DB,
        float16_interface=True,
        variants=tuple(map(vocoder_variant, PADDED_FRAMES)),
    ),
    Package(
        name="kokoro_tail",
        network=f"{_NETWORKS}.signal:tail",
        version=1,
        inputs={"x_pre": _FINE_FEATURES},
        outputs={"waveform": Tensor((1, _frames(SAMPLES_PER_FRAME)))},
        tolerance_db=50,
        needs_float32=True,
    ),
)

KOKORO = Model(
    "kokoro",
    _STAGES,
    WEIGHTS,
    (chain.probe,),
    reader="sonant_models.kokoro.checkpoint:read_onnx",
    kernels=("dense", "tiled_conv", "attention", "lstm"),
    extras=tuple(VOICES.values()),
)
MODELS = (KOKORO,)
