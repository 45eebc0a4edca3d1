"""Whether a tensor's memory is still allocated, and which tensors share it."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import NamedTuple

from irlint_checks.evaluator.journal import Store
from irlint_checks.evaluator.site import Site
from irlint_checks.evaluator.values import NONE, UNKNOWN, Value
from irlint_checks.ttnn.values.devices import Event


class Freed(NamedTuple):
    event: Event
    by_alias: bool
    """It was another tensor that was deallocated."""
    as_view: bool
    """It is a view, and only its source was freed, which some releases survive."""
    across_view: bool
    """One of the two is a view of the other."""


class _Release(Event):
    def __init__(self, site: Site, tensor: Value, buffer: Buffer) -> None:
        super().__init__(site)
        self.tensor = tensor
        self.buffer = buffer


class Buffer:
    """What a tensor holds its memory by. A call that changes nothing hands on the same one."""

    def __init__(self, *, shared: bool = False, source: Buffer | None = None) -> None:
        self._may_be: Sequence[Buffer] = ()
        """For one that stands for those of several branches."""
        self._source: Buffer | None = (source._source or source) if source else None
        """For a view, the buffer that owns the memory."""
        self._store: Store = {"freed": NONE, "shared": UNKNOWN if shared or source else NONE}
        self._store["allocated"] = NONE

    @property
    def is_own(self) -> bool:
        """Whether it is allocated, and no other tensor can have got hold of it."""
        return self._store["freed"] is NONE and self._store["shared"] is NONE

    @property
    def allocation(self) -> Event | None:
        """Where it was allocated, if it is certain that nothing can have freed it since."""
        event = self._store["allocated"]
        return event if self.is_own and isinstance(event, Event) else None

    def may_be_any_of(self, others: Collection[Buffer]) -> bool:
        return any(each in others for each in self._may_be)

    def allocate(self, site: Site) -> None:
        site.evaluator.flow.state.write(self._store, "allocated", Event(site))

    def join(self, other: Buffer) -> Buffer:
        joined = Buffer(shared=True)
        sides = dict.fromkeys((self, other, *self._may_be, *other._may_be))
        joined._may_be = [each for each in sides if each._store["shared"] is NONE]
        return joined

    def share(self, site: Site) -> None:
        """Another tensor may now hold the same memory."""
        for buffer in (self, *self._may_be):
            if buffer._store["shared"] is NONE:
                site.evaluator.flow.state.write(buffer._store, "shared", UNKNOWN)

    def free(self, tensor: Value, site: Site, *, force: bool) -> None:
        """Without force, memory that another tensor holds is left alone."""
        if self._may_be:
            self.share(site)
        if force or self._store["shared"] is NONE:
            for buffer in filter(None, (self, self._source)):
                if not isinstance(buffer._store["freed"], Event):
                    release = _Release(site, tensor, self)
                    site.evaluator.flow.state.write(buffer._store, "freed", release)

    def freed(self, tensor: Value) -> Freed | None:
        for buffer in filter(None, (self, self._source)):
            if isinstance(event := buffer._store["freed"], _Release):
                by_alias = event.tensor is not tensor
                return Freed(event, by_alias, buffer is not self, event.buffer is not self)
        return None
