"""Models in protobuf's own two text forms, textproto and JSON."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping

from google.protobuf import json_format, text_format
from onnx import ModelProto

from irlint_grammars.onnx.document import Document, UnreadableError
from irlint_grammars.onnx.written import Part, WrittenDocument, place, valid_text
from irlint_grammars.source import Source, Span

_TOKEN = re.compile(
    r"""\#[^\n]* | (?P<token> (?:(?:"(?:[^"\\]++|\\.)*+"|'(?:[^'\\]++|\\.)*+')(?:\s*+(?=["']))?)+
        | [\w.+-]+ | [{}<>\[\]] )""",
    re.VERBOSE,
)
_LISTS = (
    "attribute", "functions", "graphs", "initializer", "input", "node", "opset_import", "output",
    "sparse_initializer", "tensors", "value_info",
)  # fmt: skip
"""The repeated fields that paths go through."""


def read_textproto(source: Source) -> Document:
    try:
        return TextprotoDocument(source, text_format.Parse(valid_text(source), ModelProto()))
    except text_format.ParseError as error:
        line, column = error.GetLine(), error.GetColumn()
        span = place(source, line, (column or 1) - 1) if line else None
        cause = re.sub(r"^\d+(?::\d+)? : (?:'.*': )?", "", str(error))
        raise UnreadableError(f"syntax error: {_brief(cause)}", span) from None
    except (RecursionError, ValueError) as error:
        raise UnreadableError(f"protobuf cannot read the model: {_brief(error)}") from None


def read_json(source: Source) -> Document:
    try:
        return JsonDocument(
            source, json_format.ParseDict(json.loads(valid_text(source)), ModelProto())
        )
    except json.JSONDecodeError as error:
        span = place(source, error.lineno, error.colno - 1)
        raise UnreadableError(f"syntax error: {_brief(error.msg)}", span) from None
    except (json_format.ParseError, RecursionError, SystemError, TypeError, ValueError) as error:
        raise UnreadableError(f"protobuf cannot read the model: {_brief(error)}") from None


class TextprotoDocument(WrittenDocument):
    def find_spans(self) -> Mapping[str, Span]:
        finder = _Finder(self.source)
        finder.message("")
        return finder.spans

    def write(self, part: Part) -> str:
        return "{\n" + text_format.MessageToString(part, indent=2) + "}"

    def separator(self, field: str) -> str:
        return f"\n{field} "


class JsonDocument(WrittenDocument):
    def find_spans(self) -> Mapping[str, Span]:
        finder = _Finder(self.source)
        next(finder.tokens)  # the outer brace
        finder.message("")
        return finder.spans

    def write(self, part: Part) -> str:
        return json_format.MessageToJson(part, preserving_proto_field_name=True)

    def separator(self, field: str) -> str:
        return ",\n"


class _Finder:
    """Without their colons and commas, the two forms are one. The text is known to be valid."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self.tokens: Iterator[re.Match[str]] = (
            match for match in _TOKEN.finditer(source.text) if match["token"]
        )
        self.spans: dict[str, Span] = {}

    def message(self, prefix: str) -> int:
        """Reads up to the end of a message, and gives that offset."""
        counts: Counter[str] = Counter()
        for key in self.tokens:
            if key[0] in "}>":
                return key.end()
            name = re.sub("[A-Z]", lambda capital: "_" + capital[0].lower(), key[0].strip('"'))
            for value in self._values():
                path = prefix + (f"{name}[{counts[name]}]" if name in _LISTS else name)
                counts[name] += 1
                end = self.message(f"{path}.") if value[0] in "{<" else value.end()
                if path not in self.spans:
                    self.spans[path] = self._source.span(value.start(), end)
        return len(self._source.text)

    def _values(self) -> Iterator[re.Match[str]]:
        first = next(self.tokens)
        if first[0] != "[":
            yield first
            return
        while (value := next(self.tokens))[0] != "]":
            yield value


def _brief(cause: object) -> str:
    text = str(cause).partition("\n")[0][:200].rstrip(".")
    return text[:1].lower() + text[1:]
