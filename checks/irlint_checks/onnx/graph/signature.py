"""An operator's formal parameters, and the types that one node binds to them."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple, cast

from irlint_checks.core.data import read_data
from irlint_checks.onnx.graph import Node, Value

if TYPE_CHECKING:
    from onnx.defs import OpSchema


class Formal(NamedTuple):
    name: str
    variable: str
    """`T`, or a fixed type such as `tensor(int64)`."""
    allowed: tuple[str, ...]
    option: str
    """`Single`, `Optional` or `Variadic`."""
    uniform: bool
    """False for a variadic parameter whose members may differ in type."""


class Signature(NamedTuple):
    inputs: tuple[Formal, ...]
    outputs: tuple[Formal, ...]
    attributes: dict[str, tuple[int, bool]]
    """The number of each one's type, and whether it is required."""


@lru_cache(maxsize=1024)
def signature(schema: OpSchema) -> Signature:
    """Reading a schema's properties copies them each time, which is slow."""
    allowed = {c.type_param_str: tuple(c.allowed_type_strs) for c in schema.type_constraints}
    inputs, outputs = (
        tuple(
            Formal(p.name, p.type_str, types, str(p.option).rpartition(".")[2], p.is_homogeneous)
            for p in side
            for types in [allowed.get(p.type_str, (p.type_str,))]
        )
        for side in (schema.inputs, schema.outputs)
    )
    attributes = {
        name: (int(cast(int, a.type)), a.required) for name, a in schema.attributes.items()
    }
    return Signature(inputs, outputs, attributes)


def signature_of(node: Node) -> Signature | None:
    """For a standard operator, or one of onnxruntime's own."""
    if node.schema:
        return signature(node.schema)
    return None if node.function else _of_onnxruntime().get(node.op)


@cache
def _of_onnxruntime() -> dict[str, Signature]:
    def formals(listed: list[list[Any]]) -> tuple[Formal, ...]:
        return tuple(
            Formal(n, t, tuple(allowed.split()), o, same) for n, t, allowed, o, same in listed
        )

    return {
        op: Signature(formals(inputs), formals(outputs), {n: (t, r) for n, t, r in attributes})
        for op, inputs, outputs, attributes in json.loads(
            read_data("irlint_checks.onnx.back_ends.onnxruntime", "signatures.json")
        )["operators"]
    }


def paired(
    formals: Sequence[Formal], values: Sequence[Value | None]
) -> Iterator[tuple[int, Formal, Value]]:
    """Each operand that is given, with its position and its parameter."""
    variadic = bool(formals) and formals[-1].option == "Variadic"
    for index, value in enumerate(values):
        if value and (index < len(formals) or variadic):
            yield index, formals[min(index, len(formals) - 1)], value


def ill_typed(node: Node) -> Iterator[tuple[int, Formal, Value, Value | None]]:
    """Operands of a type that is not allowed, or that differs from an earlier operand's."""
    first: dict[str, Value] = {}
    formals = known.inputs if (known := signature_of(node)) else ()
    for index, formal, value in paired(formals, node.inputs):
        if name := value.type.name:
            if name not in formal.allowed:
                yield index, formal, value, None
            elif formal.uniform and first.setdefault(formal.variable, value).type.name != name:
                yield index, formal, value, first[formal.variable]
