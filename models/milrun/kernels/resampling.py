"""Ways to lengthen [batch, channels, time] that keep its channels last in memory."""

import numpy as np

from milrun.buffers import Floats
from milrun.errors import InputError


def interleave_phases(x: Floats, stride: int, begin: int, end: int) -> Floats:
    """[batch, stride * channels, time] as [batch, channels, time * stride], cropped at both ends."""
    batch, channels, length = x.shape
    return _cropped(x.transpose(0, 2, 1).reshape(batch, length * stride, channels // stride), begin, end)


def spread_taps(x: Floats, taps: Floats, bias: Floats, stride: int, begin: int, end: int) -> Floats:
    """A transposed convolution of each channel by itself. `taps` is [taps, channels]."""
    (batch, channels, length), rows = x.shape, x.transpose(0, 2, 1)
    if channels != taps.shape[1] or not length:
        raise InputError(f"it takes {taps.shape[1]} channels of one sample or more")
    reach = (length - 1) * stride + 1
    samples = np.empty((batch, reach + len(taps) - 1, channels), np.float32)
    samples[:] = bias
    for tap, factors in enumerate(taps):
        samples[:, tap : tap + reach : stride] += rows * factors
    return _cropped(samples, begin, end)


def repeat_pixels(x: Floats, down: int, across: int) -> Floats:
    """Nearest-neighbour upsampling of [batch, channels, height, width] by whole factors."""
    pixels = x.transpose(0, 2, 3, 1).repeat(down, axis=1)
    return (pixels if across == 1 else pixels.repeat(across, axis=2)).transpose(0, 3, 1, 2)


def _cropped(samples: Floats, begin: int, end: int) -> Floats:
    if samples.shape[1] <= begin + end:
        raise InputError("the padding leaves no samples")
    return samples[:, begin : samples.shape[1] - end].transpose(0, 2, 1)
