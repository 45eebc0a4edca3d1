"""A buffer's shape, dtype and scope. Each DSL derives its own value from it."""

from __future__ import annotations

import math
from collections.abc import Sequence

from irlint_checks.core.wording import by, size
from irlint_checks.evaluator.site import Site
from irlint_checks.evaluator.values import Role, Value, as_int, as_ints
from irlint_checks.tensors.dtypes import DType


class Buffer(Value):
    def __init__(
        self, site: Site, shape: Sequence[Value] | None, dtype: DType | None, scope: str | None
    ) -> None:
        """None stands for unknown."""
        self.site = site
        self.shape = shape
        self.dtype = dtype
        self.scope = scope
        self.name: str | None = None

    def named(self, name: str, role: Role) -> Value:
        self.name = self.name or name
        return self

    @property
    def label(self) -> str:
        return f"`{self.name}`" if self.name else "the buffer"

    @property
    def extents(self) -> tuple[int, ...] | None:
        """The shape, if all of it is known."""
        return as_ints(self.shape)

    @property
    def bytes(self) -> int | None:
        if (extents := self.extents) is None or self.dtype is None:
            return None
        return -(-math.prod(extents) * self.dtype.bits * self.dtype.lanes // 8)

    def describe(self) -> str:
        """`128 x 32 float16, shared, 8 KiB`, as far as it is known."""
        extents = ("?" if as_int(extent) is None else as_int(extent) for extent in self.shape or ())
        kind = f"{by(extents)} {self.dtype or ''}".strip()
        return ", ".join(filter(None, (kind, self.scope, size(self.bytes) if self.bytes else None)))
