"""Reads the arguments of TOPI and of the `nn` front end."""

from __future__ import annotations

import ast
from functools import cache

from irlint_checks.evaluator.site import Call
from irlint_checks.evaluator.values import Const, Value


def bound(signature: str, call: Call) -> dict[str, Value] | None:
    """By parameter, for a signature such as `x axis=-1`. None if the call does not fit it."""
    defaults = _defaults(signature)
    named = call.keywords.keys() - {"name"}
    if not call.complete or len(call.args) > len(defaults) or named - defaults.keys():
        return None
    given = {
        name: value
        for position, (name, default) in enumerate(defaults.items())
        if (value := call.get(position, name) or default)
    }
    return given if len(given) == len(defaults) else None


@cache
def _defaults(signature: str) -> dict[str, Value | None]:
    words = (word.partition("=") for word in signature.split())
    return {name: Const(ast.literal_eval(text)) if text else None for name, _, text in words}
