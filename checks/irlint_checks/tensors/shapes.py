"""Arithmetic on shapes, as NumPy defines it. Each size is a value, so it remembers its origin.

A function gives a shape, or None if it cannot tell. Whether two shapes conflict is asked apart,
since each library words that in its own way.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import zip_longest

from irlint_checks.evaluator.values import UNKNOWN, Const, Value, as_int, as_ints

Shape = tuple[Value, ...]
Sizes = tuple[int | None, ...]
"""A shape as rules read it. None is a size that is not known."""

ONE = Const(1)
_MAX_SIZE = 1 << 64


def sizes_of(shape: Iterable[Value] | None) -> Sizes | None:
    return None if shape is None else tuple(map(as_int, shape))


def shown(sizes: Iterable[int | None] | None) -> str:
    """`[1, 32, ?]`"""
    words = ["..."] if sizes is None else ["?" if size is None else str(size) for size in sizes]
    return f"[{', '.join(words)}]"


def differ(left: int | None, right: int | None) -> bool:
    """Whether two sizes are known to differ."""
    return left is not None and right is not None and left != right


def derived(size: int | None, *causes: Value) -> Value:
    return UNKNOWN if size is None or abs(size) > _MAX_SIZE else Const.computed(size, causes)


def volume(shape: Sequence[Value] | None) -> Value:
    sizes = as_ints(shape)
    return UNKNOWN if shape is None or sizes is None else derived(math.prod(sizes), *shape)


def total(lengths: Sequence[Value]) -> Value:
    sizes = as_ints(lengths)
    return UNKNOWN if sizes is None else derived(sum(sizes), *lengths)


def quotient(size: Value, parts: Value, *causes: Value) -> Value:
    """Unknown unless it divides evenly."""
    whole, count = as_int(size), as_int(parts)
    if whole is None or not count or whole % count:
        return UNKNOWN
    return derived(whole // count, *causes, size, parts)


def axis_of(value: Value | None, rank: int) -> int | None:
    axis = as_int(value)
    return axis % rank if axis is not None and -rank <= axis < rank else None


def resized(shape: Sequence[Value], axis: int, size: Value) -> Shape:
    axis %= len(shape)
    return (*shape[:axis], size, *shape[axis + 1 :])


def inserted(shape: Sequence[Value], axis: int, size: Value = ONE) -> Shape:
    return (*shape[:axis], size, *shape[axis:])


def permuted(shape: Sequence[Value], order: Sequence[int | None]) -> Shape | None:
    if len(order) != len(shape) or set(order) != set(range(len(shape))):
        return None
    return tuple(shape[axis] for axis in order if axis is not None)


def swapped(rank: int, first: int, second: int) -> list[int]:
    """The order of the axes after two of them change places."""
    return [{first: second, second: first}.get(axis, axis) for axis in range(rank)]


def aligned(left: Sequence[Value], right: Sequence[Value]) -> Iterator[tuple[Value, Value]]:
    """The sizes that meet in a broadcast, from the last."""
    return zip_longest(reversed(left), reversed(right), fillvalue=ONE)


def clash(left: Sizes, right: Sizes) -> int | None:
    """The last dim, counted from the end, in which two shapes do not broadcast."""
    pairs = enumerate(zip(reversed(left), reversed(right), strict=False), 1)
    return next((-back for back, pair in pairs if differ(*pair) and 1 not in pair), None)


def broadcast(left: Sequence[Value] | None, right: Sequence[Value] | None) -> Shape | None:
    if left is None or right is None:
        return None
    pairs = aligned(left, right)
    return tuple(b if as_int(a) == 1 or as_int(b) not in (None, 1) else a for a, b in pairs)[::-1]


def contracted(left: Sequence[Value], right: Sequence[Value]) -> tuple[Value, Value]:
    """The two sizes that a matrix product sums over."""
    return left[-1], right[-2] if len(right) > 1 else right[0]


def matmul(
    left: Sequence[Value],
    right: Sequence[Value],
    batch: Callable[[Sequence[Value], Sequence[Value]], Sequence[Value] | None] = broadcast,
) -> Shape:
    """Of two shapes that are no scalars. A vector loses the dim that it is given."""
    columns = right[-1:] if len(right) > 1 else ()
    return (*(batch(left[:-2], right[:-2]) or ()), *left[-2:-1], *columns)


def fills(old: Sequence[Value] | None, asked: Sequence[Value]) -> bool | None:
    """Whether the elements of one shape fill another, in which -1 stands for any size."""
    fixed = [size for size in asked if as_int(size) != -1]
    elements, room = as_int(volume(old)), as_int(volume(fixed))
    if elements is None or room is None:
        return None
    if len(fixed) == len(asked):
        return elements == room
    return not elements % room if room else None


def reshaped(
    old: Sequence[Value] | None,
    asked: Sequence[Value],
    rest: Callable[[Sequence[Value], Sequence[Value]], Value] | None = None,
) -> Shape:
    """With the size that a -1 stands for. `rest` works that out from sizes that are symbolic."""
    fixed = [size for size in asked if as_int(size) != -1]
    free: Value = UNKNOWN
    if old is not None and len(asked) - len(fixed) == 1:
        free = rest(old, fixed) if rest else quotient(volume(old), volume(fixed))
    return tuple(free if as_int(size) == -1 else size for size in asked)
