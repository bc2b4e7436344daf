"""The variants of fixed shape, with the real weights, against the packages that they stand in for."""

import os
from functools import cache
from pkgutil import resolve_name

import pytest

import milrun
from sonant_models.agreement import agreement_db
from sonant_models.signature import resized_inputs
from sonant_models.store import hub

LONGEST_AXIS = 16_384  # on the Neural Engine
ALL = os.environ.get("TEST_ALL_LENGTHS")


@pytest.fixture(scope="module")
def program(store):
    from sonant_models.builder.program import make_program

    @cache
    def weights(name):
        return resolve_name(store.model(name).reader)(hub.download(store.model(name).weights))

    return lambda name, index, precision: make_program(
        store.package(name).variants[index].package, weights(name), precision
    )


@pytest.mark.parametrize(
    ("name", "index", "lengths"),
    [
        ("clap_text", 0, [3, 16, 17, 32, 33, 64, 65, 128]),
        ("kokoro_vocoder", 0, [1, 64, 127] if ALL else [64, 127]),
        *([("kokoro_vocoder", 1, [128, 319]), ("kokoro_vocoder", 2, [320, 639])] if ALL else []),
    ],
)
def test_a_variant_gives_its_packages_answer(store, program, tmp_path, name, index, lengths):
    """In float32, so that only the graph differs. TEST_ALL_LENGTHS=1 adds the slow, longer variants."""
    from sonant_models.builder.writer import write_package

    package, variant = store.package(name), store.package(name).variants[index]
    write_package(program(name, index, "float32"), tmp_path / "variant.mlpackage", "")
    original, padded = milrun.load(store.stored(name).model), milrun.load(tmp_path / "variant.mlpackage")
    for n in lengths:
        inputs = resized_inputs(package, store.entry(name).probe_inputs(), n)
        outputs = padded.predict(variant.pad(inputs, min(most for most in variant.lengths if most >= n)))
        assert agreement_db(package, original.predict(inputs), variant.crop(outputs, n)) > 60


def test_the_padded_text_encoder_computes_no_shape_as_it_runs(program):
    """With enumerated shapes, Core ML keeps a model on the Neural Engine only if it has no dynamic layer."""
    function = program("clap_text", 0, "float32").functions["main"]
    sizes = [op.inputs.get(name) for op in function.operations for name in ("shape", "begin", "end", "size")]
    assert [size.name for size in sizes if size is not None and size.val is None] == []


def test_no_axis_of_the_longest_vocoder_is_too_long_for_the_neural_engine(program):
    operations = program("kokoro_vocoder", -1, "float32").functions["main"].operations
    axes = [size for op in operations for output in op.outputs for size in output.shape or ()]
    assert 10_000 < max(axes) <= LONGEST_AXIS
