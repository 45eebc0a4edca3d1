"""The names that a piece of Python reads, binds and changes, taken from its syntax tree.

Questions such as "does this function set a global?" are answered here and never by searching the
text, so that no comment or docstring can change a verdict. A definition is walked once, when it is
first asked about; the code around it reuses that answer.
"""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from irlint_grammars.python.recovery import WORD, Damaged
from irlint_grammars.python.tree import parse
from irlint_grammars.source import Source

_MUTATORS = frozenset(
    ("append", "extend", "insert", "pop", "update", "setdefault", "clear", "remove", "sort")
)
_MAX_NAMING_STRING = 80
"""A longer string is prose or source code, not an annotation or a list of names."""


class Index(NamedTuple):
    """Each field covers the definitions nested in the code too."""

    variables: frozenset[str]
    """The variables that it reads, assigns to or deletes."""
    attributes: frozenset[str]
    """Every `name` in `anything.name`."""
    quoted: frozenset[str]
    """The names in its short strings, as in `x: "Tensor[n]"` or `getattr(self, "size")`."""
    global_names: frozenset[str]
    nonlocal_names: frozenset[str]
    changed: frozenset[str]
    """The variables whose objects it changes in place, as by `x[0] = 1` or `x.append(1)`."""
    stores: frozenset[tuple[str, str]]
    """The attributes that it assigns to or into, with the dotted name of the owner, if any.

    `self.sizes[0] = 1` gives `("self", "sizes")`. `setattr` with a computed name gives `*`.
    """
    constructs: frozenset[type[ast.AST]]
    """Which of `yield`, `:=`, `except` and `import` occur in it."""
    keywords: frozenset[str]
    """Every `name` in `anything(name=...)`."""

    def mentions(self, name: str) -> bool:
        return name in self.variables or name in self.attributes or name in self.quoted

    @property
    def words(self) -> frozenset[str]:
        """Every name that it mentions, in whatever role."""
        return self.variables | self.attributes | self.quoted


_indexes: WeakKeyDictionary[ast.AST | Source, Index] = WeakKeyDictionary()


def index_of(node: ast.AST) -> Index:
    index = _indexes.get(node)
    if index is None:
        index = _indexes[node] = _Walk(node).run([node])
    return index


def index_of_block(block: Iterable[ast.AST]) -> Index:
    return _Walk(None).run(list(block))


def index_of_file(source: Source) -> Index:
    if source not in _indexes:
        _indexes[source] = index_of_block(parse(source).body)
    return _indexes[source]


def dotted_name(node: ast.AST) -> str:
    """`a.b.c` for that expression, and nothing for one that is more than names and dots."""
    parts = []
    while isinstance(node, ast.Attribute):
        parts.append(node.attr)
        node = node.value
    return ".".join((node.id, *reversed(parts))) if isinstance(node, ast.Name) else ""


def bound_names(block: Iterable[ast.AST]) -> set[str]:
    """The names that some code may bind in its own scope."""
    names: set[str] = set()
    pending = list(block)
    while pending:
        match node := pending.pop():
            case ast.Name(ctx=ast.Store() | ast.Del()):
                names.add(node.id)
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                names.add(node.name)
            case ast.alias():
                names.add(node.asname or node.name.partition(".")[0])
            case Damaged():
                names |= node.bound
            case ast.MatchAs(name=str(name)) | ast.MatchStar(name=str(name)):
                names.add(name)
                pending += ast.iter_child_nodes(node)
            case _:
                pending += ast.iter_child_nodes(node)
    return names


