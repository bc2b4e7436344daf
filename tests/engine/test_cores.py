import ctypes
import os
import platform
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import psutil
import pytest

from milrun import buffers, threads


@pytest.fixture
def restore_thread_count():
    count = threads.thread_count()
    yield
    threads.set_thread_count(count)


@pytest.fixture
def block(tracer):
    """A planned vocoder block of any length, and its maker."""
    t = tracer()
    t.flexible_size = 99
    x = y = t.input(1, 96, 99)
    for taps in 7, 1, 3:
        y = t.conv(t.leaky_relu(t.instance_norm(y)), weight=t.weight(96, 96, taps), pad_type="same")
    run = t.plan(t.add(y, x))

    def predict(x):
        with threads.predicting():
            return run(x)[0]

    return t, predict


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"cpu.max": "150000 100000\n"}, 2),
        ({"cpu.max": "20000 100000\n"}, 1),
        ({"cpu.max": "max 100000\n"}, 8),
        ({"cpu.max": "1600000 100000\n"}, 8),
        ({"cpu/cpu.cfs_quota_us": "300000\n", "cpu/cpu.cfs_period_us": "100000\n"}, 3),
        ({"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, 8),
        ({}, 8),
    ],
)
def test_threads_follow_the_affinity_and_the_quota(tmp_path, monkeypatch, files, expected):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(8)), raising=False)
    monkeypatch.setattr(sys, "platform", "linux")
    (tmp_path / "cpu").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert threads.usable_cpus(tmp_path) == expected


@pytest.mark.parametrize(
    ("levels", "expected"),
    [
        ({"Performance": 4, "Efficiency": 4}, 4),
        ({"Super": 4, "Efficiency": 6}, 4),
        ({"Super": 6, "Performance": 12}, 18),
        ({"Standard": 12}, 12),
        ({}, 7),
    ],
    ids=["M1", "M5", "M5 Max", "Intel", "no levels"],
)
def test_a_mac_uses_every_core_but_the_efficiency_ones(tmp_path, monkeypatch, levels, expected):
    values = {"hw.nperflevels": bytes(ctypes.c_int(len(levels)))} if levels else {}
    for level, (name, count) in enumerate(levels.items()):
        values[f"hw.perflevel{level}.name"] = name.encode() + b"\0"
        values[f"hw.perflevel{level}.logicalcpu"] = bytes(ctypes.c_int(count))
    pointer, size_t = ctypes.c_void_p, ctypes.c_size_t

    @ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_char_p, pointer, ctypes.POINTER(size_t), pointer, size_t)
    def sysctlbyname(name, old, size, new, new_size):
        value = values.get(name.decode())
        if value is None or len(value) > size[0] or new or new_size:
            return -1
        ctypes.memmove(old, value, len(value))
        size[0] = len(value)
        return 0

    monkeypatch.setattr(ctypes, "CDLL", lambda _: SimpleNamespace(sysctlbyname=sysctlbyname))
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(7)), raising=False)
    monkeypatch.setattr(sys, "platform", "darwin")
    assert threads.usable_cpus(tmp_path) == expected


@pytest.mark.parametrize("length", [40, 700, 9000])
def test_the_answer_is_the_same_to_the_bit_on_any_number_of_threads(block, restore_thread_count, length):
    t, predict = block
    x, answers = t.normal(1, 96, length), []
    for count in 1, 2, 5:
        threads.set_thread_count(count)
        answers.append(predict(x).tobytes())
    assert len(set(answers)) == 1


def test_concurrent_predictions_get_the_answers_of_lone_ones(block):
    t, predict = block
    inputs = [t.normal(1, 96, length) for length in t.random.integers(2, 3000, 60)]
    alone = [predict(x).copy() for x in inputs]
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(predict, inputs))
    for expected, result in zip(alone, together, strict=True):
        np.testing.assert_array_equal(result, expected)


