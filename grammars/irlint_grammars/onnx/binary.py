"""Binary models, read and edited without loading their weights."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, BinaryIO

from google.protobuf.message import DecodeError
from onnx import ModelProto, TensorProto

from irlint_grammars.edits import ByteEdit, Edit
from irlint_grammars.onnx import wire
from irlint_grammars.onnx.document import (
    Change,
    Document,
    InsertAfter,
    Move,
    SetNumber,
    UnreadableError,
)
from irlint_grammars.source import Source

SMALL_BYTES = 1024
"""A message up to this size is read whole. Shapes, axes and scalars are among them."""
_MAX_BYTES = 2**31 - 1
_MAX_DEPTH = 100
_FIXED_WIDTH_DATA = ("raw_data", "float_data", "double_data")


def read_binary(source: Source) -> Document:
    if source.size > _MAX_BYTES:
        raise UnreadableError(
            f"the file has {source.size:,} bytes, but protobuf reads less than 2 GiB; "
            "save the weights as external data"
        )
    with source.open() as stream:
        stripper = _Stripper(stream)
        data = stripper.strip(ModelProto.DESCRIPTOR, "", 0, source.size)
    try:
        return BinaryDocument(source, ModelProto.FromString(data), stripper.skipped)
    except DecodeError:
        raise UnreadableError("the model is corrupt: protobuf cannot parse it") from None


class BinaryDocument(Document):
    def span(self, path: str) -> None:
        return None

    def edits(self, changes: Sequence[Change]) -> tuple[Edit, ...]:
        with self.source.open() as stream:
            index = _Index(stream, self.source.size)
            edits = []
            growth: Counter[str] = Counter()
            for change in changes:
                if (splice := _splice(index, change)) is None:
                    return ()
                edits.append(ByteEdit(self.source.path, *splice))
                growth[_parent(change.path)] += len(splice[2]) - (splice[1] - splice[0])
            # Each message starts with its length, and so does the one around it.
            while path := max(growth, key=len, default=""):
                field, extra = index.find(path), growth.pop(path)
                assert field is not None, "a part of it was found"
                if extra:
                    length = wire.varint(field.end - field.payload + extra)
                    edits.append(ByteEdit(self.source.path, field.after_tag, field.payload, length))
                    growth[_parent(path)] += extra + len(length) - (field.payload - field.after_tag)
        return tuple(edits)


class _Stripper:
    """Copies a message without the data of its large tensors."""

    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream
        self._counts: Counter[tuple[str, int]] = Counter()
        self.skipped: dict[str, int | None] = {}

    def strip(self, kind: Any, path: str, start: int, end: int) -> bytes:
        if path.count(".") > _MAX_DEPTH:
            raise UnreadableError("the model nests its graphs deeper than protobuf reads")
        if kind is TensorProto.DESCRIPTOR:
            return b"".join(self._strip_tensor(path, start, end))
        parts = []
        for field in wire.fields(self._stream, start, end):
            self._counts[path, field.number] += 1
            large = field.end - field.payload > SMALL_BYTES
            declared = kind.fields_by_number.get(field.number) if large else None
            if declared and declared.message_type:
                inner = _child(path, declared, self._counts[path, field.number] - 1)
                payload = self.strip(declared.message_type, inner, field.payload, field.end)
                parts.append(wire.sized(field.number, payload))
            elif declared or not large:
                parts.append(wire.read_range(self._stream, field.start, field.end))
        return b"".join(parts)

    def _strip_tensor(self, path: str, start: int, end: int) -> Iterator[bytes]:
        size, small_data, says_length = 0, [], True
        for field in wire.fields(self._stream, start, end):
            declared = TensorProto.DESCRIPTOR.fields_by_number.get(field.number)
            if declared and declared.name.endswith("_data") and not declared.message_type:
                size += field.end - (field.payload if field.kind != wire.VARINT else field.start)
                says_length &= declared.name in _FIXED_WIDTH_DATA
                if size <= SMALL_BYTES:
                    small_data.append(wire.read_range(self._stream, field.start, field.end))
            elif declared:
                yield wire.read_range(self._stream, field.start, field.end)
        if size <= SMALL_BYTES:
            yield from small_data
        else:
            self.skipped[path] = size if says_length else None


class _Index:
    """Finds parts in the file, walking each message at most once."""

    def __init__(self, stream: BinaryIO, size: int) -> None:
        self.stream = stream
        self._found: dict[str, tuple[wire.Field, Any]] = {
            "": (wire.Field(0, wire.SIZED, 0, 0, 0, size), ModelProto.DESCRIPTOR)
        }
        self._walked: set[str] = set()

    def find(self, path: str) -> wire.Field | None:
        parent = _parent(path)
        if path and parent not in self._walked and self.find(parent):
            self._walked.add(parent)
            around, kind = self._found[parent]
            counts: dict[int, int] = defaultdict(int)
            for field in wire.fields(self.stream, around.payload, around.end):
                if declared := kind.fields_by_number.get(field.number):
                    child = _child(parent, declared, counts[field.number])
                    self._found[child] = field, declared.message_type
                    counts[field.number] += 1
        return self._found[path][0] if path in self._found else None


def _splice(index: _Index, change: Change) -> tuple[int, int, bytes] | None:
    field = index.find(change.path)
    if field is None:
        return None
    if isinstance(change, SetNumber):
        return field.after_tag, field.end, wire.varint(change.number)
    if isinstance(change, Move):
        moved = index.find(change.origin)
        if moved is None:
            return None
        return field.start, field.end, wire.read_range(index.stream, moved.start, moved.end)
    data = b"".join(wire.sized(field.number, part.SerializeToString()) for part in change.parts)
    return field.end if isinstance(change, InsertAfter) else field.start, field.end, data


def _child(path: str, declared: Any, index: int) -> str:
    step = f"{declared.name}[{index}]" if declared.is_repeated else declared.name
    return f"{path}.{step}" if path else step


def _parent(path: str) -> str:
    return path.rpartition(".")[0]
