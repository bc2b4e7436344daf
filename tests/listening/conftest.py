import io
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile

import sonant

RATE = 16_000


@pytest.fixture(scope="session")
def listener():
    return sonant.Listener()


@pytest.fixture(scope="session")
def alarm():
    """Beeps from 3 s to 5 s of 7 s, as int16 `samples`, `pcm` and a `wav`, and the `event` of `detect`."""
    time = np.arange(7 * RATE) / RATE
    beeps = 0.4 * np.sin(2 * np.pi * 880 * time) * (time % 0.5 < 0.2) * (abs(time - 4) < 1)
    samples = (2**15 * (beeps + np.random.default_rng(0).normal(0, 3e-4, len(time)))).astype(np.int16)
    soundfile.write(wav := io.BytesIO(), samples, RATE, format="WAV")
    label = "an alarm beeping"
    (event,) = sonant.Embedder().detect(wav.getvalue(), label).events
    assert event.start == pytest.approx(3, abs=0.2)
    return SimpleNamespace(
        samples=samples, rate=RATE, pcm=samples.tobytes(), wav=wav.getvalue(), label=label, event=vars(event)
    )
