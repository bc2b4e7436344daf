"""Kernels lean on numba's and NumPy's lower levels. This is what a new release of either must keep."""

import sys
from types import SimpleNamespace

import numpy as np
import pytest

from milrun import EngineError, InputError, compile_kernels
from milrun.kernels import jit, parallel
from milrun.kernels.jit import Float, Floats2, Int, Kernel
from milrun.kernels.language import subroutine
from milrun.kernels.simd import start


@subroutine
def _sum_every(x, step):
    total = 0.0
    for r in range(0, len(x), step):
        total += x[r, x.shape[1] - 1]
    return total


def _weigh(x: Floats2, step: Int, factor: Float, out: Floats2) -> None:
    start(out)[0] = factor * _sum_every(x, step)


def weigh(kernel, step):
    x, out = np.arange(60, dtype=np.float32).reshape(6, 10).T[::-1, 1:5], np.zeros((1, 1), np.float32)
    kernel(x, step, 0.5, out)
    assert out.item() == x[::step, -1].sum() / 2


@pytest.fixture(scope="module")
def kernel():
    return Kernel(_weigh)


def test_arrays_of_any_strides_and_numbers_reach_a_kernel(kernel):
    """NumPy's PyArrayObject fields; numba's populate_array, call_internal, fndesc and inspect_llvm."""
    weigh(kernel, 3)


def test_an_exception_in_a_subroutine_reaches_the_caller(kernel):
    """numba's call_internal_no_propagate. A range may not step by zero."""
    with pytest.raises(EngineError, match="raised an exception"):
        weigh(kernel, 0)


def test_damaged_machine_code_is_compiled_again(tmp_path, monkeypatch):
    def copy(x: Floats2, out: Floats2) -> None:
        start(out)[0] = x[0, 0]

    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    kernel, out = Kernel(copy), np.zeros((1, 1), np.float32)
    Kernel(copy).load()
    (stored,) = tmp_path.rglob(kernel.name)
    stored.write_bytes(b"\0" * 500)
    kernel(out + 7, out)
    assert out.item() == 7
    assert stored.read_bytes() != b"\0" * 500


def test_a_cache_that_cannot_be_written_is_passed_over_and_the_last_is_reported(
    tmp_path, monkeypatch, caplog
):
    def copy(x: Floats2, out: Floats2) -> None:
        start(out)[0] = x[0, 0]

    (tmp_path / "file").touch()
    monkeypatch.setattr(jit, "cache_folders", lambda: [tmp_path / "file", tmp_path / "folder"])
    Kernel(copy).load()
    assert (len(list(tmp_path.glob("folder/*/copy_*"))), caplog.text) == (1, "")
    monkeypatch.setattr(jit, "cache_folders", lambda: [tmp_path / "file"])
    Kernel(copy).load()
    assert "each start compiles" in caplog.text


def test_families_compile_every_kernel(tracer, monkeypatch):
    loaded = set()
    monkeypatch.setattr(Kernel, "load", lambda kernel: loaded.add(kernel))
    compile_kernels()
    modules = [module for name, module in sys.modules.items() if name.startswith("milrun.")]
    assert loaded == {
        each for module in modules for each in vars(module).values() if isinstance(each, Kernel)
    }
    with pytest.raises(InputError, match="dense"):
        compile_kernels("sparse")


def test_on_darwin_a_wait_makes_no_system_call(monkeypatch):
    def wait() -> None:
        parallel._yield_cpu()

    monkeypatch.setattr(parallel, "sys", SimpleNamespace(platform="darwin"))
    assert "sched_yield" not in str(Kernel(wait).translate())
    monkeypatch.setattr(parallel, "sys", SimpleNamespace(platform="linux"))
    assert "sched_yield" in str(Kernel(wait).translate())
