"""Python's own operations, where they meet values that exist only at run time."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence

from irlint_checks.core.finding import Proposals, Severity
from irlint_checks.evaluator.site import Call, Site
from irlint_checks.evaluator.values import UNKNOWN, Const, Unknown, Value
from irlint_checks.evaluator.values.containers import List, Tuple
from irlint_checks.tvmscript.edits import alias_of, offer
from irlint_checks.tvmscript.primfunc.buffers import TirBuffer
from irlint_checks.tvmscript.primfunc.expressions import Expr, dtype_of, is_tir, parts, record
from irlint_checks.tvmscript.primfunc.intrinsics import FLOAT_ONLY
from irlint_checks.tvmscript.refusals import INDEX_COUNT, PYTHON_ON_DEVICE_VALUE, UNSUPPORTED_SYNTAX
from irlint_grammars.edits import TextEdit

_COUNTERPARTS = {
    **{f"builtins.{name}": name for name in ("max", "min", "abs", "round", "pow")},
    **{f"math.{name}": name for name in (*FLOAT_ONLY, "floor", "ceil", "fabs", "pow")},
    "builtins.float": "float32",
    "builtins.int": "int32",
}
_ARITHMETIC = ("+", "-", "*", "/", "//", "%")


def of_call(name: str, call: Call) -> Value | None:
    if name == "builtins.len" and type(call.get(0)) is TirBuffer:
        PYTHON_ON_DEVICE_VALUE.note(call.site, "a buffer has no `len`: read its `shape`")
    counterpart = _COUNTERPARTS.get(name)
    if counterpart is None:
        return None
    listed = call.args[0].items() if len(call.args) == 1 else None
    arguments = call.args if listed is None else listed
    run_time = [each for each in arguments if _is_run_time(each)]
    if not run_time or (counterpart in ("max", "min") and len(arguments) < 2):
        return call.escape() if any(map(is_tir, arguments)) else None
    written = name.removeprefix("builtins.")
    message = f"Python's `{written}` cannot take a run-time value: use `T.{counterpart}`"
    PYTHON_ON_DEVICE_VALUE.note(call.site, message, fixes=_replace_callee(call, counterpart))
    return call.escape()


def of_subscript(owner: Value, index: Value, site: Site) -> Value | None:
    if isinstance(owner, (Tuple, List)) and _is_run_time(index):
        kind = "list" if isinstance(owner, List) else "tuple"
        PYTHON_ON_DEVICE_VALUE.note(site, f"a Python {kind} cannot be indexed by a run-time value")
        return Call(site, (index,)).escape()
    if isinstance(owner, Unknown):
        index.escape(site)
    return None


def of_operator(op: str, operands: Sequence[Value], site: Site) -> Value | None:
    if op == "**" and any(map(_is_run_time, operands)):
        message = "`**` cannot take a run-time value: use `T.pow`"
        PYTHON_ON_DEVICE_VALUE.note(site, message, fixes=_power(operands, site))
    elif op in _ARITHMETIC and (
        buffer := next((o for o in operands if type(o) is TirBuffer), None)
    ):
        assert isinstance(buffer, TirBuffer)
        INDEX_COUNT.note(site, f"{buffer.label} is a whole buffer, and needs indices")
        return UNKNOWN
    elif op == "and" and isinstance(site.node, ast.Compare) and any(map(_is_run_time, operands)):
        message = "comparisons of run-time values cannot be chained: use `and`"
        UNSUPPORTED_SYNTAX.note(site, message, before="0.22", severity=Severity.WARNING)
    elif op in ("in", "not in", "is", "is not") and any(map(is_tir, operands)):
        return None if any(each.is_none() for each in operands) else UNKNOWN
    return None


def of_iterable(value: Value, site: Site) -> None:
    if isinstance(value, (Tuple, List, Const, TirBuffer, Expr)):
        message = "a loop in a PrimFunc must run over `range` or a loop of `T`, such as `T.grid`"
        UNSUPPORTED_SYNTAX.note(site, message)


def of_condition(value: Value, site: Site) -> None:
    if is_tir(value):
        if _is_run_time(value):  # TVM folds any other, and takes a constant of any dtype
            record("if", (value,), site)
    elif isinstance(value, (Tuple, List)) or (
        isinstance(value, Const) and not isinstance(value.value, bool)
    ):
        UNSUPPORTED_SYNTAX.note(site, "a Python value as a condition must be `True` or `False`")


def _is_run_time(value: Value) -> bool:
    """Not an expression that TVM may fold to a constant as it builds it."""
    found = list(parts(value))
    factors = (factor for part in found if part.op == "*" for factor in part.operands)
    may_vanish = any(not isinstance(factor, Expr) and not factor.truth() for factor in factors)
    return not may_vanish and any(part.op in ("var", "axis", "load", "local") for part in found)


def _replace_callee(call: Call, counterpart: str) -> Proposals:
    def edits() -> Iterator[TextEdit]:
        node, t = call.site.node, alias_of(call.site, "T")
        arity = 2 if counterpart in ("max", "min", "pow") else 1
        if isinstance(node, ast.Call) and t and len(node.args) == arity and not node.keywords:
            yield call.site.at(node.func).replaced_by(f"{t}.{counterpart}")

    return offer(f"Use `T.{counterpart}`", edits)


def _power(operands: Sequence[Value], site: Site) -> Proposals:
    def edits() -> Iterator[TextEdit]:
        node, t, dtype = site.node, alias_of(site, "T"), dtype_of(operands[0])
        if isinstance(node, ast.BinOp) and t and dtype and dtype.is_float:
            yield site.replaced_by(
                f"{t}.pow({site.at(node.left).text}, {site.at(node.right).text})"
            )

    return offer("Use `T.pow`", edits)
