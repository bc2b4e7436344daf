"""Vectors and pointers for numba. LLVM lowers the same code to AVX-512, AVX2 or NEON."""

import inspect
import operator
from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.extending import lower_builtin, models, register_model, type_callable

from milrun.buffers import LINE_FLOATS
from milrun.kernels.jit import anywhere, inline
from milrun.sizes import steps as steps

FEATURES = get_host_cpu_features() if numba.config.CPU_FEATURES is None else numba.config.CPU_FEATURES
REGISTER_FLOATS = 16 if "+avx512f" in FEATURES else 8 if "+avx" in FEATURES else 4
LANES = max(16, 2 * REGISTER_FLOATS)  # a vector spans several registers, which hides latency

Vec: TypeAlias = Any  # LANES floats, with + - * /
Pointer: TypeAlias = Any  # to floats, with + and []

I32, FLOAT = ir.IntType(32), ir.FloatType()
VECTOR = ir.VectorType(FLOAT, LANES)
FUSED = ("contract",)


class VecType(types.Type):  # type: ignore[misc]
    pass


class PointerType(types.CPointer):  # type: ignore[misc]
    pass


vec, pointer = VecType("milrun.vec"), PointerType(types.float32)
register_model(VecType)(lambda manager, kind: models.PrimitiveModel(manager, kind, VECTOR))
register_model(PointerType)(models.PointerModel)


def instruction(result: Any, *parameters: Any) -> Callable[[Callable[..., Any]], Any]:
    """Turn `emit(builder, *values)` into a function for kernels. A number given for a vector fills it."""

    def decorate(emit: Callable[..., Any]) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            given = zip(arguments, signature.args, parameters, strict=True)
            value = emit(builder, *(_convert(context, builder, *each) for each in given))
            return context.get_dummy_value() if result is types.void else value

        def stub() -> None: ...

        stub.__name__ = stub.__qualname__ = emit.__name__
        _typed(stub, len(parameters), lambda *given: result)
        lower_builtin(stub, *[types.Any] * len(parameters))(generate)
        return stub

    return decorate


def _typed(function: Any, arity: int, result: Callable[..., Any]) -> None:
    def typer(*given: Any) -> Any:
        return result(*given)

    names = [inspect.Parameter(f"a{i}", inspect.Parameter.POSITIONAL_OR_KEYWORD) for i in range(arity)]
    typer.__signature__ = inspect.Signature(names)  # type: ignore[attr-defined]
    type_callable(function)(lambda context: typer)


def _convert(context: Any, builder: Any, value: Any, given: Any, wanted: Any) -> Any:
    if wanted is pointer and isinstance(given, types.Array):
        return context.make_array(given)(context, builder, value).data
    if wanted is vec and given != vec:
        return fill(builder, context.cast(builder, value, given, types.float32), VECTOR)
    return context.cast(builder, value, given, wanted)


def fill(builder: Any, value: Any, kind: Any) -> Any:
    first = builder.insert_element(kind(ir.Undefined), value, I32(0))
    return builder.shuffle_vector(first, first, ir.VectorType(I32, kind.count)(None))


def call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


def cases(builder: Any, chosen: Any, numbers: range) -> Iterator[int]:
    """A switch on `chosen`: what is emitted for each number is its case."""
    end = builder.append_basic_block()
    switch = builder.switch(chosen, end)
    for number in numbers:
        builder.position_at_end(case := builder.append_basic_block())
        switch.add_case(number, case)
        yield number
        builder.branch(end)
    builder.position_at_end(end)


def read(builder: Any, at: Any, kind: Any = VECTOR) -> Any:
    return builder.load(builder.bitcast(at, kind.as_pointer()), align=1)


def write(builder: Any, at: Any, value: Any) -> None:
    builder.store(value, builder.bitcast(at, value.type.as_pointer()), align=4)


def fetch(builder: Any, at: Any) -> None:
    """Start to bring a line into the second-level cache. Any address will do."""
    call(builder, "llvm.prefetch.p0", ir.VoidType(), at, I32(0), I32(2), I32(1))


def _first_lanes(builder: Any, count: Any) -> Any:
    lanes = ir.VectorType(I32, LANES)
    return builder.icmp_signed("<", lanes(list(range(LANES))), fill(builder, count, lanes))


