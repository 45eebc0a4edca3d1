"""The one engine behind the command line, the language server and the API."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from irlint.project.bounds import Bounds
from irlint.project.discovery import failure
from irlint.project.settings import Overrides, Settings
from irlint.project.workspace import Files, ProjectWorkspace
from irlint.stack import with_room
from irlint_checks.core.analysis import Context
from irlint_checks.core.finding import Finding, Level, Location, Notice
from irlint_checks.core.wording import UsageError, internal_error
from irlint_checks.report import Report, check
from irlint_checks.verify import Verifier
from irlint_grammars.source import Source


@dataclass
class Checked:
    """What came of checking one file."""

    source: Source
    dependencies: set[str]
    """The other paths that were looked at, whether they exist or not."""
    report: Report | None = None
    """None if the file is none of irlint's business, or could not be checked."""
    findings: list[Finding] = field(default_factory=list)
    failure: Notice | None = None
    bounds: Bounds | None = None
    """The files that its fixes may edit."""
    _verifier: Verifier | None = None

    @property
    def notices(self) -> list[Notice]:
        own = [self.failure] if self.failure else []
        return own + (list(self.report.notices) if self.report else [])

    def with_fixes(self, finding: Finding) -> Finding:
        assert self.report is not None and self.bounds is not None
        self._verifier = self._verifier or Verifier(self.report)
        return with_room(partial(self._verifier.with_fixes, self.bounds.confine(finding)))


class Engine:
    def __init__(self, overrides: Overrides, unsaved: Mapping[str, Source] | None = None) -> None:
        """`unsaved` holds text that stands in for files on disk, by absolute path."""
        self.settings = Settings(overrides)
        self.files = Files(unsaved)

    def with_unsaved(self, unsaved: Mapping[str, Source]) -> Engine:
        """An engine with other unsaved text, which shares what this one has read."""
        other = Engine(self.settings.overrides, unsaved)
        other.settings, other.files.imports = self.settings, self.files.imports
        return other

    def context(self, path: Path, workspace: ProjectWorkspace | None = None) -> Context:
        workspace = workspace or ProjectWorkspace(self.files, self.settings)
        return Context(workspace, self.settings.input_shapes(path))

    def check(self, source: Source) -> Checked:
        """Never raises: whatever goes wrong is in the result's notices."""
        return with_room(partial(self._check, source))

    def _check(self, source: Source) -> Checked:
        path = Path(source.path)
        workspace = ProjectWorkspace(self.files, self.settings)
        checked = Checked(source, workspace.dependencies, bounds=Bounds(path, self.settings))
        try:
            report = check(source, self.context(path, workspace), self.settings.options(path))
            checked.report, checked.findings = report, report.findings if report else []
            if report:
                report.notices |= dict.fromkeys(self.settings.config(path.parent).notices())
        except (OSError, UsageError) as error:
            checked.failure = failure(path, error)
        except Exception as error:
            message = internal_error(error)
            checked.failure = Notice(Level.FAILURE, message, Location(source.path))
        return checked
