"""Lowers a model's IR version, where it uses nothing that came later."""

from collections.abc import Iterator

from irlint_checks.core.finding import Fix, Proposals
from irlint_checks.onnx.fixes.rewrite import fix
from irlint_checks.onnx.graph import Model
from irlint_grammars.onnx.document import SetNumber

_TYPES_SINCE = {
    "float8e4m3fn": 9, "float8e4m3fnuz": 9, "float8e5m2": 9, "float8e5m2fnuz": 9, "int4": 10,
    "uint4": 10, "float4e2m1": 11, "float8e8m0": 12, "int2": 13, "uint2": 13, "float6e2m3": 14,
    "float6e3m2": 14,
}  # fmt: skip


def lowering(model: Model, newest: int) -> Proposals:
    def propose() -> Iterator[Fix]:
        if _oldest_possible(model) <= newest:
            title = f"Set the IR version to {newest}"
            yield from fix(model, title, True, [SetNumber("ir_version", newest)])

    return propose


def _oldest_possible(model: Model) -> int:
    """Metadata and multi-device hints came later too, but an older reader just skips them."""
    proto = model.document.model
    types = {value.type for graph in model.graphs for value in graph.values.values()}
    names = " ".join(type_.name or "" for type_ in types)
    needs = [since for element, since in _TYPES_SINCE.items() if f"({element})" in names]
    needs += [9 for function in proto.functions if function.attribute_proto]
    needs += [10 for function in proto.functions if function.overload]
    return max(needs, default=8)
