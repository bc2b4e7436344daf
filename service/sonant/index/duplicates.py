"""Finding the files that hold the same sound, in whatever format and at whatever level.

The model's vectors cannot tell: they move with level, and hardly at all from one take to the next. So the
files of nearly the same length are decoded. Their spectra give the candidates, which are compared in full.
"""

import math
import re
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from sonant.audio import Samples, decode
from sonant.audio.containers import file_blocks, opened, sound_format
from sonant.errors import SonantError
from sonant.index.results import Duplicates
from sonant.index.stored.files import LibraryFile, read_stamp
from sonant.index.stored.snapshot import Snapshot
from sonant.jobs import Step, Stepwise

_RATE = 16_000  # what every format keeps
_PADDING_SECONDS = 0.15  # what a lossy encoder may add, at the start and the end together
_PIECE_SECONDS = 10
_FFT_SAMPLES = 512
_TAPER = np.hanning(_FFT_SAMPLES).astype(np.float32)
_BAND_EDGES = np.array([1, 3, 5, 8, 12, 17, 24, 34, 48, 68, 96, 136, 192])  # in bins, to 3/8 of the rate
_RANGE_DB = 35  # below the loudest band, under which a codec or a low level may change anything
_CANDIDATES, _MOST_MEAN_DB = 8, 1.0
_ROUNDING_POWER = 2.0**-32  # of 16 bits, with dither
_LOSSLESS = re.compile(r"pcm_[sf](16|24|32|64).*|flac|alac|wavpack|tta|ape")


class _Tolerance(NamedTuple):
    spectrum_db: float
    correlation: float
    image: float


# Two settings of a drum machine differ by less than a codec changes, so only what was converted gets leeway.
_EXACT, _CONVERTED = _Tolerance(0.3, 0.99995, 0.01), _Tolerance(1.5, 0.8, 0.1)


class _Recording(NamedTuple):
    path: str
    rate: int
    channels: int
    is_lossless: bool

    @property
    def form(self) -> float:
        """A number for a lossless file's rate and channels. A lossy file has NaN, which equals nothing."""
        return self.rate + 1 / (1 + self.channels) if self.is_lossless else math.nan


def find_duplicates(snapshot: Snapshot) -> Stepwise[list[Duplicates]]:
    """Files that are out of reach, or have changed, are compared only by their bytes."""
    alike: dict[tuple[float, int], list[LibraryFile]] = {}
    columns = (snapshot.column(name).tolist() for name in ("duration", "content"))
    for file, duration, content in zip(snapshot.files(snapshot.column("windows") > 0), *columns, strict=True):
        alike.setdefault((duration, content), []).append(file)
    copies = [alike[key] for key in sorted(alike)]
    durations = np.array([duration for duration, _ in sorted(alike)])
    starts = durations.searchsorted(durations - _PADDING_SECONDS)
    ends = durations.searchsorted(durations + _PADDING_SECONDS, "right")

    recordings: dict[int, _Recording] = {}
    spectra = np.full((len(copies), len(_BAND_EDGES) - 1), np.nan, np.float32)
    forms = np.full(len(copies), np.nan)
    for place in np.flatnonzero(ends - starts > 1).tolist():
        if path := next(
            (each.path for each in copies[place] if each.stamp.resembles(read_stamp(each.path))), ""
        ):
            with suppress(SonantError), closing(_pieces(path, _RATE)) as pieces:
                recordings[place] = _recording(path)
                forms[place], spectra[place] = recordings[place].form, _spectrum(pieces)
        yield Step((), place / len(copies) / 2)

    groups = [[place] for place in range(len(copies))]
    for place, others in _candidates(spectra, forms, ends):
        for other in others:
            if groups[other] is groups[place]:
                continue
            # An MP3 may pass for each of two sounds that differ, and must not join them.
            by_form = {recordings[each].form: each for each in groups[other] if recordings[each].is_lossless}
            rivals = {by_form[forms[each]]: each for each in groups[place] if forms[each] in by_form}
            with suppress(SonantError):
                for first, second in dict.fromkeys([(other, place), *rivals.items()]):
                    if not (yield from _is_same(recordings[first], recordings[second])):
                        break
                else:
                    groups[place] += (merged := groups[other])
                    for each in merged:
                        groups[each] = groups[place]
        yield Step((), (1 + place / len(copies)) / 2)

    found = [
        Duplicates(
            tuple(sorted(tuple(sorted(file.path for file in copies[each])) for each in group)),
            float(durations[place]),
        )
        for place, group in enumerate(groups)
        if place == group[0] and (len(group) > 1 or len(copies[place]) > 1)
    ]
    return sorted(found, key=lambda each: each.files)


def _candidates(
    spectra: NDArray[np.float32], forms: NDArray[np.float64], ends: NDArray[np.intp]
) -> Iterator[tuple[int, list[int]]]:
    """For each file, those among the next ones, up to its end, whose spectra are nearest."""
    for place in np.flatnonzero(~np.isnan(spectra[:, 0])).tolist():
        differences = spectra[place + 1 : ends[place]] - spectra[place]
        distances = np.vecdot(differences, differences)
        most = np.where(
            forms[place + 1 : ends[place]] == forms[place], _EXACT.spectrum_db, _CONVERTED.spectrum_db
        )
        near = np.flatnonzero(distances < most**2 * spectra.shape[1])
        yield place, (place + 1 + near[np.argsort(distances[near])[:_CANDIDATES]]).tolist()


