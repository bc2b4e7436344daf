"""The networks against independent runtimes and plain arithmetic."""

import hashlib
from pathlib import Path

import librosa
import numpy as np
import onnxruntime
import pytest
from safetensors import safe_open

import sonant_models
from sonant_models import catalog, hub, kokoro
from sonant_models.clap import Clap

PANGRAM = "ðə kwˈɪk bɹˈWn fˈɑks ʤˈʌmps ˈOvəɹ ðə lˈAzi dˈɔɡ."
LONG = (
    "ɪt wʌz ðə bˈɛst ʌv tˈImz, ɪt wʌz ðə wˈɜɹst ʌv tˈImz, ɪt wʌz ði ˈAʤ ʌv wˈɪzdəm, "
    "ɪt wʌz ði ˈAʤ ʌv fˈulɪʃnəs, ɪt wʌz ði ˈɛpək ʌv bəlˈif, wˈʌz ɪt ðə spɹˈɪŋ ʌv hˈOp?"
)


def spectral_distance_db(samples, expected):
    """The mean distance between log-mel spectra, floored 60 dB under the peak."""
    ours, theirs = (
        librosa.feature.melspectrogram(y=y, sr=24_000, n_fft=1024, hop_length=256, n_mels=80)
        for y in (samples, expected)
    )
    floor = theirs.max() * 1e-6
    return np.abs(10 * np.log10(np.maximum(ours, floor) / np.maximum(theirs, floor))).mean()


@pytest.fixture(scope="module")
def onnx_model():
    return onnxruntime.InferenceSession(hub.download(catalog.KOKORO_WEIGHTS))


@pytest.mark.parametrize(
    ("phonemes", "name", "speed"),
    [
        ("ˈA", "af_bella", 1),
        ("həlˈO wˈɜɹld.", "bm_george", 0.7),
        (PANGRAM, "am_michael", 1.5),
        (LONG, "af_heart", 1.2),
    ],
    ids=["one sound", "slow", "fast", "long"],
)
def test_speech_agrees_with_onnx_runtime(store, shared, onnx_model, phonemes, name, speed):
    model = kokoro.Kokoro(store)
    voice = np.fromfile(shared / "voices" / f"{name}.bin", np.float32).reshape(510, 256)
    feed = {
        "input_ids": np.array([[0, *(model.vocabulary[symbol] for symbol in phonemes), 0]]),
        "style": voice[None, len(phonemes) - 1],
        "speed": np.float32([speed]),
    }
    expected = onnx_model.run(None, feed)[0][0]
    samples = model.speak(model.encode(phonemes, voice, speed))
    assert samples.shape == expected.shape
    assert spectral_distance_db(samples, expected) < 1


def test_the_source_keeps_its_phase_to_the_end_of_the_longest_input(store):
    """A pitch that fits whole turns into 7 steps must repeat; a float32 running sum drifts."""
    pattern = np.float32([211.37, 190.11, 305.73, 250.9, 177.7, 222.2, 0])
    pattern[-1] = 20 * 80 - pattern.sum(dtype=np.float64)  # a step turns by pitch / 80
    pitch = np.resize(pattern, (1, 2 * kokoro.MAX_FRAMES))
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
    with pytest.raises(sonant_models.InvalidModelInput, match=problem):
        kokoro.Kokoro(store).encode(phonemes, np.zeros((510, 256), np.float32))


def test_albert_stores_its_layer_once(store):
    one_layer_bytes = 4 * (4 * 768 * 768 + 2 * 768 * 2048)
    assert one_layer_bytes < store.prepare("kokoro_albert").size_bytes < 2 * one_layer_bytes


def test_claps_constants_are_the_checkpoints(store):
    bank = librosa.filters.mel(sr=48_000, n_fft=1024, n_mels=64, fmin=50, fmax=14_000, htk=True, norm=None)
    np.testing.assert_allclose(Clap(store).mel_bank, bank.T, atol=1e-6)
    with safe_open(hub.download(catalog.CLAP_WEIGHTS), "numpy") as file:
        assert Clap.logit_scale == pytest.approx(np.exp(file.get_tensor("logit_scale_a")))


def test_a_change_to_the_networks_comes_with_new_recipes():
    """If this fails, raise the recipe of each package that the change touches, then record both here."""
    root = Path(sonant_models.__file__).parent
    files = sorted([*root.glob("networks/*.py"), *root.glob("builder/*.py")])
    source = b"".join(path.read_bytes() for path in files if path.name != "jobs.py")
    recipes = [package.recipe for package in catalog.PACKAGES]
    assert (hashlib.sha256(source).hexdigest()[:12], recipes) == ("5f6348c58519", [1] * 10)
