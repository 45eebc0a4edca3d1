"""What each kind of statement does."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from irlint_checks.evaluator.flow import PathEnded
from irlint_checks.evaluator.scope import Frame, Scope
from irlint_checks.evaluator.site import Call
from irlint_checks.evaluator.syntax.assertions import assertion, assume
from irlint_checks.evaluator.syntax.assignment import forget_names
from irlint_checks.evaluator.syntax.expressions import SPELLING
from irlint_checks.evaluator.syntax.guards import try_block, with_block
from irlint_checks.evaluator.syntax.loops import for_loop, while_loop
from irlint_checks.evaluator.syntax.operators import operate
from irlint_checks.evaluator.values import NONE, UNKNOWN, Const, Either, Unknown, Value
from irlint_checks.evaluator.values.classes import Class
from irlint_checks.evaluator.values.containers import List, Mutable
from irlint_checks.evaluator.values.functions import define_function
from irlint_checks.evaluator.values.modules import execute_import
from irlint_grammars.python.recovery import Damaged

if TYPE_CHECKING:
    from irlint_checks.evaluator.interpreter import Evaluator


def _expression(evaluator: Evaluator, node: ast.Expr) -> None:
    value = evaluator.evaluate(node.value)
    if dialect := evaluator.frame.dialect:
        dialect.discard(value, evaluator.site(node.value))


def _assign(evaluator: Evaluator, node: ast.Assign) -> None:
    value = evaluator.evaluate(node.value)
    for target in node.targets:
        evaluator.assign(target, value)


def _annotated(evaluator: Evaluator, node: ast.AnnAssign) -> None:
    value = evaluator.evaluate(node.value) if node.value else None
    if dialect := evaluator.frame.dialect:
        value = dialect.annotate(evaluator.evaluate(node.annotation), value, evaluator.site(node))
    if value:
        evaluator.assign(node.target, value)


def _augmented(evaluator: Evaluator, node: ast.AugAssign) -> None:
    target, site = node.target, evaluator.site(node.target)
    store: Callable[[Value], None]
    if isinstance(target, ast.Subscript):
        owner, index = evaluator.evaluate(target.value), evaluator.evaluate(target.slice)
        old, store = owner.item(index, site), lambda new: owner.set_item(index, new, site)
    else:
        old, store = evaluator.evaluate(target), partial(evaluator.assign, target)
    operand = evaluator.evaluate(node.value)
    if isinstance(old, List) and isinstance(node.op, ast.Add):
        old.extend(operand.items(), site)
        return
    result = operate(SPELLING[type(node.op)], (old, operand), evaluator.site(node))
    if isinstance(old, (Mutable, Either)):
        old.escape(site)  # changed in place, so under its other names too
    store(result)


def _delete(evaluator: Evaluator, node: ast.Delete) -> None:
    for target in node.targets:
        if isinstance(target, (ast.Subscript, ast.Attribute)):
            evaluator.evaluate(target.value).escape(evaluator.site(target))
    forget_names(evaluator, node.targets)


def _if(evaluator: Evaluator, node: ast.If) -> None:
    then, otherwise = partial(evaluator.execute, node.body), partial(evaluator.execute, node.orelse)
    condition = evaluator.evaluate(node.test)
    evaluator.branch(condition, then, otherwise, node)
    if isinstance(condition, Unknown) and isinstance(node.body[-1], ast.Raise) and not node.orelse:
        assume(evaluator, node.test, holds=False)


def _match(evaluator: Evaluator, node: ast.Match) -> None:
    subject = evaluator.evaluate(node.subject)

    def from_case(index: int) -> Value:
        if index == len(node.cases):
            return UNKNOWN
        case = node.cases[index]
        forget_names(evaluator, [case.pattern])
        condition = UNKNOWN if case.guard else _matches(evaluator, case.pattern, subject)
        then = partial(evaluator.execute, case.body)
        return evaluator.flow.branch(condition, then, partial(from_case, index + 1))

    from_case(0)


def _matches(evaluator: Evaluator, pattern: ast.pattern, subject: Value) -> Value:
    match pattern:
        case ast.MatchValue(value=node):
            return operate("==", (subject, evaluator.evaluate(node)), evaluator.site(node))
        case ast.MatchAs(pattern=None):
            return Const(True)
        case ast.MatchOr(patterns=options):
            answers = {evaluator.flow.decide(_matches(evaluator, o, subject)) for o in options}
            return UNKNOWN if None in answers and True not in answers else Const(True in answers)
    return UNKNOWN


def _raise(evaluator: Evaluator, node: ast.Raise) -> None:
    raise PathEnded


def _return(evaluator: Evaluator, node: ast.Return) -> None:
    value = evaluator.evaluate(node.value) if node.value else NONE
    if exit := evaluator.frame.returns:
        exit.take(value)


def _leave_loop(evaluator: Evaluator, node: ast.Break | ast.Continue) -> None:
    frame = evaluator.frame
    if exits := frame.breaks if isinstance(node, ast.Break) else frame.continues:
        exits[-1].take(UNKNOWN)


def _outer_names(evaluator: Evaluator, node: ast.Global | ast.Nonlocal) -> None:
    frame = evaluator.frame
    if parent := frame.scope.parent:
        for name in node.names:
            enclosing = parent.find(name) if isinstance(node, ast.Nonlocal) else None
            frame.scope.outer_names[name] = enclosing or frame.module.scope


def _function(evaluator: Evaluator, node: ast.FunctionDef | ast.AsyncFunctionDef) -> None:
    site = evaluator.site(node)
    decorators = [evaluator.evaluate(decorator) for decorator in node.decorator_list]
    function = define_function(site)
    evaluator.defined.append(function)
    function.decorated = _decorate(evaluator, function, node.decorator_list, decorators)
    evaluator.bind(node.name, function.decorated, site)


def _class(evaluator: Evaluator, node: ast.ClassDef) -> None:
    site, outer = evaluator.site(node), evaluator.frame
    decorators = [evaluator.evaluate(decorator) for decorator in node.decorator_list]
    bases = [evaluator.evaluate(base) for base in node.bases]
    scope = Scope(outer.scope, is_class=True)
    first = len(evaluator.defined)
    with evaluator.running(Frame(outer.module, scope), None):
        evaluator.execute(node.body)
    kind = Class(site, bases, scope.variables)
    for function in evaluator.defined[first:]:
        if function.scope is scope:
            function.owner = kind
    evaluator.bind(node.name, _decorate(evaluator, kind, node.decorator_list, decorators), site)


def _decorate(
    evaluator: Evaluator, value: Value, nodes: Sequence[ast.expr], decorators: Sequence[Value]
) -> Value:
    for node, decorator in zip(reversed(nodes), reversed(decorators), strict=True):
        value = evaluator.call(decorator, Call(evaluator.site(node), (value,)))
    return value


def _damaged(evaluator: Evaluator, node: Damaged) -> None:
    """Half-typed code may have done anything with the names in it."""
    site = evaluator.site(node)
    for name in sorted(node.mentioned):
        if scope := evaluator.frame.scope.find(name):
            scope.variables[name].escape(site)
    forget_names(evaluator, [node])
    if node.mentioned & {"return", "continue", "break", "raise"}:
        evaluator.flow.assumed = True


STATEMENTS: dict[type[ast.AST], Callable[[Evaluator, Any], None]] = {
    ast.Expr: _expression,
    ast.Assign: _assign,
    ast.AnnAssign: _annotated,
    ast.AugAssign: _augmented,
    ast.Delete: _delete,
    ast.If: _if,
    ast.Match: _match,
    **dict.fromkeys((ast.For, ast.AsyncFor), for_loop),
    ast.While: while_loop,
    **dict.fromkeys((ast.With, ast.AsyncWith), with_block),
    **dict.fromkeys((ast.Try, ast.TryStar), try_block),
    ast.Assert: assertion,
    ast.Raise: _raise,
    ast.Return: _return,
    **dict.fromkeys((ast.Break, ast.Continue), _leave_loop),
    **dict.fromkeys((ast.Global, ast.Nonlocal), _outer_names),
    **dict.fromkeys((ast.FunctionDef, ast.AsyncFunctionDef), _function),
    ast.ClassDef: _class,
    **dict.fromkeys(
        (ast.Import, ast.ImportFrom),
        lambda evaluator, node: execute_import(evaluator.site(node), node),
    ),
    Damaged: _damaged,
}
