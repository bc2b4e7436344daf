"""The plain ops against ONNX Runtime, where Apple's own cases need torch or TensorFlow or are few."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from milrun.ops import OPS

from .reference import onnx, reordered

HERE = Path(__file__).parent
SMALL = st.integers(1, 3)


def normal(*shape):
    """Read-only and with its axes reversed in memory: ops take any layout and change no input."""
    array = np.random.default_rng(shape).standard_normal(shape[::-1], np.float32).T
    array.flags.writeable = False
    return array


def assert_close(ours, theirs):
    np.testing.assert_allclose(ours, theirs, rtol=1e-4, atol=1e-4, strict=True)


@given(
    st.booleans(),
    SMALL,
    SMALL,
    st.lists(st.tuples(SMALL, SMALL, SMALL, SMALL, SMALL), min_size=1, max_size=3),
)
def test_convolutions(transposed, groups, channels, axes):
    kernel, strides, dilations, before, after = map(list, zip(*axes, strict=True))
    x, bias = normal(2, groups * channels, *[7] * len(axes)), normal(2 * groups)
    weight = normal(groups * channels, 2, *kernel) if transposed else normal(2 * groups, channels, *kernel)
    common = {"strides": strides, "dilations": dilations}
    kind, twin = ("conv_transpose", "ConvTranspose") if transposed else ("conv", "Conv")
    ours = OPS[kind](x, weight, bias, pad_type="custom", pad=np.c_[before, after], groups=groups, **common)
    assert_close(ours, onnx(twin, x, weight, bias, pads=before + after, group=groups, **common))


@given(st.integers(5, 9), st.integers(2, 4), SMALL, st.integers(0, 1), st.booleans(), st.booleans())
def test_pooling(size, width, stride, pad, ceil_mode, exclude):
    assume(stride <= width)
    x = normal(1, 2, size, 6)
    ours = {"strides": [stride] * 2, "pad_type": "custom", "pad": [pad] * 4, "ceil_mode": ceil_mode}
    theirs = {
        "kernel_shape": [width] * 2,
        "strides": [stride] * 2,
        "pads": [pad] * 4,
        "ceil_mode": int(ceil_mode),
    }
    assert_close(OPS["max_pool"](x, [width] * 2, **ours), onnx("MaxPool", x, **theirs))
    average = OPS["avg_pool"](x, [width] * 2, exclude_padding_from_average=exclude, **ours)
    assert_close(average, onnx("AveragePool", x, count_include_pad=int(not exclude), **theirs))


def test_bidirectional_lstm_with_peepholes():
    x, w, r, b, p = normal(5, 2, 3), normal(2, 16, 3), normal(2, 16, 4), normal(2, 16), normal(2, 12)
    state = np.zeros((2, 8), np.float32)
    forward, backward = zip(w, r, b, p, strict=True)
    ours = OPS["lstm"](x, state, state, *forward, *backward, direction="bidirectional", output_sequence=True)
    w, r, b, p = *(reordered(each, [0, 2, 1, 3]) for each in (w, r, b)), reordered(p, [0, 2, 1])
    theirs = onnx(
        "LSTM", x, w, r, np.c_[b, 0 * b], None, None, None, p, direction="bidirectional", hidden_size=4
    )
    assert_close(ours[0], theirs.swapaxes(1, 2).reshape(5, 2, 8))


@pytest.mark.parametrize("reset_after", [False, True])
def test_gru(reset_after):
    x, w, r, b = normal(5, 2, 3), normal(1, 12, 3), normal(1, 12, 4), normal(2, 12)
    options = {"output_sequence": True, "reset_after": reset_after, "input_bias": b[0]}
    ours = OPS["gru"](x, np.zeros((2, 4), np.float32), w[0], r[0], b[1], **options)
    w, r, b = (reordered(each, [2, 0, 1]) for each in (w, r, b))
    theirs = onnx("GRU", x, w, r, b.reshape(1, -1), hidden_size=4, linear_before_reset=int(reset_after))
    assert_close(ours[0], theirs[:, 0])


@pytest.mark.parametrize("mode", ["bilinear", "nearest"])
@pytest.mark.parametrize(
    ("padding", "twin", "aligned"),
    [
        ("constant", "zeros", False),
        ("constant", "zeros", True),
        ("border", "border", False),
        ("reflection", "reflection", True),
        ("symmetric", "reflection", False),
    ],
)
def test_resample(mode, padding, twin, aligned):
    x, grid = normal(2, 3, 4, 5), normal(2, 6, 7, 2)
    ours = OPS["resample"](x, grid, mode, padding, 0, "normalized_minus_one_to_one", aligned)
    options = {"mode": mode.removeprefix("bi"), "padding_mode": twin, "align_corners": int(aligned)}
    assert_close(ours, onnx("GridSample", x, grid, **options))


@given(st.integers(2, 13), st.sampled_from(["DEFAULT", "STRICT_ALIGN_CORNERS", "UNALIGN_CORNERS"]))
def test_bilinear_resizing(height, mode):
    twin = {"DEFAULT": "asymmetric", "STRICT_ALIGN_CORNERS": "align_corners", "UNALIGN_CORNERS": "half_pixel"}
    x, sizes = normal(1, 2, 5, 4), np.array([1, 2, height, 7])
    theirs = onnx("Resize", x, None, None, sizes, mode="linear", coordinate_transformation_mode=twin[mode])
    assert_close(OPS["resize_bilinear"](x, height, 7, mode), theirs)


@given(st.integers(5, 40), st.floats(0.05, 0.9))
def test_non_maximum_suppression(count, iou):
    boxes, scores = normal(1, count, 4) % 1 + 0.5, normal(1, count, 1)
    *_, indices, kept = OPS["non_maximum_suppression"](boxes, scores, iou, 10, score_threshold=-9)
    theirs = onnx("NonMaxSuppression", boxes, scores.mT, [10], np.float32([iou]), center_point_box=1)[:, 2]
    assert (indices[0].tolist(), kept[0]) == ([*theirs, *[-1] * (10 - len(theirs))], len(theirs))


@pytest.mark.parametrize("dtype", ["int8", "uint8"])
def test_quantization(dtype):
    x, scale, zero = normal(2, 3, 4), np.float32([0.005, 0.02, 0.1]), np.array([0, 9, 100], dtype)
    steps = OPS["quantize"](x, scale, dtype, zero, axis=1)
    assert_close(steps, onnx("QuantizeLinear", x, scale, zero, axis=1))
    assert_close(
        OPS["dequantize"](steps, scale, zero, 1), onnx("DequantizeLinear", steps, scale, zero, axis=1)
    )


@given(st.sampled_from([1, 3, 5]), st.sampled_from([(5, 3, 2), (1, 6, 2), (2, 5, 3, 2)]))
def test_local_response_norm_takes_rank_3_as_one_image(size, shape):
    x = normal(*shape)
    theirs = onnx("LRN", x.reshape(-1, *shape[-3:]), size=size, alpha=0.5, beta=0.75, bias=2.0)
    assert_close(OPS["local_response_norm"](x, size, 0.5, 0.75, 2.0), theirs.reshape(shape))


def test_attention_takes_a_mask_of_either_kind():
    query, key, value, seen = normal(2, 3, 4), normal(2, 5, 4), normal(2, 5, 6), np.arange(5) < 2
    expected = onnx("Softmax", query @ key[:, seen].mT / 2) @ value[:, seen]
    for mask in (seen, np.where(seen, 0, -np.inf).astype(np.float32)):
        assert_close(OPS["scaled_dot_product_attention"](query, key, value, mask), expected)


def test_a_sample_of_apples_cases():
    pytest.importorskip("coremltools.libmilstoragepython")
    command = [sys.executable, HERE / "conformance.py", "--sample", "100", "-k", "not builder_eval"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


SCATTER = "iOS17/test_scatter_gather.py::TestScatter::test_ios17_invalid_indices[validate_indices={}]"


@pytest.mark.parametrize(
    ("name", "verdict", "succeeds"),
    [
        (SCATTER.format(False), "refused", True),
        (SCATTER.format(False), "passed", True),
        (SCATTER.format(False), "wrong", False),
        (SCATTER.format(True), "refused", False),
        ("iOS14/test_conv.py::TestConv::test_builder_to_backend_stress", "refused", False),
    ],
)
def test_apples_cases_may_fail_only_in_the_known_ways(monkeypatch, name, verdict, succeeds):
    monkeypatch.syspath_prepend(HERE)
    from conformance import Case, Conformance

    run = Conformance(None, 0)
    run.cases = [Case("another", "add", verdict="passed"), Case(name, "op", verdict=verdict)]
    assert run.report() == succeeds


def test_the_manual_lists_the_ops():
    root = HERE.parents[1]
    done = subprocess.run(
        [sys.executable, root / "scripts/list_milrun_ops.py"], capture_output=True, text=True
    )
    assert "`conv`" in done.stdout
    assert done.stdout in (root / "docs/milrun.md").read_text(), "paste in the output of list_milrun_ops.py"
