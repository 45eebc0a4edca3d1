"""Assignment targets."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

from irlint_checks.evaluator.values import UNKNOWN, Either, Unknown, Value
from irlint_checks.evaluator.values.containers import List
from irlint_grammars.python.index import bound_names

if TYPE_CHECKING:
    from irlint_checks.evaluator.interpreter import Evaluator


def assign(evaluator: Evaluator, target: ast.expr, value: Value) -> None:
    site = evaluator.site(target)
    if type(target) is ast.Name:  # by far the commonest, and a class pattern is slow
        evaluator.bind(target.id, value, site)
        return
    match target:
        case ast.Attribute(value=owner, attr=name):
            evaluator.evaluate(owner).set_attribute(name, value, site)
        case ast.Subscript(value=owner, slice=index):
            evaluator.evaluate(owner).set_item(evaluator.evaluate(index), value, site)
        case ast.Starred(value=inner):
            assign(evaluator, inner, value)
        case ast.Tuple(elts=targets) | ast.List(elts=targets):
            stars = [i for i, each in enumerate(targets) if isinstance(each, ast.Starred)]
            if stars:
                values = _around_star(value.items(), stars[0], len(targets) - stars[0] - 1)
            else:
                values = value.unpack(len(targets), site)
            if not values:
                unknown = value.element() if isinstance(value, Unknown) else Either((value,))
                values = [unknown] * len(targets)
            for each, item in zip(targets, values, strict=True):
                assign(evaluator, each, item)


def forget_names(evaluator: Evaluator, block: Iterable[ast.AST]) -> None:
    """Makes unknown the variables that some code assigns to."""
    for node in block:
        for name in _bound_by(node):
            evaluator.store(name, UNKNOWN)


@lru_cache(maxsize=256)
def _bound_by(node: ast.AST) -> set[str]:
    return bound_names([node])


def _around_star(items: Sequence[Value] | None, before: int, after: int) -> Sequence[Value] | None:
    if items is None or len(items) < before + after:
        return None
    end = len(items) - after
    return [*items[:before], List(items[before:end]), *items[end:]]
