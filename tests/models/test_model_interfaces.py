"""`/models`, `/models/{name}/predict`, `sonant models` and `sonant doctor`."""

import contextlib
import io
import json
import re
import shutil
import zipfile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import milrun
from sonant.errors import InvalidInput, LimitExceeded
from sonant.http.npz import read_npz


def npz(save=np.savez, **arrays):
    buffer = io.BytesIO()
    save(buffer, **arrays)
    return buffer.getvalue()


def zipped(members, method=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method, compresslevel=1) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def header(*shape):
    buffer = io.BytesIO()
    np.lib.format.write_array_header_1_0(buffer, {"descr": "<f4", "fortran_order": False, "shape": shape})
    return buffer.getvalue()


@pytest.mark.parametrize("name", ["clap_audio", "kokoro_vocoder"])
def test_the_listings_signatures_are_kept(shared, store, name):
    listing = (shared / "listings" / f"{name}.mil").read_text()
    declared = re.findall(
        r"tensor<\w+, \[(.*?)\]> (\w+)", re.search(r"func main<ios17>\((.*?)\)", listing)[1]
    )
    model = milrun.load(store.stored(name).model, optimize=False)
    assert [(", ".join(str(size or "?") for size in x.shape), n) for n, x in model.inputs.items()] == declared
    assert list(model.outputs) == re.search(r"\} -> \((.*?)\)", listing)[1].split(", ")


def test_predict_runs_a_package_on_raw_inputs(server, store):
    """With no pitch the source is a constant, whose Hann spectrum has two bins, the second half the first."""
    body = npz(np.savez_compressed, F0_curve=np.zeros((1, 4), np.float16))
    for request in ({"content": body}, {"files": {"file": body}}):
        answer = server.http.post("/models/kokoro_source/predict", **request)
        spectrum = np.load(io.BytesIO(answer.content))["spectrum"]
        assert spectrum.shape == (1, 22, 241)
        np.testing.assert_allclose(spectrum[0, :11, 100] / spectrum[0, 0, 100], [1, 0.5] + [0] * 9, atol=1e-5)

    listed = {model["name"]: model for model in server.http.get("/models").json()["models"]}
    assert list(listed) == list(store.packages)
    assert listed["kokoro_source"]["inputs"] == {"F0_curve": "float32[1, 2 * frames]"}
    assert listed["kokoro_source"]["state"] == "ready"
    assert listed["kokoro_source"]["device"]


UNMATCHED = {
    "F0_curve": np.ones((1, 4)),
    "N_pred": np.ones((1, 4)),
    "asr": np.ones((1, 512, 3)),
    "style_timbre": np.ones((1, 128)),
    "x_source_0": np.ones((1, 256, 40)),
    "x_source_1": np.ones((1, 128, 241)),
}
REFUSALS = [
    ("whisper", npz(x=[1]), 404, "The models are clap_audio"),
    ("kokoro_text", b"", 400, "not a readable .npz"),
    ("kokoro_text", npz(), 400, "not a readable .npz"),
    ("kokoro_text", npz(input_ids=np.array([{}])), 400, "holds object"),
    ("kokoro_text", npz(x=[[1]]), 400, "'input_ids' is missing"),
    ("kokoro_text", npz(input_ids=[[1]], x=[1]), 400, "'x' is unknown"),
    ("kokoro_text", npz(input_ids=[1]), 400, "expected int32[1, tokens]"),
    ("kokoro_text", npz(input_ids=np.ones((1, 0), int)), 400, "has shape [1, 0]"),
    ("kokoro_text", npz(input_ids=[[1] * 513]), 400, "the most is 512"),
    ("kokoro_text", npz(input_ids=[[1.5]]), 400, "holds float64"),
    ("kokoro_text", npz(input_ids=[[178]]), 400, "ids from 0 to 177"),
    ("kokoro_text", npz(input_ids=[[-1]]), 400, "ids from 0 to 177"),
    ("kokoro_source", npz(F0_curve=[[1e300, 1]]), 400, "not finite"),
    ("kokoro_vocoder", npz(**UNMATCHED), 400, "'asr' has shape [1, 512, 3]"),
    ("kokoro_tail", zipped({"x_pre.npy": header(1, 128, 10**12)}), 413, "256 MiB"),
    ("kokoro_tail", zipped({"x_pre.npy": header(1, 128, 10**5)}), 400, "not a readable .npz"),
    ("kokoro_tail", zipped({"x_pre.npy": header(1) + bytes(4)}, zipfile.ZIP_BZIP2), 400, "not a readable"),
    ("kokoro_tail", zipped({str(n): b"" for n in range(1000)}), 413, "too many arrays"),
]


