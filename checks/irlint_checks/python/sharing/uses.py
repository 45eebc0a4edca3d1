"""Finds everything that a written value feeds, so that a fix knows whom it would affect.

Evaluation sees only the paths that it takes, so this follows the syntax: from an expression through
variables, tuples, dicts, defaults, arguments and imports, to the places where the value is used.
Each step carries a *route*, the items and attributes that lead from the expression in hand to the
value. Wherever the value goes on in a way that is not understood, that place counts as a use.
"""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator
from pathlib import PurePath
from typing import NamedTuple

from irlint_checks.core.analysis import Workspace
from irlint_checks.evaluator.site import Site
from irlint_checks.python.sharing.names import (
    Argument,
    Names,
    Variable,
    defaults_of,
    names_in,
    parameter_for,
)
from irlint_grammars.python.notebook import Notebook, is_notebook, quoted_code
from irlint_grammars.source import Source

MAX_STEPS = 2000
MAX_FILES = 200
PLAIN_DECORATORS = ("functools.cache", "functools.lru_cache", "tilelang.jit")
"""These hand their function's arguments on as they are."""


class Use(NamedTuple):
    names: Names
    node: ast.AST
    exact: bool = True
    """The node is the value itself. If not, it holds the value, or is where track was lost."""

    @property
    def argument(self) -> Argument | None:
        return self.names.argument(self.node) if self.exact else None


class _Attribute(NamedTuple):
    name: str


_Route = tuple[object, ...]


class _Step(NamedTuple):
    names: Names
    holder: ast.AST | Variable
    route: _Route


def feeds_only(site: Site, is_harmless: Callable[[Argument], bool]) -> bool:
    """Whether a value is used for nothing but arguments of which a change does no harm."""
    if site.module.in_comment(site.node):
        return False
    return all((found := use.argument) and is_harmless(found) for use in Tracer.at(site).of(site))


