"""Why the bytes of a Python file or a notebook are not text that Python would read."""

from __future__ import annotations

import json
import re
from typing import NamedTuple

from irlint_grammars.source import Source, Span

NOT_TEXT = re.compile("[\0\ud800-\udfff]")
"""A null, or a byte that did not decode."""
_ESCAPED_BYTES = 0xDC00


class Flaw(NamedTuple):
    """Something that keeps a file, or a part of it, from being read."""

    span: Span
    cause: str


START = Span(1, 0, 1, 1)


def as_meant(source: Source) -> tuple[Source, Flaw | None]:
    """For UTF-16 or UTF-32, as PowerShell's `>` writes: its text, and why Python refuses it."""
    name = json.detect_encoding(source.head)
    if name.startswith("utf-8"):
        return source, None
    legible = Source.from_text(source.path, source.data.decode(name, "replace"))
    return legible, Flaw(START, f"it is in {name.upper()}; save it as UTF-8")


def decoding_flaw(source: Source) -> Flaw | None:
    """The first one, since a file in another encoding has many."""
    if source.declared_encoding not in (None, source.encoding):
        return Flaw(START, f"`{source.declared_encoding}` is no encoding for Python source")
    if not (found := NOT_TEXT.search(source.text)):
        return None
    span = source.span(*found.span())
    if found[0] == "\0":
        return Flaw(span, "Python source cannot hold a null byte")
    byte = ord(found[0]) - _ESCAPED_BYTES
    return Flaw(
        span, f"its byte {byte:#x} is not valid {source.encoding.upper()}; save it as UTF-8"
    )