@pytest.mark.parametrize(("name", "body", "status", "cause"), REFUSALS, ids=[case[3] for case in REFUSALS])
def test_predict_names_what_is_wrong(server, name, body, status, cause):
    answer = server.http.post(f"/models/{name}/predict", content=body)
    assert (answer.status_code, cause in answer.json()["error"]["message"]) == (status, True), answer.text


def test_a_small_file_that_unpacks_past_the_limit_is_refused():
    with pytest.raises(LimitExceeded):
        read_npz(io.BytesIO(zipped({f"{n}.npy": header(2**24) + bytes(2**26) for n in range(4)})))


@settings(max_examples=500)
@given(
    st.sampled_from([np.savez, np.savez_compressed]),
    st.dictionaries(st.integers(0, 400), st.integers(0, 255)),
)
def test_a_damaged_npz_is_refused_or_still_right(save, changes):
    body = bytearray(npz(save, x=np.arange(6.0)))
    for position, value in changes.items():
        body[position % len(body)] = value
    with contextlib.suppress(InvalidInput, LimitExceeded):
        assert all(array.tolist() == [0, 1, 2, 3, 4, 5] for array in read_npz(io.BytesIO(body)).values())


@pytest.fixture
def sonant(cli, store, tmp_path):
    """The command, over a store that has Kokoro's two smallest packages."""
    for name in ("kokoro_source", "kokoro_tail"):
        folder = store.stored(name).folder
        shutil.copytree(folder, tmp_path / "models" / folder.name)

    def run(*arguments):
        done = cli(*arguments, env={"SONANT_HOME": tmp_path, "SONANT_BACKEND": "numpy", "HF_HUB_OFFLINE": 1})
        return done.returncode, (done.stdout + done.stderr).decode()

    return run


def test_doctor_and_verify_find_damage_and_remove_clears_it(sonant, tmp_path):
    status, report = sonant("doctor")
    assert status == 0, report
    assert re.search(r"kokoro_tail +float32 +ok +milrun +- +\d+ dB +50 dB +[\d.]+ ms", report)
    assert re.search(r"clap_audio +float32 +not built", report)
    assert str(tmp_path) not in report

    next(tmp_path.glob("models/kokoro_tail*/**/weight.bin")).write_bytes(b"")
    assert sonant("doctor", "kokoro_tail")[0] == 1
    status, report = sonant("models", "verify", "kokoro")
    assert (status, "sonant models build kokoro_tail`" in report) == (1, True)

    sonant("models", "remove", "kokoro_tail")
    states = {
        row["name"]: row["state"] for row in map(json.loads, sonant("models", "--json")[1].splitlines())
    }
    assert (states["kokoro_source"], states["kokoro_tail"]) == ("ready", "missing")


def test_an_export_is_whole_and_cannot_stand_in_for_another_model(sonant, tmp_path):
    assert sonant("models", "export", "kokoro_tail", "-o", tmp_path / "out")[0] == 0
    exported = tmp_path / "out" / "kokoro_tail.mlpackage"
    assert list(milrun.load(exported).outputs) == ["waveform"]
    assert "exists already" in sonant("models", "export", "kokoro_tail", "-o", tmp_path / "out")[1]

    status, said = sonant("models", "import", "clap_audio", exported)
    assert (status, "It must take input_features: float32[1, 1, 1001, 64]" in said) == (1, True), said
