import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sonant import InvalidInput, LimitExceeded, Settings
from sonant.speech import published_voices
from sonant.speech.blends import parse_blend
from sonant.speech.voices import Voices

SAMPLE = Path(__file__).parent / "data" / "saved_v1.npz"


@pytest.fixture
def voices(tmp_path):
    """Each voice in the folder is one number all over."""
    for name, value in {"af_one": 1, "bm_four": 4, "my-own": 10}.items():
        np.full((510, 256), value, "<f4").tofile(tmp_path / f"{name}.bin")
    (tmp_path / "data" / "voices").mkdir(parents=True)
    return Voices(Settings(voices_dir=tmp_path, data_dir=tmp_path / "data"))


@pytest.mark.parametrize(
    ("blend", "value", "language"),
    [
        ("bm_four", 4, "en-gb"),
        (" BM_Four ", 4, "en-gb"),
        ("af_one+bm_four", 2.5, "en-us"),
        ("af_one,bm_four", 2.5, "en-us"),
        ("bm_four (2) + af_one(1)", 3, "en-gb"),
        ("af_one(.5)+bm_four(0.25)", 2, "en-us"),
        ("bm_four(3)-af_one", 11 / 4, "en-gb"),
        ("my-own(2)-af_one", 19 / 3, "en-us"),
    ],
)
def test_a_blend_is_the_weighted_mean(voices, blend, value, language):
    np.testing.assert_allclose(voices.style(blend), np.full((510, 256), value), rtol=1e-6)
    assert voices.language_of(blend) == language


@pytest.mark.parametrize(
    "blend",
    [
        "",
        "af_one+",
        "af_one(",
        "af_one(0)",
        "af_one(-1)",
        "af_one(nan)",
        "af_one-bm_four",
        f"af_one({'9' * 400})",
    ],
)
def test_a_bad_blend_is_refused(voices, blend):
    with pytest.raises(InvalidInput, match="blend"):
        voices.style(blend)


def test_a_blend_has_a_limit(voices):
    with pytest.raises(LimitExceeded):
        voices.style("+".join(["af_one"] * 1000))


@given(st.text("ab+-(),.12 /", max_size=12))
def test_any_blend_is_refused_or_has_shares_that_make_a_whole(blend):
    try:
        terms = parse_blend(blend, ["a", "b", "a-b"])
    except InvalidInput:
        return
    assert sum(abs(share) for _, share in terms) == pytest.approx(1)


def test_an_unknown_voice_is_named_with_the_nearest(voices):
    with pytest.raises(InvalidInput, match=r"'af_hart'.*'af_heart'"):
        voices.style("af_one+af_hart")


def test_a_name_is_never_a_path(voices, tmp_path):
    for name in (str(tmp_path / "af_one"), f"../{tmp_path.name}/af_one", "./af_one", "af_one.bin"):
        with pytest.raises(InvalidInput):
            voices.style(name)
        with pytest.raises(InvalidInput):
            voices.save(name, "af_one")


def test_a_published_voice_that_cannot_be_fetched_says_how_to_get_it(cli, tmp_path):
    offline = {
        "HF_HUB_OFFLINE": 1,
        "HF_HUB_CACHE": tmp_path,
        "SONANT_HOME": tmp_path,
        "SONANT_VOICES_DIR": "",
    }
    result = cli("say", "Hi.", "--voice", "af_heart", "-o", tmp_path / "hi.wav", env=offline)
    assert result.returncode == 1
    assert b"af_heart.bin" in result.stderr
    assert b"SONANT_VOICES_DIR" in result.stderr


def test_voices_in_the_hubs_cache_are_found_and_outlive_it(voices, tmp_path, monkeypatch):
    from huggingface_hub import constants

    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    repository = tmp_path / "hub" / "models--onnx-community--Kokoro-82M-v1.0-ONNX"
    folder = repository / "snapshots" / "1939ad2a8e416c0acfeecc08a694d14ef25f2231" / "voices"
    folder.mkdir(parents=True)
    shutil.copy(tmp_path / "bm_four.bin", folder / "ef_dora.bin")
    settings = Settings(home=tmp_path / "home", voices_dir=None)
    assert Voices(settings).language_of("ef_dora") == "es"
    shutil.rmtree(repository)
    assert Voices(settings).style("ef_dora")[0, 0] == 4


def test_a_saved_voice_outlives_its_parts_and_is_not_replaced_unasked(voices, tmp_path):
    voices.save("late-night", "bm_four(2)+af_one")
    (tmp_path / "bm_four.bin").unlink()
    with pytest.raises(InvalidInput, match="--replace"):
        voices.save("late-night", "af_one")
    assert voices.style("late-night")[9, 9] == pytest.approx(3)
    assert voices.language_of("late-night") == "en-gb"
    voices.save("late-night", "af_one", replace=True)
    assert voices.style("late-night")[9, 9] == 1


@pytest.mark.parametrize("name", ["default", "alloy", "af_heart", "af_one", "af_one-bm_four"])
def test_a_name_that_means_a_voice_cannot_be_taken(voices, name):
    with pytest.raises(InvalidInput, match="already"):
        voices.save(name, "bm_four", replace=True)


def test_a_voice_saved_in_format_1_opens(voices, tmp_path):
    shutil.copy(SAMPLE, tmp_path / "data" / "voices" / "old.npz")
    assert (voices.style("old") == 2.5).all()
    assert voices.language_of("old") == "en-gb"


def test_a_bad_file_spoils_only_its_own_voice(voices, tmp_path):
    (tmp_path / "data" / "voices" / "cut.npz").write_bytes(SAMPLE.read_bytes()[:500])
    np.savez(tmp_path / "data" / "voices" / "later.npz", version=2)
    (tmp_path / "short.bin").write_bytes(b"version https://git-lfs")
    for name, cause in {"cut": "damaged", "later": "newer", "short": "damaged"}.items():
        with pytest.raises(InvalidInput, match=cause):
            voices.style(name)
    assert voices.style("af_one")[0, 0] == 1


def test_house_voices_are_the_blends_that_they_claim(voices, shared):
    def published(name):
        return np.fromfile(shared / "voices" / f"{name}.bin", "<f4").reshape(510, 256)

    default = 0.6 * published("af_heart") + 0.3 * published("af_bella") + 0.1 * published("af_sarah")
    np.testing.assert_allclose(voices.style("default"), default, atol=1e-3)
    onyx = 0.75 * published("am_onyx") + 0.25 * published("am_michael")
    np.testing.assert_allclose(voices.style("onyx"), onyx, atol=1e-3)
    assert {path.stem for path in (shared / "voices").iterdir()} == published_voices.NAMES
