"""The shapes and dtypes of the arrays that NumPy makes from nothing."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from irlint_checks.evaluator.library import Decode, External, Library, Native
from irlint_checks.evaluator.seeds.terms import portable
from irlint_checks.evaluator.site import Call, Site
from irlint_checks.evaluator.values import UNKNOWN, Const, Unknown, Value, as_int, as_str
from irlint_checks.tensors.dtypes import is_sized

_FILLED = ("zeros", "ones", "empty")
_DRAWN = ("random.uniform", "random.normal")


class Array(Unknown):
    """Unknown to all but those who ask for it. Its elements always are."""

    __slots__ = ("dtype", "shape")

    def __init__(self, shape: Sequence[Value] | None, dtype: str | None) -> None:
        super().__init__()
        self.shape = shape
        self.dtype = dtype

    def attribute(self, name: str, site: Site) -> Value:
        if name == "astype":
            return Native(lambda call: Array(self.shape, _dtype(call.require(0, "dtype"))))
        if name == "resize":
            self.shape = None
        return UNKNOWN

    def set_attribute(self, name: str, value: Value, site: Site) -> None:
        self.shape = self.dtype = None

    def item(self, index: Value, site: Site) -> Value:
        return UNKNOWN

    def element(self) -> Value:
        return UNKNOWN


class Model(Library):
    gives_facts = False

    def call(self, name: str, call: Call) -> Value:
        name = name.removeprefix("numpy.")
        if not call.complete:
            return call.escape()
        if name in _FILLED:
            dtype = call.get(1, "dtype")
            return Array(_shape(call.require(0, "shape")), _dtype(dtype) if dtype else "float64")
        if name in ("random.rand", "random.randn") and call.args:
            return Array(call.args, "float64")
        if name in _DRAWN and (size := call.get(2, "size")):
            return Array(_shape(size), "float64")
        return call.escape()

    def recorded(self, description: Mapping[str, Any], decode: Decode) -> Value:
        return Array(list(map(decode, description["shape"])), _dtype(Const(description["dtype"])))


def _shape(value: Value) -> Sequence[Value] | None:
    items = (value,) if as_int(value) is not None else value.items()
    return None if items is None else tuple(items)


def _dtype(value: Value) -> str | None:
    name = value.name.removeprefix("numpy.") if isinstance(value, External) else as_str(value)
    return name if is_sized(name or "") else None


portable("numpy.ndarray", Array, lambda array: (array.shape, array.dtype))
