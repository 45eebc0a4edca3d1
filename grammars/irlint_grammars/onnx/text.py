"""Models in ONNX's text syntax. `onnx.parser` gives the content, and our grammar the spans."""

from __future__ import annotations

import re
from collections.abc import Mapping

from onnx import NodeProto, parser

from irlint_grammars.onnx import printer
from irlint_grammars.onnx.document import Document, UnreadableError
from irlint_grammars.onnx.written import Part, WrittenDocument, place, valid_text
from irlint_grammars.source import Source, Span

_POSITION = re.compile(r"line: (\d+) column: (\d+)")


def read_text(source: Source) -> Document:
    try:
        return TextDocument(source, parser.parse_model(valid_text(source)))
    except parser.ParseError as error:
        said = error.args[0]
        raise _syntax_error(
            source, said if isinstance(said, str) else source.decode(said)
        ) from None


class TextDocument(WrittenDocument):
    def find_spans(self) -> Mapping[str, Span]:
        try:
            from irlint_grammars.onnx.text_spans import find_spans
        except ImportError:  # installed where there was no C compiler
            return {}
        return find_spans(self.source)

    def write(self, part: Part) -> str:
        return printer.node_text(part) if isinstance(part, NodeProto) else printer.value_text(part)

    def separator(self, field: str) -> str:
        return "\n" if field == "node" else ", "


def _syntax_error(source: Source, said: str) -> UnreadableError:
    cause = said.strip().rpartition("\n")[2].rstrip(".")
    cause = re.sub(r"Expected character (.) not found", r"expected `\1`", cause)
    span = None
    if position := _POSITION.search(said):
        line = min(int(position[1]), len(source.lines))
        span = place(source, line, source.column(line, int(position[2]) - 1))
    return UnreadableError(f"syntax error: {cause[:1].lower()}{cause[1:]}", span)
