"""What operations ask of their operands and what they give, as measured on ttnn's mock cluster."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from functools import cache
from typing import NamedTuple

from irlint_checks.core.data import read_data
from irlint_checks.core.finding import Severity
from irlint_checks.core.rule import Setup
from irlint_checks.ttnn.measured import Measured


class Support(NamedTuple):
    elementwise: bool
    fresh: bool
    """Its result never shares an operand's memory."""
    gives: Mapping[str, str]
    """The result's layout or dtype, by that of the first operand."""
    refuses: Mapping[str, Mapping[str, str]]
    """For a parameter and a place, layout or dtype: a 1 for each release that refuses it."""
    unmixable: Mapping[str, str]
    """The same for pairs of dtypes, written `A+B`."""


_TABLE = json.loads(read_data(__package__, "operands.json"))
RELEASES = Measured(_TABLE["releases"])
_UNMEASURED = Support(False, False, {}, {}, {})


@cache
def support(name: str) -> Support:
    if (row := _TABLE["operations"].get(name)) is None:
        return _UNMEASURED
    refuses = {parameter: _by_state(marks) for parameter, marks in row["refuses"].items()}
    return Support(
        row["elementwise"], row["fresh"], row["gives"], refuses, _by_state(row["unmixable"])
    )


def refusal(name: str, parameter: str, state: str | None) -> str:
    """A 1 for each measured release on which an operand may not be in a state."""
    return support(name).refuses.get(parameter, {}).get(state or "", "")


def _by_state(groups: Mapping[str, str]) -> dict[str, str]:
    return {state: marks for marks, states in groups.items() for state in states.split()}


def severity_of(marks: str, setup: Setup) -> Severity | None:
    """What every measured release refuses is taken to be refused by older ones too."""
    return RELEASES.severity(marks, setup, lasting=True)


Condition = tuple[object, str] | tuple[object, str, str]
"""Whether a call fails, why, and the first measured release that refuses it, unless all do."""


def first_failure(conditions: Iterable[Condition], setup: Setup) -> tuple[str, Severity] | None:
    for fails, text, *since in conditions:
        if fails and (severity := severity_since(since[0], setup) if since else Severity.ERROR):
            return text, severity
    return None


def severity_since(first: str, setup: Setup) -> Severity | None:
    start = RELEASES.labels.index(first)
    return severity_of("0" * start + "1" * (len(RELEASES.labels) - start), setup)
