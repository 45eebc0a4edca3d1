"""The calls that made an object of another file's, for as long as they explain all of its state."""

from __future__ import annotations

from collections.abc import Iterator

from irlint_checks.evaluator.journal import Store
from irlint_checks.evaluator.seeds.terms import Term
from irlint_checks.evaluator.site import Site
from irlint_checks.evaluator.stdlib.namespace import Namespace
from irlint_checks.evaluator.values import UNKNOWN, Unknown, Value
from irlint_checks.evaluator.values.classes import Instance
from irlint_checks.evaluator.values.containers import Mutable, Tuple
from irlint_checks.evaluator.values.dicts import Entries
from irlint_checks.evaluator.values.modules import Module


class History(Value):
    """It is a value so that the journal undoes it with its branch. Two that are joined are lost."""

    def __init__(self, value: Value, home: Module, term: Term, last_call: Term, calls: int) -> None:
        self.home = home
        """The module that made the value."""
        self.term = term
        self.last_call = last_call
        self.calls = calls
        self._value = value
        self._state = [(store, dict(store)) for store in _stores_in(value)]

    @property
    def is_complete(self) -> bool:
        """False once the caller has changed the value itself."""
        touched = isinstance(self._value, Unfollowed) and self._value.touched
        return not touched and all(store == then for store, then in self._state)

    def join(self, other: Value) -> Value:
        return UNKNOWN


class Unfollowed(Unknown):
    """The result of a call that was not followed. The called file can still work it out."""

    touched = False

    def attribute(self, name: str, site: Site) -> Value:
        return UNKNOWN

    def item(self, index: Value, site: Site) -> Value:
        return UNKNOWN

    def element(self) -> Value:
        return UNKNOWN

    def set_attribute(self, name: str, value: Value, site: Site) -> None:
        self.touched = True
        value.escape(site)

    def set_item(self, index: Value, value: Value, site: Site) -> None:
        self.set_attribute("", value, site)


def _stores_in(value: Value) -> Iterator[Store]:
    pending, seen = [value], set()
    while pending:
        if (part := pending.pop()) in seen:
            continue
        seen.add(part)
        if isinstance(part, (Instance, Namespace, Mutable)):
            store = part.store if isinstance(part, Mutable) else part.attributes
            pending += store.values()
            yield store
        elif isinstance(part, Tuple):
            pending += part.values
        elif isinstance(part, Entries):
            pending += (each for _, each in part.pairs.values())
