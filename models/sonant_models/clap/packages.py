"""Declares CLAP's packages. Each encoder is a model of its own, since many users need only one."""

from functools import partial

from sonant_models.clap import probes
from sonant_models.clap.constants import EMBEDDING_SIZE, MAX_TOKENS, MEL_BANDS, VOCABULARY_SIZE, WINDOW_FRAMES
from sonant_models.clap.hard_inputs import is_too_pure_or_faint
from sonant_models.clap.variants import PADDED_TEXT
from sonant_models.package import HubFile, Length, Model, Package, Tensor

_file = partial(HubFile, "laion/clap-htsat-fused", "365dea6ef167def6676140ed93bbc43f84dabb28")
WEIGHTS = _file("model.safetensors", "3f648de6d030e17494be455d323b8d191233fbae0c7ce0ba745fd21a926a63a6")
TOKENIZER = _file("tokenizer.json", "77ef92283d67f0d97e1454909a964afcbfa2019f0fb9f18f8e88d5c25c3ba729")

_INTEGER_TOLERANCE_DB = 33  # a cosine of 0.999 is 27 dB, and the hardest clips fall 4 or 5 below the probes
_KERNELS = ("dense", "attention")
_EMBEDDING = Tensor((1, EMBEDDING_SIZE))

AUDIO = Package(
    name="clap_audio",
    network="sonant_models.clap.audio_network:audio_encoder",
    version=1,
    inputs={"input_features": Tensor((1, 1, WINDOW_FRAMES, MEL_BANDS))},
    outputs={"audio_embeds": _EMBEDDING},
    tolerance_db=30,
    integers=("int7", "int8", "int16"),
    integer_tolerance_db=_INTEGER_TOLERANCE_DB,
    too_hard_for_bytes=is_too_pure_or_faint,
    tables={"mel_bank": "sonant_models.clap.mel_bank:mel_bank"},
)
TEXT = Package(
    name="clap_text",
    network="sonant_models.clap.text_network:text_encoder",
    version=1,
    inputs={"input_ids": Tensor((1, Length("tokens", MAX_TOKENS)), ids=VOCABULARY_SIZE)},
    outputs={"text_embeds": _EMBEDDING},
    tolerance_db=30,
    integers=("int16",),
    integer_tolerance_db=_INTEGER_TOLERANCE_DB,
    variants=(PADDED_TEXT,),
    assets=(TOKENIZER,),
)

MODELS = (
    Model(
        AUDIO.name,
        (AUDIO,),
        WEIGHTS,
        (probes.pulsing_tone, probes.knocks_in_silence, probes.faint_hum_of_a_telephone),
        kernels=_KERNELS,
        family="clap",
    ),
    Model(
        TEXT.name, (TEXT,), WEIGHTS, (probes.caption, probes.jumble_of_words), kernels=_KERNELS, family="clap"
    ),
)
