"""The innermost loop of a product, in each processor's own instructions."""

from typing import Any

from llvmlite import ir

from milrun.kernels.emit import (
    FUSED,
    I8,
    I16,
    I32,
    I64,
    VECTOR,
    WORDS,
    call,
    call_by_registers,
    fetch,
    fill,
    join,
    loop,
    offset,
    pick,
    read,
    write,
)
from milrun.kernels.integers import BYTE_ZERO, WeightFormat, numbers_per_word
from milrun.kernels.language import Kind, instruction
from milrun.kernels.processor import LANES, PROCESSOR, REGISTER_FLOATS
from milrun.kernels.simd import pointer

_NEON_WORDS, _NEON_BYTES = ir.VectorType(I32, 4), ir.VectorType(I8, 16)


def emit_sums(
    builder: Any, format: WeightFormat, rows: list[Any], words: Any, panel: Any, ahead: Any, step: Any
) -> list[Any]:
    """Each row times the panel. For each word, it prefetches `step` further from `ahead`."""
    if format is WeightFormat.INT8 and PROCESSOR.byte_product == "smmla":
        return _emit_sums_by_squares(builder, rows, words, panel, ahead, step)
    kind = VECTOR if format is WeightFormat.FLOAT32 else WORDS
    sums = [kind(None)] * len(rows)
    with loop(builder, words, sums) as index:
        weights = read(builder, offset(builder, panel, index, LANES), kind)
        fetch(builder, offset(builder, ahead, index, step))
        for r, row in enumerate(rows):
            word = _spread(builder, format, read(builder, offset(builder, row, index), kind.element))
            sums[r] = add_products(builder, format, sums[r], word, weights)
    return sums


def _spread(builder: Any, format: WeightFormat, word: Any) -> Any:
    """The word, in every lane."""
    if not PROCESSOR.is_arm:
        return fill(builder, word, ir.VectorType(word.type, LANES))
    # NEON multiplies by one lane of a register. Unless the load is hidden from it, LLVM copies the word to
    # all lanes instead, which takes a turn of the vector units.
    register = builder.insert_element(ir.VectorType(word.type, 4)(ir.Undefined), word, I32(0))
    lanes, place = [0], "=w,0"
    if format is WeightFormat.INT16:  # these lanes must be in the first 16 registers
        register, lanes, place = builder.bitcast(register, ir.VectorType(I16, 8)), [0, 1], "=x,0"
    register = builder.asm(ir.FunctionType(register.type, [register.type]), "", place, [register], False)
    return pick(builder, register, register, lanes * LANES)


def add_products(builder: Any, format: WeightFormat, sums: Any, row: Any, weights: Any) -> Any:
    """`sums`, plus in each lane the dot product of the numbers in the two words."""
    if format is WeightFormat.FLOAT32:
        return builder.fadd(sums, builder.fmul(row, weights, flags=FUSED), flags=FUSED)
    if format is WeightFormat.INT8 and PROCESSOR.byte_product == "vpdpbusd":
        name = f"llvm.x86.avx512.vpdpbusd.{32 * REGISTER_FLOATS}"
        return call_by_registers(builder, name, WORDS, sums, row, weights)
    per_word = numbers_per_word(format)
    count = per_word * LANES
    narrow = ir.VectorType(ir.IntType(32 // per_word), count)
    row, weights = builder.bitcast(row, narrow), builder.bitcast(weights, narrow)
    if format is WeightFormat.INT8 and PROCESSOR.byte_product == "sdot":
        return call_by_registers(builder, "llvm.aarch64.neon.sdot.v4i32.v16i8", WORDS, sums, weights, row)
    if format is WeightFormat.INT16 and PROCESSOR.is_arm:
        for i in range(per_word):  # apart, so that each product is widened and added by one instruction
            factors = (pick(builder, each, each, range(i, count, per_word)) for each in (weights, row))
            sums = builder.add(sums, builder.mul(*(builder.sext(each, WORDS) for each in factors)))
        return sums
    wide = ir.VectorType(I32, count)
    widen = builder.zext if format is WeightFormat.INT8 and BYTE_ZERO else builder.sext
    products = builder.mul(widen(row, wide), builder.sext(weights, wide))
    dots, *others = (pick(builder, products, products, range(i, count, per_word)) for i in range(per_word))
    for other in others:
        dots = builder.add(dots, other)
    return builder.add(sums, dots)


def _emit_sums_by_squares(
    builder: Any, rows: list[Any], words: Any, panel: Any, ahead: Any, step: Any
) -> list[Any]:
    """smmla multiplies two rows by two columns, over two words. An odd row is paired with itself."""
    pairs = [(rows[r], rows[min(r + 1, len(rows) - 1)]) for r in range(0, len(rows), 2)]
    across = LANES // 2
    squares = [_NEON_WORDS(None)] * (len(pairs) * across)
    with loop(builder, builder.udiv(words, I64(2)), squares) as index:
        word = builder.mul(index, I64(2))
        fetch(builder, offset(builder, ahead, word, step))
        halves = [
            [read(builder, offset(builder, row, word), ir.VectorType(I8, 8)) for row in pair]
            for pair in pairs
        ]
        factors = [join(builder, each) for each in halves]
        for c in range(across):
            at = offset(builder, offset(builder, panel, word, LANES), 4 * c)
            weights = read(builder, at, _NEON_BYTES)
            for r, factor in enumerate(factors):
                name, i = "llvm.aarch64.neon.smmla.v4i32.v16i8", r * across + c
                squares[i] = call(builder, name, _NEON_WORDS, squares[i], factor, weights)
    both = [join(builder, squares[first : first + across]) for first in range(0, len(squares), across)]
    lanes = [[i for i in range(2 * LANES) if i // 2 % 2 == second] for second in range(2)]
    return [pick(builder, both[r // 2], both[r // 2], lanes[r % 2]) for r in range(len(rows))]


@instruction(Kind.VOID, pointer, Kind.INT)
def arrange_bytes(builder: Any, panel: Any, words: Any) -> None:
    """Put a panel of int8 in reading order. smmla wants two words of a column side by side."""
    if PROCESSOR.byte_product == "smmla":
        with loop(builder, builder.udiv(words, I64(2)), []) as index:
            at = offset(builder, panel, index, 2 * LANES)
            order = [i // 2 + i % 2 * LANES for i in range(2 * LANES)]
            both = read(builder, at, ir.VectorType(I32, 2 * LANES))
            write(builder, at, pick(builder, both, both, order))
