"""Tuples, lists, sets and slices."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from typing import TYPE_CHECKING

from irlint_checks.evaluator.journal import Store
from irlint_checks.evaluator.library import Native
from irlint_checks.evaluator.limits import MAX_ITEMS
from irlint_checks.evaluator.values import (
    NONE,
    UNKNOWN,
    Const,
    Either,
    Value,
    as_int,
    join,
)
from irlint_checks.evaluator.values.choices import Some

if TYPE_CHECKING:
    from irlint_checks.evaluator.site import Call, Site

_MAX_WEIGHT = 8 * MAX_ITEMS


class Slice(Value):
    """A bound that was left out is the constant None."""

    __slots__ = ("start", "step", "stop")

    def __init__(self, start: Value, stop: Value, step: Value) -> None:
        self.start, self.stop, self.step = start, stop, step

    def known(self) -> slice | None:
        bounds = (self.start, self.stop, self.step)
        if all(b.is_none() or as_int(b) is not None for b in bounds) and as_int(self.step) != 0:
            return slice(*map(as_int, bounds))
        return None


class Tuple(Value):
    __slots__ = ("values", "weight")

    def __init__(self, values: Iterable[Value]) -> None:
        self.values = tuple(values)
        self.weight: int = len(self.values) + 1
        """Its size with nested tuples written out, which sharing can make exponential."""
        for value in self.values:
            if isinstance(value, Tuple):
                self.weight += value.weight - 1

    def attribute(self, name: str, site: Site) -> Value:
        from irlint_checks.evaluator.pure import sequence_method

        return sequence_method(self, name)

    def item(self, index: Value, site: Site) -> Value:
        site.evaluator.flow.rely_on(index)
        if isinstance(index, Slice):
            for bound in (index.start, index.stop, index.step):
                site.evaluator.flow.rely_on(bound)
            known = index.known()
            return Tuple(self.values[known]) if known else UNKNOWN
        if isinstance(index, Const) and isinstance(index.value, int):
            inside = -len(self.values) <= index.value < len(self.values)
            return self.values[index.value] if inside else UNKNOWN
        return Either(self.values)

    def truth(self) -> bool:
        return bool(self.values)

    def is_vague(self) -> bool:
        return any(value.is_vague() for value in self.values)

    def key(self) -> Hashable | None:
        keys = tuple(value.key() for value in self.values)
        return None if None in keys else keys

    def items(self) -> Sequence[Value]:
        return self.values

    def lend(self, site: Site) -> None:
        for value in self.values:
            if not isinstance(value, Mutable):  # which may hold this
                value.lend(site)

    def escape(self, site: Site) -> None:
        for value in self.values:
            value.escape(site)

    def join(self, other: Value) -> Value:
        if isinstance(other, Tuple) and len(other.values) == len(self.values):
            return Tuple(map(join, zip(self.values, other.values, strict=True)))
        if isinstance(other, Tuple) and sorted((len(self.values), len(other.values))) == [0, 1]:
            return Some(*self.values, *other.values)  # as after a loop that appends
        return super().join(other)

    def __repr__(self) -> str:
        return f"Tuple{self.values}"


def tuple_of(values: Iterable[Value] | None) -> Value:
    """Unknown if the values are, or if there are too many."""
    if values is None:
        return UNKNOWN
    result = Tuple(values)
    return result if len(result.values) <= MAX_ITEMS and result.weight <= _MAX_WEIGHT else UNKNOWN


class Mutable(Value):
    """An object whose whole content is one immutable value, replaced on each change."""

    __slots__ = ("store",)

    def __init__(self, content: Value) -> None:
        self.store: Store = {"": content}

    @property
    def content(self) -> Value:
        return self.store[""]

    def replace(self, content: Value, site: Site) -> Value:
        site.evaluator.flow.state.write(self.store, "", content)
        return NONE

    def truth(self) -> bool | None:
        return self.content.truth()

    def items(self) -> Sequence[Value] | None:
        return self.content.items()

    def escape(self, site: Site) -> None:
        if (content := self.content) is not UNKNOWN:
            self.replace(UNKNOWN, site)
            content.escape(site)

    def changed_somehow(self, call: Call) -> Value:
        self.escape(call.site)
        return call.escape()


class List(Mutable):
    __slots__ = ("is_lazy",)

    def __init__(self, values: Iterable[Value] | None, *, is_lazy: bool = False) -> None:
        super().__init__(tuple_of(values))
        self.is_lazy = is_lazy
        """It stands for a generator, whose items never exist all at once."""

    def lend(self, site: Site) -> None:
        self.content.lend(site)

    def attribute(self, name: str, site: Site) -> Value:
        match name:
            case "append":
                return Native(lambda call: self.extend([call.require(0)], call.site))
            case "extend":
                return Native(lambda call: self.extend(call.require(0).items(), call.site))
            case "copy":
                return Native(lambda call: List(self.items()))
            case "pop":
                return Native(self._pop)
            case "insert":
                return Native(self._insert)
            case "index" | "count":
                return self.content.attribute(name, site)
        return Native(self.changed_somehow)

    @classmethod
    def like(cls, example: Value) -> List:
        """Of unknown length."""
        result = cls(None)
        result.store[""] = Some(example)
        return result

    def extend(self, more: Sequence[Value] | None, site: Site) -> Value:
        items = self.items()
        site.evaluator.spend(len(items or ()) // 16)
        joined = None if items is None or more is None else (*items, *more)
        return self.replace(tuple_of(joined), site)

    def item(self, index: Value, site: Site) -> Value:
        found = self.content.item(index, site)
        return List(found.items()) if isinstance(index, Slice) else found

    def set_item(self, index: Value, value: Value, site: Site) -> None:
        items, position = list(self.items() or ()), as_int(index)
        if position is not None and -len(items) <= position < len(items):
            site.evaluator.flow.rely_on(index)
            items[position] = value
            self.replace(tuple_of(items), site)
        else:
            self.escape(site)

    def _pop(self, call: Call) -> Value:
        items, position = list(self.items() or ()), as_int(call.get(0) or Const(-1))
        if position is None or not -len(items) <= position < len(items):
            return self.changed_somehow(call)
        value = items.pop(position)
        self.replace(Tuple(items), call.site)
        return value

    def _insert(self, call: Call) -> Value:
        items, position = self.items(), as_int(call.get(0))
        if items is None or position is None:
            return self.changed_somehow(call)
        joined = (*items[:position], call.require(1), *items[position:])
        return self.replace(tuple_of(joined), call.site)

    def __repr__(self) -> str:
        return f"List({self.items()})"


class Set(Mutable):
    """Its members are known, but not their order."""

    __slots__ = ()

    def __init__(self, values: Iterable[Value] | None) -> None:
        members = {value.key(): value for value in values or ()}
        super().__init__(tuple_of(None if values is None or None in members else members.values()))

    def attribute(self, name: str, site: Site) -> Value:
        return Native(self.changed_somehow)

    def items(self) -> Sequence[Value] | None:
        members = self.content.items()
        return members if members is not None and len(members) < 2 else None
