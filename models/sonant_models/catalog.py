"""Every package that Sonant runs."""

from __future__ import annotations

from functools import partial

from sonant_models.package import HubFile, Length, Package, Tensor

clap_file = partial(HubFile, "laion/clap-htsat-fused", "365dea6ef167def6676140ed93bbc43f84dabb28")
kokoro_file = partial(
    HubFile, "onnx-community/Kokoro-82M-v1.0-ONNX", "1939ad2a8e416c0acfeecc08a694d14ef25f2231"
)

CLAP_WEIGHTS = clap_file(
    "model.safetensors", "3f648de6d030e17494be455d323b8d191233fbae0c7ce0ba745fd21a926a63a6"
)
CLAP_TOKENIZER = clap_file(
    "tokenizer.json", "77ef92283d67f0d97e1454909a964afcbfa2019f0fb9f18f8e88d5c25c3ba729"
)
KOKORO_WEIGHTS = kokoro_file(
    "onnx/model.onnx", "8fbea51ea711f2af382e88c833d9e288c6dc82ce5e98421ea61c058ce21a34cb"
)
KOKORO_TOKENIZER = kokoro_file(
    "tokenizer.json", "77a02c8e164413299b4b4c403b14f8e0e1c1b727db4d46a09d6327b861060a34"
)

MAX_TOKENS = 512
MAX_FRAMES = 2000
SAMPLES_PER_FRAME = 600

_tokens = Length("tokens", MAX_TOKENS)
_frames = partial(Length, "frames", MAX_FRAMES)

_EMBEDDING = Tensor((1, 512))
_PHONEME_IDS = Tensor((1, _tokens), ids=178)
_CONTEXT = Tensor((1, _tokens, 512))
_STYLE = Tensor((1, 128))
_CURVE = Tensor((1, _frames(2)))
_SPECTRUM = Tensor((1, 22, _frames(120, 1)))
_FINE_FEATURES = Tensor((1, 128, _frames(120, 1)))
_SOURCES = {"x_source_0": Tensor((1, 256, _frames(20))), "x_source_1": _FINE_FEATURES}

_kokoro = partial(
    Package, group="kokoro", probe="sonant_models.probes:speak", weights=KOKORO_WEIGHTS, extras="voices/*.bin"
)

PACKAGES = (
    Package(
        name="clap_audio",
        group="clap_audio",
        network="sonant_models.networks.clap_audio:audio_encoder",
        recipe=1,
        probe="sonant_models.probes:hear",
        weights=CLAP_WEIGHTS,
        inputs={"input_features": Tensor((1, 1, 1001, 64))},
        outputs={"audio_embeds": _EMBEDDING},
        fixed_point=True,
        tolerance_db=30,
    ),
    Package(
        name="clap_text",
        group="clap_text",
        network="sonant_models.networks.clap_text:text_encoder",
        recipe=1,
        probe="sonant_models.probes:read",
        weights=CLAP_WEIGHTS,
        assets=(CLAP_TOKENIZER,),
        inputs={"input_ids": Tensor((1, _tokens), ids=50265)},
        outputs={"text_embeds": _EMBEDDING},
        fixed_point=True,
        tolerance_db=30,
    ),
    _kokoro(
        name="kokoro_albert",
        network="sonant_models.networks.kokoro_language:albert",
        recipe=1,
        assets=(KOKORO_TOKENIZER,),
        inputs={"input_ids": _PHONEME_IDS},
        outputs={"context": _CONTEXT},
        tolerance_db=25,
    ),
    _kokoro(
        name="kokoro_duration",
        network="sonant_models.networks.kokoro_language:duration",
        recurrent=True,
        recipe=1,
        inputs={"context": _CONTEXT, "style_prosody": _STYLE},
        outputs={"features": Tensor((1, _tokens, 640)), "durations": Tensor((1, _tokens))},
        tolerance_db=30,
    ),
    _kokoro(
        name="kokoro_text",
        network="sonant_models.networks.kokoro_language:text_encoder",
        recurrent=True,
        recipe=1,
        inputs={"input_ids": _PHONEME_IDS},
        outputs={"encoding": Tensor((1, 512, _tokens))},
        tolerance_db=35,
    ),
    _kokoro(
        name="kokoro_prosody",
        network="sonant_models.networks.kokoro_language:prosody",
        recurrent=True,
        recipe=1,
        inputs={"features": Tensor((1, _frames(), 640)), "style_prosody": _STYLE},
        outputs={"F0_curve": _CURVE, "N_pred": _CURVE},
        tolerance_db=35,
    ),
    _kokoro(
        name="kokoro_source",
        network="sonant_models.networks.kokoro_signal:source",
        recipe=1,
        inputs={"F0_curve": _CURVE},
        outputs={"spectrum": _SPECTRUM},
        tolerance_db=50,
        needs_float32=True,
    ),
    _kokoro(
        name="kokoro_noise",
        network="sonant_models.networks.kokoro_decoder:noise",
        recipe=1,
        inputs={"spectrum": _SPECTRUM, "style_timbre": _STYLE},
        outputs=_SOURCES,
        tolerance_db=50,
        needs_float32=True,
    ),
    _kokoro(
        name="kokoro_vocoder",
        network="sonant_models.networks.kokoro_decoder:vocoder",
        float16_interface=True,
        recipe=1,
        inputs={
            "F0_curve": _CURVE,
            "N_pred": _CURVE,
            "asr": Tensor((1, 512, _frames())),
            "style_timbre": _STYLE,
            **_SOURCES,
        },
        outputs={"anchor": Tensor((1,)), "x_pre": _FINE_FEATURES},
        tolerance_db=30,
    ),
    _kokoro(
        name="kokoro_tail",
        network="sonant_models.networks.kokoro_signal:tail",
        recipe=1,
        inputs={"x_pre": _FINE_FEATURES},
        outputs={"waveform": Tensor((1, _frames(SAMPLES_PER_FRAME)))},
        tolerance_db=50,
        needs_float32=True,
    ),
)
