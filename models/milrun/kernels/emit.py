"""Pieces of LLVM IR, for instructions to build on."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from llvmlite import ir

from milrun.kernels.processor import LANES, REGISTER_FLOATS

I8, I16, I32, I64, FLOAT = ir.IntType(8), ir.IntType(16), ir.IntType(32), ir.IntType(64), ir.FloatType()
VECTOR, WORDS = ir.VectorType(FLOAT, LANES), ir.VectorType(I32, LANES)
FUSED = ("contract",)


def fill(builder: Any, value: Any, kind: Any) -> Any:
    first = builder.insert_element(kind(ir.Undefined), value, I32(0))
    return builder.shuffle_vector(first, first, ir.VectorType(I32, kind.count)(None))


def pick(builder: Any, first: Any, second: Any, lanes: Sequence[int]) -> Any:
    """Select `lanes` from the concatenation of two vectors."""
    return builder.shuffle_vector(first, second, ir.VectorType(I32, len(lanes))(list(lanes)))


def swapped(builder: Any, x: Any, bit: int) -> Any:
    """Exchange the lanes whose indices differ only in `bit`, a power of two."""
    lanes = x.type.count
    return builder.shuffle_vector(x, x, ir.VectorType(I32, lanes)([i ^ bit for i in range(lanes)]))


def call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    function = builder.module.globals.get(name) or ir.Function(builder.module, kind, name)
    return builder.call(function, arguments)


def split(builder: Any, vector: Any, count: int) -> list[Any]:
    size = vector.type.count // count
    return [pick(builder, vector, vector, range(i * size, (i + 1) * size)) for i in range(count)]


def join(builder: Any, parts: list[Any]) -> Any:
    while len(parts) > 1:
        parts = [
            pick(builder, a, b, range(2 * a.type.count)) for a, b in zip(parts[::2], parts[1::2], strict=True)
        ]
    return parts[0]


def call_by_registers(builder: Any, name: str, result: Any, *vectors: Any) -> Any:
    """Call an instruction of the processor on each register of the vectors, and join the results."""
    count = LANES // REGISTER_FLOATS
    kind = ir.VectorType(result.element, result.count // count)
    registers = zip(*(split(builder, each, count) for each in vectors), strict=True)
    return join(builder, [call(builder, name, kind, *each) for each in registers])


def offset(builder: Any, base: Any, index: Any, pitch: Any = 1) -> Any:
    """The pointer `base + index * pitch`. Either factor may be a Python number."""
    index, pitch = (I64(each) if isinstance(each, int) else each for each in (index, pitch))
    return builder.gep(base, [builder.mul(index, pitch)])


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


@contextmanager
def loop(builder: Any, count: Any, carried: list[Any]) -> Iterator[Any]:
    """Repeat what is emitted `count` times, and at least once. It updates `carried` in place."""
    before, body, end = builder.block, builder.append_basic_block(), builder.append_basic_block()
    builder.branch(body)
    builder.position_at_end(body)
    initial = [count.type(0), *carried]
    nodes = [builder.phi(value.type) for value in initial]
    index, *carried[:] = nodes
    yield index
    following = builder.add(index, count.type(1))
    for node, first, later in zip(nodes, initial, [following, *carried], strict=True):
        node.add_incoming(first, before)
        node.add_incoming(later, builder.block)
    branch = builder.cbranch(builder.icmp_signed("<", following, count), body, end)
    # To unroll such long bodies only slows the compiler. LLVM wants the note to name itself.
    module = builder.module
    note = module.add_metadata([module.add_metadata(["llvm.loop.unroll.disable"]), I64(len(module.metadata))])
    note.operands = (note, note.operands[0])
    branch.set_metadata("llvm.loop", note)
    builder.position_at_end(end)


def read(builder: Any, at: Any, kind: Any = VECTOR) -> Any:
    return builder.load(builder.bitcast(at, kind.as_pointer()), align=1)


def write(builder: Any, at: Any, value: Any) -> None:
    builder.store(value, builder.bitcast(at, value.type.as_pointer()), align=4)


def fetch(builder: Any, at: Any) -> None:
    """Prefetch a cache line into L2. The address need not be valid."""
    call(builder, "llvm.prefetch.p0", ir.VoidType(), at, I32(0), I32(2), I32(1))
