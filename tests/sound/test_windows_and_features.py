import itertools
from concurrent.futures import Future

import librosa
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sonant.concurrency.ordering import in_order
from sonant.sound.features import log_mel
from sonant.sound.results import TimeAverage, Window
from sonant.sound.windows import cut

TEN_SECONDS = 480_000


@given(
    st.integers(1, 2_000_000) | st.sampled_from([479_999, 480_000, 480_001, 960_000, 960_001]),
    st.floats(0.5, 10) | st.just(10),
    st.lists(st.integers(0, 2_000_000), max_size=12),
)
def test_windows_cover_every_sample_however_the_blocks_fall(length, hop, breaks):
    positions = np.arange(length, dtype=np.float32)
    step, last = round(hop * 48_000), max(0, length - TEN_SECONDS)
    windows = list(filter(None, cut(np.split(positions, sorted(breaks)), hop)))
    assert [start for start, _ in windows] == [*range(0, last, step), last]
    for start, window in windows:
        assert np.array_equal(window, positions[start : start + TEN_SECONDS])


@pytest.mark.parametrize("seconds", [10, 5, 5.455, 3.3, 0.01])
def test_features_are_librosas(made, seconds):
    samples = made.chirp(seconds)
    filled = librosa.util.fix_length(np.tile(samples, int(10 / seconds)), size=TEN_SECONDS)
    bank = librosa.filters.mel(sr=48_000, n_fft=1024, n_mels=64, fmin=50, fmax=14_000, htk=True, norm=None)
    power = np.abs(librosa.stft(filled.astype(float), n_fft=1024, hop_length=480, pad_mode="reflect")) ** 2
    expected = librosa.power_to_db(bank @ power, top_db=None).T
    got, expected = 10 ** (log_mel(samples, bank.T) / 20), 10 ** (expected / 20)
    # A float32 FFT rounds in proportion to the loudest bin, whatever the size of the others.
    np.testing.assert_allclose(got, expected, rtol=1e-4, atol=np.finfo(np.float32).eps * expected.max())


@pytest.mark.parametrize(
    ("starts", "weights"),
    [([0], [1]), ([0, 10, 20], [1, 1, 1]), ([0, 10, 10.2], [10, 5.1, 5.1]), ([0, 1, 2], [5.5, 1, 5.5])],
)
def test_each_window_weighs_as_much_as_the_time_nearest_to_it(starts, weights):
    average = TimeAverage()
    for start, axis in zip(starts, np.eye(512, dtype=np.float32), strict=False):
        average.add(Window(start, start + 10, axis), axis)
    assert average.duration == starts[-1] + 10
    np.testing.assert_allclose(average.mean()[: len(starts)], weights / np.sum(weights), atol=1e-6)


def test_work_runs_only_a_little_ahead_and_stops_with_its_reader():
    class Lazy(Future):
        def result(self):
            return started.index(self)

    started = []

    def jobs():
        while True:
            started.append(Lazy())
            yield started[-1]
            yield "end"

    results = in_order(jobs(), ahead=3)
    assert list(itertools.islice(results, 5)) == [0, "end", 1, "end", 2]
    results.close()
    assert [job.cancelled() for job in started] == [False, False, False, True, True]
