"""`assert`, and what it tells of values that were unknown."""

from __future__ import annotations

import ast
from typing import TYPE_CHECKING

from irlint_checks.evaluator.flow import PathEnded
from irlint_checks.evaluator.syntax.operators import operate
from irlint_checks.evaluator.values import Role, Unknown, Value
from irlint_checks.evaluator.values.choices import Pinned, choice_of
from irlint_checks.evaluator.values.classes import Instance
from irlint_checks.evaluator.values.containers import Set

if TYPE_CHECKING:
    from irlint_checks.evaluator.interpreter import Evaluator


def assertion(evaluator: Evaluator, node: ast.Assert) -> None:
    sides: tuple[Value, ...] = ()
    match node.test:
        case ast.Compare(left=left, ops=[ast.Eq()], comparators=[right]):
            sides = (evaluator.evaluate(left), evaluator.evaluate(right))
            holds = operate("==", sides, evaluator.site(node.test))
        case test:
            holds = evaluator.evaluate(test)
    if holds.truth() is False:
        if sides:
            evaluator.misfit(evaluator.site(node.test), "this assertion fails", *sides)
        raise PathEnded
    if isinstance(holds, Unknown):
        assume(evaluator, node.test, holds=True)


def assume(evaluator: Evaluator, test: ast.expr, *, holds: bool) -> None:
    """Gives values to the variables that a condition fixes, as `n == 128` and `n in (1, 2)` do."""
    same, among = (ast.Eq, ast.In) if holds else (ast.NotEq, ast.NotIn)
    match test:
        case ast.UnaryOp(ast.Not(), operand):
            assume(evaluator, operand, holds=not holds)
        case ast.BoolOp(op, parts) if isinstance(op, ast.And) == holds:
            for part in parts:
                assume(evaluator, part, holds=holds)
        case ast.Compare(left, ops, rest) if all(map(_is_simple, (left, *rest))):
            if all(isinstance(op, same) for op in ops) and (holds or len(ops) == 1):
                values = [evaluator.evaluate(each) for each in (left, *rest)]
                known = next((each for each in values if each.key() is not None), None)
                for each in (left, *rest) if known and known.is_data else ():
                    _pin(evaluator, each, known or values[0])
            elif len(ops) == 1 and isinstance(ops[0], among):
                listed = evaluator.evaluate(rest[0])
                items = (listed.content if isinstance(listed, Set) else listed).items()
                if items and not listed.is_data:
                    _pin(evaluator, left, choice_of(object(), items))


def _is_simple(node: ast.expr) -> bool:
    """Whether evaluating it again has no effect."""
    if isinstance(node, (ast.Tuple, ast.List, ast.Set)):
        return all(map(_is_simple, node.elts))
    if isinstance(node, ast.Attribute):
        return _is_simple(node.value)
    return isinstance(node, (ast.Name, ast.Constant))


def _pin(evaluator: Evaluator, target: ast.expr, value: Value) -> None:
    if not (value.is_data and isinstance(evaluator.evaluate(target), Unknown)):
        return
    variables = evaluator.frame.scope.variables
    match target:
        case ast.Name(name) if name in variables:
            evaluator.store(name, value.named(name, Role.VARIABLE))
        case ast.Attribute(ast.Name(name), attribute) if name in variables:
            owner = variables[name]
            if type(owner) in (Unknown, Pinned):
                evaluator.store(name, Pinned(owner, attribute, value))
            elif known := owner.knowing(attribute, value):
                evaluator.store(name, known)
            elif isinstance(owner, Instance) and attribute in owner.attributes:
                owner.set_attribute(attribute, value, evaluator.site(target))
