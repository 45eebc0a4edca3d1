"""One file's result as plain data, which can pass between processes and be stored."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from irlint.project.reads import Read
from irlint_checks.core.coverage import Unit
from irlint_checks.core.finding import Finding, Fix, Level, Location, Notice, Related, Severity
from irlint_checks.core.seed import Seed
from irlint_grammars.edits import TextEdit
from irlint_grammars.source import Span


class Result(NamedTuple):
    findings: Sequence[Finding] = ()
    notices: Sequence[Notice] = ()
    relevant: bool = False
    may_have_fixes: bool = False
    verified: int = 0
    """How many of the findings, from the first, have had their fixes looked for."""
    seeds: Sequence[Seed] = ()
    """For other files."""
    units: Sequence[Unit] = ()
    reads: Sequence[Read] = ()

    def has_fixes_of(self, count: int) -> bool:
        return not self.may_have_fixes or self.verified >= min(count, len(self.findings))

    def with_fixes_of(self, count: int) -> Result:
        """The same as if no more had been looked for."""
        rest = [replace(each, fixes=()) if each.fixes else each for each in self.findings[count:]]
        findings = [*self.findings[:count], *rest]
        return self._replace(findings=findings, verified=min(self.verified, count))

    def to_json(self) -> Sequence[object]:
        """For a text file. Named tuples and enumerations are JSON as they are."""
        findings = [
            (f.rule, f.severity, f.message, f.location, f.related, f.example, f.fixes)
            for f in self.findings
        ]
        return findings, *self[1:]

    @classmethod
    def from_json(cls, data: Sequence[Any]) -> Result:
        findings, notices, relevant, may_have_fixes, verified, seeds, units, reads = data
        return cls(
            [_finding(*each) for each in findings],
            [Notice(Level(level), text, _location(*place)) for level, text, place in notices],
            relevant,
            may_have_fixes,
            verified,
            [
                Seed(path, steps, tuple(_location(*p) for p in places))
                for path, steps, places in seeds
            ],
            [
                Unit._make(each)._replace(missing=tuple(each[4]), to_state=tuple(each[7]))
                for each in units
            ],
            reads,
        )


def _location(path: str, span: list[int] | None, *node: str | None) -> Location:
    return Location(path, Span(*span) if span else None, *node)


def _finding(
    rule: str, severity: int, message: str, place: Any, related: Any, example: Any, fixes: Any
) -> Finding:
    return Finding(
        rule,
        Severity(severity),
        message,
        _location(*place),
        tuple(Related(_location(*where), text) for where, text in related),
        example and tuple(example),
        fixes=tuple(
            Fix(title, safe, tuple(TextEdit(path, Span(*span), text) for path, span, text in edits))
            for title, safe, edits in fixes
        ),
    )
