"""What a quiet room may cost, counted in hearings, and what must still be heard in it."""

import numpy as np
import pytest
import soundfile
import soxr

import sonant
from sonant.transcription.cutting import Cutter
from sonant.transcription.stirring import is_stirring
from sonant_models.clap import Clap


@pytest.fixture(scope="module")
def room():
    """Faint noise that swells a little every second, which is enough to keep an utterance going."""
    time = np.arange(16 * 16_000) / 16_000
    noise = np.random.default_rng(0).normal(0, 1e-3, len(time))
    return (noise * (1 + 1.1 * (time % 0.5 < 0.15))).astype(np.float32)


def test_a_room_that_stirs_is_not_given_to_parakeet_unless_somebody_speaks(room, talk):
    cutter = Cutter()
    (utterance,) = [*cutter.add(room), *cutter.finish()]
    assert utterance.end > 15 and is_stirring(utterance.samples)
    word = soxr.resample(*soundfile.read(talk.path, frames=12_000), 16_000)
    spoken = room.copy()
    spoken[80_000:][: len(word)] += word * room.std() / word.std()
    assert not is_stirring(spoken)
    assert not is_stirring(100 * room)


@pytest.mark.parakeet
def test_speech_after_a_long_stirring_keeps_its_time(listener, room, talk):
    samples = np.r_[room, room, soxr.resample(*soundfile.read(talk.path), 16_000)].astype(np.float32)
    segments = sonant.Transcriber().transcribe((samples, 16_000)).segments
    assert [segment.text for segment in segments] == talk.sentences
    assert segments[0].start == pytest.approx(32 + talk.words[0].start, abs=0.2)
    assert tuple(listener.listen((samples, 16_000), words=True, events=False)) == segments


def test_a_steady_hum_is_not_heard_early_again_and_again(listener, monkeypatch):
    hum, calls, embed = np.random.default_rng(0).normal(0, 0.01, 20 * 16_000), [], Clap.embed_audio
    monkeypatch.setattr(Clap, "embed_audio", lambda *arguments: calls.append(1) or embed(*arguments))
    assert list(listener.listen((hum, 16_000), "dog")) == []
    assert 4 <= len(calls) <= 9  # five segments, and early hearings only as the stream opens
