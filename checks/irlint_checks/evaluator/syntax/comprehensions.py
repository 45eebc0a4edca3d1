"""List, set and dict comprehensions, and generator expressions, which are evaluated at once."""

from __future__ import annotations

import ast
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from irlint_checks.evaluator.limits import MAX_ITERATIONS
from irlint_checks.evaluator.scope import Scope
from irlint_checks.evaluator.values import UNKNOWN, Const, Either, Value
from irlint_checks.evaluator.values.classes import Instance
from irlint_checks.evaluator.values.containers import List, Set, Tuple
from irlint_checks.evaluator.values.dicts import Dict, Entries, pairs_of
from irlint_grammars.python.index import index_of

if TYPE_CHECKING:
    from irlint_checks.evaluator.interpreter import Evaluator

Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp


def comprehension(evaluator: Evaluator, node: Comprehension) -> Value:
    first = evaluator.evaluate(node.generators[0].iter)
    frame = replace(evaluator.frame, scope=Scope(evaluator.frame.scope))
    collector = _Collector(evaluator, node)
    if isinstance(node, ast.ListComp):
        frame.collected = collector.values
    with evaluator.running(frame, None):
        collector.iterate(0, first)
    for inner in ast.walk(node) if ast.NamedExpr in index_of(node).constructs else ():
        if isinstance(inner, ast.NamedExpr):
            evaluator.assign(inner.target, UNKNOWN)
    values = collector.values if collector.complete else None
    if isinstance(node, ast.DictComp):
        return Dict(Entries({}).updated(pairs_of(List(values))))
    if values is None and isinstance(node, ast.ListComp) and collector.made is not None:
        return List.like(collector.made)
    if isinstance(node, ast.GeneratorExp):
        return List(values, is_lazy=True)
    return Set(values) if isinstance(node, ast.SetComp) else List(values)


class _Collector:
    def __init__(self, evaluator: Evaluator, node: Comprehension) -> None:
        self._evaluator = evaluator
        self._node = node
        self.values: list[Value] = []
        self.complete = True

    @property
    def made(self) -> Value | None:
        """The one object that was made for all the items: a model's layer, or a configuration."""
        only = self.values[0] if len(self.values) == 1 else None
        return only if isinstance(only, (Instance, Dict, Tuple)) else None

    def iterate(self, level: int, iterable: Value) -> None:
        items = iterable.items()
        for item in items or ():
            if len(self.values) >= MAX_ITERATIONS and isinstance(self.values[-1], Const):
                items = None  # so many plain values are data, not sizes or configurations
                break
            self._visit(level, item)
        if items is None:
            self._perhaps(UNKNOWN, lambda: self._visit(level, Either((iterable,))))

    def _visit(self, level: int, item: Value) -> None:
        self._evaluator.spend(1)
        self._evaluator.assign(self._node.generators[level].target, item)
        self._filter(level, 0)

    def _filter(self, level: int, index: int) -> None:
        evaluator, node = self._evaluator, self._node
        conditions = node.generators[level].ifs
        if index < len(conditions):
            condition = evaluator.evaluate(conditions[index])
            truth = evaluator.flow.decide(condition)
            if truth is None:
                self._perhaps(condition, lambda: self._filter(level, index + 1))
            elif truth:
                self._filter(level, index + 1)
        elif level + 1 < len(node.generators):
            self.iterate(level + 1, evaluator.evaluate(node.generators[level + 1].iter))
        elif isinstance(node, ast.DictComp):
            self.values.append(Tuple(map(evaluator.evaluate, (node.key, node.value))))
        else:
            self.values.append(evaluator.evaluate(node.elt))

    def _perhaps(self, condition: Value, action: Callable[[], None]) -> None:
        def taken() -> Value:
            action()
            return UNKNOWN

        self.complete = False
        self._evaluator.flow.branch(condition, taken, lambda: UNKNOWN)