class _Walk:
    """Every file is walked, so the commonest nodes have short cuts and nothing recurses deeply."""

    def __init__(self, root: ast.AST | None) -> None:
        self._root = root
        self._pending: list[Any] = []
        self._fields: list[set[Any]] = [set() for _ in Index._fields]
        self._variables, self._attributes, self._quoted = self._fields[:3]
        self._globals, self._nonlocals, self._changed = self._fields[3:6]
        self._stores, self._constructs, self._keywords = self._fields[6:]

    def run(self, nodes: list[ast.AST]) -> Index:
        pending, add_variable = self._pending, self._variables.add
        pending += nodes
        while pending:
            node = pending.pop()
            kind = type(node)
            if kind is ast.Name:
                add_variable(node.id)
            else:
                _VISITORS.get(kind, _Walk._children)(self, node)
        return Index._make(frozenset(field) if field else _EMPTY for field in self._fields)

    def _children(self, node: ast.AST) -> None:
        for field in getattr(node, "_fields", ()):  # lists hold strings and None too
            child = getattr(node, field, None)
            if type(child) is list:
                self._pending += child
            elif isinstance(child, ast.AST):
                self._pending.append(child)

    def _definition(self, node: ast.AST) -> None:
        if node is self._root:
            self._children(node)
        else:
            for ours, theirs in zip(self._fields, index_of(node), strict=True):
                ours |= theirs

    def _attribute(self, node: ast.Attribute) -> None:
        self._attributes.add(node.attr)
        self._pending.append(node.value)
        if type(node.ctx) is not ast.Load:
            self._store(node)

    def _subscript(self, node: ast.Subscript) -> None:
        self._pending += (node.value, node.slice)
        if type(node.ctx) is not ast.Load:
            self._store(node)

    def _store(self, target: ast.expr) -> None:
        while isinstance(target, ast.Subscript):
            target = target.value
        if isinstance(target, ast.Attribute):
            self._stores.add((dotted_name(target.value), target.attr))
        while isinstance(target, (ast.Subscript, ast.Attribute)):
            target = target.value
        if isinstance(target, ast.Name):
            self._changed.add(target.id)

    def _call(self, node: ast.Call) -> None:
        callee = node.func
        self._pending += (callee, *node.args)
        for keyword in node.keywords:
            self._keywords.add(keyword.arg or "**")
            self._pending.append(keyword.value)
        if isinstance(callee, ast.Attribute):
            if callee.attr in _MUTATORS and isinstance(callee.value, ast.Name):
                self._changed.add(callee.value.id)
            name = callee.attr
        else:
            name = getattr(callee, "id", "")
        if name == "setattr" and len(node.args) >= 2:
            owner, member = node.args[:2]
            known = isinstance(member, ast.Constant) and member.value
            self._stores.add((dotted_name(owner), known if isinstance(known, str) else "*"))

    def _constant(self, node: ast.Constant) -> None:
        if isinstance(node.value, str) and len(node.value) <= _MAX_NAMING_STRING:
            self._quoted.update(WORD.findall(node.value))

    def _expression(self, node: ast.Expr) -> None:
        if type(node.value) is not ast.Constant:  # a docstring
            self._pending.append(node.value)

    def _operation(self, node: ast.BinOp) -> None:
        self._pending += (node.left, node.right)

    def _construct(self, node: ast.AST) -> None:
        self._constructs.add(type(node))
        self._children(node)

    def _outer_names(self, node: ast.Global | ast.Nonlocal) -> None:
        (self._globals if isinstance(node, ast.Global) else self._nonlocals).update(node.names)

    def _damaged(self, node: Damaged) -> None:
        self._variables |= node.mentioned
        self._attributes |= node.mentioned


_EMPTY: frozenset[Any] = frozenset()
_VISITORS: dict[type, Callable[[_Walk, Any], None]] = {
    **dict.fromkeys((ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef), _Walk._definition),
    ast.Attribute: _Walk._attribute,
    ast.Subscript: _Walk._subscript,
    ast.Call: _Walk._call,
    ast.Constant: _Walk._constant,
    ast.Expr: _Walk._expression,
    ast.BinOp: _Walk._operation,
    **dict.fromkeys(
        (ast.Yield, ast.YieldFrom, ast.NamedExpr, ast.ExceptHandler, ast.Import, ast.ImportFrom),
        _Walk._construct,
    ),
    **dict.fromkeys((ast.Global, ast.Nonlocal), _Walk._outer_names),
    Damaged: _Walk._damaged,
}
