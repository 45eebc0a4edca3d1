"""`for` and `while`: unrolled while their course is known, else evaluated once."""

from __future__ import annotations

import ast
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from irlint_checks.core.facts import Reach
from irlint_checks.evaluator.flow import Exit
from irlint_checks.evaluator.limits import MAX_IDLE_STEPS, MAX_ITERATIONS, MAX_REPEATS
from irlint_checks.evaluator.syntax.assignment import forget_names
from irlint_checks.evaluator.values import UNKNOWN, Const, Either, Unknown, Value
from irlint_checks.evaluator.values.choices import Some
from irlint_checks.evaluator.values.containers import List
from irlint_grammars.python.index import index_of

if TYPE_CHECKING:
    from irlint_checks.evaluator.interpreter import Evaluator

Loop = ast.For | ast.AsyncFor | ast.While


def for_loop(evaluator: Evaluator, node: ast.For | ast.AsyncFor) -> None:
    iterable = evaluator.evaluate(node.iter)
    site, dialect = evaluator.site(node), evaluator.frame.dialect

    def traced(item: Value) -> None:
        """One pass for a DSL, in which `break` and `continue` only end that pass."""
        _with_breaks(evaluator, partial(_iteration, evaluator, node, item))

    if iterable.loop(site, traced) or (dialect and dialect.loop(iterable, site, traced)):
        return
    _with_breaks(evaluator, partial(_python_for, evaluator, node, iterable))


def while_loop(evaluator: Evaluator, node: ast.While) -> None:
    _with_breaks(evaluator, partial(_python_while, evaluator, node))


def _python_for(evaluator: Evaluator, node: ast.For | ast.AsyncFor, iterable: Value) -> Value:
    items = iterable.items()
    if items is None or len(items) > MAX_ITERATIONS or _only_repeats(node, len(items)):
        return _in_one_pass(evaluator, node, iterable)
    evaluator.flow.rely_on(iterable)
    idle_since = evaluator.effort
    for item in items:
        if evaluator.effort - idle_since > MAX_IDLE_STEPS:
            return _in_one_pass(evaluator, node, iterable)
        uses = evaluator.dsl_uses
        _iteration(evaluator, node, item)
        if evaluator.dsl_uses > uses:
            idle_since = evaluator.effort
        if not isinstance(iterable, Const) and len(iterable.items() or ()) != len(items):
            # The loop changes what it runs over.
            _any_number_of_times(evaluator, node, UNKNOWN, Reach.MAYBE)
            break
    return _otherwise(evaluator, node)


def _in_one_pass(evaluator: Evaluator, node: ast.For | ast.AsyncFor, iterable: Value) -> Value:
    source = iterable.content if isinstance(iterable, List) else iterable
    known = isinstance(source, Some) or isinstance(iterable, Unknown)
    item = source.element() if known and isinstance(source, Unknown) else Either((iterable,))
    _any_number_of_times(evaluator, node, item, Reach.SURE)
    if node.orelse:
        return evaluator.flow.fork((partial(_otherwise, evaluator, node), lambda: UNKNOWN))
    return UNKNOWN


def _only_repeats(node: ast.For | ast.AsyncFor, count: int) -> bool:
    if count <= MAX_REPEATS or not isinstance(node.target, ast.Name):
        return False
    body = [index_of(statement) for statement in node.body]
    return not any(node.target.id in each.variables or "append" in each.attributes for each in body)


def _python_while(evaluator: Evaluator, node: ast.While) -> Value:
    flow, dialect = evaluator.flow, evaluator.frame.dialect
    doubts = flow.doubts
    for _ in range(MAX_ITERATIONS):
        condition = evaluator.evaluate(node.test)
        once = partial(_iteration, evaluator, node, UNKNOWN)
        if dialect and dialect.branch(condition, once, lambda: UNKNOWN, evaluator.site(node)):
            return UNKNOWN
        truth = flow.decide(condition)
        if truth is False:
            return _otherwise(evaluator, node)
        # Once an unknown condition may have left the loop, further passes would tell nothing.
        if truth is None or flow.doubts > doubts:
            break
        once()
    _any_number_of_times(evaluator, node, UNKNOWN, Reach.MAYBE)
    return flow.fork((partial(_otherwise, evaluator, node), lambda: UNKNOWN))


def _any_number_of_times(evaluator: Evaluator, node: Loop, item: Value, reach: Reach) -> None:
    """The first pass sees true values; afterwards, whatever a pass changes is unknown."""
    flow = evaluator.flow
    mark = flow.state.mark()
    once = partial(_with_breaks, evaluator, partial(_iteration, evaluator, node, item))
    flow.survives(once, reach)
    flow.state.merge(mark, [{}, flow.state.since(mark)])
    forget_names(evaluator, [node])


def _iteration(evaluator: Evaluator, node: Loop, item: Value) -> Value:
    if not isinstance(node, ast.While):
        evaluator.assign(node.target, item)
    return _through(evaluator.frame.continues, evaluator, partial(evaluator.execute, node.body))


def _otherwise(evaluator: Evaluator, node: Loop) -> Value:
    """A `break` in an `else` block belongs to the loop around this one."""
    breaks = evaluator.frame.breaks
    own = breaks.pop()
    try:
        return evaluator.execute(node.orelse)
    finally:
        breaks.append(own)


def _with_breaks(evaluator: Evaluator, construct: Callable[[], Value]) -> Value:
    return _through(evaluator.frame.breaks, evaluator, construct)


def _through(exits: list[Exit], evaluator: Evaluator, construct: Callable[[], Value]) -> Value:
    exits.append(Exit(evaluator.flow))
    try:
        return exits[-1].run(construct)
    finally:
        exits.pop()