class Tracer:
    def __init__(self, workspace: Workspace, *open_files: Source) -> None:
        """`open_files` stand in for what the workspace has, which may be a notebook or nothing."""
        self._workspace = workspace
        self._open = {source.path: source for source in open_files}

    @classmethod
    def at(cls, site: Site) -> Tracer:
        main = site.evaluator.main or site.module
        return cls(site.evaluator.workspace, main.source, site.module.source)

    def of(self, site: Site) -> Iterator[Use]:
        return self.uses(names_in(site.module.source), site.node)

    def uses(self, names: Names, start: ast.AST | Variable) -> Iterator[Use]:
        pending, seen, files = [_Step(names, start, ())], set(), set()
        while pending:
            if (step := pending.pop()) in seen:
                continue
            seen.add(step)
            files.add(step.names.path)
            if len(seen) > MAX_STEPS or len(files) > MAX_FILES:
                yield _lost(step.names)
                return
            if isinstance(step.holder, Variable):
                following = self._from_variable(step.names, step.holder, step.route)
            else:
                following = self._from_expression(step.names, step.holder, step.route)
            for each in following:
                if isinstance(each, Use):
                    yield each
                else:
                    pending.append(each)

    def definition(self, names: Names, node: ast.AST) -> tuple[Names, ast.AST] | None:
        """The one statement or target that binds a name, also in another file of the project."""
        for _ in range(8):
            if dotted := names.dotted(node) if isinstance(node, ast.expr) else "":
                module, _, name = dotted.lstrip(".").rpartition(".")
            elif isinstance(node, ast.alias):
                dotted = names.imported(node)
                module, _, name = dotted.lstrip(".").rpartition(".")
            elif isinstance(node, ast.Name):
                bindings = names.bindings(names.variable(node))
                return (names, bindings[0]) if len(bindings) == 1 else None
            else:
                return None
            level = len(dotted) - len(dotted.lstrip("."))
            path = self._workspace.find_module(names.path, module, level)
            other = self._names(path) if path and (module or level) else None
            bindings = other.bindings(Variable(other.module, name)) if other else []
            if not other or len(bindings) != 1:
                return None
            names, node = other, bindings[0]
            if not isinstance(node, ast.alias):
                return names, node
        return None

    def _names(self, path: str) -> Names | None:
        source = self._open.get(path) or self._workspace.read(path)
        if source and path not in self._open and is_notebook(path):
            try:
                source = Notebook(source).code
            except ValueError:
                source = quoted_code(source)
        return names_in(source) if source else None

    def _from_variable(
        self, names: Names, variable: Variable, route: _Route
    ) -> Iterator[_Step | Use]:
        reads = names.reads(variable)
        if reads is None:
            yield _lost(names)
            return
        yield from (_Step(names, node, route) for node in reads)
        # `import package` is too common to follow from each file that has it to its importers.
        if variable.scope is names.module and sum(isinstance(s, _Attribute) for s in route) < 2:
            yield from self._from_module(names, (_Attribute(variable.name), *route))

    def _from_module(self, names: Names, route: _Route) -> Iterator[_Step | Use]:
        """Any import that spells part of the way to the value counts, whatever `sys.path` is."""
        path = PurePath(names.path)
        if path.stem == "__init__" and not any(isinstance(s, _Attribute) for s in route[1:]):
            yield _lost(names)  # a package offers it to code out of sight
            return
        folders = path.parent.parts if path.stem == "__init__" else path.with_suffix("").parts
        whole = (*map(_Attribute, folders), *route)
        importers = dict.fromkeys((*self._workspace.importers(names.path), *self._open))
        for other in filter(None, map(self._names, importers)):
            if not other.complete and other is not names:
                yield _lost(other)
            for call, module in other.loads.items():
                yield from (_Step(other, call, rest) for rest in _after(whole, module))
            for alias in other.imports:
                for rest in _after(whole, other.imported(alias).removesuffix("*")):
                    if alias.name != "*":
                        yield _Step(other, other.variable(alias), rest)
                    elif rest and isinstance(rest[0], _Attribute):
                        yield _Step(other, Variable(other.module, rest[0].name), rest[1:])

    def _from_expression(self, names: Names, node: ast.AST, route: _Route) -> Iterator[_Step | Use]:
        parent = names.parents.get(node)
        match parent:
            case ast.Expr():
                return
            case ast.IfExp() if node is not parent.test:
                yield _Step(names, parent, route)
            case ast.Assign(targets=targets) if node is parent.value:
                for target in targets:
                    yield from _bound(names, target, route)
            case ast.AnnAssign(target=target) if node is parent.value:
                yield from _bound(names, target, route)
            case ast.arguments():
                pairs = defaults_of(parent).items()
                yield from (_Step(names, names.variable(p), route) for p, d in pairs if d is node)
            case ast.Tuple(elts=items) | ast.List(elts=items) if _is_flat(items):
                yield _Step(names, parent, (items.index(node), *route))  # type: ignore[arg-type]
            case ast.Dict(keys=keys, values=values) if node in values:
                key = keys[values.index(node)]
                if key is None:
                    yield _Step(names, parent, route)
                elif isinstance(key, ast.Constant):
                    yield _Step(names, parent, (key.value, *route))
                else:
                    yield Use(names, node, exact=False)
            case ast.Subscript(slice=ast.Constant(value=key)) if route:
                yield from _taken(names, parent, key, route)
            case ast.Attribute(attr=name) if route and isinstance(route[0], _Attribute):
                yield from _taken(names, parent, _Attribute(name), route)
            case _:
                yield self._passed(names, node, route) or Use(names, node, exact=not route)

    def _passed(self, names: Names, node: ast.AST, route: _Route) -> _Step | None:
        """Where an argument arrives, if that is in sight."""
        argument = names.argument(node)
        if argument is None:
            return None
        if argument.callee == "builtins.dict" and argument.keyword:
            return _Step(names, argument.call, (argument.keyword, *route))
        keyword = names.parents[node]
        if isinstance(keyword, ast.keyword) and not keyword.arg and route:
            argument, route = argument._replace(keyword=str(route[0])), route[1:]
        match self.definition(names, argument.call.func):
            case home, ast.FunctionDef() as function if is_plain(home, function):
                parameter = parameter_for(function, argument)
                return _Step(home, home.variable(parameter), route) if parameter else None
        return None


def is_plain(names: Names, function: ast.AST) -> bool:
    """Whether a function gets the arguments that it is called with, and nothing else does."""
    return all(name in PLAIN_DECORATORS for name in names.decorators(function))


def _lost(names: Names) -> Use:
    return Use(names, names.module, exact=False)


def _is_flat(items: list[ast.expr]) -> bool:
    return not any(isinstance(item, ast.Starred) for item in items)


def _after(whole: _Route, dotted: str) -> Iterator[_Route]:
    """What follows each occurrence of a dotted name."""
    part = tuple(map(_Attribute, filter(None, dotted.split("."))))
    ends = range(len(part), len(whole) + 1)
    return (whole[end:] for end in ends if whole[end - len(part) : end] == part)


def _taken(
    names: Names, node: ast.Subscript | ast.Attribute, key: object, route: _Route
) -> Iterator[_Step]:
    is_read = isinstance(node.ctx, ast.Load) or isinstance(names.parents[node], ast.AugAssign)
    if key == route[0] and is_read:
        yield _Step(names, node, route[1:])


def _bound(names: Names, target: ast.expr, route: _Route) -> Iterator[_Step | Use]:
    match target, route:
        case ast.Name(), _:
            yield _Step(names, names.variable(target), route)
        case ast.Tuple(elts=items), (int(index), *rest) if _is_flat(items) and items[index:]:
            yield from _bound(names, items[index], tuple(rest))
        case _:
            yield Use(names, target, exact=False)
