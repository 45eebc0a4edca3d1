"""The code cells of a Jupyter notebook as one Python file, and the way back into the JSON."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Any

from irlint_grammars.edits import TextEdit
from irlint_grammars.python.magics import Line, Session
from irlint_grammars.source import Source, Span

_TOKEN = re.compile(r'("(?:[^"\\]++|\\.)*+")(?P<key>\s*:)?|[\[\]{}]')
_CHARACTER = re.compile(r"\\ud[89ab]\w\w\\ud[c-f]\w\w|\\u\w{4}|\\.|.", re.IGNORECASE | re.DOTALL)
_CELL_DEPTH = 3


class Notebook:
    def __init__(self, source: Source) -> None:
        """Raises ValueError if the file is not a notebook: JSONDecodeError if it is not JSON."""
        self._source = source
        try:
            content = json.loads(source.text)
            runs = [_is_meant_to_run(cell) for cell in content["cells"]]
            language = content.get("metadata", {}).get("kernelspec", {}).get("language", "python")
        except (LookupError, TypeError, AttributeError, RecursionError):
            raise ValueError("it has no list of cells, as notebook format 4 has") from None
        session = Session()
        for is_code, strings in zip(runs, _cell_sources(source.text), strict=False):
            if is_code and "python" in str(language).lower():
                session.run_cell(_lines(strings))
        self._lines = session.lines
        self.code = Source.from_text(source.path, "\n".join(line.text for line in self._lines))

    def can_take(self, edit: TextEdit) -> bool:
        """Lines cannot be added or removed where the code is only a part of the cell's line."""
        first, last = edit.span.line, edit.span.end_line
        within_a_line = first == last and "\n" not in edit.text
        return within_a_line or all(line.verbatim for line in self._lines[first - 1 : last])

    def outer_span(self, span: Span) -> Span:
        return self._source.span(self._offset(*span.start), self._offset(*span.end))

    def outer_edit(self, edit: TextEdit) -> TextEdit:
        text = json.dumps(edit.text, ensure_ascii=False)[1:-1]
        return TextEdit(edit.path, self.outer_span(edit.span), text)

    def _offset(self, line: int, column: int) -> int:
        if line > len(self._lines):
            return self._lines[-1].offsets[-1]
        offsets = self._lines[line - 1].offsets
        return offsets[min(column, len(offsets) - 1)]


def is_notebook(path: str) -> bool:
    return path.lower().endswith(".ipynb")


def quoted_code(source: Source) -> Source:
    """Each JSON string on a line, which shows what a notebook that does not load would import."""
    strings = (token[1][1:-1] for token in _TOKEN.finditer(source.text) if token[1])
    return Source.from_text(
        source.path, "\n".join(strings).replace("\\n", "\n").replace('\\"', '"')
    )


def _is_meant_to_run(cell: Any) -> bool:
    """nbconvert and nbval expect a cell with this tag to fail."""
    tags = cell.get("metadata", {}).get("tags", ())
    return cell["cell_type"] == "code" and "raises-exception" not in tags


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


def _lines(strings: list[re.Match[str]]) -> list[Line]:
    lines = []
    text, offsets = "", list[int]()
    for string in strings:
        for found in _CHARACTER.finditer(string.string, string.start() + 1, string.end() - 1):
            character = json.loads(f'"{found[0]}"') if len(found[0]) > 1 else found[0]
            if character == "\n":
                lines.append(Line(text, [*offsets, found.start()]))
                text, offsets = "", []
            elif character != "\r":
                text += character
                offsets.append(found.start())
    return [*lines, Line(text, [*offsets, strings[-1].end() - 1])] if strings else []
