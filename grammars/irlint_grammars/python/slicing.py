"""Cuts a module down to the top-level statements that bear on some places in it."""

from __future__ import annotations

import ast
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable
from weakref import WeakKeyDictionary

from irlint_grammars.python.tree import first_line, parse, words_in
from irlint_grammars.source import Source, Span

_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Import, ast.ImportFrom)


class _Outline:
    """Which top-level statements use and which may change each name."""

    def __init__(self, source: Source) -> None:
        self.statements = parse(source).body
        self.starts = [first_line(statement) for statement in self.statements]
        self.words = [words_in(source, statement) for statement in self.statements]
        self.changes = [_stored(statement) for statement in self.statements]
        pairs = list(zip(self.statements, self.changes, strict=True))
        variables = {
            name for s, names in pairs if not isinstance(s, _DEFINITIONS) for name in names
        }
        self.users: defaultdict[str, list[int]] = defaultdict(list)
        self.changers: defaultdict[str, list[int]] = defaultdict(list)
        for index, statement in enumerate(self.statements):
            if isinstance(statement, ast.Expr):  # such as `sizes.append(4)`
                self.changes[index] |= self.words[index] & variables
            for word in self.words[index]:
                self.users[word].append(index)
            for name in self.changes[index]:
                self.changers[name].append(index)

    def index(self, span: Span) -> int:
        return max(bisect_right(self.starts, span.line) - 1, 0)

    def reached_from(self, seeds: Iterable[int]) -> set[int]:
        return _closure(
            seeds, lambda at: (i for name in self.changes[at] for i in self.users[name])
        )


_outlines: WeakKeyDictionary[Source, _Outline] = WeakKeyDictionary()


def slice_around(source: Source, changed: Iterable[Span], needed: Span) -> Source | None:
    """The same lines with the other statements blanked. None if most of them would stay.

    It keeps whatever a change at the `changed` places can reach, and all that this depends on.
    """
    outline = _outline_of(source)
    if not outline.statements:
        return None
    reached = outline.reached_from(map(outline.index, changed))
    kept = _closure(
        (*reached, outline.index(needed), *outline.changers["*"]),
        lambda index: (i for word in outline.words[index] for i in outline.changers.get(word, ())),
    )
    if 2 * len(kept) > len(outline.statements):
        return None
    lines = [""] * len(source.lines)
    lines[: outline.starts[0] - 1] = source.lines[: outline.starts[0] - 1]
    for index in kept:
        # The comments above a statement may state its values.
        top = min(outline.starts[index] - 1, outline.statements[index - 1].end_lineno or 0)
        end = outline.statements[index].end_lineno
        lines[top:end] = source.lines[top:end]
    return Source.from_text(source.path, "\n".join(lines))


def lines_using(source: Source, names: Iterable[str]) -> set[int]:
    """The lines of the top-level statements that use these names, directly or through others."""
    outline = _outline_of(source)
    reached = outline.reached_from(index for name in names for index in outline.users[name])
    statements = (outline.statements[index] for index in reached)
    return {line for s in statements for line in range(s.lineno, (s.end_lineno or 0) + 1)}


def _outline_of(source: Source) -> _Outline:
    if source not in _outlines:
        _outlines[source] = _Outline(source)
    return _outlines[source]


def _closure(seeds: Iterable[int], step: Callable[[int], Iterable[int]]) -> set[int]:
    found = set(seeds)
    pending = list(found)
    while pending:
        new = set(step(pending.pop())) - found
        found |= new
        pending += new
    return found


def _stored(statement: ast.stmt) -> set[str]:
    """The names that a statement binds, or whose objects it assigns into."""
    if isinstance(statement, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)):
        return {statement.name}
    names = set()
    for node in ast.walk(statement):
        if isinstance(node, ast.alias):
            names.add(node.asname or node.name.partition(".")[0])
        elif isinstance(node, (ast.FunctionDef, ast.ClassDef)):
            names.add(node.name)
        elif isinstance(getattr(node, "ctx", None), ast.Store):
            names |= {inner.id for inner in ast.walk(node) if isinstance(inner, ast.Name)}
    return names
