"""Devices. Since ttnn 0.58 each is a mesh, which may have one chip."""

from __future__ import annotations

from collections.abc import Callable
from enum import Enum

from irlint_checks.core.finding import Related
from irlint_checks.core.wording import by, counted
from irlint_checks.evaluator.journal import Store
from irlint_checks.evaluator.library import Native
from irlint_checks.evaluator.site import Call, Site
from irlint_checks.evaluator.values import (
    NONE,
    PROBE,
    UNKNOWN,
    Const,
    Unknown,
    Value,
    as_int,
    as_ints,
)
from irlint_checks.evaluator.values.choices import choice_of
from irlint_checks.evaluator.values.provenance import as_guess
from irlint_checks.tensors.shapes import Shape, volume
from irlint_checks.ttnn.chips import CHIPS
from irlint_checks.ttnn.values.memory import Cores
from irlint_checks.ttnn.values.shapes import Extents, call_ttnn


class Event(Value):
    """A place where something ended: a `deallocate`, or the closing of a device."""

    def __init__(self, site: Site) -> None:
        self.site = site
        self.calls = site.evaluator.trail.calls

    def join(self, other: Value) -> Value:
        return self if isinstance(other, Event) else UNKNOWN

    def related(self, message: str, calls_at_fault: tuple[object, ...]) -> list[Related]:
        """The place, and the call that led there if the fault lies outside that call."""
        outer = [call for call in self.calls if call not in calls_at_fault][:1]
        return [
            Related(self.site.location, message),
            *(Related(call.location, "by way of this call") for call in outer),
        ]


class Origin(Enum):
    OPENED = "opened here"
    FIXTURE = "from this fixture"
    DECLARED = "declared here"
    """By an annotation or a comment: how it was opened is out of sight."""


class Device(Value):
    def __init__(
        self,
        site: Site,
        origin: Origin,
        shape: Shape | None,
        *,
        l1_small: Value = UNKNOWN,
        fabric: Value = UNKNOWN,
        meant_as_mesh: bool = False,
        opening: Call | None = None,
    ) -> None:
        self.site = site
        self.origin = origin
        self.opening = opening
        self.l1_small = l1_small
        self.meant_as_mesh = meant_as_mesh
        """The code asks for a mesh by name, which says something where the shape is unknown."""
        self.chips = volume(shape)
        self._store: Store = {"shape": Extents("MeshShape", shape), "closed": NONE}
        self._store["fabric"] = fabric

    def described(self, describe: Callable[[Value], object]) -> object:
        return {"library": "ttnn", "mesh": [1, 1]} if as_int(self.chips) == 1 else None

    @property
    def fabric(self) -> Value:
        """What was configured when it was opened. Python's None if nothing was."""
        return self._store["fabric"]

    @property
    def shape(self) -> Shape | None:
        shape = self._store["shape"]
        return shape.values if isinstance(shape, Extents) else None

    @property
    def closed(self) -> Event | None:
        event = self._store["closed"]
        return event if isinstance(event, Event) else None

    @property
    def is_open(self) -> bool:
        return self._store["closed"] is NONE

    @property
    def related(self) -> Related:
        count = as_int(self.chips)
        chips = "" if count is None else f" of {counted(count, 'chip')}"
        return Related(self.site.location, f"the device{chips} is {self.origin.value}")

    def close(self, site: Site) -> None:
        site.evaluator.flow.state.write(self._store, "closed", self.closed or Event(site))

    def forget_fabric(self, site: Site) -> None:
        site.evaluator.flow.state.write(self._store, "fabric", UNKNOWN)

    def reshape(self, shape: Shape | None, site: Site) -> None:
        site.evaluator.flow.state.write(self._store, "shape", Extents("MeshShape", shape))

    def attribute(self, name: str, site: Site) -> Value:
        match name:
            case "shape":
                return PROBE if self.shape is None else self._store["shape"]
            case "get_num_devices":
                return Native(lambda call: PROBE if as_int(self.chips) is None else self.chips)
            case "compute_with_storage_grid_size":
                return Native(lambda call: _own_grid("CoreCoord", site))
            case "core_grid":
                return _own_grid("CoreGrid", site)
        return member(self, f"MeshDevice.{name}", site)

    def truth(self) -> bool:
        return True

    def escape(self, site: Site) -> None:
        """Code out of sight may close it, and on rare occasions reshapes it."""
        if self.is_open:
            site.evaluator.flow.state.write(self._store, "closed", UNKNOWN)
            if self.shape is not None and as_int(self.chips) != 1:
                self.reshape(tuple(map(as_guess, self.shape)), site)


def _own_grid(kind: str, site: Site) -> Value:
    """Cards differ in the cores that they have lost. What holds for all of them is certain."""
    named = [CHIPS[target.name] for target in site.evaluator.targets if target.name in CHIPS]
    chips = named or list(CHIPS.values())
    grids = [grid for chip in chips for grid in chip.grids]
    x, y = (choice_of(CHIPS, list(map(Const, sides))) for sides in zip(*grids, strict=True))
    return Cores(kind, x, y, most=max(chip.largest_grid for chip in chips))


class _Member(Unknown):
    """A method or a property of one of ttnn's objects, which only a call tells apart."""

    def __init__(self, receiver: Value, member: str) -> None:
        super().__init__()
        self._receiver = receiver
        self._member = member

    def attribute(self, name: str, site: Site) -> Value:
        return UNKNOWN

    def call(self, call: Call) -> Value:
        return call_ttnn(self._member, call.with_first(self._receiver))


def member(receiver: Value, name: str, site: Site) -> Value:
    site.evaluator.external(f"ttnn.{name}", site)  # the model sees each name that is used
    return _Member(receiver, name)


def mesh_text(shape: Shape | None) -> str:
    """`2 x 4`"""
    return by(as_ints(shape) or "?")
