"""ttnn's own classes for shapes, and its tiles."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from irlint_checks.evaluator.library import Native
from irlint_checks.evaluator.site import Call, Site
from irlint_checks.evaluator.syntax.operators import operate
from irlint_checks.evaluator.values import UNKNOWN, Const, Value, as_int
from irlint_checks.evaluator.values.containers import Slice, Tuple
from irlint_checks.tensors.shapes import Shape, derived, volume
from irlint_checks.ttnn.values.constants import padded


class Extents(Value):
    """A `ttnn.Shape` or a `ttnn.MeshShape`. Neither is a tuple to ttnn's own functions."""

    def __init__(self, kind: str, values: Iterable[Value] | None) -> None:
        self.kind = kind
        self.values = None if values is None else tuple(values)

    def items(self) -> Sequence[Value] | None:
        return self.values

    def item(self, index: Value, site: Site) -> Value:
        if isinstance(index, Slice) and self.kind == "Shape":
            return call_ttnn("Shape.__getitem__", Call(site, (self, index)))
        return UNKNOWN if self.values is None else Tuple(self.values).item(index, site)

    def attribute(self, name: str, site: Site) -> Value:
        rank = UNKNOWN if self.values is None else Const(len(self.values))
        if name == "mesh_size":
            return Native(lambda call: volume(self.values))
        return {"rank": rank, "dims": Native(lambda call: rank)}.get(name, UNKNOWN)

    def operate(self, op: str, operands: Sequence[Value], site: Site) -> Value | None:
        sides = [Tuple(items) for each in operands if (items := each.items()) is not None]
        return operate(op, sides, site) if op in ("==", "!=") and len(sides) == 2 else UNKNOWN

    def join(self, other: Value) -> Value:
        if isinstance(other, Extents) and other.kind == self.kind:
            return Extents(self.kind, join_shapes(self.values, other.values))
        return UNKNOWN


def call_ttnn(name: str, call: Call) -> Value:
    """Calls a function or method as the user's code would."""
    return call.site.library("ttnn").call(f"ttnn.{name}", call)


def shape_of(value: Value | None) -> Shape | None:
    """The items of an argument that is a sequence."""
    items = value.items() if value else None
    return None if items is None else tuple(items)


def in_tiles(shape: Shape) -> Shape:
    """With the last two dims padded."""
    sizes = ((size, as_int(size)) for size in shape[-2:])
    return (*shape[:-2], *(derived(known and padded(known), size) for size, known in sizes))


def join_shapes(left: Shape | None, right: Shape | None) -> Shape | None:
    if left is None or right is None or len(left) != len(right):
        return None
    return tuple(a if a is b else a.join(b) for a, b in zip(left, right, strict=True))
