"""The tensors that a model stores, in itself or in files beside it. Only small ones are read."""

from __future__ import annotations

import os
from collections.abc import Callable
from math import prod
from pathlib import PurePosixPath
from typing import Any

import numpy
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

from irlint_checks.onnx.graph import External, Model, Tensor, Type, element_bits
from irlint_checks.onnx.protos import ELEMENT_NUMBERS, ELEMENTS, text
from irlint_grammars.onnx.binary import SMALL_BYTES
from irlint_grammars.source import Source

_Read = Callable[[str], Source | None]
_PLAIN = (
    "bool", "double", "float", "float16", "int8", "int16", "int32", "int64", "uint8", "uint16",
    "uint32", "uint64",
)  # fmt: skip


def read_tensor(
    model: Model, path: str, proto: TensorProto, read: _Read
) -> tuple[Tensor, NDArray[Any] | None]:
    """The fact, and the elements of a small tensor."""
    type_ = Type(ELEMENTS.get(proto.data_type), tuple(d if d >= 0 else None for d in proto.dims))
    tensor = Tensor(model=model, path=path, proto=proto, type=type_)
    bits = element_bits(type_.element)
    if bits and type_.sizes is not None:
        tensor.needed = -(-prod(type_.sizes) * bits // 8)
    wanted = type_.element in _PLAIN and tensor.needed is not None and tensor.needed <= SMALL_BYTES
    if proto.data_location == TensorProto.EXTERNAL:
        data = _read_external(tensor, read, wanted=wanted)
        if data is None:
            return tensor, None
        proto = TensorProto(data_type=proto.data_type, dims=proto.dims, raw_data=data)
    else:
        skipped = model.document.skipped
        tensor.stored = skipped[path] if path in skipped else _stored_bytes(proto, bits)
    if not wanted or tensor.stored != tensor.needed or proto.HasField("segment"):
        return tensor, None
    try:
        return tensor, numpy_helper.to_array(proto)
    except ValueError:  # a tensor with no elements and huge sizes
        return tensor, None


def numpy_type(element: str | None) -> numpy.dtype[Any] | None:
    if element not in _PLAIN:
        return None
    return helper.tensor_dtype_to_np_dtype(ELEMENT_NUMBERS[element])


def _stored_bytes(proto: TensorProto, bits: int | None) -> int | None:
    if proto.HasField("raw_data"):
        return len(proto.raw_data)
    if not bits or bits < 8:  # narrower types are packed
        return None
    count = len(getattr(proto, helper.tensor_dtype_to_field(proto.data_type)))
    return count * bits // (16 if "complex" in ELEMENTS[proto.data_type] else 8)


def _read_external(tensor: Tensor, read: _Read, *, wanted: bool) -> bytes | None:
    entries = {entry.key: text(entry.value) for entry in tensor.proto.external_data}
    file = entries.get("location", "")
    source, problem = _find(tensor.model.document.source, file, read)
    offset, length = entries.get("offset") or "0", entries.get("length") or str(tensor.needed or 0)
    if source and not (offset.isdecimal() and length.isdecimal() and len(offset + length) < 40):
        problem = f"is read at offset `{offset}` for length `{length}`, which are not both counts"
    elif source and (end := int(offset) + int(length)) > source.size:
        problem = f"has {source.size:,} bytes, but the tensor runs to byte {end:,}"
    tensor.external = External(file, problem)
    if problem or not source:
        return None
    tensor.stored = int(length)
    if not wanted or tensor.stored != tensor.needed:
        return None
    with source.open() as stream:
        stream.seek(int(offset))
        return stream.read(int(length))


def _find(model: Source, file: str, read: _Read) -> tuple[Source | None, str | None]:
    relative = PurePosixPath(os.path.normpath(file))
    if not file or "\0" in file:
        return None, "is not a file's name"
    if relative.is_absolute() or relative.parts[:1] == ("..",):
        return None, "is outside the model's folder, which ONNX forbids"
    source = read(os.path.join(os.path.dirname(model.path), relative))  # noqa: PTH118, PTH120
    if source is None:
        return None, "is missing"
    if source.is_lfs_pointer:
        return None, "is a Git LFS pointer; run `git lfs pull`"
    return source, None
