"""Finds the model of a name in `R`, or of an operator on tensors."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

from irlint_checks.evaluator.site import Call, Site
from irlint_checks.evaluator.values import UNKNOWN, Value
from irlint_checks.python.faults import Refused
from irlint_checks.tvmscript.refusals import UNSUPPORTED_SYNTAX
from irlint_checks.tvmscript.relax import (
    calls,
    creation,
    elementwise,
    layout,
    nn,
    products,
    reductions,
    windows,
)
from irlint_checks.tvmscript.relax.dialect import RelaxParser
from irlint_checks.tvmscript.relax.types import Tensor, tensor_type, tuple_type

_TYPES = {"Tensor": tensor_type, "Tuple": tuple_type}
_OPERATORS = {
    **elementwise.HANDLERS,
    **reductions.HANDLERS,
    **products.HANDLERS,
    **creation.HANDLERS,
    **layout.HANDLERS,
    **nn.HANDLERS,
    **windows.HANDLERS,
    **calls.HANDLERS,
}
_SPELT = {**elementwise.ARITHMETIC, **elementwise.COMPARISONS}


def call_operator(name: str, call: Call) -> Value:
    """`name` is without its `R.`."""
    parser = call.site.evaluator.dialect
    if name in _TYPES:
        return _attempt(_TYPES[name], call)
    if not isinstance(parser, RelaxParser):
        return call.escape()
    if name in ("dataflow", "output", "func_attr"):
        return parser.directive(name, call)
    parser.computes |= name in _OPERATORS and name not in calls.HANDLERS and name != "const"
    return build_operator(name, call) or call.escape()


def infer(name: str, call: Call) -> Value:
    """An operator that a library calls for the user, with arguments that are not as written."""
    try:
        return _OPERATORS[name](call)
    except Refused as refused:
        refused.refusal.site = call.site
        call.site.evaluator.emit(refused.refusal)
        return UNKNOWN


def build_operator(name: str, call: Call) -> Value | None:
    """In a script or under a BlockBuilder. None for an operator that has no model."""
    return _attempt(_OPERATORS[name], call) if name in _OPERATORS else None


def apply_operator(op: str, operands: Sequence[Value], site: Site) -> Value:
    if op == "@":
        UNSUPPORTED_SYNTAX.note(site, "Relax has no `@`: use `R.matmul`")
    elif len(operands) == 1:
        return operands[0] if op == "-" and isinstance(operands[0], Tensor) else UNKNOWN
    elif op in _SPELT:
        return _attempt(partial(elementwise.binary, _SPELT[op]), Call(site, operands))
    return UNKNOWN


def _attempt(operator: Callable[[Call], Value], call: Call) -> Value:
    try:
        return operator(call) if call.complete else call.escape()
    except Refused as refused:
        parser = call.site.evaluator.dialect
        if not (isinstance(parser, RelaxParser) and parser.trusts_annotation):
            call.site.evaluator.emit(refused.refusal)
        return call.escape()
