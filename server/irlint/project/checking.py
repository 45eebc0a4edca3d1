"""Checks one file, given its seeds. Nothing else is run for its sake."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from irlint.project.bounds import Bounds
from irlint.project.discovery import failure
from irlint.project.result import Result
from irlint.project.settings import Settings
from irlint.stack import with_room
from irlint_checks.core.analysis import Context, Workspace
from irlint_checks.core.finding import Finding, Level, Location, Notice
from irlint_checks.core.seed import Seed
from irlint_checks.core.wording import UsageError, internal_error
from irlint_checks.report import Report, check
from irlint_checks.verify import Verifier
from irlint_grammars.source import Source


@dataclass
class Checked:
    """A check with all that it found out, from which hints and fixes can still be had."""

    source: Source
    dependencies: set[str] = field(default_factory=set)
    """The other paths that were looked at, whether they exist or not."""
    report: Report | None = None
    """None if the file is none of irlint's business, or could not be checked."""
    findings: list[Finding] = field(default_factory=list)
    failure: Notice | None = None
    about_settings: Sequence[Notice] = ()
    bounds: Bounds | None = None
    """The files that its fixes may edit."""
    _verifier: Verifier | None = None

    @property
    def notices(self) -> list[Notice]:
        own = [self.failure] if self.failure else []
        return [*own, *(self.report.notices if self.report else ()), *self.about_settings]

    def with_fixes(self, finding: Finding) -> Finding:
        assert self.report is not None and self.bounds is not None
        self._verifier = self._verifier or Verifier(self.report)
        return with_room(partial(self._verifier.with_fixes, self.bounds.confine(finding)))

    def result(self, fixes_of: int) -> Result:
        """With the fixes of that many findings. It uses up this check's own."""
        findings, may_have_fixes = self.findings, False
        for index, finding in enumerate(findings):
            if finding.proposals:
                may_have_fixes = True
                plain = self.with_fixes if index < fixes_of else partial(replace, proposals=None)
                findings[index] = plain(finding)
        seeds = self.report.analysis.seeds() if self.report else ()
        units, relevant = self.report.units() if self.report else (), bool(self.report)
        return Result(findings, self.notices, relevant, may_have_fixes, fixes_of, seeds, units)


def check_file(
    source: Source,
    seeds: Sequence[Seed],
    workspace: Workspace,
    settings: Settings,
    is_cancelled: Callable[[], bool] = lambda: False,
) -> Checked:
    """Whatever goes wrong is in the result's notices."""
    path = Path(source.path)
    checked = Checked(source, bounds=Bounds(path, settings))

    def run() -> None:
        context = Context(workspace, settings.input_shapes(path), seeds, is_cancelled)
        report = check(source, context, settings.options(path))
        checked.report, checked.findings = report, report.findings if report else []
        if report:
            checked.about_settings = settings.notices(path.parent)

    try:
        with_room(run)
    except (OSError, UsageError) as error:
        checked.failure = failure(path, error)
    except Exception as error:
        checked.failure = Notice(Level.FAILURE, internal_error(error), Location(source.path))
    return checked
