"""Protobuf's wire format, walked without reading the payloads."""

from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

from irlint_grammars.onnx.document import UnreadableError

VARINT, SIZED = 0, 2
_FIXED_SIZES = {1: 8, 5: 4}


class Field(NamedTuple):
    """The tag is at `start`, the length or number at `after_tag`, and the payload at `payload`."""

    number: int
    kind: int
    start: int
    after_tag: int
    payload: int
    end: int


def fields(stream: BinaryIO, start: int, end: int) -> Iterator[Field]:
    """The fields of the message between two offsets. The caller may move the stream."""
    while start < end:
        stream.seek(start)
        head = stream.read(20)
        tag, tag_size = _read_varint(head, 0, start)
        number, kind = tag >> 3, tag & 7
        if not number or kind not in (VARINT, SIZED, *_FIXED_SIZES):
            raise corrupt(start)
        if kind in _FIXED_SIZES:
            head_size, length = tag_size, _FIXED_SIZES[kind]
        else:
            value, head_size = _read_varint(head, tag_size, start)
            length = value if kind == SIZED else 0
        stop = start + head_size + length
        if stop > end:
            raise corrupt(start) if end < stream.seek(0, 2) else _cut_short(end, stop)
        yield Field(number, kind, start, start + tag_size, start + head_size, stop)
        start = stop


def read_range(stream: BinaryIO, start: int, end: int) -> bytes:
    stream.seek(start)
    return stream.read(end - start)


def varint(number: int) -> bytes:
    data = bytearray()
    while number > 0x7F:
        data.append(number & 0x7F | 0x80)
        number >>= 7
    return bytes((*data, number))


def sized(number: int, payload: bytes) -> bytes:
    """A whole field that holds a message."""
    return varint(number << 3 | SIZED) + varint(len(payload)) + payload


def corrupt(offset: int) -> UnreadableError:
    return UnreadableError(f"the model is corrupt: it is not valid protobuf at byte {offset:,}")


def _cut_short(size: int, needed: int) -> UnreadableError:
    cause = f"it has {size:,} bytes, but its content runs to byte {needed:,}"
    return UnreadableError(f"the model is cut short or corrupt: {cause}")


def _read_varint(data: bytes, index: int, offset: int) -> tuple[int, int]:
    """The number at an index, and the index after it."""
    value = shift = 0
    for byte in data[index : index + 10]:
        value |= (byte & 0x7F) << shift
        shift += 7
        if byte < 0x80:
            return value, index + shift // 7
    raise corrupt(offset)
