"""Shapes, whose sizes are values so that each remembers what it was computed from."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence

from irlint_checks.evaluator.library import Native
from irlint_checks.evaluator.site import Call, Site
from irlint_checks.evaluator.syntax.operators import operate
from irlint_checks.evaluator.values import UNKNOWN, Const, Value, as_int, as_ints
from irlint_checks.evaluator.values.containers import Slice, Tuple
from irlint_checks.ttnn.values.constants import padded

Shape = tuple[Value, ...]
Sizes = tuple[int | None, ...]
"""A shape as rules read it. None is a size that is not known."""

ONE = Const(1)
_MAX_SIZE = 1 << 64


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
    library = call.site.evaluator.library_for("ttnn")
    assert library
    return library.call(f"ttnn.{name}", call)


def shape_of(value: Value | None) -> Shape | None:
    """The items of an argument that is a sequence."""
    items = value.items() if value else None
    return None if items is None else tuple(items)


def sizes_of(shape: Iterable[Value] | None) -> Sizes | None:
    return None if shape is None else tuple(map(as_int, shape))


def derived(size: int | None, *causes: Value) -> Value:
    return UNKNOWN if size is None or abs(size) > _MAX_SIZE else Const.computed(size, causes)


def volume(shape: Sequence[Value] | None) -> Value:
    sizes = as_ints(shape)
    return UNKNOWN if shape is None or sizes is None else derived(math.prod(sizes), *shape)


def quotient(size: Value, parts: Value, *causes: Value) -> Value:
    """Unknown unless it divides evenly."""
    total, count = as_int(size), as_int(parts)
    if total is None or not count or total % count:
        return UNKNOWN
    return derived(total // count, *causes, size, parts)


def resized(shape: Shape, axis: int, size: Value) -> Shape:
    axis %= len(shape)
    return (*shape[:axis], size, *shape[axis + 1 :])


def in_tiles(shape: Shape) -> Shape:
    """With the last two dims padded."""
    sizes = ((size, as_int(size)) for size in shape[-2:])
    return (*shape[:-2], *(derived(known and padded(known), size) for size, known in sizes))


def join_shapes(left: Shape | None, right: Shape | None) -> Shape | None:
    if left is None or right is None or len(left) != len(right):
        return None
    return tuple(a if a is b else a.join(b) for a, b in zip(left, right, strict=True))


def differ(left: int | None, right: int | None) -> bool:
    """Whether two sizes are known to differ."""
    return left is not None and right is not None and left != right


def clash(left: Sizes, right: Sizes) -> int | None:
    """The last dim, counted from the end, in which two shapes do not broadcast."""
    pairs = enumerate(zip(reversed(left), reversed(right), strict=False), 1)
    return next((-back for back, pair in pairs if differ(*pair) and 1 not in pair), None)


def shown(sizes: Iterable[int | None] | None) -> str:
    """`[1, 32, ?]`"""
    words = ["..."] if sizes is None else ["?" if size is None else str(size) for size in sizes]
    return f"[{', '.join(words)}]"
