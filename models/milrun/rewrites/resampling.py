"""Transposed convolutions and upsampling, in forms that keep the channels last in memory."""

import numpy as np

from milrun.graph import Op, Var
from milrun.kernels.resampling import interleave_phases, repeat_pixels, spread_taps
from milrun.ops.windows import per_axis, resolve_padding
from milrun.rewrites.editor import Editor, arg, has_constant_inputs, is_float, make, value


def _stride_and_crop(op: Op) -> dict[str, int] | None:
    """Return the stride and crop of an undilated 1-D transposed convolution with fixed padding, or None."""
    if op.kind != "conv_transpose" or not has_constant_inputs(op, "x") or value(op, "weight").ndim != 3:
        return None
    pad_type, kernel = value(op, "pad_type", "valid").lower(), value(op, "weight").shape[2:]
    if per_axis(value(op, "dilations"), 1) != (1,) or pad_type not in ("valid", "custom"):
        return None
    if "output_shape" in op.inputs:
        return None
    ((begin, end),) = resolve_padding((1,), kernel, pad_type=pad_type, pad=value(op, "pad"))
    return {"stride": per_axis(value(op, "strides"), 1)[0], "begin": begin, "end": end}


def conv_transpose_by_phases(editor: Editor, op: Op) -> list[Op] | None:
    """A 1-D transposed convolution is a convolution for each phase of its stride, interleaved."""
    if not (layout := _stride_and_crop(op)) or value(op, "groups", 1) != 1:
        return None
    weight, bias, stride = value(op, "weight"), value(op, "bias"), layout["stride"]
    channels, outputs, kernel = weight.shape
    if kernel % stride:
        return None
    taps = kernel // stride
    by_phase = weight.reshape(channels, outputs, taps, stride)[:, :, ::-1].transpose(3, 1, 0, 2)
    phases = Var(op.outputs[0].name, shape=(None, stride * outputs, None))
    return [
        make(
            "conv",
            phases,
            x=arg(op, "x"),
            weight=by_phase.reshape(-1, channels, taps),
            bias=None if bias is None else np.tile(bias, stride),
            pad_type="custom",
            pad=np.full(2, taps - 1),
        ),
        make("interleave_phases", op.outputs, interleave_phases, x=phases, **layout),
    ]


def conv_transpose_by_taps(editor: Editor, op: Op) -> list[Op] | None:
    """A depthwise transposed convolution is a sum of the signal times each tap."""
    if not (layout := _stride_and_crop(op)) or not is_float(arg(op, "x")):
        return None
    weight = value(op, "weight")
    if weight.shape[:2] != (value(op, "groups", 1), 1):
        return None
    taps, bias = weight[:, 0].T.copy(), value(op, "bias", np.zeros(1, np.float32))
    return [make("spread_taps", op.outputs, spread_taps, x=arg(op, "x"), taps=taps, bias=bias, **layout)]


def upsample_by_repeating(editor: Editor, op: Op) -> list[Op] | None:
    """Nearest-neighbour upsampling by an integer factor repeats each pixel."""
    if (
        op.kind != "upsample_nearest_neighbor"
        or not has_constant_inputs(op, "x")
        or len(arg(op, "x").shape or ()) != 4
    ):
        return None
    down, across = (float(value(op, f"scale_factor_{axis}", 1)) for axis in ("height", "width"))
    if down % 1 or across % 1 or min(down, across) < 1:
        return None
    return [
        make("repeat_pixels", op.outputs, repeat_pixels, x=arg(op, "x"), down=int(down), across=int(across))
    ]
