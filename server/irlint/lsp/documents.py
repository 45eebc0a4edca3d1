"""The text of an open document.

pygls's own copy also ends lines at a form feed or U+2028, so later edits land on the wrong line.
"""

from __future__ import annotations

import re
from pathlib import Path
from urllib.parse import unquote, urlsplit

from lsprotocol import types
from pygls.uris import to_fs_path

from irlint.lsp.positions import to_column
from irlint.project.files import absolute
from irlint_grammars.source import Source

MODEL_SCHEME = "irlint-model"
"""Stands for `file` in the address of a binary model's text."""
MAX_CHARACTERS = 32 << 20

_AFTER_LINE_END = re.compile(r"(?<=\n)|(?<=\r)(?!\n)")
_ENDS_IN_NAME = re.compile(r"[^\W\d]\w*\Z")
_SUFFIXES = {"python": ".py", "onnx-text": ".onnxtxt", "onnx_text": ".onnxtxt"}


def path_of(uri: str, language: str = "", root: str | None = None) -> Path:
    """A document that has no file yet is checked as if it stood in the workspace's folder."""
    scheme, _, rest = uri.partition(":")
    if scheme in ("file", MODEL_SCHEME) and (path := to_fs_path(f"file:{rest}")):
        return absolute(path)
    name = Path(unquote(urlsplit(uri).path)).name or "untitled"
    return absolute(Path(root or "") / f"{name}{_SUFFIXES.get(language, '')}")


def split_lines(text: str) -> list[str]:
    """Lines with their ends. The last has none, and may be empty."""
    if "\r" in text:
        return _AFTER_LINE_END.split(text)
    *ended, last = text.split("\n")
    return [*(line + "\n" for line in ended), last]


class Document:
    def __init__(self, item: types.TextDocumentItem, encoding: str, root: str | None) -> None:
        self.uri = item.uri
        self.version = item.version
        self.path = str(path_of(item.uri, item.language_id, root))
        self.is_view = item.uri.startswith(f"{MODEL_SCHEME}:") or self.path.endswith(".onnx")
        """It shows a binary model as text. What is checked is the file on disk."""
        self._encoding = encoding
        self._lines = split_lines(item.text)
        self._source: Source | None = None
        self.size = len(item.text)
        self.typing_at: tuple[int, int] | None = None
        """The line and column after the last edit, if that added one character to a name."""

    @property
    def too_large(self) -> bool:
        return self.size > MAX_CHARACTERS

    @property
    def source(self) -> Source:
        """The same object until the text changes. Of a text too large, only enough to know it."""
        if self._source is None:
            lines = self._lines[:8] if self.too_large else self._lines
            self._source = Source.from_text(self.path, "".join(lines)[:MAX_CHARACTERS])
        return self._source

    def change(self, params: types.DidChangeTextDocumentParams) -> None:
        for change in params.content_changes:
            self.typing_at = None
            if isinstance(change, types.TextDocumentContentChangePartial):
                self._replace(change.range, change.text)
            else:
                self._lines = split_lines(change.text)
        self.version = params.text_document.version
        self.size = sum(map(len, self._lines))
        self._source = None

    def _replace(self, extent: types.Range, text: str) -> None:
        lines = self._lines
        (first, start), (last, end) = sorted(map(self._point, (extent.start, extent.end)))
        # The line above is split again too, as its carriage return may gain a line feed.
        above = max(first - 1, 0)
        before = "".join(lines[above:first]) + lines[first][:start]
        new = split_lines(before + text + lines[last][end:])
        lines[above : last + 1] = new if last == len(lines) - 1 else new[:-1]
        if len(text) == 1 and _ENDS_IN_NAME.search((before + text)[-80:]):
            self.typing_at = first + 1, start + 1

    def _point(self, position: types.Position) -> tuple[int, int]:
        if position.line >= len(self._lines):
            return len(self._lines) - 1, len(self._lines[-1])
        line = self._lines[position.line].rstrip("\r\n")
        return position.line, to_column(line, position.character, self._encoding)
