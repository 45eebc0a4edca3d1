"""The handlers of ttnn's functions, by name."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

from irlint_checks.evaluator.values import Value
from irlint_checks.ttnn.facts import Operation

_O = TypeVar("_O", bound=Operation)
Handler = Callable[[Any], Value]
HANDLERS: dict[str, tuple[type[Operation], Handler]] = {}


def handles(
    kind: type[_O], *names: str
) -> Callable[[Callable[[_O], Value]], Callable[[_O], Value]]:
    """Calls of these names become facts of one kind, and get their value from the function."""

    def register(handler: Callable[[_O], Value]) -> Callable[[_O], Value]:
        HANDLERS.update(dict.fromkeys(names, (kind, handler)))
        return handler

    return register
