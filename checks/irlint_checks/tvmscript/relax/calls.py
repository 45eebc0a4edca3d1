"""Calls from a Relax function to the module's other functions, and out of it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from irlint_checks.core.facts import Fact
from irlint_checks.core.wording import counted, nearest_name
from irlint_checks.evaluator.site import Call, Site
from irlint_checks.evaluator.values import UNKNOWN, Const, Value, as_int, as_ints
from irlint_checks.evaluator.values.containers import List, Tuple
from irlint_checks.tvmscript.parsing import parser_at
from irlint_checks.tvmscript.primfunc.expressions import Var
from irlint_checks.tvmscript.refusals import (
    INVALID_ANNOTATION,
    NOT_A_TENSOR,
    TENSOR_DTYPE,
    TENSOR_SHAPE,
    UNDEFINED_NAME,
)
from irlint_checks.tvmscript.relax.arguments import check_sizes
from irlint_checks.tvmscript.relax.types import Fields, Tensor, contradiction, extents_in


@dataclass(kw_only=True, eq=False)
class CallTir(Fact):
    call: Call
    callee: Value
    inputs: Sequence[Value] | None
    outputs: Sequence[Value] | None
    verified: bool
    in_place: Sequence[int] | None = None
    """For each output, the input that it is written over, or -1."""


class ModuleName(Value):
    """The name of a module's class, as its own functions see it."""

    def __init__(self, name: str, functions: dict[str, Value]) -> None:
        self.name = name
        self.functions = functions

    def attribute(self, name: str, site: Site) -> Value:
        if name not in self.functions:
            nearest = nearest_name(name, self.functions)
            hint = f"; did you mean `{nearest}`?" if nearest else ""
            UNDEFINED_NAME.note(site, f"`{self.name}` has no function `{name}`{hint}")
        return self.functions.get(name, UNKNOWN)


@dataclass(eq=False)
class Callee(Value):
    """The signature of a Relax function."""

    name: str
    parameters: dict[str, Value]
    result: Value
    is_pure: bool | None
    computes: bool = False

    def call(self, call: Call) -> Value:
        if self.is_pure is False:
            note_impure(f"`{self.name}`", call.site)
        if not call.complete or call.keywords:
            return UNKNOWN
        if len(call.args) != len(self.parameters):
            takes = counted(len(self.parameters), "argument")
            TENSOR_SHAPE.note(call.site, f"`{self.name}` takes {takes}, and gets {len(call.args)}")
            return UNKNOWN
        sizes: dict[Value, Value] = {}
        for position, (name, parameter) in enumerate(self.parameters.items()):
            argument = call.args[position]
            if what := contradiction(_with_sizes(parameter, {}), argument):
                refusal = TENSOR_DTYPE if what == "dtype" else TENSOR_SHAPE
                message = f"`{self.name}` takes {parameter} for `{name}`, and gets {argument}"
                refusal.note(call.site_of(position), message, *extents_in(argument))
            elif len(ours := extents_in(parameter)) == len(theirs := extents_in(argument)):
                sizes = dict(zip(ours, theirs, strict=True)) | sizes
        return as_result(_with_sizes(self.result, sizes))


def _with_sizes(kind: Value, sizes: dict[Value, Value]) -> Value:
    """A type from another function's signature, in terms of the caller's sizes."""
    if isinstance(kind, Fields):
        return Fields([_with_sizes(each, sizes) for each in kind.values])
    if not isinstance(kind, Tensor):
        return UNKNOWN
    shape = kind.shape and [
        each
        if as_int(each) is not None
        else sizes.get(each, UNKNOWN)
        if isinstance(each, Var)
        else UNKNOWN
        for each in kind.shape
    ]
    return Tensor(shape, kind.dtype)


def as_result(kind: Value) -> Value:
    if isinstance(kind, Fields):
        return Fields(kind.values, is_call=True)
    return Tensor(kind.shape, kind.dtype) if isinstance(kind, Tensor) else UNKNOWN


def note_impure(what: str, site: Site) -> None:
    parser_at(site).note_impure(what, site)


def _outputs(name: str, call: Call, position: int = 2) -> Sequence[Value] | None:
    names = ("out_ty", "out_sinfo")
    given, site = call.require(position, *names), call.site_of(position, *names)
    outputs = (given,) if isinstance(given, Tensor) else given.items()
    for output in outputs or ():
        if isinstance(output, Tensor) and not output.has_shape:
            raise INVALID_ANNOTATION.error(site, f"`R.{name}` must know the shape of its output")
    check_sizes(extents_in(given), site)
    return outputs


def result_of(outputs: Sequence[Value] | None) -> Value:
    if not outputs:
        return UNKNOWN
    return as_result(outputs[0] if len(outputs) == 1 else Fields(outputs))


def _call_tir(name: str, call: Call) -> Value:
    if isinstance(call.get(0, "gvar"), (Tuple, List, Tensor)):
        raise NOT_A_TENSOR.error(call.site, f"`R.{name}` takes the function, and then its inputs")
    mutates = name == "call_tir_inplace"
    given, outputs = call.require(1, "args"), _outputs(name, call, 2 + mutates)
    inputs = given.items() if isinstance(given, (Tuple, List)) else None
    if isinstance(given, Tensor):
        inputs = (given,)
    indices = call.require(2, "inplace_indices")
    in_place = as_ints(indices.items() or (indices,)) if mutates else None
    if len(call.args) > 3 + mutates or "tir_vars" in call.keywords or (mutates and not in_place):
        inputs = None
    evaluator = call.site.evaluator
    evaluator.emit(
        CallTir(
            trail=evaluator.trail,
            call=call,
            callee=call.require(0, "gvar"),
            inputs=inputs,
            outputs=outputs,
            verified=parser_at(call.site).verified,
            in_place=in_place,
        )
    )
    return result_of(outputs)


def _packed(is_pure: bool, call: Call) -> Value:
    if not is_pure:
        note_impure("`R.call_packed`", call.site)
    kind = call.require(None, "ty_args", "sinfo_args")
    listed = kind.items() if isinstance(kind, (Tuple, List)) else (kind,)
    call.escape()
    known = listed and not any(isinstance(e, Const) and as_int(e) is None for e in extents_in(kind))
    return result_of(listed) if known else UNKNOWN


def _effect(name: str, call: Call) -> Value:
    note_impure(f"`R.{name}`", call.site)
    return UNKNOWN


def _match_cast(call: Call) -> Value:
    value, kind = call.require(0, "value"), call.require(1, "ty", "struct_info")
    check_sizes(extents_in(kind), call.site, binds=True)
    if contradiction(kind, value):
        raise TENSOR_SHAPE.error(call.site, f"{value} can never match {kind}", *extents_in(kind))
    return kind if isinstance(kind, (Tensor, Fields)) else UNKNOWN


HANDLERS: dict[str, Callable[[Call], Value]] = {
    **{name: partial(_effect, name) for name in ("print", "assert_op")},
    **{name: partial(_call_tir, name) for name in ("call_tir", "call_tir_inplace")},
    "call_dps_packed": lambda call: result_of(_outputs("call_dps_packed", call)),
    "call_packed": partial(_packed, False),
    "call_pure_packed": partial(_packed, True),
    "match_cast": _match_cast,
}
