"""Values that depend on which branch was taken, or that stand for the items of a list."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING

from irlint_checks.evaluator.values import Const, Either, Role, Unknown, Value, join

if TYPE_CHECKING:
    from irlint_checks.evaluator.site import Call, Site

MAX_BRANCHES = 6


class Choice(Either):
    """One value for each branch of one unknown condition. To most code it is simply unknown.

    Values with the same `origin` go together, so a kernel can be traced once for each branch. Two
    conditions may well depend on each other, so choices of different origins are never combined.
    """

    __slots__ = ("branches", "origin")
    is_data = True

    def __init__(self, origin: object, branches: Iterable[Value]) -> None:
        self.branches = tuple(branches)
        super().__init__(self.branches)
        self.origin = origin

    def map(self, change: Callable[[Value], Value]) -> Value:
        return choice_of(self.origin, list(map(change, self.branches)))

    def named(self, name: str, role: Role) -> Value:
        return Choice(self.origin, (each.named(name, role) for each in self.branches))

    def item(self, index: Value, site: Site) -> Value:
        return self.map(lambda each: each.item(index, site)) if isinstance(index, Const) else self

    def attribute(self, name: str, site: Site) -> Value:
        if all(each.key() is not None or type(each) is Choice for each in self.branches):
            return self.map(lambda each: each.attribute(name, site))
        return Either(self.options)

    def element(self) -> Value:
        return Either(self.options)

    def unpack(self, count: int, site: Site) -> Sequence[Value] | None:
        rows = [row for each in self.branches if (row := each.unpack(count, site))]
        columns = zip(*rows, strict=True) if len(rows) == len(self.branches) else ()
        return [choice_of(self.origin, column) for column in columns] or None

    def is_none(self) -> bool | None:
        return False if all(each.is_none() is False for each in self.branches) else None

    def call(self, call: Call) -> Value:
        return Either(self.options).call(call)


def choice_of(origin: object, branches: Sequence[Value]) -> Value:
    """Their join, unless that loses constants."""
    joined = join(branches)
    if type(joined) is not Either or len(branches) > MAX_BRANCHES:
        return joined
    return Choice(origin, branches) if all(each.is_data for each in branches) else joined


def on_each_branch(
    compute: Callable[[Sequence[Value]], Value], values: Sequence[Value]
) -> Value | None:
    """Lifts a pure function over choices. None if there are none, or several origins."""
    choices = [each for each in values if type(each) is Choice]
    if not choices or any(each.origin is not choices[0].origin for each in choices):
        return None
    rows = (picked(values, index) for index in range(len(choices[0].branches)))
    return choice_of(choices[0].origin, list(map(compute, rows)))


def picked(values: Sequence[Value], index: int) -> list[Value]:
    return [each.branches[index] if type(each) is Choice else each for each in values]


def each_way(values: Sequence[Value], depth: int = 0) -> Iterator[Sequence[Value]]:
    """The values as they are on each branch, and on the branches inside those."""
    choices = [each for each in values if type(each) is Choice]
    if not choices or depth > 2 or any(each.origin is not choices[0].origin for each in choices):
        yield values
    else:
        rows = map(partial(picked, values), range(len(choices[0].branches)))
        yield from (way for row in rows for way in each_way(row, depth + 1))


class Some(Either):
    """The items of a list of unknown length, of which one is known to stand for all."""

    __slots__ = ("example",)

    def __init__(self, example: Value) -> None:
        super().__init__((example,))
        self.example = example

    def element(self) -> Value:
        return self.example

    def attribute(self, name: str, site: Site) -> Value:
        return Either(self.options)

    def item(self, index: Value, site: Site) -> Value:
        return self.example if isinstance(index, (Const, Unknown)) else self


class Pinned(Unknown):
    """An unknown object with some attributes that an assertion has fixed."""

    __slots__ = ("_known", "_rest")

    def __init__(self, rest: Value, name: str, value: Value) -> None:
        super().__init__(rest.name if isinstance(rest, Unknown) else None)
        self._rest, self._known = rest, {name: value}

    def attribute(self, name: str, site: Site) -> Value:
        return self._known.get(name) or self._rest.attribute(name, site)

    def item(self, index: Value, site: Site) -> Value:
        return self._rest.item(index, site)

    def element(self) -> Value:
        return Unknown(self.name)
