"""`try` and `with`, and code that is meant to fail."""

from __future__ import annotations

import ast
from functools import partial
from typing import TYPE_CHECKING

from irlint_checks.core.facts import Reach
from irlint_checks.evaluator.flow import Jump, PathEnded
from irlint_checks.evaluator.site import Site
from irlint_checks.evaluator.values import UNKNOWN, Body, Value

if TYPE_CHECKING:
    from irlint_checks.evaluator.interpreter import Evaluator

_IMPORT_ERRORS = frozenset(("ImportError", "ModuleNotFoundError"))
_UNRELATED = _IMPORT_ERRORS | {
    "KeyboardInterrupt", "SystemExit", "StopIteration", "OSError", "IOError", "EOFError",
    "FileNotFoundError", "PermissionError", "TimeoutError",
}  # fmt: skip
"""Exceptions that no compiler's refusal is raised as."""


class Expecting(Value):
    """A context manager that swallows a failure, such as `pytest.raises`."""

    def within(self, site: Site, body: Body) -> None:
        flow = site.evaluator.flow
        mark = flow.state.mark()
        flow.survives(partial(body, UNKNOWN), Reach.GUARDED)
        flow.state.merge(mark, [{}, flow.state.since(mark)])


def with_block(evaluator: Evaluator, node: ast.With | ast.AsyncWith, index: int = 0) -> None:
    item = node.items[index]

    def body(value: Value) -> None:
        if item.optional_vars:
            evaluator.assign(item.optional_vars, value)
        if index + 1 < len(node.items):
            with_block(evaluator, node, index + 1)
        else:
            evaluator.execute(node.body)

    evaluator.evaluate(item.context_expr).within(evaluator.site(item.context_expr), body)


def try_block(evaluator: Evaluator, node: ast.Try | ast.TryStar) -> None:
    try:
        if node.handlers:
            _with_handlers(evaluator, node)
        else:
            evaluator.execute(node.body)
    except (PathEnded, Jump):
        evaluator.execute(node.finalbody)
        raise
    evaluator.execute(node.finalbody)


def _with_handlers(evaluator: Evaluator, node: ast.Try | ast.TryStar) -> None:
    flow, state = evaluator.flow, evaluator.flow.state
    swallowed = {name for each in node.handlers if not _raises(each) for name in _caught(each)}
    imports = [isinstance(each, (ast.Import, ast.ImportFrom)) for each in node.body]
    guarded = swallowed - _UNRELATED or (any(imports) and swallowed & _IMPORT_ERRORS)
    mark = state.mark()
    body = partial(evaluator.execute, node.body)
    completed = flow.survives(body, Reach.GUARDED if guarded else Reach.SURE)
    after_body = state.since(mark)
    paths = []
    if completed and flow.survives(partial(evaluator.execute, node.orelse), Reach.SURE):
        paths.append(state.since(mark))
    # A library that the code is written for is taken to be installed.
    installed = completed and any(_modelled(evaluator, statement) for statement in node.body)
    for handler in node.handlers:
        if installed and (all(imports) or set(_caught(handler)) <= _IMPORT_ERRORS):
            continue
        state.merge(mark, [{}, after_body])
        if handler.name:
            evaluator.store(handler.name, UNKNOWN)
        if flow.survives(partial(evaluator.execute, handler.body), Reach.GUARDED):
            paths.append(state.since(mark))
    if not paths:
        raise PathEnded
    state.merge(mark, paths)


def _modelled(evaluator: Evaluator, statement: ast.stmt) -> bool:
    """Whether a statement imports a library that has a model."""
    match statement:
        case ast.Import(names=[ast.alias(name=name), *_]) | ast.ImportFrom(module=str(name)):
            return evaluator.models(name.partition(".")[0])
    return False


def _raises(handler: ast.ExceptHandler) -> bool:
    return isinstance(handler.body[-1], ast.Raise) and not any(
        isinstance(node, (ast.Return, ast.Continue, ast.Break, ast.If))
        for node in ast.walk(handler)
    )


def _caught(handler: ast.ExceptHandler) -> list[str]:
    kinds = handler.type.elts if isinstance(handler.type, ast.Tuple) else [handler.type]
    return [kind.id if isinstance(kind, ast.Name) else "Exception" for kind in kinds]
