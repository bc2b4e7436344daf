import numpy as np
import pytest

from milrun.executor import Executor
from milrun.graph import Block, Op, Var
from milrun.kernels import blas
from milrun.kernels.integers import WeightFormat
from milrun.ops import OPS
from milrun.plan import optimize


class Tracer:
    """Builds a program by running MIL's plain ops, so each variable has its expected value beside it."""

    def __init__(self, seed=0):
        self.random = np.random.default_rng(seed)
        self.inputs, self.ops, self.values = [], [], {}
        self.flexible_size = None

    def normal(self, *shape, scale=1.0):
        return (scale * self.random.standard_normal(shape)).astype(np.float32)

    def weight(self, *shape):
        return self.normal(*shape, scale=np.prod(shape[1:]) ** -0.5)

    def input(self, *shape, value=None):
        self.inputs.append(self._var(self.normal(*shape) if value is None else value))
        return self.inputs[-1]

    def _var(self, value):
        shape = tuple(None if size == self.flexible_size else size for size in value.shape)
        var = Var(f"v{len(self.values)}", "fp32" if value.dtype.kind == "f" else "int32", shape)
        self.values[var] = value
        return var

    def _wrap(self, given):
        if isinstance(given, tuple):
            return tuple(map(self._wrap, given))
        if isinstance(given, Var):
            return given
        if not isinstance(given, str):
            given = np.asarray(given)
            given = given.astype({"f": np.float32, "i": np.int32, "b": bool}[given.dtype.kind])
        var = Var("constant", shape=np.shape(given), value=given)
        self.values[var] = given
        return var

    def __getattr__(self, kind):
        def trace(x=None, y=None, **arguments):
            inputs = {k: self._wrap(v) for k, v in {"x": x, "y": y, **arguments}.items() if v is not None}
            given = {
                k: tuple(map(self.values.get, v)) if isinstance(v, tuple) else self.values[v]
                for k, v in inputs.items()
            }
            result = OPS[kind](**given)
            outputs = tuple(map(self._var, result if isinstance(result, tuple) else (result,)))
            self.ops.append(Op(kind, inputs, outputs))
            return outputs if isinstance(result, tuple) else outputs[0]

        return trace

    def plan(self, *outputs, products="float32"):
        block = Block(tuple(self.inputs), self.ops, outputs)
        optimize(block, WeightFormat[products.upper()])
        self.planned, self.kinds = block.ops, [op.kind for op in block.ops]
        return Executor(block)

    def check(self, *outputs, tolerance=2e-5):
        """Hold the planned program to the plain ops' values, and give the kinds of its ops."""
        results = self.plan(*outputs)(*map(self.values.get, self.inputs))
        for var, result in zip(outputs, results, strict=True):
            expected = self.values[var]
            assert result.shape == expected.shape
            np.testing.assert_allclose(
                result, expected, rtol=0, atol=tolerance * np.abs(expected).max(initial=1)
            )
        return self.kinds


@pytest.fixture(scope="module", autouse=True)
def own_products():
    """These tests are of our kernels, also where BLAS is faster."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(blas, "LEAST_GAIN", np.inf)
        blas._blas_wins.cache_clear()
        yield


@pytest.fixture(scope="session")
def tracer():
    return Tracer
