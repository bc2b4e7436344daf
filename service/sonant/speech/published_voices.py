"""The voices in Kokoro's repository on the model hub, by hexgrad, Apache-2.0."""

from collections.abc import Iterable
from pathlib import Path

from sonant.errors import InvalidInput
from sonant_models import StoreError
from sonant_models.catalog import KOKORO_WEIGHTS
from sonant_models.kokoro import fetch_voice

_NAMES = """
    af_alloy af_aoede af_bella af_heart af_jessica af_kore af_nicole af_nova af_river af_sarah af_sky
    am_adam am_echo am_eric am_fenrir am_liam am_michael am_onyx am_puck am_santa bf_alice bf_emma
    bf_isabella bf_lily bm_daniel bm_fable bm_george bm_lewis ef_dora em_alex em_santa ff_siwis hf_alpha
    hf_beta hm_omega hm_psi if_sara im_nicola jf_alpha jf_gongitsune jf_nezumi jf_tebukuro jm_kumo pf_dora
    pm_alex pm_santa zf_xiaobei zf_xiaoni zf_xiaoxiao zf_xiaoyi zm_yunjian zm_yunxi zm_yunxia zm_yunyang
"""
NAMES = frozenset(_NAMES.split())


def folder() -> Path:
    """Where the hub's cache keeps those that have been fetched."""
    from huggingface_hub.constants import HF_HUB_CACHE

    repository = "models--" + KOKORO_WEIGHTS.repository.replace("/", "--")
    return Path(HF_HUB_CACHE, repository, "snapshots", KOKORO_WEIGHTS.revision, "voices")


def fetch(names: Iterable[str]) -> None:
    for name in names:
        try:
            fetch_voice(name)
        except StoreError as error:
            # Another voice would do, so this is not the server's failure, and clients should not retry it.
            raise InvalidInput(f"{error} The voice 'default' needs no download.") from error
