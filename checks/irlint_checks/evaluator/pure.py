"""Applies Python's own pure functions to known values, within the limits."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from irlint_checks.evaluator.library import Native
from irlint_checks.evaluator.limits import MAX_INT_BITS, MAX_ITEMS, MAX_STRING
from irlint_checks.evaluator.values import UNKNOWN, Const, Value, unknown_from
from irlint_checks.evaluator.values.containers import List, Slice, Tuple, tuple_of

PYTHON_ERRORS = (ArithmeticError, LookupError, TypeError, ValueError)

_METHODS = frozenset(
    "bit_length count endswith find index is_integer isdigit join lower lstrip partition "  # noqa: SIM905
    "removeprefix removesuffix rpartition rsplit rstrip split startswith strip upper".split()
)
_WIDE_FIELD = re.compile(r"\d{4}|\*")
_TEMPLATE = re.compile(r"(?:[^%{}]|%[sd]|\{\w*\})*")


class _NotKnown(Exception):
    pass


def apply(
    function: Callable[..., Any],
    args: Sequence[Value],
    keywords: Mapping[str, Value] | None = None,
    op: str = "",
) -> Value:
    """Unknown if an argument is, if Python would raise, or if the result is too large."""
    leaves: list[Const] = []
    try:
        plain = [_plain(value, leaves) for value in args]
        named = {name: _plain(value, leaves) for name, value in (keywords or {}).items()}
        return abstract(function(*plain, **named), leaves, op)
    except _NotKnown:
        return unknown_from(args)
    except PYTHON_ERRORS:
        return UNKNOWN


def pure(function: Callable[..., Any]) -> Native:
    return Native(
        lambda call: apply(function, call.args, call.keywords) if call.complete else UNKNOWN
    )


def constant_method(constant: Const, name: str) -> Value:
    if name == "replace" and isinstance(constant.value, str):
        return _method(constant, _replace)
    if name == "format" and is_template(constant.value):
        return _method(constant, str.format)
    if name in _METHODS and hasattr(constant.value, name):
        return _method(constant, getattr(type(constant.value), name))
    return UNKNOWN


def sequence_method(sequence: Tuple, name: str) -> Value:
    return _method(sequence, getattr(tuple, name)) if name in ("index", "count") else UNKNOWN


def formatted(value: Any, specification: str) -> str:
    if _WIDE_FIELD.search(specification):
        raise ValueError("too wide")
    return format(value, specification)


def is_template(text: object) -> bool:
    """Whether it is short, and has only plain fields, so that filling it in is cheap."""
    return isinstance(text, str) and len(text) <= 64 and bool(_TEMPLATE.fullmatch(text))


def _replace(text: str, old: str, new: str, count: int = -1) -> str:
    if (text.count(old) * len(new)) > MAX_STRING:
        raise ValueError("too long")
    return text.replace(old, new, count)


def _method(receiver: Value, function: Callable[..., Any]) -> Value:
    return Native(lambda call: pure(function).call(call.with_first(receiver)))


def _plain(value: Value, leaves: list[Const], depth: int = 0) -> Any:
    if isinstance(value, Const):
        leaves.append(value)
        return value.value
    if isinstance(value, Slice):
        return slice(*(_plain(bound, leaves) for bound in (value.start, value.stop, value.step)))
    items = value.items() if isinstance(value, (Tuple, List)) else None
    if items is None or depth > 3 or len(leaves) > MAX_ITEMS:
        raise _NotKnown
    plain = [_plain(item, leaves, depth + 1) for item in items]
    return plain if isinstance(value, List) else tuple(plain)


def abstract(result: Any, leaves: Sequence[Const], op: str = "") -> Value:
    if isinstance(result, (list, tuple)):
        if len(result) * len(leaves) > 16 * MAX_ITEMS:
            return UNKNOWN
        items = [abstract(item, leaves) for item in result]
        return List(items) if isinstance(result, list) else tuple_of(items)
    if isinstance(result, int) and result.bit_length() > MAX_INT_BITS:
        return UNKNOWN
    if isinstance(result, (str, bytes)) and len(result) > MAX_STRING:
        return UNKNOWN
    if result is None or isinstance(result, (int, float, str, bytes, range)):
        return Const.computed(result, leaves, op)
    return UNKNOWN
