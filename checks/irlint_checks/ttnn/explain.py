"""What findings say of tensors, and where they point for the cause."""

from __future__ import annotations

import ast
from collections.abc import Iterable

from irlint_checks.core.finding import Proposals, Related, Severity
from irlint_checks.core.rule import Fault
from irlint_checks.evaluator.site import Site
from irlint_checks.evaluator.values import Value
from irlint_checks.evaluator.values.provenance import MAX_RELATED, origins
from irlint_checks.ttnn.facts import Operand, Operation
from irlint_checks.ttnn.values.shapes import shown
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
    location = (at or op.site).location
    causes = [*related, *(each for t in tensors for each in t.spread.related(t.rank))]
    causes += origins(filter(None, values), location)
    return Fault(
        location,
        message,
        severity=severity,
        related=list(dict.fromkeys(causes))[:MAX_RELATED],
        guessed=op.guessed,
        fixes=fixes,
    )


def named(operand: Operand) -> str:
    """As the user wrote it, if that is short; else by its parameter."""
    text = operand.site.text
    plain = isinstance(operand.site.node, (ast.Name, ast.Attribute, ast.Subscript))
    short = plain and len(text) <= _MAX_QUOTE and "\n" not in text
    return f"`{text}`" if short else "this tensor"


def per_chip(*tensors: Tensor) -> str:
    """Words to add to sizes that are not those of the whole tensor."""
    split = any(each.dim is not None for t in tensors for each in t.spread.splits or ())
    return " on each chip" if split else ""


def sized(tensor: Tensor) -> str:
    return shown(tensor.sizes) + per_chip(tensor)


def decided(trait: Trait, message: str) -> list[Related]:
    return [Related(trait.call.site.location, message)] if trait.call else []