def _arithmetic(name: str, *operators: Any) -> None:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        given = zip(arguments, signature.args, strict=True)
        return getattr(builder, name)(
            *(_convert(context, builder, *each, vec) for each in given), flags=FUSED
        )

    for each in operators:
        _typed(each, 2, lambda *given: vec if vec in given else None)
        for pair in (VecType, VecType), (VecType, types.Number), (types.Number, VecType):
            lower_builtin(each, *pair)(generate)


_arithmetic("fadd", operator.add, operator.iadd)
_arithmetic("fsub", operator.sub)
_arithmetic("fmul", operator.mul)
_arithmetic("fdiv", operator.truediv)
_typed(operator.add, 2, lambda at, offset: pointer if at == pointer else None)
lower_builtin(operator.add, PointerType, types.Integer)(lambda _, builder, __, a: builder.gep(a[0], a[1:]))

start = instruction(pointer, pointer)(lambda builder, array: array)
splat = instruction(vec, vec)(lambda builder, number: number)
load = instruction(vec, pointer)(read)
store = instruction(types.void, pointer, vec)(write)
prefetch = instruction(types.void, pointer)(fetch)


@instruction(vec, pointer)
def load_bytes(builder: Any, at: Any) -> Any:
    """Signed bytes, as floats."""
    return builder.sitofp(read(builder, at, ir.VectorType(ir.IntType(8), LANES)), VECTOR)


@instruction(vec, vec, vec, vec, vec)
def if_less(builder: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", a, b), then, otherwise)


@instruction(vec, vec)
def nearest_whole(builder: Any, x: Any) -> Any:
    return call(builder, f"llvm.rint.v{LANES}f32", VECTOR, x)


@instruction(vec, vec)
def absolute(builder: Any, x: Any) -> Any:
    return call(builder, f"llvm.fabs.v{LANES}f32", VECTOR, x)


@instruction(vec, vec)
def power_of_two(builder: Any, whole: Any) -> Any:
    """For whole numbers up to 127; -127 gives zero. The sum leaves the exponent in the lowest bits."""
    ints = ir.VectorType(I32, LANES)
    bits = builder.bitcast(builder.fadd(whole, VECTOR([2.0**23 + 127] * LANES)), ints)
    return builder.bitcast(builder.shl(bits, ints([23] * LANES)), VECTOR)


@instruction(types.float32, vec)
def total(builder: Any, x: Any) -> Any:
    result = call(builder, f"llvm.vector.reduce.fadd.v{LANES}f32", FLOAT, FLOAT(-0.0), x)
    result.fastmath.add("reassoc")
    return result


@instruction(types.float32, vec)
def largest(builder: Any, x: Any) -> Any:
    result = call(builder, f"llvm.vector.reduce.fmax.v{LANES}f32", FLOAT, x)
    result.fastmath.add("nnan")
    return result


@instruction(vec, pointer, types.int32, vec)
def _load_lanes(builder: Any, at: Any, count: Any, rest: Any) -> Any:
    mask = _first_lanes(builder, count)
    return call(builder, f"llvm.masked.load.v{LANES}f32.p0", VECTOR, at, I32(4), mask, rest)


@instruction(types.void, pointer, types.int32, vec)
def _store_lanes(builder: Any, at: Any, count: Any, value: Any) -> None:
    mask = _first_lanes(builder, count)
    call(builder, f"llvm.masked.store.v{LANES}f32.p0", ir.VoidType(), value, at, I32(4), mask)


@inline
def load_first(at: Pointer, count: int, rest: Vec) -> Vec:
    """Load at most `count` floats; the other lanes take `rest`."""
    return load(at) if count >= LANES else _load_lanes(at, count, rest)


@inline
def store_first(at: Pointer, count: int, value: Vec) -> None:
    """Store at most `count` floats."""
    if count >= LANES:
        store(at, value)
    else:
        _store_lanes(at, count, value)


@inline
def row(matrix: Any, index: int) -> Pointer:
    """Where `matrix[index]` starts."""
    return start(matrix) + index * (matrix.strides[0] // 4)


@inline
def copy(source: Pointer, target: Pointer, count: int) -> None:
    for i in range(0, count, LANES):
        store_first(target + i, count - i, load_first(source + i, count - i, 0.0))


@inline
def clear(target: Pointer, count: int) -> None:
    for i in range(0, count, LANES):
        store_first(target + i, count - i, 0.0)


@inline
def prefetch_all(at: Pointer, count: int) -> None:
    for i in range(0, count, LINE_FLOATS):
        prefetch(at + i)


anywhere(steps)


@anywhere
def padded(count: int) -> int:
    """`count`, rounded up to whole vectors."""
    return steps(count, LANES) * LANES
