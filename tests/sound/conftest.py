import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import sonant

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
