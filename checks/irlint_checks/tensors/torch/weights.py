"""A `state_dict()`, which knows that a key it lacks is a mistake."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from irlint_checks.core.facts import Fact, Reach
from irlint_checks.evaluator.seeds.terms import portable
from irlint_checks.evaluator.site import Call, Site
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
        """Behind a condition, a key that is absent is most likely what the condition asks about."""
        found = self.lookup(index, site)
        is_absent = found is None and as_str(index) is not None
        if is_absent and site.evaluator.flow.reach is Reach.SURE and site.node not in self._missed:
            self._missed.add(site.node)
            keys, trail = list(self.keywords()), site.evaluator.trail
            site.evaluator.emit(MissingWeight(site=site, key=index, keys=keys, trail=trail))
        return found or UNKNOWN

    def _pop(self, call: Call) -> Value:
        if call.get(1, "default") is None:
            self.item(call.require(0), call.site)
        return super()._pop(call)


portable(
    "torch.Weights",
    Weights,
    lambda weights: (list(weights.entries.pairs.values()), weights.entries.complete),
    lambda pairs, complete: Weights(Entries({}, complete).updated(pairs)),
)
