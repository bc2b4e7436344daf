"""Winograd and Fourier tilings, which convolve a tile with fewer multiplications.

A tiling maps a tile's samples to planes, multiplies each plane by its own transformed weights, and maps
the products back. Each map is a chain of sparse matrices, which `tiled_conv` compiles to straight code.
"""

from functools import cache, lru_cache, reduce
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from milrun.sizes import ceil_div

Matrix = NDArray[np.floating]
Chain = list[Matrix]  # the first is applied first

WINOGRAD_POINTS = (0, 1, -1, 2, -2, 1 / 2, -1 / 2)
MAPPING_ROWS = 16  # to write a plane of weights and read it back is as slow as to multiply this many rows
TRANSFORM_CHANNELS = 24  # and transforming a row, as long as this many channels of its product
MOST_MAPPED_FLOATS = 1 << 23


class Tiling(NamedTuple):
    points: int  # samples in a tile
    taps: range  # the filter lengths that it serves

    @property
    def planes(self) -> int:
        return self.points if self.is_winograd else 3 * self.points // 2 - 1

    @property
    def is_winograd(self) -> bool:
        return self.points <= len(WINOGRAD_POINTS) + 1  # more would lose float32's accuracy

    def outputs(self, taps: int) -> int:
        return self.points - taps + 1

    def chains(self) -> tuple[Chain, Chain]:
        """Samples to planes, and planes to the outputs of the shortest filter."""
        return (_winograd if self.is_winograd else _fourier)(self.points, self.outputs(self.taps[0]))


TILINGS = (
    *(Tiling(points, range(3, 4)) for points in (4, 6, 8)),
    *(Tiling(points, range(3, points * 3 // 4)) for points in (16, 24, 32)),
)


@lru_cache(256)
def best_tiling(
    tilings: tuple[Tiling, ...],
    taps: int,
    dilation: int,
    length: int,
    channels: int,
    columns: int,
    speed: int,
) -> Tiling | None:
    """Choose the fastest of the tilings for `length` outputs, or None for direct convolution.

    `speed` is that of the products, as a multiple of that of floats.
    """
    best, least = None, float(taps * length)  # in rows of the product
    for tiling in tilings:
        if tiling.planes * channels * columns <= MOST_MAPPED_FLOATS:
            tiles = ceil_div(length, tiling.outputs(taps) * dilation) * dilation
            cost = tiling.planes * (
                tiles * (1 + speed * TRANSFORM_CHANNELS / channels) + MAPPING_ROWS + speed * taps
            )
            if cost < least:
                best, least = tiling, cost
    return best


@cache
def weight_map(tiling: Tiling, taps: int) -> Matrix:
    """[planes, taps]: the weights for each plane with which the tiling is a convolution."""
    forward, backward = (reduce(lambda done, step: step @ done, chain) for chain in tiling.chains())
    backward = backward[: tiling.outputs(taps)]
    # The normal equations of: backward @ diag(column) @ forward = a shift by that column's tap.
    shifted = [(backward.T * forward[:, tap : tap + len(backward)]).sum(axis=1) for tap in range(taps)]
    solution = np.linalg.solve((backward.T @ backward) * (forward @ forward.T), np.transpose(shifted))
    return np.ascontiguousarray(solution, np.float32)


def _winograd(points: int, outputs: int) -> tuple[Chain, Chain]:
    def evaluation(degree: int) -> Matrix:  # at the points, and at infinity
        return np.vstack(
            [np.vander(WINOGRAD_POINTS[: points - 1], degree, increasing=True), np.eye(degree)[-1]]
        )

    return [np.linalg.inv(evaluation(points)).T], [evaluation(outputs).T]


def _real_dft(points: int) -> Matrix:
    """Rows: the real bins, then a cosine and a sine for each complex one."""
    angles = 2 * np.pi * np.arange(points) / points
    real = [np.cos(k * angles) for k in ((0,) if points % 2 else (0, points // 2))]
    return np.array(
        real + [wave(k * angles) for k in range(1, (points + 1) // 2) for wave in (np.cos, np.sin)]
    )


def _fft(points: int) -> Chain:
    """The real DFT, factored by decimation in time."""
    if points % 2:
        return [_real_dft(points)]
    half, twice = points // 2, np.eye(2)
    evens_then_odds = np.eye(points)[np.argsort(np.arange(points) % 2, kind="stable")]
    butterflies = _real_dft(points) @ np.linalg.inv(np.kron(twice, _real_dft(half)) @ evens_then_odds)
    return [evens_then_odds, *(np.kron(twice, step) for step in _fft(half)), butterflies]


def _fourier(points: int, outputs: int) -> tuple[Chain, Chain]:
    def gauss(sign: int) -> Matrix:  # a complex product as three real ones
        matrix = np.eye(3 * points // 2 - 1, points)
        matrix[points:, 2:] = np.kron(np.eye(points // 2 - 1), [1, sign])
        return matrix

    fft = _fft(points)
    return [*fft, gauss(1)], [gauss(-1).T, *(step.T for step in reversed(fft)), np.eye(outputs, points)]
