"""Which files irlint may change: the project's own, wherever a link leads."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from irlint.project.files import absolute
from irlint.project.roots import project_root
from irlint.project.settings import Settings
from irlint_checks.core.finding import Finding, Fix, Proposals
from irlint_checks.core.wording import UsageError, listing

_PACKAGE_FOLDERS = frozenset(("site-packages", "dist-packages", "node_modules"))
_ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")
_DIGEST = re.compile(r"[0-9a-f]{30,}")


class Bounds:
    """What may be changed on behalf of one file."""

    def __init__(self, path: Path, settings: Settings | None = None) -> None:
        """Without settings, `exclude` does not count."""
        self._path = absolute(path)
        self._settings = settings
        self.refusals: dict[str, str | None] = {}
        """The answer for each path that was asked about."""

    def refusal(self, path: str) -> str | None:
        """Why a file must be left alone, if it must. The text completes "it ..."."""
        if path not in self.refusals:
            self.refusals[path] = self._refusal(absolute(path))
        return self.refusals[path]

    def confine(self, finding: Finding) -> Finding:
        """The finding with only the fixes that may be made, which name the files they edit."""
        if not (proposals := finding.proposals):
            return finding
        return replace(finding, proposals=lambda: self._allowed(proposals))

    def _allowed(self, proposals: Proposals) -> Iterator[Fix]:
        for fix in proposals():
            paths = dict.fromkeys(edit.path for edit in fix.edits)
            if any(map(self.refusal, paths)):
                continue
            if all(absolute(path) == self._path for path in paths):
                yield fix
            else:
                inside = (absolute(path).relative_to(self._root) for path in paths)
                names = (f"`{path.as_posix()}`" for path in inside)
                yield fix._replace(title=f"{fix.title} (in {listing(names)})")

    @cached_property
    def _root(self) -> Path:
        return project_root(self._path.parent)

    def _refusal(self, path: Path) -> str | None:
        if reason := self._foreign(path):
            return f"is {reason}"
        real, root = path.resolve(), self._root.resolve()
        target = self._root / real.relative_to(root) if real.is_relative_to(root) else real
        if target == path:
            return None
        # Model caches and git-annex keep one copy for all who link to it, named by its content.
        shared = _DIGEST.fullmatch(real.name) or ".git" in target.parts
        reason = "in a cache that others share" if shared else self._foreign(target)
        return reason and f"leads through a link to {real}, which is {reason}"

    def _foreign(self, path: Path) -> str | None:
        if not _PACKAGE_FOLDERS.isdisjoint(path.parts):
            return "in an environment"
        if not path.is_relative_to(self._root):
            return "outside the project"
        folders = path.parents[: path.parents.index(self._root)]
        if any((folder / mark).exists() for folder in folders for mark in _ENVIRONMENT_MARKS):
            return "in an environment"
        if any((folder / ".git").exists() for folder in folders):
            return "in another repository"
        if settings := self._settings:
            # A folder is excluded by the settings above it, whatever its own say.
            try:
                above = (settings.excludes(folder, is_folder=True) for folder in folders)
                if settings.excludes(path) or any(above):
                    return "under `exclude`"
            except UsageError as error:
                return f"under settings that cannot be read: {error}"
        return None
