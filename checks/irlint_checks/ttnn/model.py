"""What the names under `ttnn` mean."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from irlint_checks.core.facts import Reach
from irlint_checks.core.toolchains import Release
from irlint_checks.evaluator.interpreter import Evaluator
from irlint_checks.evaluator.site import Call, Site
from irlint_checks.evaluator.values import Const, Value
from irlint_checks.evaluator.values.provenance import parts_of
from irlint_checks.ttnn import api
from irlint_checks.ttnn.binding import snapshot
from irlint_checks.ttnn.facts import Misfit, NameUse, OldName
from irlint_checks.ttnn.operators import handler_for
from irlint_checks.ttnn.parameters import parameter_value
from irlint_checks.ttnn.retired import RETIRED
from irlint_checks.ttnn.values import portable  # noqa: F401 (it registers the values)
from irlint_checks.ttnn.values.constants import TILE_SIZE, find_member
from irlint_checks.ttnn.values.memory import CONFIGS
from irlint_checks.ttnn.values.process import Process


class Model(Process):
    def __init__(self, evaluator: Evaluator) -> None:
        super().__init__(evaluator)
        self._needed: dict[str, NameUse] = {}
        """The names that the code cannot run without, and that some releases lack."""
        self._recent: set[str] = set()
        """Those of the newest release that it may use. They cannot be left over from before."""

    def resolve(self, name: str, site: Site) -> Value | None:
        name = name.removeprefix("ttnn.")
        marks = api.presence(name) if name != "ttnn" else None
        if marks and "0" in marks:
            use = NameUse(name=name, site=site, trail=self.evaluator.trail)
            self.evaluator.emit(use)
            if use.trail.reach is Reach.SURE and ("1" in marks or name in RETIRED):
                self._needed.setdefault(name, use)
            elif use.trail.reach is Reach.MAYBE and marks.endswith("1"):
                self._recent.add(name)
        if name == "TILE_SIZE":
            return Const.computed(TILE_SIZE, ())
        member = find_member(name)
        return Const(member, site) if member else CONFIGS.get(name)

    def call(self, name: str, call: Call) -> Value:
        name = name.removeprefix("ttnn.")
        kind, handler = handler_for(name)
        operation = snapshot(kind, name, call)
        self.evaluator.emit(operation)
        operation.result = handler(operation)
        return operation.result

    def parameter(
        self, name: str, annotation: Value, indirect: Mapping[str, Value] | None, site: Site
    ) -> Value | None:
        return parameter_value(name, annotation, indirect, site)

    def misfit(self, site: Site, problem: str, values: Sequence[Value]) -> None:
        sources = self.read_back
        parts = parts_of(*values) if sources else ()
        traced = (sources[part] for part in parts if isinstance(part, Const) and part in sources)
        if source := next(traced, None):
            trail = self.evaluator.trail
            self.evaluator.emit(
                Misfit(site=site, problem=problem, source=source, values=values, trail=trail)
            )

    def finish(self) -> None:
        for use in self._needed.values():
            if (api.presence(use.name) or "").endswith("0"):
                self.evaluator.emit(OldName(name=use.name, site=use.site, trail=use.trail))
                return

    def allows(self, release: Release) -> bool:
        """Before the first measured release, its names stand in, with those retired earlier."""
        rows = api.RELEASES.around(release)
        is_old = any((api.presence(name) or "").endswith("0") for name in self._needed)
        return all(
            any((api.presence(name) or "")[row] == "1" for row in rows or (0,))
            or (not rows and name in RETIRED)
            for name in (self._needed if is_old else (*self._needed, *self._recent))
        )
