"""What the names under `ttnn` mean."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from irlint_checks.core.coverage import Grade
from irlint_checks.core.facts import Fact, Note, Reach
from irlint_checks.core.hardware import Target
from irlint_checks.core.releases import Labels, Narrowing
from irlint_checks.core.toolchains import Release
from irlint_checks.evaluator.interpreter import Evaluator
from irlint_checks.evaluator.library import Decode
from irlint_checks.evaluator.site import Call, Site
from irlint_checks.evaluator.values import UNKNOWN, Const, Value
from irlint_checks.evaluator.values.provenance import is_guessed, parts_of
from irlint_checks.ttnn import api
from irlint_checks.ttnn.binding import snapshot
from irlint_checks.ttnn.budget.census import Census
from irlint_checks.ttnn.facts import Misfit, NameUse, OldName, Operation
from irlint_checks.ttnn.grading import grade_of
from irlint_checks.ttnn.hints import notes_for
from irlint_checks.ttnn.operators import handler_for
from irlint_checks.ttnn.parameters import parameter_value
from irlint_checks.ttnn.retired import RETIRED
from irlint_checks.ttnn.values import portable  # noqa: F401 (it registers the values)
from irlint_checks.ttnn.values.constants import TILE_SIZE, find_member
from irlint_checks.ttnn.values.devices import Device, Origin
from irlint_checks.ttnn.values.memory import CONFIGS, Memory
from irlint_checks.ttnn.values.process import Process
from irlint_checks.ttnn.values.tensor import DEVICE, HOST, Tensor, Trait

_EARLIER = frozenset(("earlier",))
"""Stands for the releases before the first that was measured."""


class Model(Process):
    def __init__(self, evaluator: Evaluator) -> None:
        super().__init__(evaluator)
        self._releases = Narrowing(api.RELEASES.every | _EARLIER, api.RELEASES.newest)
        self._census = Census(evaluator)
        self._meshes: dict[tuple[int, ...], Device] = {}
        self._old: NameUse | None = None
        """The first name that the code cannot run without, and that the newest release lacks."""

    def resolve(self, name: str, site: Site) -> Value | None:
        name = name.removeprefix("ttnn.")
        having = api.TABLE.having(name) if name != "ttnn" else None
        if having is not None and having != api.RELEASES.every:
            self._note(NameUse(name=name, site=site, trail=self.evaluator.trail), having)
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
        self._census.take(operation)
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
        if use := self._old:
            self.evaluator.emit(OldName(name=use.name, site=use.site, trail=use.trail))

    def notes(self, fact: Fact, targets: Sequence[Target]) -> Iterable[Note]:
        return notes_for(fact, targets) if isinstance(fact, Operation) else ()

    def recorded(self, description: Mapping[str, Any], decode: Decode) -> Value:
        """How a tensor was spread over several chips is not recorded."""
        mesh = tuple(description.get("mesh", ()))
        if mesh and mesh not in self._meshes:
            site = self.evaluator.frame.module.start
            self._meshes[mesh] = Device(site, Origin.DECLARED, tuple(map(Const, mesh)))
        device = self._meshes.get(mesh)
        if "shape" not in description:
            return device or UNKNOWN
        shape = tuple(map(decode, description["shape"]))
        memory = decode(description.get("memory", {}))
        return Tensor(
            shape,
            Trait(description["dtype"]),
            Trait(description["layout"]),
            Trait({True: DEVICE, False: HOST, None: None}[description.get("on_device")]),
            device,
            memory=memory if isinstance(memory, Memory) else None,
            guessed=is_guessed(*shape),
        )

    def grades(self, facts: Sequence[object]) -> Iterable[Grade]:
        return [grade_of(fact) for fact in facts if isinstance(fact, Operation)]

    def allows(self, release: Release) -> bool:
        return not self._releases.allowed.isdisjoint(api.RELEASES.around(release) or _EARLIER)

    def _note(self, use: NameUse, having: Labels) -> None:
        """Before the first measured release, its names stand in, with those retired earlier."""
        self.evaluator.emit(use)
        if api.RELEASES.labels[0] in having or use.name in RETIRED:
            having |= _EARLIER
        self._releases.use(having, use.trail.reach)
        if having and api.RELEASES.newest not in having and use.trail.reach is Reach.SURE:
            self._old = self._old or use
