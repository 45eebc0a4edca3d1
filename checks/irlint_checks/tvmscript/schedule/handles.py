"""What a schedule's methods hand back."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from irlint_checks.core.facts import Fact, Note, NoteKind
from irlint_checks.core.hardware import Target
from irlint_checks.core.wording import counted
from irlint_checks.evaluator.site import Site
from irlint_checks.evaluator.values import UNKNOWN, Value, as_int
from irlint_checks.evaluator.values.containers import List
from irlint_checks.tvmscript.parser import check_count
from irlint_checks.tvmscript.primfunc.buffers import shown
from irlint_checks.tvmscript.primfunc.expressions import Typed
from irlint_checks.tvmscript.primfunc.nodes import Loop, Node
from irlint_checks.tvmscript.refusals import UNPACK_COUNT

if TYPE_CHECKING:
    from irlint_checks.tvmscript.schedule.nest import Nest


class Handle(Value):
    """A loop or a block. Without a node, only its kind and its lifetime are known."""

    def __init__(
        self, kind: str, site: Site, nest: Nest | None = None, node: Node | None = None
    ) -> None:
        self.kind = kind
        self.nest = nest
        self.node = node
        self.path = path_of(site)

    def item(self, index: Value, site: Site) -> Value:
        UNPACK_COUNT.note(site, f"this is one {self.kind}, not a list of them")
        return UNKNOWN

    def unpack(self, count: int, site: Site) -> Sequence[Value] | None:
        self.item(UNKNOWN, site)
        return None


class LoopStatement(Value):
    """What `sch.get` gives for a loop."""

    def __init__(self, extent: Value) -> None:
        self._extent = extent

    def attribute(self, name: str, site: Site) -> Value:
        number = as_int(self._extent)
        return Typed.of(number, None, (self._extent,)) if name == "extent" and number else UNKNOWN


@dataclass(kw_only=True, eq=False)
class LoopNames(Fact):
    """The extents of the loops that one statement names."""

    extents: list[tuple[Site, Value]]

    def notes(self, targets: Sequence[Target]) -> Iterable[Note]:
        for site, extent in self.extents:
            if (text := shown(extent)) != "?":
                yield Note(NoteKind.HINT, site.location, f": {text}")
                yield Note(
                    NoteKind.HOVER, site.location, f"{site.text}: a loop of {text} iterations"
                )


class Loops(List):
    """A list of loops or of blocks, which must be unpacked into as many names."""

    __slots__ = ("_noun",)

    def __init__(self, handles: Iterable[Value], noun: str = "loop") -> None:
        super().__init__(handles)
        self._noun = noun

    def item(self, index: Value, site: Site) -> Value:
        items, position = self.items(), as_int(index)
        if items is not None and position is not None and not -len(items) <= position < len(items):
            message = f"a list of {counted(len(items), self._noun)} has no index {position}"
            UNPACK_COUNT.note(site, message, index)
            return UNKNOWN
        return super().item(index, site)

    def unpack(self, count: int, site: Site) -> Sequence[Value] | None:
        if (items := self.items()) is not None:
            check_count(site, len(items), count, self._noun)
            extents = [
                (site.at(target), item.node.extent)
                for target, item in zip(getattr(site.node, "elts", ()), items, strict=False)
                if isinstance(item, Handle) and isinstance(item.node, Loop) and len(items) == count
            ]
            site.evaluator.emit(LoopNames(trail=site.evaluator.trail, extents=extents))
        return super().unpack(count, site)


def loop_handles(nest: Nest, found: Sequence[Node], site: Site) -> Value:
    return Loops(Handle("loop", site, nest, loop) for loop in found)


def path_of(site: Site) -> tuple[int, int]:
    """Tells whether later code runs only on some of the paths that come through here."""
    flow = site.evaluator.flow
    return flow.undecided, flow.doubts
