"""Read an .mlpackage: a manifest, a protobuf and weight files."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from google.protobuf.message import DecodeError

from milrun.errors import ModelError
from milrun.formats.program import Program, Scope
from milrun.formats.schema import DATA_TYPES, ModelMessage
from milrun.formats.tensors import Weights, file_inside, from_bytes, from_items
from milrun.graph import Block, Var
from milrun.signature import Feature


def read_package(package: Path) -> Program:
    path = _root_model(package)
    try:
        model = ModelMessage.FromString(path.read_bytes())
    except DecodeError as error:
        raise ModelError(f"'{path.name}' is cut off or damaged") from error
    if not model.HasField("mlProgram"):
        raise ModelError(
            f"'{path.name}' holds no ML Program: it is damaged, or a neural network or pipeline "
            "(convert with convert_to='mlprogram')"
        )
    description = model.description
    name = description.defaultFunctionName or "main"
    function = _entry(model.mlProgram.functions, name, "function")
    body = _entry(function.block_specializations, function.opset, "op set")
    block = _Reader(Weights(package, path.parent)).block(body, function.inputs)
    described = next((each.input for each in description.functions if each.name == name), description.input)
    types = {each.name: each.type for each in described}
    inputs = {var.name: _feature(var, types.get(var.name)) for var in block.inputs}
    return Program(block, inputs, {entry.key: entry.value for entry in description.metadata.userDefined})


def _root_model(package: Path) -> Path:
    try:
        manifest = json.loads(file_inside(package, package, "Manifest.json").read_bytes())
        name = manifest["itemInfoEntries"][manifest["rootModelIdentifier"]]["path"]
        return file_inside(package, package / "Data", name)
    except (LookupError, RecursionError, TypeError, ValueError) as error:
        raise ModelError("'Manifest.json' is cut off or damaged") from error


def _entry(entries: Any, key: str, what: str) -> Any:
    for entry in entries:
        if entry.key == key:
            return entry.value
    raise ModelError(f"the program has no {what} '{key}'")


def _feature(var: Var, described: Any) -> Feature:
    if described is None or not described.HasField("multiArrayType") or not var.shape:
        return Feature(var.name, var.dtype, var.shape)
    array = described.multiArrayType
    ranges = tuple(
        (size.lowerBound, size.upperBound if size.upperBound >= 0 else None)
        for size in array.shapeRange.sizeRanges
    )
    choices = tuple(tuple(each.shape) for each in array.enumeratedShapes.shapes)
    default = array.intDefaultValue or array.floatDefaultValue or array.doubleDefaultValue
    optional = default if described.isOptional else None
    return Feature(var.name, var.dtype, var.shape, ranges or None, choices, tuple(array.shape), optional)


def _declared(name: str, declared: Any) -> Var:
    if not declared.HasField("tensorType"):
        kinds = [field.name.removesuffix("Type") for field, _ in declared.ListFields()]
        return Var(name, kinds[0] if kinds else "unknown")
    tensor = declared.tensorType
    shape = tuple([size.constant.size if size.HasField("constant") else None for size in tensor.dimensions])
    return Var(
        name, DATA_TYPES.get(tensor.dataType, f"#{tensor.dataType}"), shape if tensor.rank >= 0 else None
    )


class _Reader:
    def __init__(self, weights: Weights) -> None:
        self._weights, self._scope = weights, Scope()

    def block(self, message: Any, inputs: Any) -> Block:
        with self._scope.block([_declared(each.name, each.type) for each in inputs]) as block:
            for operation in message.operations:
                self._operation(operation)
            block.outputs = tuple(self._scope[name] for name in message.outputs)
        return block

    def _operation(self, message: Any) -> None:
        arguments = {
            entry.key: [
                self._constant(entry.key, each.value) if each.HasField("value") else self._scope[each.name]
                for each in entry.value.arguments
            ]
            for entry in message.inputs
        }
        if message.type.startswith("const"):
            for entry in message.attributes:
                if entry.key != "name":
                    arguments[entry.key] = [self._constant(entry.key, entry.value)]
        blocks = [self.block(each, each.inputs) for each in message.blocks]
        outputs = [_declared(each.name, each.type) for each in message.outputs]
        self._scope.add(message.type, arguments, outputs, blocks)

    def _constant(self, name: str, message: Any) -> Var:
        var, immediate = _declared(name, message.type), message.immediateValue
        if message.HasField("blobFileValue"):
            var.value = self._weights.read(var, message.blobFileValue.fileName, message.blobFileValue.offset)
        elif immediate.HasField("list"):
            var.value = [self._constant(name, item).value for item in immediate.list.values]
        elif immediate.tensor.HasField("bytes"):
            var.value = from_bytes(var, np.frombuffer(immediate.tensor.bytes.values, np.uint8).copy())
        else:
            var.value = from_items(var, [x for _, held in immediate.tensor.ListFields() for x in held.values])
        return var
