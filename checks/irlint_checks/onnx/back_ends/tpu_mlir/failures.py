"""Looks a node up in the measured outcomes."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from weakref import WeakKeyDictionary

from irlint_checks.core.rule import Fault, Setup
from irlint_checks.onnx.back_ends.tpu_mlir.forms import Form, forms
from irlint_checks.onnx.back_ends.tpu_mlir.rewrites import rewrites
from irlint_checks.onnx.back_ends.tpu_mlir.tables import (
    ANY_CHIP,
    KNOWN,
    RELEASES,
    measured_as,
    outcome,
    outcomes,
)
from irlint_checks.onnx.fixes.rewrite import Rewrite, rewriting
from irlint_checks.onnx.graph import Node

_forms: WeakKeyDictionary[Node, list[Form]] = WeakKeyDictionary()
"""Each rule asks again for each release and chip."""


def failure(node: Node, setup: Setup, kind: str, say: Callable[[Form], str]) -> Iterator[Fault]:
    """The fault of a node that has a form whose probe came to that kind of outcome."""
    for form in _suspects(node, kind):
        chip = ANY_CHIP if kind == "import" else measured_as(setup.target)
        if kind == "wrong" and outcome(form.probe, KNOWN[-1], ANY_CHIP) == kind:
            chip = ANY_CHIP  # the importer is at fault, so no chip gets it right
        severity = RELEASES.severity_if(partial(_came_to, kind, form.probe, chip), setup)
        if severity is None:
            continue

        def alike(other: Node, probe: str = form.probe) -> list[Rewrite]:
            faulty = any(each.probe == probe for each in _suspects(other, kind))
            return rewrites(other, probe) if faulty else []

        unsure = (
            form.unsure
            or kind == "other"
            or node.graph.conditional
            or chip not in ("cv181x", ANY_CHIP)
        )
        fixes = rewriting(node, alike)
        yield Fault(node.location, say(form), severity=severity, guessed=unsure, fixes=fixes)
        return


def _came_to(kind: str, probe: str, chip: str, release: str) -> bool:
    return outcome(probe, release, chip) == kind


def _suspects(node: Node, kind: str) -> list[Form]:
    if node.graph.is_function or node.domain:
        return []
    if node not in _forms:
        _forms[node] = forms(node)
    return [form for form in _forms[node] if kind in outcomes(form.probe)]
