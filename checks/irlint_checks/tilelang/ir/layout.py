"""A layout of the user's own, as `T.annotate_layout` takes it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from irlint_checks.evaluator.site import Site
from irlint_checks.evaluator.values import UNKNOWN, Value
from irlint_checks.evaluator.values.symbols import Symbol
from irlint_checks.tensors.dtypes import DType


@dataclass(eq=False)
class Layout(Value):
    site: Site
    shape: Sequence[Value] | None = None
    is_fragment: bool | None = None
    """Whether it also says which thread holds each element. None if nothing is known of it."""
    swizzled: DType | None = None
    """The dtype of the buffer that a swizzle helper made it for."""
    variables: Sequence[Symbol] = ()
    """One for each axis, and then one for a fragment's copies if it has several."""
    thread: Value = UNKNOWN
    place: Sequence[Value] | None = None
    """Where an element lies in shared memory, or among a thread's registers."""

    def truth(self) -> bool:
        return True
