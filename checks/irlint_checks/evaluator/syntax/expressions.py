"""What each kind of expression gives."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from irlint_checks.evaluator.limits import ARRAY_ACCESS_STEPS, MAX_INT_BITS
from irlint_checks.evaluator.pure import apply, formatted
from irlint_checks.evaluator.site import Call
from irlint_checks.evaluator.syntax.comprehensions import comprehension
from irlint_checks.evaluator.syntax.operators import operate
from irlint_checks.evaluator.values import NONE, UNKNOWN, Const, Value, unknown_from
from irlint_checks.evaluator.values.containers import List, Mutable, Set, Slice, Tuple, tuple_of
from irlint_checks.evaluator.values.dicts import Dict, Entries, pairs_of
from irlint_checks.evaluator.values.functions import define_function
from irlint_checks.evaluator.values.modules import Pending
from irlint_checks.evaluator.values.symbols import Symbol

if TYPE_CHECKING:
    from irlint_checks.evaluator.interpreter import Evaluator

SPELLING: dict[type[ast.AST], str] = {
    ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "//", ast.Mod: "%",
    ast.Pow: "**", ast.LShift: "<<", ast.RShift: ">>", ast.BitAnd: "&", ast.BitOr: "|",
    ast.BitXor: "^", ast.MatMult: "@", ast.USub: "-", ast.UAdd: "+", ast.Invert: "~",
    ast.Not: "not", ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">",
    ast.GtE: ">=", ast.Is: "is", ast.IsNot: "is not", ast.In: "in", ast.NotIn: "not in",
    ast.And: "and", ast.Or: "or",
}  # fmt: skip
_CONVERSIONS: dict[int, Callable[[object], object]] = {
    ord("s"): str,
    ord("r"): repr,
    ord("a"): ascii,
}


def _name(evaluator: Evaluator, node: ast.Name) -> Value:
    frame = evaluator.frames[-1]
    value = frame.scope.variables.get(node.id)
    if value is None and (scope := frame.scope.find(node.id)):
        value = scope.variables[node.id]
    if type(value) is Pending:
        value = value.force() or UNKNOWN
    elif value is None:
        value = evaluator.lookup(node.id, evaluator.site(node))
    if frame.dialect:
        return frame.dialect.read(node.id, value, evaluator.site(node))
    return value or UNKNOWN


def _constant(evaluator: Evaluator, node: ast.Constant) -> Value:
    value = evaluator.literals.get(node)
    if value is None:
        huge = isinstance(node.value, int) and node.value.bit_length() > MAX_INT_BITS
        value = UNKNOWN if huge else Const(node.value, evaluator.site(node))
        evaluator.literals[node] = value
    return value


def _attribute(evaluator: Evaluator, node: ast.Attribute) -> Value:
    return evaluator.evaluate(node.value).attribute(node.attr, evaluator.site(node))


def _subscript(evaluator: Evaluator, node: ast.Subscript) -> Value:
    owner, index = evaluator.evaluate(node.value), evaluator.evaluate(node.slice)
    site, dialect = evaluator.site(node), evaluator.dialect
    if isinstance(index, (Tuple, Slice)) and not isinstance(owner, (Tuple, Mutable, Const)):
        evaluator.effort += ARRAY_ACCESS_STEPS
    result = dialect.subscript(owner, index, site) if dialect else None
    return result or owner.item(index, site)


def _slice(evaluator: Evaluator, node: ast.Slice) -> Value:
    bounds = (node.lower, node.upper, node.step)
    return Slice(*[evaluator.evaluate(bound) if bound else NONE for bound in bounds])


def _call(evaluator: Evaluator, node: ast.Call) -> Value:
    function, method = node.func, None
    if type(function) is ast.Attribute:
        method = evaluator.evaluate(function.value), function.attr
        callee = method[0].attribute(function.attr, evaluator.site(function))
    else:
        callee = evaluator.evaluate(function)
    args, complete = _spread(evaluator, node.args)
    call = Call(evaluator.site(node), args, more_args=not complete)
    for keyword in node.keywords:
        value = evaluator.evaluate(keyword.value)
        if keyword.arg:
            call.keywords[keyword.arg] = value
        elif isinstance(value, Dict):
            call.keywords.update(value.keywords())
            call.more_keywords |= not value.entries.complete
        else:
            call.more_keywords = True
    return evaluator.call(callee, call, method)


def _spread(evaluator: Evaluator, nodes: Sequence[ast.expr]) -> tuple[list[Value], bool]:
    """The values up to the first unknown `*sequence`, and whether there was none."""
    values: list[Value] = []
    complete = True
    for node in nodes:
        if complete and type(node) is not ast.Starred:
            values.append(evaluator.evaluate(node))
            continue
        if isinstance(node, ast.Starred):
            value = evaluator.evaluate(node.value)
            items = value.items()
        else:
            value = evaluator.evaluate(node)
            items = (value,)
        if complete and items is not None:
            values += items
        else:
            complete = False
            value.escape(evaluator.site(node))
    return values, complete


def _sequence(evaluator: Evaluator, node: ast.Tuple | ast.List | ast.Set) -> Value:
    values, complete = _spread(evaluator, node.elts)
    items = values if complete else None
    if isinstance(node, ast.Tuple):
        return tuple_of(items)
    return List(items) if isinstance(node, ast.List) else Set(items)


def _dict(evaluator: Evaluator, node: ast.Dict) -> Value:
    pairs: list[tuple[Value, Value]] = []
    for key, value in zip(node.keys, node.values, strict=True):
        if key:
            pairs.append((evaluator.evaluate(key), evaluator.evaluate(value)))
        else:
            spread = pairs_of(evaluator.evaluate(value))
            pairs += [(UNKNOWN, UNKNOWN)] if spread is None else spread
    return Dict(Entries({}).updated(pairs))


def _binary(evaluator: Evaluator, node: ast.BinOp) -> Value:
    operands = evaluator.evaluate(node.left), evaluator.evaluate(node.right)
    return operate(SPELLING[type(node.op)], operands, evaluator.site(node))


def _unary(evaluator: Evaluator, node: ast.UnaryOp) -> Value:
    site = evaluator.site(node)
    result = operate(SPELLING[type(node.op)], (evaluator.evaluate(node.operand),), site)
    if isinstance(node.operand, ast.Constant) and isinstance(result, Const):
        return Const(result.value, site)  # `-1` is one literal
    return result


def _compare(evaluator: Evaluator, node: ast.Compare) -> Value:
    site = evaluator.site(node)

    if len(node.ops) == 1:
        operands = evaluator.evaluate(node.left), evaluator.evaluate(node.comparators[0])
        return operate(SPELLING[type(node.ops[0])], operands, site)

    def rest(left: Value, index: int) -> Value:
        right = evaluator.evaluate(node.comparators[index])
        result = operate(SPELLING[type(node.ops[index])], (left, right), site)
        if index + 1 == len(node.ops):
            return result
        return _short_circuit(evaluator, "and", result, lambda: rest(right, index + 1), node)

    return rest(evaluator.evaluate(node.left), 0)


def _boolean(evaluator: Evaluator, node: ast.BoolOp) -> Value:
    result = evaluator.evaluate(node.values[0])
    for operand in node.values[1:]:
        following = partial(evaluator.evaluate, operand)
        result = _short_circuit(evaluator, SPELLING[type(node.op)], result, following, node)
    return result


def _short_circuit(
    evaluator: Evaluator, op: str, left: Value, right: Callable[[], Value], node: ast.expr
) -> Value:
    if isinstance(left, Symbol):
        return operate(op, (left, right()), evaluator.site(node))
    truth = evaluator.flow.decide(left)
    if truth is not None:
        return left if truth == (op == "or") else right()
    results = [left]

    def evaluate_right() -> Value:
        results.append(right())
        return results[-1]

    either = evaluator.flow.branch(left, evaluate_right, lambda: left)
    cause = unknown_from(results)
    return either if cause is UNKNOWN else cause


def _conditional(evaluator: Evaluator, node: ast.IfExp) -> Value:
    then, otherwise = (partial(evaluator.evaluate, side) for side in (node.body, node.orelse))
    return evaluator.branch(evaluator.evaluate(node.test), then, otherwise, node)


def _named(evaluator: Evaluator, node: ast.NamedExpr) -> Value:
    value = evaluator.evaluate(node.value)
    evaluator.assign(node.target, value)
    return value


def _joined(evaluator: Evaluator, node: ast.JoinedStr) -> Value:
    return apply(lambda *parts: "".join(parts), [evaluator.evaluate(v) for v in node.values])


def _formatted(evaluator: Evaluator, node: ast.FormattedValue) -> Value:
    value = evaluator.evaluate(node.value)
    value = (node.conversion != ord("r") and value.text()) or value
    if node.conversion in _CONVERSIONS:
        value = apply(_CONVERSIONS[node.conversion], (value,))
    specification = evaluator.evaluate(node.format_spec) if node.format_spec else Const("")
    return apply(formatted, (value, specification))


def _yield(evaluator: Evaluator, node: ast.Yield | ast.YieldFrom) -> Value:
    frame = evaluator.frame
    value = evaluator.evaluate(node.value) if node.value else NONE
    if frame.yields:
        items = [value] if isinstance(node, ast.Yield) else value.items()
        frame.yields.extend(items, evaluator.site(node))
    elif frame.returns:
        for held in (value, *frame.scope.variables.values()):
            held.lend(evaluator.site(node))
        frame.returns.suspend(value if isinstance(node, ast.Yield) else UNKNOWN)
    return UNKNOWN


EXPRESSIONS: dict[type[ast.AST], Callable[[Evaluator, Any], Value]] = {
    ast.Name: _name,
    ast.Constant: _constant,
    ast.Attribute: _attribute,
    ast.Subscript: _subscript,
    ast.Slice: _slice,
    ast.Call: _call,
    **dict.fromkeys((ast.Tuple, ast.List, ast.Set), _sequence),
    ast.Dict: _dict,
    ast.BinOp: _binary,
    ast.UnaryOp: _unary,
    ast.Compare: _compare,
    ast.BoolOp: _boolean,
    ast.IfExp: _conditional,
    ast.NamedExpr: _named,
    ast.JoinedStr: _joined,
    ast.FormattedValue: _formatted,
    **dict.fromkeys((ast.Yield, ast.YieldFrom), _yield),
    **dict.fromkeys((ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp), comprehension),
    ast.Lambda: lambda evaluator, node: define_function(evaluator.site(node)),
    ast.Await: lambda evaluator, node: evaluator.evaluate(node.value),
}
