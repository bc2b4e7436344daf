"""Parakeet's networks and its decoding, on small random weights, against what transformers recorded."""

from functools import cache
from pathlib import Path

import numpy as np
import pytest
import small_parakeet
import soxr

import milrun
import sonant
from sonant_models import ModelStore
from sonant_models.agreement import agreement_db, snr_db
from sonant_models.builder.program import make_program
from sonant_models.builder.writer import write_package
from sonant_models.errors import InvalidModelInput
from sonant_models.parakeet import Parakeet, chain
from sonant_models.parakeet.constants import BLANK_ID, DURATIONS, JOINT_SIZE, STATE_SIZE
from sonant_models.parakeet.features import log_mel
from sonant_models.parakeet.mel_bank import mel_bank
from sonant_models.parakeet.packages import ENCODER, PARAKEET
from sonant_models.parakeet.variants import PADDED_ENCODER

RECORDED = dict(np.load(Path(__file__).with_name("transcription_references.npz")))
PACKAGES = {package.name: package for package in (*PARAKEET.packages, PADDED_ENCODER.package)}
each_length = pytest.mark.parametrize("frames", small_parakeet.FRAMES)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("parakeet")

    @cache
    def build(name, precision):
        path = folder / f"{name}.{precision}.mlpackage"
        write_package(make_program(PACKAGES[name], small_parakeet.read(), precision), path, "")
        return path

    return build


@pytest.fixture(scope="module")
def load(built):
    return cache(lambda name: milrun.load(built(name, "float32")))


def features(frames):
    return log_mel(small_parakeet.sound(frames), mel_bank())


@each_length
def test_the_features_are_those_of_transformers(frames):
    np.testing.assert_allclose(features(frames)[::7], RECORDED[f"{frames}.features"], atol=2e-3)


@pytest.mark.parametrize(
    ("precision", "optimize", "least_db"),
    [("float32", False, 80), ("float32", True, 80), ("float16", True, 55)],
)
def test_the_encoder_is_that_of_transformers(built, precision, optimize, least_db):
    encoder = milrun.load(built(ENCODER.name, precision), optimize)
    for frames in small_parakeet.FRAMES:
        found = chain.encode(lambda _: encoder, features(frames))
        assert snr_db(RECORDED[f"{frames}.frames"], found[:, ::10]) > least_db


def test_a_batch_gets_the_tokens_and_times_of_transformers(load):
    batch = chain.decode(load, [chain.encode(load, features(frames)) for frames in small_parakeet.FRAMES])
    for frames, emissions in zip(small_parakeet.FRAMES, batch, strict=True):
        tokens, durations = RECORDED[f"{frames}.steps"].T
        steps = zip(tokens, durations.cumsum() - durations, durations, strict=True)
        assert [each[:3] for each in emissions] == [step for step in steps if step[0] != BLANK_ID]
    assert BLANK_ID in tokens and 0 in durations and len(set(tokens)) > 10


def test_the_encoder_of_fixed_shape_ignores_its_padding(built, load):
    for frames in small_parakeet.FRAMES:
        padded = PADDED_ENCODER.pad({"features": features(frames)[None]}, *PADDED_ENCODER.lengths)
        found = PADDED_ENCODER.crop(load(PADDED_ENCODER.package.name).predict(padded), frames)["frames"][0]
        assert snr_db(RECORDED[f"{frames}.frames"], found[:, ::10]) > 80


def test_no_shape_of_the_fixed_encoder_is_computed_at_run_time(built):
    block = milrun.formats.read(built(PADDED_ENCODER.package.name, "float32")).block
    assert "shape" not in {op.kind for op in block.ops}
    assert all(None not in var.shape for op in block.ops for var in op.outputs)


def test_tokens_that_last_no_time_do_not_loop_for_ever():
    class Stammerer:
        def predict(self, inputs):
            logits = np.eye(1, BLANK_ID + 1 + DURATIONS, 300, np.float32)
            state = np.zeros((1, STATE_SIZE), np.float32)
            return {"logits": logits, "prediction": state[:, :JOINT_SIZE], "next_state": state}

    [emissions] = chain.decode(lambda _: Stammerer(), [np.zeros((2, JOINT_SIZE), np.float32)])
    assert [each.frame for each in emissions] == [0] * 10 + [1] * 10


def test_it_is_left_out_of_all_models_until_it_is_built(tmp_path):
    store = ModelStore(tmp_path, data_dir=tmp_path / "data")
    assert "clap_audio" in store.select() and ENCODER.name not in store.select()
    store.entry(ENCODER.name).folder.mkdir(parents=True)
    assert set(store.select(["parakeet"])) < set(store.select())


def test_audio_that_is_too_short_or_too_long_needs_no_model(tmp_path):
    model = Parakeet(ModelStore(tmp_path, data_dir=tmp_path / "data"))
    assert model.encode(np.ones(300, np.float32)).shape == (0, JOINT_SIZE)
    with pytest.raises(InvalidModelInput, match="at most 30 s"):
        model.encode(np.ones(30 * 16_000 + 1, np.float32))


@pytest.mark.parakeet
@pytest.mark.parametrize("package", PARAKEET.packages, ids=lambda package: package.name)
def test_a_real_stage_survives_float16(store, package):
    entry = store.stored(package.name)
    device, inputs = milrun.load(entry.model, float16=True), entry.probe_inputs()
    found = agreement_db(
        package, milrun.load(entry.model, optimize=False).predict(inputs), device.predict(inputs)
    )
    assert device.overflows == {}
    assert package.tolerance_db + 15 < found < 90


@pytest.mark.parakeet
def test_an_utterance_has_the_same_tokens_in_a_batch_as_alone(store):
    model, speech = Parakeet(store), sonant.Synthesizer().synthesize("The quiet boats came home.").samples
    frames = model.encode(soxr.resample(speech, 24_000, Parakeet.SAMPLE_RATE))
    [alone] = model.decode([frames])
    assert alone and model.decode([frames] * 12) == [alone] * 12
