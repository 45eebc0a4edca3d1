"""What a back end did with small models, as `scripts/onnx_forms.py` found it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cached_property

from irlint_checks.core.data import read_rows
from irlint_checks.core.finding import Proposals, Severity
from irlint_checks.core.releases import Labels, Measured
from irlint_checks.core.rule import Fault, Setup
from irlint_checks.onnx.back_ends.traits import described, traits
from irlint_checks.onnx.graph import Node

Form = tuple[str, ...]
"""Traits that a node must all have, or with `!` must lack. None at all stand for the operator."""
PROBED = "*"
"""In place of a form, it says that the operator was tried."""


class Forms:
    def __init__(self, package: str | None, file: str = "forms.tsv") -> None:
        self._package, self._file = package, file

    @cached_property
    def releases(self) -> Measured:
        return Measured(read_rows(self._package, self._file)[0][2].split())

    def was_probed(self, op: str) -> bool:
        return op in self._refused

    def refusing(self, node: Node) -> list[tuple[Form, Labels]]:
        """The forms that it has, each with the releases that refuse it."""
        rows = self._refused.get(node.op)
        own = traits(node) if rows else set()
        return [(form, releases) for form, releases in rows or () if _has(form, own)]

    def faults(
        self,
        node: Node,
        setup: Setup,
        verb: str,
        *,
        sure: bool,
        fixes: Proposals | None = None,
        only: Callable[[Form], bool] = lambda form: True,
    ) -> Iterator[Fault]:
        """A release beyond the table may have mended anything."""
        for form, failing in self.refusing(node):
            severity = self.releases.severity(failing, setup) if only(form) else None
            if severity is not None and not setup.stands_in:
                words = [described(trait) for trait in form if not trait.startswith("!")]
                message = " ".join((f"`{node.op}`", *words, verb))
                # If its own model failed but another worked, or it had only one, the cause is open.
                is_vague = not words and bool(form or node.domain)
                yield Fault(
                    node.location,
                    message,
                    severity=severity,
                    guessed=is_vague or not sure,
                    fixes=fixes,
                )
                return

    @cached_property
    def _refused(self) -> dict[str, list[tuple[Form, Labels]]]:
        table: dict[str, list[tuple[Form, Labels]]] = {}
        for op, form, runs in read_rows(self._package, self._file)[1:]:
            rows = table.setdefault(op, [])
            if form != PROBED:
                rows.append((tuple(form.split()), self.releases.read(runs)))
        return table


def _has(form: Form, own: set[str]) -> bool:
    """A node lacks `rank=3` only if it is known to have another rank."""

    def holds(trait: str) -> bool:
        if not trait.startswith("!"):
            return trait in own
        kind = next((each for each in ("type=", "rank=") if trait[1:].startswith(each)), "")
        return trait[1:] not in own and any(each.startswith(kind) for each in own)

    return all(map(holds, form))


class Names:
    """The operators that each release has code for, from a table with their runs of releases."""

    def __init__(self, package: str | None) -> None:
        self._package = package

    def missing(self, name: str, setup: Setup) -> Severity | None:
        releases, having = self._table
        severity = releases.severity(releases.every - having.get(name, frozenset()), setup)
        return None if severity is None or setup.stands_in else severity

    @cached_property
    def _table(self) -> tuple[Measured, dict[str, Labels]]:
        (_, labels), *rows = read_rows(self._package, "operators.tsv")
        releases = Measured(labels.split())
        return releases, {name: releases.read(runs) for name, runs in rows}
