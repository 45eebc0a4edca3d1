"""The tensors that a model stores, in itself or in files beside it. Only small ones are read."""

from __future__ import annotations

import os
from collections.abc import Callable
from math import prod
from pathlib import PurePath, PurePosixPath
from typing import Any

import numpy
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

from irlint_checks.onnx.graph import External, Model, Tensor, Type, element_bits
from irlint_checks.onnx.graph.protos import ELEMENT_NUMBERS, ELEMENTS, text
from irlint_grammars.onnx.binary import SMALL_BYTES
from irlint_grammars.source import Source

_Read = Callable[[str], Source | None]
_KEYS = ("location", "offset", "length", "checksum")
_CONFINED_SINCE = "1.24"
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
    entries = {text(entry.key): text(entry.value) for entry in tensor.proto.external_data}
    model, file = tensor.model.document.source, entries.get("location", "")
    source, problem = _find(model, file, read)
    offset, length = entries.get("offset", "0"), entries.get("length", "0")
    unknown = [key for key in entries if key not in _KEYS and not key.startswith("prepacked")]
    if source and unknown:
        problem = f"is described with the key `{unknown[0]}`, which onnxruntime refuses"
    elif source and not (offset.isdecimal() and length.isdecimal() and len(offset + length) < 40):
        problem = f"is read at offset `{offset}` for length `{length}`, which are not both counts"
    elif source:
        length = str(int(length) or tensor.needed or 0)  # 0 means as much as the tensor needs
        if (end := int(offset) + int(length)) > source.size:
            problem = f"has {source.size:,} bytes, but the tensor runs to byte {end:,}"
    tensor.external = External(file, problem)
    if not problem and not (source and _is_beside(model, source)):
        problem = "is outside the model's folder, or a link that leads out of it"
        tensor.external = External(file, problem, _CONFINED_SINCE)
    if problem or not source:
        return None
    tensor.stored = int(length)
    if not wanted or tensor.stored != tensor.needed:
        return None
    with source.open() as stream:
        stream.seek(int(offset))
        return stream.read(int(length))


def _is_beside(model: Source, data: Source) -> bool:
    """In a model cache both files are links, into one folder."""
    folder = str(PurePath(model.path).parent)
    folders = (PurePath(data.resolve(model.path)).parent, PurePath(data.resolve(folder)))
    return any(map(PurePath(data.resolve(data.path)).is_relative_to, folders))


def _find(model: Source, file: str, read: _Read) -> tuple[Source | None, str | None]:
    relative = PurePosixPath(os.path.normpath(file))
    if not file or "\0" in file:
        return None, "is not a file's name"
    if relative.is_absolute() or relative.parts[:1] == ("..",):
        return None, None  # a model is not trusted to say which of the user's files are read
    source = read(os.path.join(os.path.dirname(model.path), relative))  # noqa: PTH118, PTH120
    if source is None:
        return None, "is missing"
    if source.is_lfs_pointer:
        return None, "is a Git LFS pointer; run `git lfs pull`"
    return source, None
