"""A tiny package, a hub that serves it, and stores that hold it."""

import shutil
import sys
from contextlib import closing
from pathlib import Path

import pytest

from sonant_models import ModelStore
from sonant_models.child import Child

sys.path.insert(0, str(Path(__file__).parent / "support"))

import mock_hub
import tiny


def _use(hub, cache, patch):
    patch.setenv("HF_ENDPOINT", hub.url)
    patch.setenv("NO_PROXY", "127.0.0.1")
    patch.setenv("HF_HOME", str(cache))
    for name in ("HF_HUB_CACHE", "HF_HUB_OFFLINE", "HF_TOKEN"):
        patch.delenv(name, raising=False)


@pytest.fixture
def hub(tmp_path, monkeypatch):
    with closing(mock_hub.Hub()) as running:
        _use(running, tmp_path / "hub", monkeypatch)
        yield running


@pytest.fixture(scope="session")
def _built_home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tiny")
    with closing(mock_hub.Hub()) as running, pytest.MonkeyPatch.context() as patch:
        _use(running, folder / "hub", patch)
        patch.setenv("TEST_WITHOUT_NATIVE_MODULES", "1")
        with closing(Child()) as child:  # one for all three, to import coremltools once
            for precision in ("float32", "float16", "palette8"):
                store = tiny.open_store(folder / "home", precision=precision)
                job = store.layout, tiny.MODEL, {"tiny": store.entry("tiny")}, {"tiny": precision}
                child.call("sonant_models.builder.jobs:build", *job)
                child.call("sonant_models.builder.planning:make_plans", *job[:2], [store.plan("tiny")])
    return folder / "home"


@pytest.fixture
def home(_built_home, tmp_path):
    """A store with the tiny package in every precision, built without coremltools' native modules."""
    return shutil.copytree(_built_home, tmp_path / "home")


@pytest.fixture(scope="session")
def store():
    """The real models, on milrun."""
    return ModelStore(backend="numpy")
