"""`load` and `predict`: what they accept, what they say, and what the caller gets."""

import os
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import milrun
from milrun.executor import Executor
from milrun.graph import Block, Op, Var
from milrun.ops import OPS

TABLE = "tensor<fp32, [3]> table = const()[val = tensor<fp32, [3]>([10, 20, 30])];"
RANGES = (
    "[FlexibleShapeInformation = tuple<tuple<string, dict<string, list<tensor<int32, [2]>, ?>>>>"
    '((("RangeDims", {{"i", [[2, 4]]}})))]'
)


@pytest.fixture(scope="module")
def lookup(compiled):
    ops = f"{TABLE} tensor<fp32, [?]> y = gather(indices = i, x = table);"
    return milrun.load(compiled("tensor<int32, [?]> i", ops, attributes=RANGES))


@pytest.mark.parametrize("indices", [[2, 0], np.array([2, 0], np.int64), np.array([2.0, 0.0])])
def test_any_type_that_holds_the_values_is_taken(lookup, indices):
    assert lookup.predict({"i": indices})["y"].tolist() == [30, 10]


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ({}, r"Missing input 'i'.*i: int32 \[2\.\.4\]"),
        ({"i": [0, 1], "j": [0]}, "Unknown input 'j'"),
        ({"i": [0]}, r"'i' has shape \[1\]; expected int32 \[2\.\.4\]"),
        ({"i": [0] * 5}, r"shape \[5\]"),
        ({"i": [[0, 1], [1, 2]]}, r"shape \[2, 2\]"),
        ({"i": [[0], [1, 2]]}, "not an array"),
        ({"i": ["a", "b"]}, "not real numbers"),
        ({"i": [0.5, 1]}, "int32 cannot hold"),
        ({"i": [2**32, 1]}, "int32 cannot hold"),
        ({"i": [0, 3]}, "gather 'y'.*index 3"),
    ],
)
def test_a_wrong_input_is_named(lookup, inputs, message):
    with pytest.raises(milrun.InputError, match=message):
        lookup.predict(inputs)


def test_a_packages_ranges_choices_and_defaults_are_kept(packaged, ct, mb):
    size = ct.converters.mil.mil.get_new_symbol()
    optional = ct.TensorType("b", (1,), default_value=np.array([5], np.float32))
    for shape, expected in (
        (ct.Shape((ct.RangeDim(2, 4),)), r"\[2\.\.4\]"),
        (ct.EnumeratedShapes([(2,), (4,)]), r"\[2\] or \[4\]"),
    ):
        inputs = [ct.TensorType("a", shape), optional]
        model = milrun.load(packaged(lambda a, b: mb.add(x=a, y=b, name="y"), [(size,), (1,)], inputs=inputs))
        assert model.predict({"a": [1, 2]})["y"].tolist() == [6, 7]
        assert model.predict({"a": [1, 2, 3, 4], "b": [1]})["y"].tolist() == [2, 3, 4, 5]
        with pytest.raises(milrun.InputError, match=expected):
            model.predict({"a": np.ones(5)})


def test_a_classifier_gives_its_label_and_probabilities(packaged, ct, mb):
    labels = ct.ClassifierConfig(["dog", "rain"])
    model = milrun.load(packaged(lambda x: mb.softmax(x=x), [(1, 2)], classifier_config=labels))
    label, probabilities = model.predict({"x": np.log([[1, 3]])}).values()
    assert (label, probabilities) == ("rain", pytest.approx({"dog": 0.25, "rain": 0.75}))


@pytest.mark.parametrize(
    ("call", "message"),
    [("teleport(x = x)", "does not run: teleport"), ("relu(x = x, leak = x)", "relu.*'leak'")],
)
def test_an_unknown_op_or_argument_is_named_at_load(compiled, call, message):
    with pytest.raises(milrun.ModelError, match=message):
        milrun.load(compiled("tensor<fp32, [1]> x", f"tensor<fp32, [1]> y = {call};"))