def _recording(path: str) -> _Recording:
    with opened(path) as file:
        codec, rate, layout = sound_format(file)
    return _Recording(path, rate, layout.nb_channels, bool(_LOSSLESS.fullmatch(codec)))


def _pieces(path: str, rate: int, delay: int = 0) -> Generator[Samples, None, None]:
    """A file's sound, after some samples of silence, in pieces of one length but for the last."""
    held, length = np.zeros(delay, np.float32), _PIECE_SECONDS * rate
    with closing(decode(path, rate)) as blocks:
        for block in blocks:
            held = np.concatenate([held, block])
            while len(held) > length:
                yield held[:length]
                held = held[length:]
    yield held


def _image(recording: _Recording) -> Stepwise[NDArray[np.float64]]:
    """How a file's power is shared among its channels and their pairs, which a mix to mono hides."""
    products = np.zeros((recording.channels, recording.channels))
    with opened(recording.path) as file:
        for block, _ in filter(None, file_blocks(file, 0, True, math.inf, lambda lost: None)):
            if block.shape[1] == recording.channels:
                samples = block - (128.0 if block.dtype == np.uint8 else np.float64(0))
                products += np.einsum("fi,fj->ij", samples, samples)
            yield Step()
    return products / (float(products.trace()) or 1)


def _powers(samples: Samples) -> NDArray[np.float32]:
    """[frames, bands]"""
    frames = sliding_window_view(np.pad(samples, _FFT_SAMPLES), _FFT_SAMPLES)[:: _FFT_SAMPLES // 4]
    bins = np.square(np.abs(np.fft.rfft(frames * _TAPER)))
    return np.add.reduceat(bins, _BAND_EDGES, axis=1)[:, :-1]


def _levels(powers: NDArray[np.float32]) -> NDArray[np.float32]:
    """Decibels over the bottom of the range, whatever the gain."""
    return 10 * np.log10(np.maximum(powers / (powers.max() or 1) * 10 ** (_RANGE_DB / 10), 1))


def _spectrum(pieces: Iterator[Samples]) -> NDArray[np.float32]:
    """Of the first piece that is not silent."""
    return _levels(_powers(next(filter(np.any, pieces), np.zeros(1, np.float32))).sum(axis=0))


def _is_same(one: _Recording, other: _Recording) -> Stepwise[bool]:
    tolerance, rate = (_EXACT, one.rate) if one.form == other.form else (_CONVERTED, _RATE)
    if not (yield from _is_same_mix(one.path, other.path, rate, tolerance)):
        return False
    if one.channels == 1 or one.channels != other.channels:
        return True
    differences = (yield from _image(one)) - (yield from _image(other))
    return bool(np.abs(differences).max() <= tolerance.image)


def _is_same_mix(one: str, other: str, rate: int, tolerance: _Tolerance) -> Stepwise[bool]:
    with closing(_pieces(one, rate)) as ones, closing(_pieces(other, rate)) as others:
        audible = (pair for pair in zip(ones, others, strict=False) if all(map(np.any, pair)))
        lag = next((_lag(*pair, round(_PADDING_SECONDS * rate)) for pair in audible), None)
    if lag is None:
        return False
    with (
        closing(_pieces(one, rate, max(-lag, 0))) as ones,
        closing(_pieces(other, rate, max(lag, 0))) as others,
    ):
        loudest = np.zeros(2)
        for pair in zip(ones, others, strict=False):
            length = max(map(len, pair))
            first, second = (np.pad(each, (0, length - len(each))) for each in pair)
            norms = np.sqrt([np.square(first).sum(), np.square(second).sum()])
            loudest = np.maximum(loudest, norms)
            if (norms > loudest * 10 ** (-_RANGE_DB / 20)).any() and not _sound_alike(
                first, second, norms, tolerance
            ):
                return False
            yield Step()
    return True


def _lag(first: Samples, second: Samples, most: int) -> int:
    """By how many samples the first is later."""
    size = 1 << (max(len(first), len(second)) + 2 * most).bit_length()
    correlation = np.fft.irfft(np.fft.rfft(first, size) * np.fft.rfft(second, size).conj())
    lags = np.arange(-most, most)
    return int(lags[np.abs(correlation[lags]).argmax()])


def _sound_alike(first: Samples, second: Samples, norms: NDArray[np.float64], tolerance: _Tolerance) -> bool:
    """A codec keeps the level of each band at each moment, but only the outline of the waveform."""
    rounding = min(len(first) * _ROUNDING_POWER / max(norms.min(), 1e-9) ** 2, 0.1)  # of the quieter one
    if abs((first * second).sum()) <= (tolerance.correlation - rounding) * norms.prod():
        return False
    one, other = _levels(_powers(first)), _levels(_powers(second))
    differences = (one - other)[(one > 0) | (other > 0)]
    return bool(np.abs(differences - np.median(differences)).mean() <= _MOST_MEAN_DB)
