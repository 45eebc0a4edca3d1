"""Results that code takes apart with `a, b = ...`."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from irlint_checks.core.facts import Fact
from irlint_checks.evaluator.site import Site
from irlint_checks.evaluator.values import Value
from irlint_checks.evaluator.values.containers import List, Tuple


@dataclass(kw_only=True, eq=False)
class Unpacking(Fact):
    site: Site
    """The targets."""
    targets: int
    values: int
    source: str | None
    """The function that gave a tuple or a list. None for a tensor, which gives its first dim."""
    guessed: bool


def unpacked(site: Site, targets: int, values: int, source: str | None, guessed: bool) -> None:
    site.evaluator.emit(
        Unpacking(
            site=site,
            targets=targets,
            values=values,
            source=source,
            guessed=guessed,
            trail=site.evaluator.trail,
        )
    )


class Results(Tuple):
    def __init__(self, source: str, values: Iterable[Value], guessed: bool = False) -> None:
        super().__init__(values)
        self._source, self._guessed = source, guessed

    def unpack(self, count: int, site: Site) -> Sequence[Value] | None:
        unpacked(site, count, len(self.values), self._source, self._guessed)
        return super().unpack(count, site)


class Parts(List):
    """Of very many parts, only the number is kept."""

    def __init__(self, source: str, values: Sequence[Value] | int, guessed: bool = False) -> None:
        super().__init__(None if isinstance(values, int) else values)
        self._count = values if isinstance(values, int) else len(values)
        self._source, self._guessed, self._given = source, guessed, self.content

    def unpack(self, count: int, site: Site) -> Sequence[Value] | None:
        if self.content is self._given:
            unpacked(site, count, self._count, self._source, self._guessed)
        return super().unpack(count, site)