@pytest.mark.parametrize("optimize", [False, True])
def test_outputs_share_no_memory_with_inputs_constants_or_each_other(compiled, optimize):
    ops = {"a": "identity(x = x)", "b": "reverse(x = table)", "c": "relu(x = x)", "d": "identity(x = c)"}
    text = TABLE + "".join(f"tensor<fp32, [3]> {name} = {call};" for name, call in ops.items())
    model, x = (
        milrun.load(compiled("tensor<fp32, [3]> x", text, "a, b, c, d"), optimize),
        np.ones(3, np.float32),
    )
    for _ in range(2):
        outputs = model.predict({"x": x})
        for output in outputs.values():
            output += 1
        assert [output[0] for output in outputs.values()] == [2, 31, 2, 2]


def test_threads_get_their_own_answers(lookup):
    cases = np.random.default_rng(0).integers(3, size=(200, 4))
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(lambda indices: lookup.predict({"i": indices})["y"], cases))
    np.testing.assert_array_equal(answers, 10 * (cases + 1))


def test_a_value_is_freed_after_its_last_read():
    made, alive = [], []

    def step(x):
        alive.append(sum(reference() is not None for reference in made))
        made.append(weakref.ref(y := x + 1))
        return y

    chain = [Var(str(position)) for position in range(5)]
    ops = [Op("step", {"x": chain[at]}, (chain[at + 1],), function=step) for at in range(4)]
    (result,) = Executor(Block((chain[0],), ops, (chain[-1],)))(np.zeros(1))
    assert (result[0], alive) == (4, [0, 1, 1, 1])


def test_an_input_that_the_caller_does_not_keep_is_freed_after_its_last_read(compiled, monkeypatch):
    given, alive = [], []

    def new_input():
        given.append(weakref.ref(array := np.array([-1, 2], np.float32)))
        return array

    monkeypatch.setitem(OPS, "square", lambda x: (alive.append(given[0]() is not None), x * x)[1])
    ops = "tensor<fp32, [2]> a = square(x = x); tensor<fp32, [2]> y = square(x = a);"
    model = milrun.load(compiled("tensor<fp32, [2]> x", ops), optimize=False)
    outputs = model.predict({"x": new_input()})
    assert (outputs["y"].tolist(), alive) == ([1, 16], [True, False])


def test_a_loop_sees_the_values_around_it(packaged, mb):
    def doubling(x, limit):
        bound = mb.mul(x=limit, y=10.0)
        (y,) = (
            mb.while_loop(
                _cond=lambda v: mb.less(x=v, y=bound), _body=lambda v: (mb.add(x=v, y=v),), loop_vars=(x,)
            ),
        )
        return y

    model = milrun.load(packaged(doubling, [(1,), (1,)]))
    assert [y.tolist() for y in model.predict({"x": [3], "limit": [10]}).values()] == [[192]]


def test_float16_mode_rounds_each_result_and_reports_overflow(compiled):
    ops = "tensor<fp16, [2]> square = mul(x = x, y = x); tensor<fp16, [2]> y = sqrt(x = square);"
    path, x = compiled("tensor<fp16, [2]> x", ops, "square, y"), np.array([45.7, 300], np.float32)
    np.testing.assert_allclose(milrun.load(path).predict({"x": x})["y"], x, rtol=1e-6)
    model = milrun.load(path, float16=True)
    outputs = model.predict({"x": x})
    assert outputs["square"].tolist() == [2088, np.inf]  # 45.6875 squared is 2087.3, and the steps are 2
    assert outputs["y"].dtype == np.float32
    assert model.overflows == {"square": 90_000}


@pytest.mark.parametrize("optimize", [False, True])
@pytest.mark.parametrize("case", ["clap_audio.chirp", "kokoro_vocoder.short"])
def test_the_listings_match_their_recorded_outputs(case, optimize):
    if not (folder := os.environ.get("LISTING_MODELS")):
        pytest.skip("needs LISTING_MODELS, the folder that ../shared/tools/make_listing_models.py writes")
    recorded = np.load(Path(folder, f"{case}.npz"))
    model = milrun.load(Path(folder, case).with_suffix(".mlmodelc"), optimize)
    for name, output in model.predict({name: recorded[f"in.{name}"] for name in model.inputs}).items():
        expected = recorded[f"out.{name}"]
        assert 20 * np.log10(np.linalg.norm(expected) / np.linalg.norm(expected - output)) >= 60
