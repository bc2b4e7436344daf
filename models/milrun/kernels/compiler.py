"""Compiles a kernel to machine code that runs without numba. It is imported only on a cache miss."""

import ctypes
import inspect
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numba
from llvmlite import binding, ir
from numba import types
from numba.extending import intrinsic, lower_builtin, models, register_jitable, register_model, type_callable

from milrun.errors import EngineError
from milrun.kernels import language
from milrun.kernels.emit import FUSED, I8, I64, VECTOR, fill, read
from milrun.kernels.language import ArrayKind, Instruction, Kind, Routine
from milrun.kernels.pipeline import InlinePipeline, Pipeline
from milrun.kernels.processor import PROCESSOR

OPTIONS = {"error_model": "numpy", "_nrt": False, "pipeline_class": Pipeline}  # kernels allocate nothing
# Where NumPy's C interface keeps an array's fields, in bytes.
DATA_AT, SHAPE_AT, STRIDES_AT = (object.__basicsize__ + offset for offset in (0, 16, 24))


class VecType(types.Type):  # type: ignore[misc]
    pass


class PointerType(types.CPointer):  # type: ignore[misc]
    pass


vec, pointer = VecType("milrun.vec"), PointerType(types.float32)
register_model(VecType)(lambda manager, kind: models.PrimitiveModel(manager, kind, VECTOR))
register_model(PointerType)(models.PointerModel)
TYPES = {
    Kind.VOID: types.void,
    Kind.BOOL: types.boolean,
    Kind.INT32: types.int32,
    Kind.INT: types.int64,
    Kind.FLOAT: types.float32,
    Kind.VEC: vec,
    Kind.POINTER: pointer,
}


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


def _arithmetic(name: str, *operators: Any) -> None:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        given = zip(arguments, signature.args, strict=True)
        operands = [_convert(context, builder, *each, vec) for each in given]
        return getattr(builder, name)(*operands, flags=FUSED)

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


_sources: dict[str, str] = {}  # the LLVM IR of each function that is compiled apart, by its symbol


def _compile_separately(function: Callable[..., Any]) -> Callable[..., Any]:
    """Gives the function's compiled form for some types. Its callers see only its symbol.

    numba would copy it into each of them, and optimise and compile it again there.
    """
    dispatcher = numba.njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, **OPTIONS)(function)

    def compile_for(*given: Any) -> Any:
        given = tuple(map(types.unliteral, given))
        if given not in dispatcher.overloads:
            dispatcher.compile(given)
            _sources[dispatcher.overloads[given].fndesc.mangled_name] = dispatcher.inspect_llvm(given)
        return dispatcher.overloads[given]

    return compile_for


def _declare_routine(routine: Routine) -> None:
    function, arity = routine.function, routine.function.__code__.co_argcount
    if routine.is_inline:
        options = OPTIONS | {"pipeline_class": InlinePipeline}
        register_jitable(forceinline=True, no_cfunc_wrapper=True, **options)(function)
        return
    compile_for = _compile_separately(function)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        compiled = compile_for(*signature.args)
        return context.call_internal(builder, compiled.fndesc, compiled.signature, arguments)

    _typed(function, arity, lambda *given: compile_for(*given).signature.return_type)
    lower_builtin(function, *[types.Any] * arity)(generate)


def _declare_instruction(each: Instruction) -> None:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        given = zip(arguments, signature.args, map(TYPES.get, each.parameters), strict=True)
        value = each.emit(builder, *(_convert(context, builder, *argument) for argument in given))
        return context.get_dummy_value() if each.result is Kind.VOID else value

    _typed(each.stub, len(each.parameters), lambda *given: TYPES[each.result])
    lower_builtin(each.stub, *[types.Any] * len(each.parameters))(generate)


def _numba_type(kind: Kind | ArrayKind) -> Any:
    if isinstance(kind, Kind):
        return TYPES[kind]
    return types.Array(numba.from_dtype(kind.dtype), kind.rank, "A", readonly=True)


def _argument(context: Any, builder: Any, at: Any, kind: Any) -> Any:
    """The number at `at`, or the array whose Python object's address is there."""
    if not isinstance(kind, types.Array):
        return read(builder, at, context.get_value_type(kind))
    array, given = context.make_array(kind)(context, builder), read(builder, at, I8.as_pointer())
    data, shape, strides = (
        read(builder, builder.gep(given, [I64(offset)]), I8.as_pointer())
        for offset in (DATA_AT, SHAPE_AT, STRIDES_AT)
    )
    context.populate_array(
        array,
        data=builder.bitcast(data, array.data.type),
        shape=read(builder, shape, ir.ArrayType(I64, kind.ndim)),
        strides=read(builder, strides, ir.ArrayType(I64, kind.ndim)),
        itemsize=kind.dtype.bitwidth // 8,
        meminfo=None,
    )
    return array._getvalue()


def translate(function: Callable[..., None], kinds: Sequence[Kind | ArrayKind], name: str) -> Any:
    """An LLVM module whose function `name` takes the arguments in 8 bytes each, and gives 0 if it ran."""
    while language.undeclared:
        each = language.undeclared.pop()
        _declare_routine(each) if isinstance(each, Routine) else _declare_instruction(each)
    signature = [_numba_type(kind) for kind in kinds]
    body = _compile_separately(function)(*signature)

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        places = [builder.gep(arguments[0], [I64(8 * index)]) for index in range(len(kinds))]
        values = [_argument(context, builder, *each) for each in zip(places, signature, strict=True)]
        status, _ = context.call_internal_no_propagate(builder, body.fndesc, body.signature, values)
        return status.code

    run = intrinsic(lambda typing, packed: (types.int32(packed), generate))
    entry = numba.cfunc(types.int32(types.voidptr), **OPTIONS)(lambda packed: run(packed))
    return _standalone(_linked(entry.inspect_llvm()), entry.native_name, name)


def _linked(source: str) -> Any:
    module = binding.parse_assembly(source)
    while wanted := [each.name for each in module.functions if each.is_declaration and each.name in _sources]:
        module.link_in(binding.parse_assembly(_sources[wanted[0]]))
    return module


def _standalone(module: Any, entry: str, name: str) -> Any:
    """Drop numba's way of reporting exceptions, which `entry` never takes and which needs numba loaded."""
    for value in (*module.functions, *module.global_variables):
        if value.name == entry:
            value.name = name
        elif not value.is_declaration:
            value.linkage = binding.Linkage.internal
    passes = binding.create_new_module_pass_manager()
    passes.add_ipsccp_pass()
    passes.add_simplify_cfg_pass()
    passes.add_global_dead_code_eliminate_pass()
    options = binding.create_pipeline_tuning_options(speed_level=0)
    passes.run(module, binding.create_pass_builder(PROCESSOR.target_machine(), options))
    needed = [each.name for each in (*module.functions, *module.global_variables) if each.is_declaration]
    system = ctypes.CDLL(None)  # LLVM would end the process over a name that it cannot find
    if foreign := [each for each in needed if not each.startswith("llvm.") and not hasattr(system, each)]:
        raise EngineError(f"a kernel may not call {', '.join(foreign)}")
    return module
