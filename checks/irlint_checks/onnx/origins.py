"""The line of the user's Python that made a node, from the stack trace that torch's exporter left.

The trace is only text in a file that may come from anywhere. So it leads to nothing but a Python
file of the model's own project, and no word of it is shown.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from irlint_checks.core.analysis import Workspace
from irlint_checks.core.finding import EXPORTED_HERE, Finding, Location, Related
from irlint_checks.onnx.graph import Model, Node
from irlint_grammars.source import Span

_KEY = "pkg.torch.onnx.stack_trace"
_FRAME = re.compile(r'(?m)^ *File "([^"\n]{1,400})", line (\d{1,7}), in .*\n? *(.*)')
_OLD_FRAME = re.compile(r"(?m)^(.{1,400}\.py)\((\d{1,7})\): ")
"""The older exporter wrote these in the node's `doc_string`, innermost first."""
_INSTALLED = {"site-packages", "dist-packages"}
_MAX_FRAMES = 64


class Frame(NamedTuple):
    path: str
    line: int
    code: str


class Origins:
    def __init__(self, model: Model, workspace: Workspace) -> None:
        self._model, self._workspace = model, workspace
        self._places: dict[Frame, Location | None] = {}

    def added_to(self, finding: Finding) -> Finding:
        node = self._nodes.get(finding.location.node_path or "")
        for frame in list(_frames(node))[:_MAX_FRAMES] if node else ():
            if frame not in self._places:
                self._places[frame] = self._place(frame)
            if place := self._places[frame]:
                return replace(finding, related=(Related(place, EXPORTED_HERE), *finding.related))
        return finding

    @cached_property
    def _nodes(self) -> dict[str, Node]:
        return {node.path: node for node in self._model.nodes}

    def _place(self, frame: Frame) -> Location | None:
        """The model may come from another checkout, so any ending of the path may be the file."""
        parts = re.split(r"[/\\]+", frame.path)
        if _INSTALLED & set(parts):
            return None
        for start in range(len(parts) if frame.code else max(len(parts) - 1, 1)):
            path = self._workspace.python_file(
                self._model.document.source.path, "/".join(parts[start:])
            )
            source = self._workspace.read(path) if path else None
            if source and (span := _span(source.lines, frame)):
                return Location(source.path, span)
        return None


def _frames(node: Node) -> Iterator[Frame]:
    """Innermost first."""
    for entry in node.proto.metadata_props:
        if entry.key == _KEY and isinstance(entry.value, str):
            found = reversed(_FRAME.findall(entry.value))
            yield from (Frame(path, int(line), code.strip()) for path, line, code in found)
    if isinstance(text := node.proto.doc_string, str):
        yield from (Frame(path, int(line), "") for path, line in _OLD_FRAME.findall(text))


def _span(lines: list[str], frame: Frame) -> Span | None:
    """A line that has moved since the export is found by its code, if that is there only once."""
    same = [number for number, text in enumerate(lines, 1) if text.strip() == frame.code]
    is_there = frame.line in same if frame.code else 0 < frame.line <= len(lines)
    if not is_there and (len(same) != 1 or not frame.code):
        return None
    number = frame.line if is_there else same[0]
    text = lines[number - 1].rstrip()
    return Span(number, len(text) - len(text.lstrip()), number, len(text))
