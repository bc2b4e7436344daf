"""Reads the nodes and weights of an ONNX file whose hash is known. The weights stay mapped.

The onnx library takes a second to import, and copies every weight twice.
"""

from __future__ import annotations

import mmap
from collections import defaultdict
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

# The numbers of the fields in onnx.proto.
_GRAPH = 7
_NODE, _INITIALIZER = 1, 5
_INPUT, _OUTPUT, _NODE_NAME, _OP_TYPE = 1, 2, 3, 4
_DIMS, _DATA_TYPE, _TENSOR_NAME, _RAW_DATA = 1, 2, 8, 9
_DTYPES = {1: "<f4", 6: "<i4", 7: "<i8"}
_HAS_LENGTH = 2  # protobuf's other wire type in these messages is a number


class Node(NamedTuple):
    name: str
    op_type: str
    input: list[str]
    output: list[str]


def read_graph(path: Path) -> tuple[list[Node], dict[str, NDArray[Any]]]:
    with path.open("rb") as file:
        data = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
    graph = _fields(_fields(data)[_GRAPH][0])
    nodes = [
        Node(_text(node[_NODE_NAME]), _text(node[_OP_TYPE]), _texts(node[_INPUT]), _texts(node[_OUTPUT]))
        for node in map(_fields, graph[_NODE])
    ]
    arrays = {}
    for tensor in map(_fields, graph[_INITIALIZER]):
        values = np.frombuffer(tensor[_RAW_DATA][0], _DTYPES[tensor[_DATA_TYPE][0]])
        arrays[_text(tensor[_TENSOR_NAME])] = values.reshape(tensor[_DIMS])
    return nodes, arrays


def _text(values: list[memoryview]) -> str:
    return "".join(_texts(values))


def _texts(values: list[memoryview]) -> list[str]:
    return [str(value, "utf-8") for value in values]


def _fields(message: memoryview) -> dict[int, list[Any]]:
    """The values of each field, by its number."""
    fields: dict[int, list[Any]] = defaultdict(list)
    at = 0
    while at < len(message):
        key, at = _varint(message, at)
        number, at = _varint(message, at)
        if key & 7 == _HAS_LENGTH:
            fields[key >> 3].append(message[at : at + number])
            at += number
        else:
            fields[key >> 3].append(number)
    return fields


def _varint(data: memoryview, at: int) -> tuple[int, int]:
    """The number that starts at `at`, and where it ends."""
    number = shift = 0
    while data[at] & 0x80:
        number, shift, at = number | (data[at] & 0x7F) << shift, shift + 7, at + 1
    return number | data[at] << shift, at + 1
