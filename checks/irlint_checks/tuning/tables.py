"""What each TVM release knows: instructions, IR nodes, operators and targets."""

from __future__ import annotations

import json
from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple

from irlint_checks.core.data import read_data
from irlint_checks.core.toolchains import TOOLCHAINS

TVM = TOOLCHAINS["tvm"]


class Parameter(NamedTuple):
    name: str
    type: str
    """Alternatives are joined by `|`, as in `loop|list[block]`."""


class Signature(NamedTuple):
    """One form of an instruction."""

    releases: tuple[str, ...]
    inputs: tuple[Parameter, ...]
    variadic: bool
    """The last input stands for any number of them."""
    attributes: tuple[Parameter, ...]
    decision: str
    """The type of its decision, if it samples."""
    output: str
    """The type of what it produces, if anything."""
    many: bool
    """It may produce any number of outputs."""


@cache
def signatures() -> Mapping[str, tuple[Signature, ...]]:
    """Each instruction's forms, oldest first."""
    return {
        name: tuple(
            Signature(
                _releases(span),
                _parameters(inputs),
                "*" in inputs,
                _parameters(attributes),
                decision,
                outputs.lstrip("*"),
                "*" in outputs,
            )
            for span, inputs, attributes, decision, outputs in rows
        )
        for name, rows in _rows("instructions").items()
    }


@cache
def instructions(release: str) -> Mapping[str, Signature]:
    forms = ((name, form) for name, forms in signatures().items() for form in forms)
    return {name: form for name, form in forms if release in form.releases}


def members(table: str, name: str, release: str) -> frozenset[str] | None:
    """A node type's required fields, a namespace's operators or a target kind's options.

    None if the release does not have that name.
    """
    return _members(table, name, release) if name in _rows(table) else None


def names(table: str) -> Mapping[str, object]:
    """The names that any release has."""
    return _rows(table)


@cache
def _members(table: str, name: str, release: str) -> frozenset[str] | None:
    span, groups = _rows(table)[name]
    if release not in _releases(span):
        return None
    present = (group for spans, group in groups.items() if release in _releases(spans))
    return frozenset(member for group in present for member in group.split())


@cache
def _rows(table: str) -> dict[str, Any]:
    rows: dict[str, Any] = json.loads(read_data(__package__, f"{table}.json"))["rows"]
    return rows


@cache
def _releases(spans: str) -> tuple[str, ...]:
    """The releases of `0.8-0.19 0.25-0.25`."""
    ends = (map(TVM.known.index, span.split("-")) for span in spans.split())
    return tuple(release for first, last in ends for release in TVM.known[first : last + 1])


def _parameters(text: str) -> tuple[Parameter, ...]:
    return tuple(Parameter(*word.lstrip("*").split(":")) for word in text.split())
