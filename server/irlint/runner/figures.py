"""Puts what the compiler found out about an accepted kernel on the lines that it concerns."""

from __future__ import annotations

import ast
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from irlint.runner.bundle import parse
from irlint.runner.dispatch import Reply
from irlint.runner.places import line_of
from irlint.runner.results import speaker, values_of
from irlint_checks.core.facts import Note, NoteKind
from irlint_checks.core.finding import Finding, Location, Severity
from irlint_checks.core.hardware import blocks_per_multiprocessor, find_target
from irlint_checks.core.wording import counted, listing, size
from irlint_checks.python.units import written_units
from irlint_grammars.python.tree import span_of

_POINTER = re.compile(r"(?P<text>[^\n]*)\n\s*--> (?P<file>.+?):(?P<line>\d+)(?::\d+)?")
_ITEM = re.compile(r"\[\d+\] (.*`.*)")
_NAME = re.compile(r"`(\w+)`")
_GENERATED = re.compile(r"loop over `(vec\w*)`")
"""The compiler also warns of loops that it has made itself."""


def kernels_of(whole: Reply) -> Iterator[Compiled]:
    """Those in the job's own file, each once."""
    seen = set()
    for part in sorted(whole.parts, key=lambda each: each.instance is None):
        for found in (each for each in part.outcome.found if "source" in each):
            kernel = Compiled(part, found)
            if kernel.function and (key := found["kernel"] or found["source"]) not in seen:
                seen.add(key)
                yield kernel


@dataclass
class Compiled:
    reply: Reply
    found: dict[str, Any]
    """As the agent's `tilelang_figures` has it."""

    @property
    def source(self) -> str:
        return str(self.found["source"])

    @cached_property
    def function(self) -> ast.FunctionDef | None:
        job, inside = self.reply.job, self.found["inside"]
        if inside and inside[0] != job.bundle.name(job.source.path):
            return None
        nodes = ast.walk(tree) if (tree := parse(job.source)) else ()
        functions = [node for node in nodes if isinstance(node, ast.FunctionDef)]
        named = [each for each in functions if each.name == self.found["function"]]
        around = [each for each in named if inside and inside[1] <= (each.end_lineno or 0)]
        first = min(around, key=lambda each: each.lineno, default=None)
        return first or (named[0] if len(named) == 1 else None)

    @cached_property
    def location(self) -> Location:
        """Of its `T.Kernel`, where irlint's own lens stands."""
        assert self.function is not None
        source = self.reply.job.source
        own = [unit.node for unit in written_units(source) if self._holds(unit.node.lineno)]
        return self._at(own[0]) if own else line_of(source, self.function.lineno)

    def findings(self) -> Iterator[Finding]:
        said = [pair for text in self.found["warnings"] for pair in self._warnings(text)]
        rows = [("compiler-warning", *pair) for pair in dict.fromkeys(said)]
        if spilled := self.found.get("spilled"):
            registers = self.found.get("registers")
            text = (
                f"each thread spills {spilled:,} bytes to memory, beyond its {registers} registers"
            )
            rows.append(("register-spill", self._largest_fragment() or self.location, text))
        for name, at, text in rows:
            message, related = f"{text} ({speaker(self.reply)})", tuple(values_of(self.reply, at))
            yield Finding(f"tilelang/{name}", Severity.WARNING, message, at, related)

    def notes(self) -> Iterator[Note]:
        for name, layout in self.found["layouts"].items():
            if at := self._allocation(name):
                copies = f", in {layout['copies']} copies" * (layout["copies"] > 1)
                count = counted(math.prod(layout["shape"]), "value")
                owner = f"with indices i, j and so on, `{name}` is in thread {layout['thread']}"
                yield Note(NoteKind.HINT, at, f"{count} per thread{copies}")
                yield Note(NoteKind.HOVER, at, owner)
        assert self.function is not None
        for node in ast.walk(self.function):
            match node:
                case ast.Subscript(ast.Name(name)) if widths := self.found["vectors"].get(name):
                    noun = "element" if widths == [1] else "elements"
                    text = f"{listing(map(str, widths), 'or')} {noun} per access"
                    yield Note(NoteKind.HINT, self._at(node), text)

    @property
    def load(self) -> tuple[int, int]:
        """Higher for an instance that is worse off."""
        shared = max((each[1] for each in self.found["launches"]), default=0)
        return self.found.get("spilled") or 0, shared

    def summary(self) -> str:
        found, target = self.found, find_target(self.found["target"])
        threads, shared = max(map(tuple, found["launches"]), default=(0, 0))
        parts = [f"compiled for {found['target']}", f"{size(shared)} shared" if shared else ""]
        if registers := found.get("registers"):
            parts.append(counted(registers, "register"))
            parts.append(f"{found['spilled']:,} bytes spilled" if found.get("spilled") else "")
            if blocks := target and blocks_per_multiprocessor(target, threads, registers, shared):
                parts.append(f"{counted(blocks, 'block')} per SM")
        return " · ".join(filter(None, parts))

    def _warnings(self, text: str) -> Iterator[tuple[Location, str]]:
        """One warning may list several places."""
        job, headline = self.reply.job, text.partition("\n")[0].strip()
        for match in _POINTER.finditer(text):
            item = re.sub(r"^\s*\[\d+\] ", "", match["text"]).strip()
            is_own = match["file"].endswith(job.bundle.name(job.source.path))
            at = line_of(job.source, int(match["line"])) if is_own else self.location
            yield at, item if _NAME.search(item) else headline
        headline = next(iter(_ITEM.findall(text)), headline)
        names = _NAME.findall(headline)
        if "-->" not in text and not _GENERATED.search(headline):
            yield next(filter(None, map(self._allocation, names)), self.location), headline[:300]

    def _largest_fragment(self) -> Location | None:
        layouts = self.found["layouts"]
        name = max(layouts, key=lambda each: math.prod(layouts[each]["shape"]), default="")
        return self._allocation(name)

    def _allocation(self, name: str) -> Location | None:
        assert self.function is not None
        for node in ast.walk(self.function):
            match node:
                case ast.Assign([ast.Name(target)], ast.Call() as call) if target == name:
                    return self._at(call)
        return None

    def _holds(self, line: int) -> bool:
        assert self.function is not None
        return self.function.lineno <= line <= (self.function.end_lineno or 0)

    def _at(self, node: ast.AST) -> Location:
        source = self.reply.job.source
        return Location(source.path, span_of(source, node))
