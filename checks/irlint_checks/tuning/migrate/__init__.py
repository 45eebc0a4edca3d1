"""Rewrites both files of a database for a newer TVM release.

One line that does not load costs the whole database. So a line that cannot be migrated is left out
of the new file, and reported with its place in the old one.
"""

from __future__ import annotations

from collections.abc import Sequence

from irlint_checks.core.analysis import Context
from irlint_checks.core.finding import Location
from irlint_checks.core.migration import MigrationError, Rewrite
from irlint_checks.core.toolchains import Release
from irlint_checks.tuning.files import file_flaw, partner, role_of_file
from irlint_checks.tuning.lines import Role
from irlint_grammars.source import Source

RULES = frozenset(
    f"tuning/{name}"
    for name in (
        "argument-count",
        "duplicate-workload",
        "stale-attribute",
        "unknown-instruction",
        "unusable-workload-file",
        "workload-format",
    )
)


def migrate(source: Source, context: Context, release: Release) -> Sequence[Rewrite]:
    role = role_of_file(source)
    if role not in (Role.RECORDS, Role.WORKLOADS):
        return ()
    from irlint_checks.tuning.migrate.record_file import RecordFile
    from irlint_checks.tuning.migrate.workload_file import WorkloadFile

    other = partner(source, role, context.workspace)
    records, workloads = (source, other) if role is Role.RECORDS else (other, source)
    for file in filter(None, (workloads, records)):
        if flaw := file_flaw(file):
            raise MigrationError(Location(file.path), f"the file {flaw}")
    rewrites = []
    new_workloads = None
    if workloads:
        new_workloads = WorkloadFile(workloads, release, may_renumber=records is not None)
        rewrites.append(Rewrite(workloads, new_workloads.pieces.__iter__))
    if records:
        rewrites.append(Rewrite(records, RecordFile(records, new_workloads, release).pieces))
    return rewrites
