"""What findings say of tensors, and where they point for the cause."""

from __future__ import annotations

import ast
from collections.abc import Iterable
from dataclasses import replace

from irlint_checks.core.finding import Proposals, Related, Severity
from irlint_checks.core.rule import Fault
from irlint_checks.evaluator.site import Site
from irlint_checks.evaluator.values import Value
from irlint_checks.evaluator.values.provenance import MAX_RELATED
from irlint_checks.python import faults
from irlint_checks.python.faults import Refuser
from irlint_checks.tensors.shapes import shown
from irlint_checks.ttnn.facts import Operand, Operation
from irlint_checks.ttnn.values.tensor import Tensor, Trait

_MAX_QUOTE = 40


def fault(
    op: Operation,
    message: str,
    *,
    at: Site | None = None,
    values: Iterable[Value | None] = (),
    tensors: Iterable[Tensor] = (),
    related: Iterable[Related] = (),
    severity: Severity | None = None,
    fixes: Proposals | None = None,
) -> Fault:
    """It points to where `values` were written, and to where `tensors` were split."""
    splits = (each for tensor in tensors for each in tensor.spread.related(tensor.rank))
    found = faults.fault(
        at or op.site,
        message,
        filter(None, values),
        severity=severity,
        related=(*related, *splits),
        fixes=fixes,
    )
    return replace(found, related=found.related[:MAX_RELATED], guessed=op.guessed)


def refuse(
    rule: str, op: Operation, message: str, *values: Value, severity: Severity | None = None
) -> None:
    """For an operator's own function, about the first operand."""
    tensor = op.tensor()
    related = list(tensor.spread.related(tensor.rank))
    Refuser(rule).note(
        op.site, message, *values, related=related, maybe=op.guessed, severity=severity
    )


def named(operand: Operand) -> str:
    return f"`{text}`" if (text := spelt(operand.site)) else "this tensor"


def spelt(site: Site) -> str | None:
    """An argument as the user wrote it, if that is short."""
    plain = isinstance(site.node, (ast.Name, ast.Attribute, ast.Subscript))
    return site.text if plain and len(site.text) <= _MAX_QUOTE and "\n" not in site.text else None


def per_chip(*tensors: Tensor) -> str:
    """Words to add to sizes that are not those of the whole tensor."""
    split = any(each.dim is not None for t in tensors for each in t.spread.splits or ())
    return " on each chip" if split else ""


def sized(tensor: Tensor) -> str:
    return shown(tensor.sizes) + per_chip(tensor)


def decided(trait: Trait, message: str) -> list[Related]:
    return [Related(trait.call.site.location, message)] if trait.call else []
