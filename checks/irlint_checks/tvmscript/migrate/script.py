"""A script that is being migrated: what its names stand for, and the changes so far."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from irlint_checks.core.finding import Location
from irlint_checks.core.migration import Leftover
from irlint_checks.tvmscript import names
from irlint_grammars.edits import TextEdit
from irlint_grammars.python.tree import span_of
from irlint_grammars.source import Source, Span

_PRINTED_IMPORT = re.compile(r"# from tvm\.script import (\w+) as (\w+)\s*")
_BUILDER = re.compile(r"^tvm\.script\.ir_builder\.(tirx?|relax)\b")
_OLD_DIALECT = re.compile(r"tvm\.script\.(parser\.)?tir\b")


class Import(NamedTuple):
    dotted: str
    statement: ast.Import | ast.ImportFrom | None
    """None in the comments of a dump."""


class Script:
    def __init__(self, source: Source, body: list[ast.stmt], release: int) -> None:
        self.source = source
        self.release = release
        self.edits: list[TextEdit] = []
        self._taken: dict[int, list[Span]] = {}
        self.leftovers: list[Leftover] = []
        self.settled: set[ast.AST] = set()
        """Dotted names that a rewrite of the call around them has dealt with."""
        self.nodes = list(ast.walk(ast.Module(body, [])))
        self.guarded = {
            statement
            for node in self.nodes
            if isinstance(node, ast.Try) and node.handlers
            for block in (node.body, *(handler.body for handler in node.handlers))
            for statement in block
        }
        self.imports: dict[str, Import] = {}
        """What each name that comes from TVM stands for."""
        self.printed: list[tuple[Span, str]] = []
        self._read_imports()
        self._shadowed = set(self._local_uses())

    def _read_imports(self) -> None:
        for node in self.nodes:
            if isinstance(node, (ast.Import, ast.ImportFrom)):
                for alias, dotted in imported(node):
                    plain = isinstance(node, ast.Import) and not alias.asname
                    name = "tvm" if plain else alias.asname or alias.name
                    self.imports.setdefault(name, Import("tvm" if plain else dotted, node))
        for number, line in enumerate(self.source.lines, 1):
            if printed := _PRINTED_IMPORT.fullmatch(line):
                dotted = f"tvm.script.{printed[1]}"
                self.imports.setdefault(printed[2], Import(dotted, None))
                self.printed.append(
                    (Span(number, printed.start(1), number, printed.end(1)), dotted)
                )

    def _local_uses(self) -> Iterator[ast.AST]:
        """Names in functions that have a variable of their own by the name of an import."""
        for function in (node for node in self.nodes if isinstance(node, ast.FunctionDef)):
            inside = [node for statement in function.body for node in ast.walk(statement)]
            own = {parameter.arg for parameter in function.args.args}
            own |= {
                n.id for n in inside if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)
            }
            if hidden := own & self.imports.keys():
                yield from (n for n in inside if isinstance(n, ast.Name) and n.id in hidden)

    def dotted(self, node: ast.AST | None) -> str | None:
        """The full name that an expression spells, if it is one of TVM's."""
        if isinstance(node, ast.Attribute):
            owner = self.dotted(node.value)
            return owner and f"{owner}.{node.attr}"
        if isinstance(node, ast.Name) and node.id in self.imports and node not in self._shadowed:
            return self.imports[node.id].dotted
        return None

    def meaning(self, node: ast.AST | None) -> str:
        """`T.serial` for a call of it or for the name itself. Empty for anything else."""
        dotted = self.dotted(node.func if isinstance(node, ast.Call) else node)
        return names.canonical(as_script(dotted)) if dotted else ""

    def is_old(self, node: ast.AST) -> bool:
        """Whether a name comes from the dialect of 0.23 and before."""
        dotted = self.dotted(node.func if isinstance(node, ast.Call) else node)
        return bool(_OLD_DIALECT.match(as_script(dotted or "")))

    def text(self, node: ast.AST) -> str:
        return self.source.excerpt(span_of(self.source, node))

    def location(self, node: ast.AST) -> Location:
        return Location(self.source.path, span_of(self.source, node))

    def replace(self, node: ast.AST, text: str) -> None:
        self.add([TextEdit(self.source.path, span_of(self.source, node), text)])

    def add(self, edits: Iterable[TextEdit]) -> None:
        """Takes edits that belong together, unless they touch text that is already replaced."""
        edits = list(edits)
        lines = [line for edit in edits for line in range(edit.span.line, edit.span.end_line + 1)]
        taken = [span for line in lines for span in self._taken.get(line, ())]
        if not any(a.start < e.span.end and e.span.start < a.end for a in taken for e in edits):
            self.edits += edits
            for span in (edit.span for edit in edits):
                for line in range(span.line, span.end_line + 1):
                    self._taken.setdefault(line, []).append(span)

    def leave(self, node: ast.AST, reason: str) -> None:
        self.leftovers.append(Leftover(self.location(node), reason))

    def indent(self, statement: ast.stmt) -> str | None:
        """None if something else stands before it on its line."""
        span = span_of(self.source, statement)
        text = self.source.lines[span.line - 1][: span.column]
        return None if text.strip() else text


def imported(node: ast.Import | ast.ImportFrom) -> Iterator[tuple[ast.alias, str]]:
    """The names that a statement takes from TVM."""
    if isinstance(node, ast.ImportFrom) and node.level:
        return
    for alias in node.names:
        dotted = f"{node.module}.{alias.name}" if isinstance(node, ast.ImportFrom) else alias.name
        if dotted.partition(".")[0] == "tvm":
            yield alias, dotted


def as_script(dotted: str) -> str:
    """The imperative builder has the script's names, and they changed with them."""
    return _BUILDER.sub(r"tvm.script.\1", dotted)
