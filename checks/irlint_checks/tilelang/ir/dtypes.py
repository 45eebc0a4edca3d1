"""TileLang's dtypes: strings, `T.float16`, and torch's."""

from __future__ import annotations

from collections.abc import Callable

from irlint_checks.evaluator.library import External, Native
from irlint_checks.evaluator.seeds.terms import portable
from irlint_checks.evaluator.site import Call, Site
from irlint_checks.evaluator.values import Const, Value, as_str
from irlint_checks.tensors import dtypes
from irlint_checks.tensors.dtypes import FLOAT32, INT32, DType, parse_dtype
from irlint_checks.tensors.torch.tensor import TorchDType

ALIASES = {**dtypes.ALIASES, "e4m3_float8": "float8_e4m3", "e5m2_float8": "float8_e5m2"}


class Type(Const):
    """`T.float16`: a string that can also be called, to cast."""

    __slots__ = ()

    def described(self, describe: Callable[[Value], object]) -> object:
        return {"name": f"tilelang.language.{self.value}"}

    def copy(self) -> Const:
        result = Type(self.value, self.site)
        result.guessed, result.name, result.role = self.guessed, self.name, self.role
        return result

    def attribute(self, name: str, site: Site) -> Value:
        dtype = dtype_of(self)
        if dtype and name in ("bits", "bytes", "itemsize"):
            size = dtype.bits if name == "bits" else -(-dtype.bits * dtype.lanes // 8)
            return Const.computed(size, (self,))
        if name == "as_torch":
            return Native(lambda call: TorchDType(self.value))
        return super().attribute(name, site)

    def call(self, call: Call) -> Value:
        name = "tilelang.language.dtype.__call__"
        return call.site.library("tilelang").call(name, call.with_first(self))


def dtype_of(value: Value | None) -> DType | None:
    if isinstance(value, TorchDType):
        return parse_dtype(value.name)
    if isinstance(value, External):
        return {"builtins.float": FLOAT32, "builtins.int": INT32}.get(value.name)
    name = as_str(value)
    return parse_dtype(ALIASES.get(name or "", name))


def is_name(name: str) -> bool:
    """Whether `T.NAME` is a dtype."""
    return dtypes.is_sized(name) or name in (*dtypes.ALIASES, "bool")


def is_float8(dtype: DType) -> bool:
    return dtype.name.startswith("float8")


def _recast(constant: Value, kind: type[Const]) -> Value:
    if not isinstance(constant, Const):
        return constant
    result = kind(constant.value, constant.site)
    result.guessed, result.name, result.role = constant.guessed, constant.name, constant.role
    return result


portable("tilelang.dtype", Type, lambda t: (_recast(t, Const),), lambda c: _recast(c, Type))
