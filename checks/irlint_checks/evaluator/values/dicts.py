"""Dicts."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from irlint_checks.evaluator.library import Native
from irlint_checks.evaluator.limits import MAX_ITEMS
from irlint_checks.evaluator.values import NONE, UNKNOWN, Const, Either, Value, as_str, join
from irlint_checks.evaluator.values.containers import List, Mutable, Tuple

if TYPE_CHECKING:
    from irlint_checks.evaluator.site import Call, Site


class Entries(Value):
    """The content of a dict: each key's `key()`, with the key and its value."""

    __slots__ = ("complete", "pairs")

    def __init__(
        self, pairs: Mapping[Hashable, tuple[Value, Value]], complete: bool = True
    ) -> None:
        self.pairs = pairs
        self.complete = complete
        """False if there may be further keys."""

    def truth(self) -> bool | None:
        return True if self.pairs else False if self.complete else None

    def items(self) -> Sequence[Value] | None:
        return [key for key, _ in self.pairs.values()] if self.complete else None

    def escape(self, site: Site) -> None:
        for _, value in self.pairs.values():
            value.escape(site)

    def join(self, other: Value) -> Value:
        if not isinstance(other, Entries):
            return UNKNOWN
        common = {
            slot: (key, join((value, other.pairs[slot][1])))
            for slot, (key, value) in self.pairs.items()
            if slot in other.pairs
        }
        return Entries(common, self.complete and other.complete and [*self.pairs] == [*other.pairs])

    def updated(self, pairs: Iterable[tuple[Value, Value]] | None) -> Entries:
        """An unknown key may have replaced any of the earlier ones."""
        if pairs is None:
            return _NO_ENTRIES
        result, complete = dict(self.pairs), self.complete
        for key, value in pairs:
            slot = key.key()
            if slot is None or len(result) >= MAX_ITEMS:
                result, complete = {}, False
            else:
                result[slot] = result.get(slot, (key,))[0], value
        return Entries(result, complete)


_NO_ENTRIES = Entries({}, complete=False)


class Entry(Either):
    """What a dict has for a key that is unknown."""

    __slots__ = ("entries",)

    def __init__(self, entries: Sequence[Value]) -> None:
        super().__init__(entries)
        self.entries = entries


class Dict(Mutable):
    __slots__ = ()
    is_data = True

    def __init__(self, entries: Entries | None = None) -> None:
        super().__init__(entries or Entries({}))

    @classmethod
    def of(cls, keywords: Mapping[str, Value], complete: bool = True) -> Dict:
        pairs = ((Const(name), value) for name, value in keywords.items())
        return cls(Entries({}, complete).updated(pairs))

    @property
    def entries(self) -> Entries:
        return self.content if isinstance(self.content, Entries) else _NO_ENTRIES

    def pairs(self) -> list[tuple[Value, Value]] | None:
        return list(self.entries.pairs.values()) if self.entries.complete else None

    def keywords(self) -> dict[str, Value]:
        """The entries that are known and have a string for a key."""
        pairs = self.entries.pairs.values()
        return {name: value for key, value in pairs if (name := as_str(key)) is not None}

    def lookup(self, key: Value, site: Site) -> Value | None:
        """None means that the key is certainly absent."""
        site.evaluator.flow.rely_on(key)
        entries = self.entries
        if (slot := key.key()) in entries.pairs:
            return entries.pairs[slot][1]
        plain = all(map(_is_plain, (key, *(entries.items() or ()))))
        if entries.complete and (plain or not entries.pairs):
            return None
        return Entry([value for _, value in entries.pairs.values()])

    def attribute(self, name: str, site: Site) -> Value:
        pairs = self.pairs()
        match name:
            case "get":
                return Native(lambda c: self.lookup(c.require(0), c.site) or c.get(1) or NONE)
            case "keys":
                return Native(lambda call: List(self.items()))
            case "values":
                return Native(lambda call: List(None if pairs is None else (v for _, v in pairs)))
            case "items":
                return Native(lambda call: List(None if pairs is None else map(Tuple, pairs)))
            case "copy":
                return Native(lambda call: Dict(self.entries))
            case "update":
                return Native(lambda call: self.replace(merged(self.entries, call), call.site))
            case "setdefault":
                return Native(self._setdefault)
            case "pop":
                return Native(self._pop)
        return Native(self.changed_somehow)

    def item(self, index: Value, site: Site) -> Value:
        return self.lookup(index, site) or UNKNOWN

    def set_item(self, index: Value, value: Value, site: Site) -> None:
        site.evaluator.spend(len(self.entries.pairs) // 16)
        self.replace(self.entries.updated([(index, value)]), site)

    def _setdefault(self, call: Call) -> Value:
        value = self.lookup(call.require(0), call.site) or call.get(1) or NONE
        self.set_item(call.require(0), value, call.site)
        return value

    def _pop(self, call: Call) -> Value:
        entries, slot = self.entries, call.require(0).key()
        if slot is None:
            return self.changed_somehow(call)
        value = self.lookup(call.require(0), call.site) or call.require(1)
        rest = {other: pair for other, pair in entries.pairs.items() if other != slot}
        self.replace(Entries(rest, entries.complete), call.site)
        return value


def pairs_of(value: Value) -> list[tuple[Value, Value]] | None:
    """What `dict(value)` would hold."""
    if isinstance(value, Dict):
        return value.pairs()
    rows = [row.items() for row in value.items() or ()]
    pairs = [(row[0], row[1]) for row in rows if row is not None and len(row) == 2]
    return pairs if value.items() is not None and len(pairs) == len(rows) else None


def merged(entries: Entries, call: Call) -> Entries:
    """The entries after the arguments of `dict(...)` or `update(...)`."""
    if not call.complete:
        entries = _NO_ENTRIES
    elif call.args:
        entries = entries.updated(pairs_of(call.args[0]))
    return entries.updated((Const(name), value) for name, value in call.keywords.items())


def _is_plain(key: Value) -> bool:
    """Whether a key differs from every other that is spelt differently, as a name need not."""
    return (key.is_data and key.key() is not None) or (
        isinstance(key, Tuple) and all(map(_is_plain, key.values))
    )
