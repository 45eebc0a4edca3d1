"""A `state_dict()`, which knows that a key it lacks is a mistake."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from irlint_checks.core.facts import Fact
from irlint_checks.evaluator.seeds.terms import portable
from irlint_checks.evaluator.site import Site
from irlint_checks.evaluator.values import UNKNOWN, Value, as_str
from irlint_checks.evaluator.values.dicts import Dict, Entries


@dataclass(kw_only=True, eq=False)
class MissingWeight(Fact):
    site: Site
    key: Value
    keys: Sequence[str]


class Weights(Dict):
    __slots__ = ("_missed",)

    def __init__(self, entries: Entries | None = None) -> None:
        super().__init__(entries)
        self._missed: set[object] = set()
        """The places that asked for a wrong key. Each is reported once, and not for each layer."""

    def is_a(self, name: str) -> bool | None:
        return name == "builtins.dict" or None

    def item(self, index: Value, site: Site) -> Value:
        found = self.lookup(index, site)
        place = site.node, site.evaluator.flow.reach
        if found is None and as_str(index) is not None and place not in self._missed:
            self._missed.add(place)
            keys, trail = list(self.keywords()), site.evaluator.trail
            site.evaluator.emit(MissingWeight(site=site, key=index, keys=keys, trail=trail))
        return found or UNKNOWN


portable(
    "torch.Weights",
    Weights,
    lambda weights: (list(weights.entries.pairs.values()), weights.entries.complete),
    lambda pairs, complete: Weights(Entries({}, complete).updated(pairs)),
)
