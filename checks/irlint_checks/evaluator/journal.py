"""A journal of the changes to variables and objects, by which paths are undone and joined.

When a condition is unknown, both branches have to be evaluated from the same state. Copying that
state would cost too much, so all of it lives in plain dicts (*stores*), and each write notes the
value that it replaces. A branch runs, what it wrote is collected, and the journal is played
backwards to the mark. Once all branches have run, each slot gets the join of its values: the same
value if they agree, and else an unknown one. A model that keeps its state in stores, such as
whether a tensor is freed, thus needs no code for branches, loops or exceptions.

What is only collected, such as facts and a kernel's list of operations, is not in the journal. It
records how certain its path was instead.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

from irlint_checks.evaluator.values import UNKNOWN, Value, join

Store = dict[str, Value]
Path = dict[tuple[int, str], tuple[Store, Value]]
"""What one path through the code has written since a mark."""


class State:
    def __init__(self) -> None:
        self._journal: list[tuple[Store, str, Value | None]] = []

    def write(self, store: Store, key: str, value: Value) -> None:
        self._journal.append((store, key, store.get(key)))
        store[key] = value

    def mark(self) -> int:
        return len(self._journal)

    def since(self, mark: int) -> Path:
        return {(id(store), key): (store, store[key]) for store, key, _ in self._journal[mark:]}

    def undo(self, mark: int) -> None:
        while len(self._journal) > mark:
            store, key, old = self._journal.pop()
            if old is None:
                del store[key]
            else:
                store[key] = old

    def merge(
        self, mark: int, paths: Sequence[Path], joined: Callable[[list[Value]], Value] = join
    ) -> None:
        """Goes back to the mark, then to what holds on all of the paths.

        A name that only some paths bind keeps their value: on the others, using it would fail.
        """
        self.undo(mark)
        written: Path = {}
        for path in paths:
            written |= path
        for slot, (store, _) in written.items():
            old = store.get(slot[1])
            values = [each for path in paths if (each := path[slot][1] if slot in path else old)]
            self.write(store, slot[1], joined(values))

    def drop(self, mark: int, store: Store) -> None:
        """Spares outer branches the joining of a store that nothing can read again."""
        if len(self._journal) > mark:
            self._journal[mark:] = [each for each in self._journal[mark:] if each[0] is not store]

    def forget(self, mark: int) -> None:
        """Makes unknown whatever was written since the mark."""
        for (_, key), (store, _) in self.since(mark).items():
            self.write(store, key, UNKNOWN)
