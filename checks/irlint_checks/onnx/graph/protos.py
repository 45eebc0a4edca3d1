"""Between ONNX's protobuf messages and plain values."""

from __future__ import annotations

from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from onnx import AttributeProto, OperatorSetIdProto, TensorProto, TypeProto, defs, helper

from irlint_checks.onnx.graph import UNKNOWN, Dim, Type

ELEMENTS = {number: name.lower() for name, number in TensorProto.DataType.items() if number}
ELEMENT_NUMBERS = {name: number for number, name in ELEMENTS.items()}
NEWEST_OPSETS = {domain: last for domain, (_, last) in defs.C.schema_version_map().items()}
"""For each standard domain, the newest opset whose operators the installed `onnx` knows."""


def text(value: str | bytes) -> str:
    """protobuf gives bytes for a string that is not UTF-8."""
    return value if isinstance(value, str) else value.decode(errors="backslashreplace")


def domain_name(domain: str | bytes) -> str:
    return "" if domain == "ai.onnx" else text(domain)


def opsets(imports: Iterable[OperatorSetIdProto]) -> dict[str, int]:
    return {domain_name(entry.domain): entry.version for entry in imports}


@lru_cache(maxsize=4096)
def find_schema(domain: str, op: str, opset: int | None) -> defs.OpSchema | None:
    if opset is None or not 0 < opset <= NEWEST_OPSETS.get(domain, 0):
        return None
    return defs.get_schema(op, opset, domain) if defs.has(op, opset, domain) else None


def attribute_value(attribute: AttributeProto) -> Any:
    """A number, a string or a tuple of them. Tensors, graphs and types stay messages."""
    if attribute.ref_attr_name or not attribute.type:
        return None
    value = helper.get_attribute_value(attribute)
    if isinstance(value, list):
        return tuple(text(item) if isinstance(item, bytes) else item for item in value)
    return text(value) if isinstance(value, bytes) else value


def read_type(proto: TypeProto) -> Type:
    return type_of(proto.SerializeToString())


@lru_cache(maxsize=4096)
def type_of(data: bytes) -> Type:
    proto = TypeProto.FromString(data)
    kind = proto.WhichOneof("value")
    if kind != "tensor_type":
        return Type(container=data, container_name=_schema_name(proto)) if kind else UNKNOWN
    tensor = proto.tensor_type
    shape = tuple(map(_dim, tensor.shape.dim)) if tensor.HasField("shape") else None
    return Type(ELEMENTS.get(tensor.elem_type), shape)


def type_proto(type_: Type) -> TypeProto:
    if type_.container:
        return TypeProto.FromString(type_.container)
    if not type_.element:
        return TypeProto()
    return helper.make_tensor_type_proto(ELEMENT_NUMBERS[type_.element], type_.shape)


def _dim(dim: Any) -> Dim:
    if dim.HasField("dim_value"):
        return dim.dim_value if dim.dim_value >= 0 else None  # some exporters write -1
    return text(dim.dim_param) if dim.dim_param not in ("", "?") else None


def _schema_name(proto: TypeProto) -> str | None:
    kind = proto.WhichOneof("value")
    if kind in ("tensor_type", "sparse_tensor_type"):
        element = ELEMENTS.get(getattr(proto, kind).elem_type)
        return element and f"{kind.removesuffix('_type')}({element})"
    if kind in ("sequence_type", "optional_type"):
        inner = _schema_name(getattr(proto, kind).elem_type)
        return inner and f"{'seq' if kind == 'sequence_type' else 'optional'}({inner})"
    return None
