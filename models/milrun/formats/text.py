"""Read an .mlmodelc, whose program is MIL's text form."""

import re
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from milrun.errors import ModelError
from milrun.formats.program import Program, Scope
from milrun.formats.tensors import Weights, file_inside, from_items
from milrun.graph import Block, Var
from milrun.signature import Feature

T = TypeVar("T")

TOKEN = re.compile(r'"(?:[^"\\\n]|\\.)*+"?|->|[-+]?(?:[\w.@]|(?<=[eEpP])[-+](?=\d))+|\S')
CLOSERS = {"(": ")", "[": "]", "{": "}", "<": ">"}
END = ""


def read_compiled(package: Path) -> Program:
    text = file_inside(package, package, "model.mil").read_text("utf-8-sig", errors="replace")
    return parse(text, Weights(package, package))


def parse(text: str, weights: Weights) -> Program:
    parser = _Parser(TOKEN.findall(text), weights)
    try:
        return parser.program()
    except (ModelError, RecursionError) as error:
        token = next(islice(TOKEN.finditer(text), max(parser.position - 1, 0), None), None)
        line = text.count("\n", 0, token.start() if token else len(text)) + 1
        cause = error if isinstance(error, ModelError) else "brackets are nested too deeply"
        raise ModelError(f"model.mil, line {line}: {cause}") from None


class _Parser:
    """Recursive descent: each method reads the thing that it is named for."""

    def __init__(self, tokens: list[str], weights: Weights) -> None:
        self.tokens, self.position = [*tokens, END, END], 0
        self.weights, self.scope = weights, Scope()

    def peek(self, ahead: int = 0) -> str:
        return self.tokens[self.position + ahead]

    def take(self, expected: str | None = None) -> str:
        token = self.tokens[self.position]
        if token == END:
            raise ModelError("the program is cut off")
        self.position += 1
        if expected and token != expected:
            raise ModelError(f"expected '{expected}', found {token[:40]!r}")
        return token

    def skip(self, token: str) -> bool:
        found = self.tokens[self.position] == token
        self.position += found
        return found

    def listed(self, opener: str, item: Callable[[], T]) -> list[T]:
        closer, items = CLOSERS[self.take(opener)], list[T]()
        while not self.skip(closer):
            if items:
                self.take(",")
            items.append(item())
        return items

    def program(self) -> Program:
        self.take("program")
        self.listed("(", self.take)
        self.attributes()
        self.take("{")
        functions = {}
        while not self.skip("}"):
            self.take("func")
            name = self.take()
            self.listed("<", self.take)
            inputs = self.listed("(", self.declaration)
            attributes = self.attributes()
            functions[name] = Program(self.block(inputs), _features(inputs, attributes))
            self.skip(";")
        if "main" not in functions:
            raise ModelError("the program has no function 'main'")
        return functions["main"]

    def block(self, inputs: list[Var]) -> Block:
        self.take("{")
        with self.scope.block(inputs) as block:
            while not self.skip("}"):
                self.operation()
            self.take("->")
            block.outputs = tuple(self.listed("(", lambda: self.scope[self.take()]))
        return block

    def operation(self) -> None:
        outputs = []
        if self.peek(1) != "(":
            outputs.append(self.declaration())
            while self.skip(","):
                outputs.append(self.declaration())
            self.take("=")
        kind = self.take()
        arguments = dict(self.listed("(", self.argument))
        attributes = self.attributes()
        if kind.startswith("const"):
            arguments |= {name: [value] for name, value in attributes.items() if name != "name"}
        blocks = []
        while not self.skip(";"):
            self.skip(",")
            if self.peek() != "(":
                self.take()  # the block's label
            blocks.append(self.block(self.listed("(", self.declaration)))
        self.scope.add(kind, arguments, outputs, blocks)

    def argument(self) -> tuple[str, list[Var]]:
        name = self.take()
        self.take("=")
        return name, self.listed("(", self.operand) if self.peek() == "(" else [self.operand()]

    def operand(self) -> Var:
        return self.constant() if self.peek(1) in ("<", "(") else self.scope[self.take()]

    def attributes(self) -> dict[str, Var]:
        return dict(self.listed("[", self.attribute)) if self.peek() == "[" else {}

    def attribute(self) -> tuple[str, Var]:
        name = self.take()
        self.take("=")
        return name, self.constant()

    def declaration(self) -> Var:
        var = self.type()
        var.name = self.take()
        return var

    def type(self) -> Var:
        kind = self.take()
        if kind == "tensor":
            self.take("<")
            dtype = self.take()
            self.take(",")
            shape = tuple(self.listed("[", self.size))
            self.take(">")
            return Var("literal", dtype, shape)
        if self.peek() == "<":  # a list, tuple, dict or state
            self.listed("<", self.type)
            return Var("literal", kind)
        return Var("literal", kind, ())

    def size(self) -> int | None:
        if (token := self.take()) == "?":
            return None
        if not isinstance(size := _atom(token), int) or size < 0:
            raise ModelError(f"expected a size, found {token[:40]!r}")
        return size

    def constant(self) -> Var:
        var = self.type()
        self.take("(")
        if self.skip("BLOBFILE"):
            blob = {name: given.value for name, given in self.listed("(", self.attribute)}
            path, offset = blob.get("path"), blob.get("offset")
            if (
                not isinstance(path, str)
                or not isinstance(offset, np.ndarray)
                or offset.dtype.kind not in "iu"
                or offset.shape
            ):
                raise ModelError("a BLOBFILE needs a path and an offset")
            var.value = self.weights.read(var, path, int(offset))
        elif var.shape is None:
            var.value = self.literal()
        else:
            var.value = from_items(var, _flat(self.literal()))
        self.take(")")
        return var

    def literal(self) -> Any:
        if (token := self.peek()) in CLOSERS:
            return self.listed(token, self.literal)
        return self.constant().value if self.peek(1) in ("<", "(") else _atom(self.take())


def _atom(token: str) -> str | bool | int | float:
    if len(token) > 1 and token[0] == token[-1] == '"':
        return re.sub(r"\\(.)", r"\1", token[1:-1]) if "\\" in token else token[1:-1]
    if token in ("true", "false"):
        return token == "true"
    try:
        if "x" in token:
            return float.fromhex(token)
        return int(token) if token.lstrip("+-").isdecimal() else float(token)
    except (OverflowError, ValueError):
        raise ModelError(f"expected a value, found {token[:40]!r}") from None


def _flat(literal: Any) -> list[Any]:
    return [leaf for item in literal for leaf in _flat(item)] if isinstance(literal, list) else [literal]


def _features(inputs: list[Var], attributes: dict[str, Var]) -> dict[str, Feature]:
    flexible = attributes.get("FlexibleShapeInformation")
    try:
        sections = {name: dict(entries) for name, entries in flexible.value} if flexible else {}
        return {var.name: _feature(var, sections) for var in inputs}
    except (OverflowError, TypeError, ValueError) as error:
        raise ModelError("the inputs' FlexibleShapeInformation is damaged") from error


def _feature(var: Var, sections: dict[str, dict[str, Any]]) -> Feature:
    bounds = sections.get("RangeDims", {}).get(var.name, ())
    ranges = tuple((int(low), int(high) if high >= 0 else None) for low, high in bounds)
    cases = [dict(case) for case in sections.get("EnumeratedShapes", {}).values()]
    choices = tuple(dict.fromkeys(tuple(map(int, case[var.name])) for case in cases if var.name in case))
    default = tuple(map(int, sections.get("DefaultShapes", {}).get(var.name, ())))
    return Feature(var.name, var.dtype, var.shape, ranges or None, choices, default or None)
