"""Declares Parakeet's packages: the encoder, and the transducer's predictor and joint network."""

from functools import partial

from sonant_models.package import HubFile, Length, Model, Package, Tensor
from sonant_models.parakeet import probes
from sonant_models.parakeet.constants import (
    BLANK_ID,
    DURATIONS,
    HOPS_PER_FRAME,
    JOINT_SIZE,
    MAX_FRAMES,
    MEL_BANDS,
    STATE_SIZE,
)
from sonant_models.parakeet.variants import PADDED_ENCODER

_file = partial(HubFile, "nvidia/parakeet-tdt-0.6b-v3", "541d1f99c6b0c3cd0b11a95167540bb8edefd82b")
WEIGHTS = _file("model.safetensors", "3a2026366188c8c68598edbbff92f8d11590a08e0ae2e6775544e7b07d6a5e11")
TOKENIZER = _file("tokenizer.json", "bd321b096832a3f270bd3b2a88823957920f1a5c5ada71114a26ea729d0cbe91")

_BATCH = Length("utterances", 64)
_VECTORS, _STATES = Tensor((_BATCH, JOINT_SIZE)), Tensor((_BATCH, STATE_SIZE))
_stage = partial(
    Package,
    version=1,
    is_large=True,
    tolerance_db=30,
    integers=("int7", "int8", "int16"),
    integer_tolerance_db=25,
)

ENCODER = _stage(
    name="parakeet_encoder",
    network="sonant_models.parakeet.encoder_network:encoder",
    inputs={"features": Tensor((1, Length("frames", MAX_FRAMES, scale=HOPS_PER_FRAME), MEL_BANDS))},
    outputs={"frames": Tensor((1, Length("frames", MAX_FRAMES), JOINT_SIZE))},
    integer_tolerance_db=20,  # int7 gives 25 dB, and keeps the word errors of float32
    variants=(PADDED_ENCODER,),
    tables={"mel_bank": "sonant_models.parakeet.mel_bank:mel_bank"},
)
PREDICTOR = _stage(
    name="parakeet_predictor",
    network="sonant_models.parakeet.decoder_networks:predictor",
    inputs={"token": Tensor((_BATCH,), ids=BLANK_ID + 1), "state": _STATES},
    outputs={"prediction": _VECTORS, "next_state": _STATES},
)
JOINT = _stage(
    name="parakeet_joint",
    network="sonant_models.parakeet.decoder_networks:joint",
    inputs={"frame": _VECTORS, "prediction": _VECTORS},
    outputs={"logits": Tensor((_BATCH, BLANK_ID + 1 + DURATIONS))},
    tables={"vocabulary": "sonant_models.parakeet.vocabulary:vocabulary"},
)

PARAKEET = Model(
    "parakeet",
    (ENCODER, PREDICTOR, JOINT),
    WEIGHTS,
    (probes.syllables,),
    kernels=("dense", "attention", "depthwise"),
    is_optional=True,
)
MODELS = (PARAKEET,)
