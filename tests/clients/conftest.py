"""Sounds made by formula, and a server with a key and an index of them."""

import socket
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile

RATE = 48_000


@pytest.fixture(scope="session")
def sounds(tmp_path_factory):
    """A 2 kHz beep, white noise under a name that looks like HTML, and ten seconds of each in a row."""
    folder, elsewhere = tmp_path_factory.mktemp("sounds"), tmp_path_factory.mktemp("long")
    time = np.arange(10 * RATE) / RATE
    beep = 0.4 * np.sin(2 * np.pi * 2000 * time) * np.clip(20 * np.sin(2 * np.pi * time), 0, 1)
    noise = np.random.default_rng(0).normal(0, 0.1, len(time))
    made = SimpleNamespace(
        folder=folder,
        beep=folder / "beep.wav",
        noise=folder / "<img src=x onerror=alert(1)> & noise #1.wav",
        both=elsewhere / "both.wav",
        labels=["a beep", "static noise"],
    )
    soundfile.write(made.beep, beep[: 2 * RATE], RATE)
    soundfile.write(made.noise, noise[: 2 * RATE], RATE)
    soundfile.write(made.both, np.concatenate([beep, noise]), RATE)
    return made


@pytest.fixture(scope="session")
def locked_server(serving, cli, sounds, tmp_path_factory):
    """Its API key is "open-sesame"."""
    index = tmp_path_factory.mktemp("library") / "index"
    indexing = cli("embed", sounds.folder, "-o", index)
    assert indexing.returncode == 0, indexing.stderr
    with serving(index=index, api_key="open-sesame") as server:
        yield server


@pytest.fixture
def unused_url():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return f"http://127.0.0.1:{listener.getsockname()[1]}"
