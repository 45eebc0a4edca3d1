"""Fixes that bring a record's instructions to the form that a release wants."""

from __future__ import annotations

from collections.abc import Sequence

from irlint_checks.core.finding import Fix, Proposals, Related
from irlint_checks.core.rule import Setup
from irlint_checks.tuning.lines import offering
from irlint_checks.tuning.records import Record
from irlint_grammars.edits import TextEdit


def caveat(record: Record, setup: Setup) -> tuple[Related, ...]:
    """Says so if the workload file stops the load before any trace is looked at."""
    if record.workloads and (trouble := setup.ask(record.workloads.trouble)):
        message = "the workload file will not load either; `irlint migrate` rewrites both files"
        return (Related(trouble.location, message),)
    return ()


def upgrade(title: str, edits: Sequence[TextEdit], caveats: Sequence[Related]) -> Proposals:
    """One fix for all the instructions of a record that share a fault.

    It is not safe while the workload file needs the old release, which the record then fails on.
    """
    note = " (the workload file will not load either)" if caveats else ""
    return offering(Fix(title + note, not caveats, tuple(edits)))
