"""Constant weights, packed once in the order and the number format in which products read them."""

import math
from dataclasses import dataclass

import numpy as np

from milrun import buffers
from milrun.buffers import Floats
from milrun.kernels import int7, integers, parallel
from milrun.kernels.dot_products import arrange_bytes
from milrun.kernels.integers import WeightFormat
from milrun.kernels.jit import Floats1, Floats2, Floats3, Int, Job, Kernel
from milrun.kernels.language import subroutine
from milrun.kernels.simd import LANES, Pointer, clear, load, padded, row, start, store
from milrun.kernels.transpose import transpose_block
from milrun.sizes import ceil_div

SCALE_ROWS = 2  # a panel of integers ends with its columns' scales and their sums


@dataclass(frozen=True)
class PackedWeights:
    format: WeightFormat
    panels: Floats  # [columns / LANES, words (+ SCALE_ROWS), LANES], tap by tap
    columns: int
    depth: int


def pack(*weights: Floats, format: WeightFormat = WeightFormat.FLOAT32) -> PackedWeights:
    """Concatenate arrays of [columns, channels, *kernel] along their columns, and pack them."""
    columns, depth = sum(map(len, weights)), math.prod(weights[0].shape[1:])
    if format is not WeightFormat.FLOAT32:
        weights = tuple(_as_words(np.moveaxis(part, 1, -1).reshape(-1, depth), format) for part in weights)
    return PackedWeights(format, pack_panels(*weights, format=format), columns, depth)


def _as_words(rows: Floats, format: WeightFormat) -> Floats:
    """Quantise each row into 32-bit words, viewed as floats, followed by its scale and its integers' sum."""
    rows = np.asarray(rows, np.float32)
    if format is WeightFormat.INT8:
        mixed = np.matmul(
            pad_to_vectors(rows).reshape(-1, LANES), integers.hadamard(LANES) / LANES, dtype=np.float32
        )
        rows = mixed.reshape(len(rows), -1)
    if format is WeightFormat.INT7:
        units, rows = int7.quantise_weights(rows)
    elif format is WeightFormat.INT16:
        lengths = np.sqrt(np.einsum("rk,rk->r", rows, rows, dtype=np.float64))
        units = np.maximum(np.abs(rows).max(axis=1) / integers.INT16_MAX, lengths / integers.MAX_INT16_NORM)
    else:
        units = np.abs(rows).max(axis=1) / integers.INT8_MAX
    units = np.maximum(units, integers.SMALLEST_SCALE).astype(np.float32)
    words = np.zeros((len(rows), integers.word_count(rows.shape[1], format) + SCALE_ROWS), np.float32)
    whole = words.view(np.int16 if format is WeightFormat.INT16 else np.int8)[:, : rows.shape[1]]
    with np.errstate(invalid="ignore"):  # a weight that is not finite spoils its unit, and so its column
        whole[:] = np.rint(rows / units[:, None])
    words[:, -2], words[:, -1] = units, whole.sum(axis=1)
    if format is WeightFormat.INT7:
        whole.view(np.uint8)[:] += int7.WEIGHT_ZERO
    return words


@subroutine
def pack_panel(rows: Pointer, pitch: int, count: int, depth: int, panel: Pointer) -> None:
    """The first LANES of `count` rows become the columns of a panel; missing ones are zeros."""
    if count < LANES:
        clear(panel, depth * LANES)
    transpose_block(rows, pitch, min(count, LANES), depth, panel, LANES)


@Kernel
def _pack(job: Job, scratch: Floats1, weight: Floats2, taps: Int, format: Int, panels: Floats3) -> None:
    depth, p = weight.shape[1], parallel.first_task(job)
    while p >= 0:
        panel = row(panels, p)
        flipped = panel if taps == 1 else start(scratch)
        pack_panel(row(weight, p * LANES), weight.strides[0] // 4, len(weight) - p * LANES, depth, flipped)
        for k in range(0 if taps == 1 else depth):
            store(panel + (k % taps * (depth // taps) + k // taps) * LANES, load(flipped + k * LANES))
        if format == WeightFormat.INT8:
            arrange_bytes(panel, depth - SCALE_ROWS)
        p = parallel.next_task(job)


def pack_panels(*weights: Floats, format: WeightFormat = WeightFormat.FLOAT32) -> Floats:
    """[outputs, channels, *kernel], joined, as panels: [outputs / LANES, taps * channels, LANES]."""
    if any(len(part) % LANES for part in weights[:-1]):
        weights = (np.concatenate(weights),)
    depth, taps = math.prod(weights[0].shape[1:]), math.prod(weights[0].shape[2:])
    panels, done = buffers.weight_array(ceil_div(sum(map(len, weights)), LANES), depth, LANES), 0
    for part in weights:
        count = ceil_div(len(part), LANES)
        rows = np.ascontiguousarray(part, np.float32).reshape(len(part), depth)
        parallel.run(_pack, count, 0 if taps == 1 else depth * LANES, rows, taps, format, panels[done:])
        done += count
    return panels


def pad_to_vectors(values: Floats) -> Floats:
    """`values`, with zeros up to whole vectors along the last axis."""
    count = values.shape[-1]
    result = np.zeros((*values.shape[:-1], padded(count)), np.float32)
    result[..., :count] = values
    return result
