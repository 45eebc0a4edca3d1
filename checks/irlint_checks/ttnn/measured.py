"""Tables that were measured on some releases, and what they say of the user's."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache

from irlint_checks.core.finding import Severity
from irlint_checks.core.rule import Setup
from irlint_checks.core.toolchains import Release, version


class Measured:
    def __init__(self, labels: Sequence[str]) -> None:
        self.labels = labels
        self.around = cache(self._around)

    def severity(self, fails: str, setup: Setup, *, lasting: bool = False) -> Severity | None:
        """`fails` has a 1 for each measured release that refuses something.

        `lasting` takes what all of them refuse to be refused by older releases too.
        """
        if "1" not in fails:
            return None
        if lasting and "0" not in fails:
            return Severity.ERROR
        answers = setup.ask(lambda release: {fails[index] for index in self.around(release)})
        if "1" not in answers:
            return None
        return Severity.WARNING if "0" in answers else Severity.ERROR

    def _around(self, release: Release) -> Sequence[int]:
        """The release itself if it was measured, else its neighbours. None if it is older."""
        older = [i for i, label in enumerate(self.labels) if version(label) <= release.version]
        if older and version(self.labels[older[-1]]) < release.version:
            return range(older[-1], min(older[-1] + 2, len(self.labels)))
        return older[-1:]
