import numpy as np
import pytest
import soundfile


@pytest.fixture(scope="session")
def record():
    """`record(path, "noise", 2)` writes a WAV of noise, or of beeps at a pitch, and returns its path."""

    def write(path, sound, seconds=1):
        time = np.arange(round(seconds * 16_000)) / 16_000
        if sound == "noise":
            samples = np.random.default_rng(0).uniform(-0.3, 0.3, len(time))
        else:
            samples = 0.5 * np.sin(2 * np.pi * sound * time) * (time % 0.5 < 0.2)
        path.parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(path, samples, 16_000, format="WAV")
        return path

    return write
