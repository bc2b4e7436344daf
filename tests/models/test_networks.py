"""The networks against independent runtimes and plain arithmetic."""

from pathlib import Path

import librosa
import made_speech
import numpy as np
import pytest
from safetensors import safe_open

import milrun
from sonant.sound.features import log_mel
from sonant_models import InvalidModelInput
from sonant_models.clap import Clap
from sonant_models.clap.packages import WEIGHTS
from sonant_models.kokoro import Kokoro
from sonant_models.store import hub


@pytest.mark.parametrize("case", made_speech.CASES)
def test_speech_agrees_with_onnx_runtime(store, case):
    """scripts/record_speech_references.py recorded it. tests/sound holds CLAP to transformers in that way."""
    with np.load(Path(__file__).with_name("speech_references.npz")) as recorded:
        style, length, expected = (recorded[f"{case}.{key}"] for key in ("style", "samples", "decibels"))
    (phonemes, speed), model = made_speech.CASES[case], Kokoro(store)
    samples = model.speak(model.encode(phonemes, style.repeat(510, axis=0), speed))
    assert len(samples) == length
    decibels = made_speech.log_mel(samples).clip(min=float(expected.max()) - made_speech.RANGE_DB)
    assert np.abs(decibels - expected).mean() < 1


def test_clap_keeps_its_cosine_on_inputs_unlike_its_probes(store):
    """Integers do worst near the floor of the spectrogram, and on lone tones."""
    clap, time = Clap(store), np.arange(96_000) / 48_000
    vowel = np.sign(np.sin(2 * np.pi * 140 * time)) * np.sin(2 * np.pi * 700 * time) * (time % 0.5 < 0.2)
    tone, other_tone = (np.sin(2 * np.pi * hertz * np.arange(480_000) / 48_000) for hertz in (12_000, 12_500))
    exact = milrun.load(store.stored("clap_audio").model, optimize=False)
    for samples in (vowel, 1e-5 * vowel, tone, 0.03 * other_tone, tone[:50], 0 * time, time == 1):
        features = log_mel(samples.astype(np.float32), clap.mel_bank)
        [expected] = exact.predict({"input_features": features[None, None]})["audio_embeds"]
        assert clap.embed_audio(features) @ expected / np.linalg.norm(expected) > 0.9992


def test_the_source_keeps_its_phase_to_the_end_of_the_longest_input(store):
    """A pitch that fits whole turns into 7 steps must repeat; a float32 running sum drifts."""
    pattern = np.float32([211.37, 190.11, 305.73, 250.9, 177.7, 222.2, 0])
    pattern[-1] = 20 * 80 - pattern.sum(dtype=np.float64)  # a step turns by pitch / 80
    pitch = np.resize(pattern, (1, 2 * Kokoro.MAX_FRAMES))
    magnitude = store.load("kokoro_source").predict({"F0_curve": pitch})["spectrum"][0, :11]
    period = 7 * 60
    early, late = (magnitude[:, n * period : (n + 1) * period] for n in (1, 569))
    assert np.abs(late - early).max() < 0.01 * early.max()


def test_the_source_is_at_plus_pi_where_a_real_bin_is_negative(store):
    spectrum = store.load("kokoro_source").predict({"F0_curve": np.float32([[0, 0, 200, 210, 220, 0]])})
    np.testing.assert_allclose(np.unique(spectrum["spectrum"][0, [11, 21]]), [0, np.pi], atol=1e-6)


@pytest.mark.parametrize(
    ("phonemes", "problem"), [("", "1 to 510"), ("a" * 511, "1 to 510"), ("a$", "alphabet")]
)
def test_phonemes_that_do_not_fit_are_refused(store, phonemes, problem):
    with pytest.raises(InvalidModelInput, match=problem):
        Kokoro(store).encode(phonemes, np.zeros((510, 256), np.float32))


def test_albert_stores_its_layer_once(store):
    one_layer_bytes = 4 * (4 * 768 * 768 + 2 * 768 * 2048)
    assert one_layer_bytes < store.stored("kokoro_albert").size_bytes < 2 * one_layer_bytes


def test_claps_constants_are_the_checkpoints(store):
    bank = librosa.filters.mel(sr=48_000, n_fft=1024, n_mels=64, fmin=50, fmax=14_000, htk=True, norm=None)
    np.testing.assert_allclose(Clap(store).mel_bank, bank.T, atol=1e-6)
    with safe_open(hub.download(WEIGHTS), "numpy") as file:
        assert Clap.logit_scale == pytest.approx(np.exp(file.get_tensor("logit_scale_a")))
