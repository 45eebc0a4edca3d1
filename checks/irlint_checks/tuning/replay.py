"""Follows a trace's variables from instruction to instruction, as TVM does on loading it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from irlint_checks.tuning.effects import Effects
from irlint_checks.tuning.events import Count, Mistyped, Replay
from irlint_checks.tuning.operands import UNKNOWN, Unknown, fits, resolve, uses
from irlint_checks.tuning.outline import Outline
from irlint_checks.tuning.schedule import Schedule, Variable
from irlint_checks.tuning.steps import ATTRIBUTES, INPUTS, Step
from irlint_checks.tuning.tables import Signature

_Variables = dict[str, Variable | Unknown | None]


def replay(steps: Sequence[Step], outline: Outline | None) -> Replay:
    """After a fault it goes on with less knowledge, so that the fault causes no others."""
    seen = Replay()
    schedule = Schedule(outline)
    effects = Effects(schedule, seen)
    variables: _Variables = {"None": None}
    for step in steps:
        signature = step.form.signature
        operands = _operands(step, signature, variables, seen)
        attributes_fit = signature and _attributes_fit(step, signature, seen)
        results: Sequence[Variable | Unknown] | None = None
        if signature and not signature.many and len(step.outputs) != bool(signature.output):
            seen.counts.append(Count(step, int(bool(signature.output)), ""))
        elif signature and operands is not None and attributes_fit:
            results = effects.apply(step, signature, operands)
        if results is None or len(results) != len(step.outputs):
            schedule.forget()
            schedule.keyed = False
            results = [UNKNOWN] * len(step.outputs)
        for name, result in zip(step.outputs, results, strict=True):
            variables.setdefault(name, result)
    return seen


def _attributes_fit(step: Step, signature: Signature, seen: Replay) -> bool:
    for position, parameter in enumerate(signature.attributes):
        value = step.attributes[position]
        if not fits(value, parameter.type):
            seen.mistyped.append(Mistyped(step, ATTRIBUTES, position, parameter.type, value))
            return False
    return True


def _operands(
    step: Step, signature: Signature | None, variables: _Variables, seen: Replay
) -> list[Any] | None:
    """The inputs with their variables looked up, or None unless they are all fit to use."""
    operands = []
    plain = True
    wanted = signature.inputs if signature else ()
    for position, value in enumerate(step.inputs):
        operand: Any = variables.get(value) if type(value) is str else None
        kind = wanted[min(position, len(wanted) - 1)].type if wanted else "any"
        # Nearly every input is one live variable of the right type.
        if operand is None or operand.type not in kind or operand.ended_by or "[" in kind:
            operand = resolve(value, variables)
            plain = plain and (value == "None" or not isinstance(value, (str, list)))
            if not fits(operand, kind):
                seen.mistyped.append(Mistyped(step, INPUTS, position, kind, operand))
                return None
        operands.append(operand)
    return operands if plain or _all_live(step, variables, seen) else None


def _all_live(step: Step, variables: _Variables, seen: Replay) -> bool:
    live = True
    for use in uses(step):
        variable = variables.get(use.name, UNKNOWN)
        if use.name not in variables:
            seen.undefined.append(use)
        elif variable and variable.ended_by:
            seen.stale.append((use, variable.ended_by))
            live = False
        live = live and variable is not UNKNOWN
    return live
