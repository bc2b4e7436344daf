import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import sonant
from sonant.audio import decode

HERE = Path(__file__).parent


@pytest.fixture(scope="session")
def made():
    return SimpleNamespace(**runpy.run_path(str(HERE / "made_sounds.py")))


@pytest.fixture(scope="session")
def references():
    """What transformers gives, recorded by scripts/record_sound_references.py."""
    return dict(np.load(HERE / "references.npz"))


@pytest.fixture(scope="session")
def embedder():
    return sonant.Embedder()


@pytest.fixture(scope="session")
def clip(shared):
    """`clip("rain/1-17367-A")` is five seconds of ESC-10, at 48 kHz."""
    return lambda name: np.concatenate(list(decode(shared / "sounds" / f"{name}.ogg", 48_000)))[:240_000]
