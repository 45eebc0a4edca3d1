"""The code cells of a Jupyter notebook as one Python file, and the way back into the JSON."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

from irlint_grammars.source import Source, Span

_TOKEN = re.compile(r'("(?:[^"\\]++|\\.)*+")(?P<key>\s*:)?|[\[\]{}]')
_CHARACTER = re.compile(r"\\ud[89ab]\w\w\\ud[c-f]\w\w|\\u\w{4}|\\.|.", re.IGNORECASE | re.DOTALL)
_MAGIC = re.compile(r"(\s*)(?:%[a-zA-Z%]|![^=])")
_PYTHON_CELL_MAGICS = ("%%time", "%%capture", "%%prun", "%%writefile")
_CELL_DEPTH = 3


class _Line(NamedTuple):
    text: str
    offsets: list[int]
    """Where each character, and then the line's end, stands in the notebook's text."""


class Notebook:
    def __init__(self, source: Source) -> None:
        """Raises ValueError if the file is not a notebook."""
        self._source = source
        try:
            kinds = [cell["cell_type"] for cell in json.loads(source.text)["cells"]]
        except (LookupError, TypeError, RecursionError):
            raise ValueError("it has no list of cells") from None
        self._lines = [
            line
            for kind, strings in zip(kinds, _cell_sources(source.text), strict=False)
            if kind == "code"
            for line in _python_lines(_lines(strings))
        ]
        self.code = Source.from_text(source.path, "\n".join(line.text for line in self._lines))

    def outer_span(self, span: Span) -> Span:
        return self._source.span(self._offset(*span.start), self._offset(*span.end))

    def outer_text(self, text: str) -> str:
        return json.dumps(text, ensure_ascii=False)[1:-1]

    def _offset(self, line: int, column: int) -> int:
        if line > len(self._lines):
            return self._lines[-1].offsets[-1]
        offsets = self._lines[line - 1].offsets
        return offsets[min(column, len(offsets) - 1)]


def _cell_sources(text: str) -> Iterator[list[re.Match[str]]]:
    """For each cell, the JSON strings of its source."""
    keys: list[str] = []
    strings: list[re.Match[str]] = []
    for token in _TOKEN.finditer(text):
        in_cell = len(keys) >= _CELL_DEPTH and keys[0] == '"cells"'
        if token["key"]:
            keys[-1] = token[1]
        elif token[1]:
            if in_cell and keys[_CELL_DEPTH - 1] == '"source"':
                strings.append(token)
        elif token[0] in "[{":
            keys.append("")
        else:
            if in_cell and len(keys) == _CELL_DEPTH:
                yield strings
                strings = []
            keys.pop()


def _lines(strings: list[re.Match[str]]) -> list[_Line]:
    lines = []
    text, offsets = "", list[int]()
    for string in strings:
        for found in _CHARACTER.finditer(string.string, string.start() + 1, string.end() - 1):
            character = json.loads(f'"{found[0]}"') if len(found[0]) > 1 else found[0]
            if character == "\n":
                lines.append(_Line(text, [*offsets, found.start()]))
                text, offsets = "", []
            elif character != "\r":
                text += character
                offsets.append(found.start())
    return [*lines, _Line(text, [*offsets, strings[-1].end() - 1])] if strings else []


def _python_lines(lines: list[_Line]) -> Iterator[_Line]:
    """Without IPython's magics and shell commands."""
    first = lines[0].text if lines else ""
    if first.startswith("%%") and not first.startswith(_PYTHON_CELL_MAGICS):
        return
    for line in lines:
        magic = _MAGIC.match(line.text)
        yield line._replace(text=f"{magic[1]}pass") if magic else line
