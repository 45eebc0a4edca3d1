"""Digests by which a recording knows that the code which computed a value has changed."""

from __future__ import annotations

import ast
import hashlib
from collections.abc import Iterator, Sequence
from weakref import WeakKeyDictionary

from irlint_grammars.source import Source

_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_texts: WeakKeyDictionary[Source, str] = WeakKeyDictionary()
_hashes: WeakKeyDictionary[ast.AST, str] = WeakKeyDictionary()


def short(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:8]


def text_digest(source: Source) -> str:
    """While this is the same, whatever the line ends, the file need not be parsed."""
    if source not in _texts:
        _texts[source] = short(source.data.decode("utf-8-sig", "replace").replace("\r\n", "\n"))
    return _texts[source]


def code_digest(source: Source, functions: Sequence[str] | None, test: str = "") -> str:
    """Of some functions with the constants that they may read; or else of the whole file, which
    for a `test` is without the others.

    Comments, docstrings and layout do not count. Nor do kernels, which compute no Python values.
    """
    from irlint_grammars.python.index import index_of
    from irlint_grammars.python.tree import parse

    if not source.path.endswith(".py"):
        return text_digest(source)
    body = parse(source).body
    if functions is None:
        names = {node: getattr(node, "name", "") for node in body}
        # A class such as `TestBase` may be what this test is built on.
        others = {name for name in names.values() if test and name.startswith("test")} - {test}
        return short("".join(_hash(node) for node in body if names[node] not in others))
    chosen = [node for name in functions for node in _named(body, name.split("."))]
    data = [node for node in body if not isinstance(node, _DEFINITIONS)]
    chosen += data if "" in functions else ()
    for node in chosen:  # it grows
        words = index_of(node).variables
        chosen += (each for each in data if each not in chosen and words & _bound_by(each))
    return short(" ".join(sorted(map(_hash, chosen))))


def _bound_by(statement: ast.stmt) -> set[str]:
    from irlint_grammars.python.index import bound_names, index_of

    return bound_names([statement]) | index_of(statement).changed


def _named(block: Sequence[ast.AST], names: Sequence[str]) -> Iterator[ast.AST]:
    """The outermost function on the way, and the attributes of the classes around it."""
    for node in block:
        if not isinstance(node, _DEFINITIONS):
            yield from (
                _named(list(ast.iter_child_nodes(node)), names)
                if isinstance(node, ast.stmt)
                else ()
            )
        elif node.name == names[0] and isinstance(node, ast.ClassDef) and names[1:]:
            yield from (each for each in node.body if isinstance(each, (ast.Assign, ast.AnnAssign)))
            yield from _named(node.body, names[1:])
        elif node.name == names[0]:
            yield node


def _hash(root: ast.AST) -> str:
    """Over the names and constants in order, which every version of Python gives alike."""
    from irlint_checks.python.units import is_traced

    if root not in _hashes:
        words: list[str] = []
        pending: list[object] = [root]
        while pending:
            node = pending.pop()
            if isinstance(node, list):
                pending += (len(node) or None, *node)
            elif not isinstance(node, ast.AST):
                words += [] if node is None else [repr(node)]
            elif not (isinstance(node, _DEFINITIONS) and is_traced(node)):
                words.append(type(node).__name__)
                pending += (_without_prose(value) for _, value in ast.iter_fields(node))
        is_prose = _without_prose([root]) == []
        _hashes[root] = "" if is_prose else short(" ".join(words))
    return _hashes[root]


def _without_prose(value: object) -> object:
    if not isinstance(value, list):
        return value
    return [v for v in value if not (isinstance(v, ast.Expr) and isinstance(v.value, ast.Constant))]