def test_buffers_are_reused_only_when_nothing_views_them():
    first = buffers.empty(300, 100)
    view, address = first[5:].T, first.ctypes.data
    del first
    second = buffers.empty(300, 100)
    assert not np.shares_memory(second, view)
    del view
    assert address in {buffer.ctypes.data for buffer in [buffers.empty(300, 100) for _ in range(300)]}


def test_kept_buffers_do_not_grow_with_the_lengths_seen(block, monkeypatch):
    monkeypatch.setattr(buffers, "ARENA_FLOATS", 1 << 20)
    monkeypatch.setattr(buffers, "_arenas", [])
    t, predict = block
    for length in range(1000, 30_000, 3_700):
        predict(t.normal(1, 96, length))
        assert sum(arena.size for arena in buffers._arenas) <= buffers.ARENA_FLOATS


@pytest.mark.skipif(
    platform.machine() != "x86_64", reason="needs an x86 processor, to compile for its baseline"
)
def test_the_kernels_hold_on_128_bit_vectors():
    """The vector width and tile that Arm gets, with no masked loads or fused multiply-add."""
    here = Path(__file__).parent
    files = [
        here / f"test_{name}.py" for name in ("products", "signals", "sequences", "integers", "conformer")
    ]
    baseline = {"NUMBA_CPU_NAME": "x86-64", "NUMBA_CPU_FEATURES": "+sse4.2"}
    run = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", *files], env=os.environ | baseline, capture_output=True
    )
    assert run.returncode == 0, run.stdout.decode()


def test_results_that_callers_keep_do_not_crowd_the_buffers(block):
    t, predict = block
    x = t.normal(1, 96, 200)
    results = [predict(x) for _ in range(3 * buffers.MOST_ALLOCATIONS)]
    assert len({result.ctypes.data for result in results}) == len(results)
    assert sum(len(arena.allocations()) for arena in buffers._arenas) <= buffers.MOST_ALLOCATIONS
    for result in results:  # though the arenas that hold them were given up
        np.testing.assert_array_equal(result, results[-1])


def test_no_two_live_buffers_overlap():
    random, live = np.random.default_rng(0), {}
    for mark in range(300):
        live[mark] = buffers.empty(random.integers(1 << 14, 1 << 17))[::-1]
        live[mark][:] = mark
        if len(live) > 20:
            gone = random.choice(list(live))
            assert (live.pop(gone) == gone).all()


def test_a_past_peak_is_given_back_and_what_is_on_loan_is_not(monkeypatch):
    monkeypatch.setattr(buffers, "_arenas", [])
    freed_first, kept, small, peak = (buffers.empty(size) for size in (1 << 20, 1 << 20, 1 << 15, 1 << 25))
    for array in (kept, small, peak):
        array.fill(7)
    del freed_first, peak, array
    before = psutil.Process().memory_info().rss
    for _ in range(2 * buffers.RELEASE_EVERY_PREDICTIONS):
        buffers.trim()
    assert (kept == 7).all()
    assert (small == 7).all()
    assert before - psutil.Process().memory_info().rss > 100e6


ON_WIDE_VECTORS = """
import sys, pytest
from milrun.kernels import processor
processor.LANES, processor.TILE_ROWS = 32, 8
sys.exit(pytest.main(sys.argv[1:]))
"""


def test_the_kernels_hold_on_512_bit_vectors(tmp_path):
    """The vector width and tile that AVX-512 gets, made of this processor's instructions."""
    files = [Path(__file__).with_name(f"test_{name}.py") for name in ("integers", "conformer")]
    run = subprocess.run(
        [sys.executable, "-c", ON_WIDE_VECTORS, "-q", "-k", "gathered or overflows or relative_pos", *files],
        env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path), "PYTEST_ADDOPTS": ""},
        capture_output=True,
    )
    assert run.returncode == 0, run.stdout.decode()[-3000:]
