"""Vectors and pointers for numba. LLVM lowers the same code to AVX-512, AVX2 or NEON."""

from typing import Any, TypeAlias

from llvmlite import ir

from milrun.buffers import LINE_FLOATS
from milrun.kernels.emit import FLOAT, I32, VECTOR, call, fetch, fill, read, write
from milrun.kernels.language import Kind, inline, instruction
from milrun.kernels.processor import LANES as LANES
from milrun.sizes import ceil_div

Vec: TypeAlias = Any  # LANES floats, with + - * /
Pointer: TypeAlias = Any  # to floats, with + and []

vec, pointer = Kind.VEC, Kind.POINTER


def _first_lanes(builder: Any, count: Any) -> Any:
    lanes = ir.VectorType(I32, LANES)
    return builder.icmp_signed("<", lanes(list(range(LANES))), fill(builder, count, lanes))


start = instruction(pointer, pointer)(lambda builder, array: array)
splat = instruction(vec, vec)(lambda builder, number: number)
load = instruction(vec, pointer)(read)
store = instruction(Kind.VOID, pointer, vec)(write)
prefetch = instruction(Kind.VOID, pointer)(fetch)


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
    """2 ** whole, for integers up to 127, and zero for -127. The sum puts the exponent in the lowest bits."""
    ints = ir.VectorType(I32, LANES)
    bits = builder.bitcast(builder.fadd(whole, VECTOR([2.0**23 + 127] * LANES)), ints)
    return builder.bitcast(builder.shl(bits, ints([23] * LANES)), VECTOR)


@instruction(Kind.FLOAT, vec)
def total(builder: Any, x: Any) -> Any:
    result = call(builder, f"llvm.vector.reduce.fadd.v{LANES}f32", FLOAT, FLOAT(-0.0), x)
    result.fastmath.add("reassoc")
    return result


@instruction(Kind.FLOAT, vec)
def largest(builder: Any, x: Any) -> Any:
    result = call(builder, f"llvm.vector.reduce.fmax.v{LANES}f32", FLOAT, x)
    result.fastmath.add("nnan")
    return result


@instruction(vec, pointer, Kind.INT32, vec)
def _load_lanes(builder: Any, at: Any, count: Any, rest: Any) -> Any:
    mask = _first_lanes(builder, count)
    return call(builder, f"llvm.masked.load.v{LANES}f32.p0", VECTOR, at, I32(4), mask, rest)


@instruction(Kind.VOID, pointer, Kind.INT32, vec)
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
def prefetch_vector(at: Pointer) -> None:
    for i in range(0, LANES, LINE_FLOATS):
        prefetch(at + i)


inline(ceil_div)


@inline
def padded(count: int) -> int:
    """`count`, rounded up to whole vectors."""
    return ceil_div(count, LANES) * LANES
