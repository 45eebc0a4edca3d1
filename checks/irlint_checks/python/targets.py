"""The variables that an expression's value is assigned to, where hints go."""

from __future__ import annotations

import ast
from weakref import WeakKeyDictionary

from irlint_checks.evaluator.site import Site
from irlint_checks.evaluator.values import Value
from irlint_checks.evaluator.values.modules import Module

_targets: WeakKeyDictionary[Module, dict[ast.AST, ast.expr]] = WeakKeyDictionary()


def assigned(site: Site, result: Value) -> list[tuple[Value, Site]]:
    """The variables that get the result, or its parts."""
    module = site.module
    if module not in _targets:
        nodes = (node for statement in module.tree.body for node in ast.walk(statement))
        _targets[module] = {n.value: n.targets[0] for n in nodes if isinstance(n, ast.Assign)}
    target = _targets[module].get(site.node)
    if isinstance(target, ast.Tuple):
        parts = zip(result.items() or (), target.elts, strict=False)
        return [(value, site.at(node)) for value, node in parts]
    return [(result, site.at(target))] if target else []
