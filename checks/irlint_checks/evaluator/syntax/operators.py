"""Python's operators on abstract values."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from irlint_checks.evaluator.library import External
from irlint_checks.evaluator.limits import MAX_INT_BITS, MAX_ITEMS, MAX_STRING
from irlint_checks.evaluator.pure import PYTHON_ERRORS, abstract, apply, is_template
from irlint_checks.evaluator.site import Site
from irlint_checks.evaluator.values import UNKNOWN, Const, Value, as_int, unknown_from
from irlint_checks.evaluator.values.choices import on_each_branch
from irlint_checks.evaluator.values.containers import List, Set, Tuple, tuple_of
from irlint_checks.evaluator.values.dicts import Dict

BINARY: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv,
    "//": operator.floordiv, "%": operator.mod, "**": operator.pow, "<<": operator.lshift,
    ">>": operator.rshift, "&": operator.and_, "|": operator.or_, "^": operator.xor,
    "@": operator.matmul, "<": operator.lt, "<=": operator.le, ">": operator.gt,
    ">=": operator.ge, "==": operator.eq, "!=": operator.ne,
}  # fmt: skip
_ARITHMETIC = ("+", "-", "*", "//", "%", "<<", ">>")
_UNARY: dict[str, Callable[[Any], Any]] = {"-": operator.neg, "+": operator.pos, "~": operator.inv}


def operate(op: str, operands: Sequence[Value], site: Site) -> Value:
    """`op` is spelt as in Python; one operand makes it unary."""
    dialect = site.evaluator.dialect
    if dialect and (result := dialect.operate(op, operands, site)):
        return result
    if op in BINARY and len(operands) == 2:
        left, right = operands
        if isinstance(left, Const) and isinstance(right, Const):
            own = left.operate(op, operands, site) or right.operate(op, operands, site)
            return own or _on_constants(op, left, right)
    plain = op in _ARITHMETIC and all(operand.is_data for operand in operands)
    if plain and (each := on_each_branch(lambda row: operate(op, row, site), operands)):
        return each
    if op in ("is", "is not"):
        return _verdict(_identical(*operands), operands, negate=op == "is not")
    if op in ("in", "not in"):
        return _verdict(_contains(operands[1], operands[0], site), operands, negate=op == "not in")
    for operand in operands:
        if result := operand.operate(op, operands, site):
            return result
    if op == "not":
        return _verdict(operands[0].truth(), operands, negate=True)
    if len(operands) == 1:
        return apply(_UNARY[op], operands, op=op)
    left, right = operands
    if op in ("==", "!="):
        return _verdict(_equal(left, right, site), operands, negate=op == "!=")
    return _on_containers(op, left, right, site)


def _verdict(answer: bool | None, operands: Sequence[Value], *, negate: bool) -> Value:
    return unknown_from(operands) if answer is None else Const.computed(answer != negate, operands)


def _on_constants(op: str, left: Const, right: Const) -> Value:
    if _too_large(op, left.value, right.value):
        return UNKNOWN
    try:
        return abstract(BINARY[op](left.value, right.value), (left, right), op)
    except PYTHON_ERRORS:
        return UNKNOWN


def _too_large(op: str, left: Any, right: Any) -> bool:
    """Decided before Python is asked, since computing it could take for ever."""
    if op == "%":
        return isinstance(left, (str, bytes)) and not is_template(left)
    if op == "*":
        text, count = (left, right) if isinstance(left, (str, bytes)) else (right, left)
        repeated = isinstance(text, (str, bytes)) and isinstance(count, int)
        return bool(repeated and len(text) * count > MAX_STRING)
    if op in ("**", "<<") and isinstance(left, int) and isinstance(right, int):
        return right * (left.bit_length() - 1 if op == "**" else 1) > MAX_INT_BITS
    return False


def _on_containers(op: str, left: Value, right: Value, site: Site) -> Value:
    if op == "|" and isinstance(left, Dict) and isinstance(right, Dict):
        return Dict(left.entries.updated(right.pairs()))
    if op == "%" and isinstance(left, Const) and is_template(left.value):
        return apply(BINARY[op], (left, right))
    if op == "*" and isinstance(right, (Tuple, List)):
        left, right = right, left
    if not isinstance(left, (Tuple, List)):
        return unknown_from((left, right))
    make: Callable[[Iterable[Value] | None], Value] = List if isinstance(left, List) else tuple_of
    items = left.items()
    if op == "+" and isinstance(right, List if isinstance(left, List) else Tuple):
        more = right.items()
        return make(None if items is None or more is None else (*items, *more))
    if op == "*" and items is not None and (count := as_int(right)) is not None:
        site.evaluator.flow.rely_on(right)
        fits = max(len(items), 1) * count <= MAX_ITEMS
        return make(list(items) * max(count, 0) if fits else None)
    return apply(BINARY[op], (left, right)) if op in ("<", "<=", ">", ">=") else UNKNOWN


def _identical(left: Value, right: Value) -> bool | None:
    for one, other in ((left, right), (right, left)):
        if isinstance(one, Const) and one.value is None:
            return other.is_none()
        if isinstance(one, Const) and isinstance(one.value, bool) and isinstance(other, Const):
            return other.value is one.value
    if (
        left.is_data
        and right.is_data
        and not isinstance(left, (Const, Dict))
        and type(left) is type(right)
    ):
        return None if left.key() is None else left.key() == right.key()  # dtypes
    same_name = isinstance(left, External) and left.key() == right.key()
    return True if same_name else None


def _equal(left: Value, right: Value, site: Site) -> bool | None:
    if left.is_none() or right.is_none():
        return _identical(left, right)
    if isinstance(left, (Tuple, List)) and isinstance(right, (Tuple, List)):
        ours, theirs = left.items(), right.items()
        if ours is None or theirs is None:
            return None
        if isinstance(left, List) != isinstance(right, List) or len(ours) != len(theirs):
            return False
        site.evaluator.spend(len(ours))
        answers = [_decide("==", *pair, site) for pair in zip(ours, theirs, strict=True)]
        return False if False in answers else None if None in answers else True
    if {isinstance(side, Const) for side in (left, right)} == {True, False}:
        containers = (isinstance(side, (Tuple, List, Dict, Set)) for side in (left, right))
        return False if any(containers) else None
    return True if left.key() is not None and left.key() == right.key() else None


def _contains(container: Value, member: Value, site: Site) -> bool | None:
    if isinstance(container, Const):
        searchable = isinstance(container.value, str) or as_int(member) is not None
        return apply(operator.contains, (container, member)).truth() if searchable else None
    if isinstance(container, Dict):
        if member.key() in container.entries.pairs:
            return True
        return False if container.lookup(member, site) is None else None
    items = container.content.items() if isinstance(container, Set) else container.items()
    if items is None or not isinstance(container, (Tuple, List, Set)):
        return None
    site.evaluator.spend(len(items))
    answers = [_decide("==", member, item, site) for item in items]
    return True if True in answers else None if None in answers else False


def _decide(op: str, left: Value, right: Value, site: Site) -> bool | None:
    return site.evaluator.flow.decide(operate(op, (left, right), site))
