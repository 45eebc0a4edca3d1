"""What operations ask of their operands and what they give, as measured on ttnn's mock cluster."""

from __future__ import annotations

import json
from collections.abc import Collection, Iterable, Mapping
from functools import cache
from typing import NamedTuple

from irlint_checks.core.data import read_data
from irlint_checks.core.finding import Severity
from irlint_checks.core.releases import Labels, Measured
from irlint_checks.core.rule import Setup


class Support(NamedTuple):
    elementwise: bool
    fresh: bool
    """Its result never shares an operand's memory."""
    gives: Mapping[str, str]
    """The result's layout or dtype, by that of the first operand."""
    refuses: Mapping[str, Mapping[str, Labels]]
    """For a parameter and a place, layout or dtype: the releases that refuse it."""
    unmixable: Mapping[str, Labels]
    """The same for pairs of dtypes, written `A+B`."""


_TABLE = json.loads(read_data(__package__, "operands.json"))
RELEASES = Measured(_TABLE["releases"])
_FORMS = json.loads(read_data(__package__, "forms.json"))
_UNMEASURED = Support(False, False, {}, {}, {})


@cache
def support(name: str) -> Support:
    if (row := _TABLE["operations"].get(name)) is None:
        return _UNMEASURED
    refuses = {parameter: _by_state(groups) for parameter, groups in row["refuses"].items()}
    return Support(
        row["elementwise"], row["fresh"], row["gives"], refuses, _by_state(row["unmixable"])
    )


def refusal(name: str, parameter: str, state: str | None) -> Labels:
    """The measured releases on which an operand may not be in a state."""
    return support(name).refuses.get(parameter, {}).get(state or "", frozenset())


def refusing(form: str) -> Labels:
    """The measured releases that refuse one of the forms of `scripts/ttnn_forms.py`."""
    return RELEASES.read(_FORMS["refused"][form])


@cache
def refused_ranks(name: str, parameter: str) -> dict[int, Labels]:
    ranks = _FORMS["ranks"].get(name, {}).get(parameter, {})
    return {int(rank): RELEASES.read(runs) for rank, runs in ranks.items()}


def _by_state(groups: Mapping[str, str]) -> dict[str, Labels]:
    return {each: RELEASES.read(runs) for runs, states in groups.items() for each in states.split()}


def severity_of(failing: Collection[str], setup: Setup) -> Severity | None:
    """What every measured release refuses is taken to be refused by older ones too."""
    return Severity.ERROR if failing == RELEASES.every else RELEASES.severity(failing, setup)


Condition = tuple[object, str] | tuple[object, str, str | Labels]
"""Whether a call fails, why, and which releases refuse it, or the first of them, unless all do."""


def first_failure(conditions: Iterable[Condition], setup: Setup) -> tuple[str, Severity] | None:
    for fails, text, *releases in conditions:
        failing = releases[0] if releases else RELEASES.every
        if fails and isinstance(failing, str):
            failing = RELEASES.since(failing)
        if fails and (severity := severity_of(failing, setup)):
            return text, severity
    return None


def severity_since(first: str, setup: Setup) -> Severity | None:
    return severity_of(RELEASES.since(first), setup)
