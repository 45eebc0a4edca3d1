"""Cuts a module down to the top-level statements that bear on some places in it.

A statement depends on those that may have set a name which it uses. Code that runs at once sees a
name only back to its last plain assignment, so a script that binds `kernel` a hundred times falls
into a hundred parts. The body of a function may run at any time, and depends on every one of them.
"""

from __future__ import annotations

import ast
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from weakref import WeakKeyDictionary

from irlint_grammars.python.index import bound_names, index_of
from irlint_grammars.python.tree import first_line, parse
from irlint_grammars.source import Source, Span

_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_IMPORTS = (ast.Import, ast.ImportFrom)


class _Dependencies:
    """Statements go by their positions in the module, and every list of them is in order."""

    def __init__(self, source: Source) -> None:
        self.statements = parse(source).body
        self.starts = [first_line(statement) for statement in self.statements]
        self._uses = [_used(statement) for statement in self.statements]
        self._changes = [_stored(statement) for statement in self.statements]
        variables = {
            name
            for statement, names in zip(self.statements, self._changes, strict=True)
            if not isinstance(statement, (*_DEFINITIONS, *_IMPORTS))
            for name in names
        }
        self.changers: defaultdict[str, list[int]] = defaultdict(list)
        self._assigners: defaultdict[str, list[int]] = defaultdict(list)
        self._users_now: defaultdict[str, list[int]] = defaultdict(list)
        self._users_later: defaultdict[str, list[int]] = defaultdict(list)
        self._runs_later: set[int] = set()
        for at, statement in enumerate(self.statements):
            if isinstance(statement, ast.Expr):  # such as `sizes.append(4)`
                self._changes[at] |= self._uses[at] & variables
            if isinstance(statement, _DEFINITIONS) or _holds_function(statement):
                self._runs_later.add(at)
            for name in self._uses[at]:
                (self._users_later if at in self._runs_later else self._users_now)[name].append(at)
            for name in self._changes[at]:
                self.changers[name].append(at)
            for name in _plainly_assigned(statement):
                self._assigners[name].append(at)

    def position(self, span: Span) -> int:
        return max(bisect_right(self.starts, span.line) - 1, 0)

    def users(self, at: int) -> Iterator[int]:
        for name in self._changes[at]:
            assigners, users = self._assigners[name], self._users_now[name]
            following = assigners[bisect_right(assigners, at) :][:1] or [len(self.statements)]
            yield from users[bisect_right(users, at) : bisect_right(users, following[0])]
            yield from self._users_later[name]

    def providers(self, at: int) -> Iterator[int]:
        for name in self._uses[at] & self.changers.keys():
            assigners, changers = self._assigners[name], self.changers[name]
            if at in self._runs_later:
                yield from changers
            else:
                earlier = bisect_left(assigners, at)
                first = assigners[earlier - 1] if earlier else 0
                yield from changers[bisect_left(changers, first) : bisect_left(changers, at)]


_known: WeakKeyDictionary[Source, _Dependencies] = WeakKeyDictionary()


def slice_around(source: Source, changed: Iterable[Span], needed: Span) -> Source | None:
    """The same lines with the other statements blanked. None if most of them would stay.

    It keeps whatever a change at the `changed` places can reach, and all that this depends on.
    """
    if source not in _known:
        _known[source] = _Dependencies(source)
    graph = _known[source]
    if not graph.statements:
        return None
    reached = _closure(map(graph.position, changed), graph.users)
    kept = _closure((*reached, graph.position(needed), *graph.changers["*"]), graph.providers)
    if 2 * len(kept) > len(graph.statements):
        return None
    lines = [""] * len(source.lines)
    lines[: graph.starts[0] - 1] = source.lines[: graph.starts[0] - 1]
    for at in kept:
        # The comments above a statement may state its values.
        top = min(graph.starts[at] - 1, graph.statements[at - 1].end_lineno or 0)
        end = graph.statements[at].end_lineno
        lines[top:end] = source.lines[top:end]
    return Source.from_text(source.path, "\n".join(lines))


def _closure(start: Iterable[int], step: Callable[[int], Iterable[int]]) -> set[int]:
    found = set(start)
    pending = list(found)
    while pending:
        new = set(step(pending.pop())) - found
        found |= new
        pending += new
    return found


def _plainly_assigned(statement: ast.stmt) -> list[str]:
    targets = statement.targets if isinstance(statement, ast.Assign) else []
    names = [target.id for target in targets if isinstance(target, ast.Name)]
    return names if len(names) == len(targets) else []


def _used(statement: ast.stmt) -> frozenset[str]:
    plain = isinstance(statement, ast.Assign) and _plainly_assigned(statement)
    index = index_of(statement.value if isinstance(statement, ast.Assign) and plain else statement)
    return index.variables | index.quoted


def _stored(statement: ast.stmt) -> set[str]:
    """The names that a statement binds, or whose objects it assigns into."""
    if isinstance(statement, _DEFINITIONS):
        return {statement.name} | index_of(statement).global_names
    return bound_names([statement]) | index_of(statement).changed


def _holds_function(statement: ast.stmt) -> bool:
    return any(isinstance(node, (*_DEFINITIONS, ast.Lambda)) for node in ast.walk(statement))
