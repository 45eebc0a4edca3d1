"""Tables that were measured on some releases, and what they say of the user's."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from functools import cache
from itertools import groupby

from irlint_checks.core.facts import Reach
from irlint_checks.core.finding import Severity
from irlint_checks.core.rule import Setup
from irlint_checks.core.toolchains import Release, version

Labels = frozenset[str]


class Measured:
    """Tables write a set of these releases as runs: `0.1.4-0.1.7 0.1.9-0.1.9`."""

    def __init__(self, labels: Sequence[str]) -> None:
        """Oldest first."""
        self.labels = tuple(labels)
        self.every = frozenset(labels)
        self.newest = labels[-1]
        self.read = cache(self._read)
        self.around = cache(self._around)

    def write(self, chosen: Collection[str]) -> str:
        runs = (list(run) for picked, run in groupby(self.labels, chosen.__contains__) if picked)
        return " ".join(f"{run[0]}-{run[-1]}" for run in runs)

    def since(self, first: str) -> Labels:
        return self.read(f"{first}-{self.newest}")

    def in_order(self, chosen: Collection[str]) -> list[str]:
        return [label for label in self.labels if label in chosen]

    def severity(self, failing: Collection[str], setup: Setup) -> Severity | None:
        return self.severity_if(failing.__contains__, setup) if failing else None

    def severity_if(self, fails: Callable[[str], bool], setup: Setup) -> Severity | None:
        """Between two measured releases that disagree, it is not known when the change came."""
        answers = setup.ask(lambda release: set(map(fails, self.around(release))))
        if True not in answers:
            return None
        return Severity.WARNING if False in answers else Severity.ERROR

    def _read(self, runs: str) -> Labels:
        ends = (map(self.labels.index, run.split("-")) for run in runs.split())
        return frozenset(label for first, last in ends for label in self.labels[first : last + 1])

    def _around(self, release: Release) -> Sequence[str]:
        """The release itself if it was measured, else its neighbours. None if it is older."""
        count = sum(version(label) <= release.version for label in self.labels)
        between = count and version(self.labels[count - 1]) < release.version
        return self.labels[max(count - 1, 0) : count + between]


class Narrowing:
    """The releases that a file allows, by the names and arguments that it uses."""

    def __init__(self, every: Labels, newest: str) -> None:
        self._newest = newest
        self._needed = self._recent = every

    @property
    def allowed(self) -> Labels:
        return self._needed & self._recent or self._needed

    def use(self, willing: Labels, reach: Reach) -> None:
        """Code that may not run can be left over from an old release, but not from a later one."""
        if willing and reach is Reach.SURE:
            self._needed &= willing
        elif self._newest in willing and reach is Reach.MAYBE:
            self._recent &= willing
