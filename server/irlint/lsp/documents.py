"""A file as the editor holds it: in one buffer, or for a notebook in one for each cell."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from urllib.parse import unquote, urlsplit

from lsprotocol import types
from pygls.uris import to_fs_path

from irlint.lsp.buffers import Buffer, Move
from irlint.lsp.cells import Cells
from irlint.lsp.worker import MAX_CHARACTERS
from irlint.project.files import absolute
from irlint.project.schedule import is_python
from irlint_grammars.python.notebook import is_notebook
from irlint_grammars.python.recovery import statement_start
from irlint_grammars.source import Source

MODEL_SCHEME = "irlint-model"
"""Stands for `file` in the address of a binary model's text."""

_SUFFIXES = {"python": ".py", "onnx-text": ".onnxtxt", "onnx_text": ".onnxtxt"}
_TOP_LEVEL = re.compile(r"[\w@]")
_LONGEST_STATEMENT = 200
"""In lines, as far as typing is concerned."""


def path_of(uri: str, language: str = "", root: str | None = None) -> Path:
    """A document that has no file yet is checked as if it stood in the workspace's folder."""
    scheme, _, rest = uri.partition(":")
    if scheme in ("file", MODEL_SCHEME) and (path := to_fs_path(f"file:{rest}")):
        # jupytext shows a notebook as a script, under the notebook's name.
        return absolute(path + ".py" * (language == "python" and is_notebook(path)))
    name = Path(unquote(urlsplit(uri).path)).name or "untitled"
    return absolute(Path(root or "") / f"{name}{_SUFFIXES.get(language, '')}")


class Document:
    def __init__(
        self, uri: str, path: Path, items: Iterable[types.TextDocumentItem], encoding: str
    ) -> None:
        self.uri, self.path = uri, str(path)
        self.is_view = uri.startswith(f"{MODEL_SCHEME}:") or path.suffix == ".onnx"
        """It shows a binary model as text. What is checked is the file on disk."""
        self.buffers = {item.uri: Buffer(item, encoding) for item in items}
        self.revision = 0
        self._encoding = encoding
        self._arranged: list[types.NotebookCell] = []

    @property
    def size(self) -> int:
        return sum(buffer.size for buffer in self.buffers.values())

    @property
    def too_large(self) -> bool:
        return self.size > MAX_CHARACTERS

    @cached_property
    def cells(self) -> Cells | None:
        own = (each for each in self._arranged if each.document in self.buffers)
        pairs = [(self.buffers[each.document], _tags(each.metadata)) for each in own]
        return Cells(self.path, pairs) if pairs else None

    @cached_property
    def source(self) -> Source:
        """The same object until the text changes. Of a text too large, only enough to know it."""
        if self.cells:
            return self.cells.source
        lines = self.buffers[self.uri].lines if self.uri in self.buffers else ['{"cells": []}']
        text = "".join(lines[:8] if self.too_large else lines)
        return Source.from_text(self.path, text[:MAX_CHARACTERS])

    def change(
        self, uri: str, version: int, changes: Sequence[types.TextDocumentContentChangeEvent]
    ) -> list[Move]:
        self._outdate()
        return self.buffers[uri].change(version, changes)

    def arrange(self, change: types.NotebookDocumentCellChanges) -> None:
        """Takes in all that has changed about a notebook but the text of its cells."""
        self._outdate()
        if structure := change.structure:
            start = structure.array.start
            self._arranged[start : start + structure.array.delete_count] = (
                structure.array.cells or ()
            )
            for closed in structure.did_close or ():
                self.buffers.pop(closed.uri, None)
            self.buffers |= {i.uri: Buffer(i, self._encoding) for i in structure.did_open or ()}
        newer = {cell.document: cell for cell in change.data or ()}
        self._arranged = [newer.get(cell.document, cell) for cell in self._arranged]

    def statement_at(self, uri: str, line: int) -> int:
        """The line on which it starts. In other languages than Python, each line is one."""
        if not is_python(self.path):
            return line
        first = max(line - _LONGEST_STATEMENT, 0)
        lines = [each.rstrip("\r\n") for each in self.buffers[uri].lines[first : line + 1]]
        return first + statement_start(lines, len(lines) - 1)

    def unfinished(self, uri: str, line: int) -> types.Location | None:
        """The top-level definition up to a line, unless that is a `return`."""
        if not is_python(self.path):
            return None
        lines = self.buffers[uri].lines[: line + 1]
        code = (each for each in reversed(lines) if each.strip())
        if next(code, "").split()[:1] == ["return"]:
            return None
        starts = (n for n in reversed(range(len(lines))) if _TOP_LEVEL.match(lines[n]))
        ends = types.Position(next(starts, 0), 0), types.Position(line + 1, 0)
        return types.Location(uri, types.Range(*ends))

    def _outdate(self) -> None:
        self.revision += 1
        for name in ("cells", "source"):
            vars(self).pop(name, None)


def _tags(metadata: object) -> list[str]:
    """VS Code keeps the cell's own metadata inside its own."""
    match metadata:
        case {"tags": list(tags)} | {"metadata": {"tags": list(tags)}}:
            return [tag for tag in tags if isinstance(tag, str)]
    return []
