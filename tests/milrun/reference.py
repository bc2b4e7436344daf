"""What a converted program gives on the data that it holds, worked out without milrun.

Weights are unpacked by coremltools, and layers run in ONNX Runtime, in float32. It knows only the ops, and
the arguments, of Apple's cases that run float16 data at float32 precision.
"""

from functools import partial

import numpy as np
import onnxruntime
from onnx import helper


def onnx_outputs(kind, count, *inputs, **attributes):
    feeds = {f"x{at}": np.array(x, order="C") for at, x in enumerate(inputs) if x is not None}
    names = [f"x{at}" if x is not None else "" for at, x in enumerate(inputs)]
    typed = [
        helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(x.dtype), None)
        for name, x in feeds.items()
    ]
    outputs = [f"y{at}" for at in range(count)]
    node = helper.make_node(kind, names, outputs, **attributes)
    graph = helper.make_graph([node], kind, typed, [*map(helper.make_empty_tensor_value_info, outputs)])
    model = helper.make_model(graph, ir_version=9, opset_imports=[helper.make_opsetid("", 20)])
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(model.SerializeToString(), options).run(None, feeds)


def onnx(kind, *inputs, **attributes):
    return onnx_outputs(kind, 1, *inputs, **attributes)[0]


def reordered(weights, order):
    """[direction, gates, ...], with the gates in another order."""
    return np.concatenate([np.split(weights, len(order), axis=1)[gate] for gate in order], axis=1)


def convolution(kind, x, weight, strides, pad_type, pad, dilations, groups, bias=None, output_shape=None):
    assert pad_type in ("custom", "valid")
    options = {"pads": [*pad[::2], *pad[1::2]], "strides": strides, "dilations": dilations, "group": groups}
    y = onnx(kind, x, weight, bias, **{name: np.array(value).tolist() for name, value in options.items()})
    assert output_shape is None or list(output_shape) == list(y.shape)
    return y


def recurrence(kind, x, states, weights, activations, direction, output_sequence):
    """One direction. The outputs are in the order they were made."""
    gates = {"RNN": [0], "GRU": [2, 0, 1], "LSTM": [0, 2, 1, 3]}[kind]
    w, r, b = (None if each is None else reordered(each[None], gates) for each in weights)
    sequence, *last = onnx_outputs(
        kind,
        1 + len(states),
        x[:: {"forward": 1, "reverse": -1}[direction]],
        w,
        r,
        None if b is None else np.c_[b, 0 * b],
        None,
        *(state[None] for state in states),
        hidden_size=r.shape[-1],
        activations=[name.capitalize() for name in activations],
    )
    return (sequence[:, 0] if output_sequence else last[0], *(state[0] for state in last))


def rnn(x, initial_h, weight_ih, weight_hh, activation, bias=None, **order):
    return recurrence("RNN", x, [initial_h], (weight_ih, weight_hh, bias), [activation], **order)


def gru(x, initial_h, weight_ih, weight_hh, recurrent_activation, activation, bias=None, **order):
    assert not order.pop("reset_after", False)
    activations = recurrent_activation, activation
    return recurrence("GRU", x, [initial_h], (weight_ih, weight_hh, bias), activations, **order)


def lstm(x, initial_h, initial_c, direction, output_sequence, **rest):
    activations = [rest.pop(name) for name in ("recurrent_activation", "cell_activation", "activation")]
    forth, back = (
        [rest.pop(name + end, None) for name in ("weight_ih", "weight_hh", "bias")] for end in ("", "_back")
    )
    assert not rest
    run = partial(recurrence, "LSTM", x, activations=activations, output_sequence=output_sequence)
    if direction != "bidirectional":
        return run((initial_h, initial_c), forth, direction=direction)
    first, second = np.split(np.stack([initial_h, initial_c]), 2, axis=-1)
    sequence, *last = run(second, back, direction="reverse")
    halves = zip(run(first, forth, direction="forward"), (sequence[::-1], *last), strict=True)
    return tuple(np.concatenate(pair, -1) for pair in halves)


def scale_and_shift(x, gamma=None, beta=None):
    ones = np.ones(x.shape[1], np.float32)
    return ones if gamma is None else gamma, 0 * ones if beta is None else beta


def batch_norm(x, mean, variance, epsilon, **affine):
    return onnx(
        "BatchNormalization", x, *scale_and_shift(x, **affine), mean, variance, epsilon=float(epsilon)
    )


def instance_norm(x, epsilon, **affine):
    return onnx("InstanceNormalization", x, *scale_and_shift(x, **affine), epsilon=float(epsilon))


def l2_norm(x, epsilon):
    return x / np.sqrt(onnx("ReduceSumSquare", x, np.array([-3, -2, -1])) + epsilon)


def resample(x, coordinates, sampling_mode, padding_mode, padding_value, coordinates_mode, align_corners):
    assert (padding_mode, coordinates_mode, align_corners) == ("reflection", "normalized_zero_to_one", True)
    options = {"mode": sampling_mode.removeprefix("bi"), "padding_mode": "reflection", "align_corners": 1}
    return onnx("GridSample", x, 2 * coordinates - 1, **options)


OPS = {
    "add": lambda x, y: x + y,
    "cast": lambda x, dtype: x.astype({"fp16": np.float16, "fp32": np.float32}[dtype]),
    "conv": partial(convolution, "Conv"),
    "conv_transpose": partial(convolution, "ConvTranspose"),
    **{op.__name__: op for op in (rnn, gru, lstm, batch_norm, instance_norm, l2_norm, resample)},
}


def widened(value):
    return np.asarray(value, np.float32) if np.asarray(value).dtype.kind == "f" else value


def evaluate(program, inputs):
    """The outputs by name of one of coremltools' programs."""
    function = program.functions["main"]
    values = {var: inputs[name] for name, var in function.inputs.items()}
    for op in function.operations:
        if op.op_type == "const":
            result = op.outputs[0].val
        elif op.op_type.startswith("constexpr_"):
            result = op.materialized_val_inference()
        else:
            result = OPS[op.op_type](**{name: widened(values[var]) for name, var in op.inputs.items()})
        values.update(zip(op.outputs, result if isinstance(result, tuple) else [result], strict=True))
    return {var.name: widened(values[var]) for var in function.outputs}
