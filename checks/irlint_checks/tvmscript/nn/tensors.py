"""The front end's tensors and parameters, which wrap those of Relax."""

from __future__ import annotations

import ast
import re
from collections.abc import Sequence

from irlint_checks.core.wording import counted
from irlint_checks.evaluator.journal import Store
from irlint_checks.evaluator.library import Native
from irlint_checks.evaluator.seeds.terms import portable
from irlint_checks.evaluator.site import Call, Site
from irlint_checks.evaluator.values import NONE, UNKNOWN, Const, Value, as_int, as_str
from irlint_checks.evaluator.values.containers import List, Tuple
from irlint_checks.tensors.dtypes import INT64, parse_dtype
from irlint_checks.tvmscript.parser import check_count
from irlint_checks.tvmscript.primfunc.expressions import Expr, Var, spelt_dtype
from irlint_checks.tvmscript.refusals import (
    NOT_A_TENSOR,
    TENSOR_SHAPE,
    UNPACK_COUNT,
    UNSUPPORTED_SYNTAX,
)
from irlint_checks.tvmscript.relax.dispatch import infer
from irlint_checks.tvmscript.relax.elementwise import COMPARISONS
from irlint_checks.tvmscript.relax.results import noted
from irlint_checks.tvmscript.relax.types import Fields, Shape, Tensor, common_type, written

EXPORTING = "exporting"
"""The key of the library's state that is true while an export in sight runs a module."""
_NAME = re.compile(r"tvm\.relax\.frontend\.nn\.(?:(?:core|modules|op)\.)?(.+)")
_SPELT = {"+": "add", "-": "subtract", "*": "multiply", "/": "divide", **COMPARISONS}
_UNSPELT = {"@": "op.matmul", "**": "op.square"}
_HABITS = {
    **{name: f"op.{name}" for name in ("sum", "max", "min", "matmul", "softmax", "exp", "sqrt")},
    **{name: f"op.{name}" for name in ("squeeze", "unsqueeze", "split", "chunk", "sigmoid")},
    **dict.fromkeys(("T", "t", "transpose", "permute"), "permute_dims"),
    **dict.fromkeys(("view", "flatten"), "reshape"),
    **dict.fromkeys(("float", "half", "type", "to"), "astype"),
    "size": "shape",
    "dim": "ndim",
    "expand": "op.broadcast_to",
}
"""What torch's tensors have, with what does the same."""


class NnTensor(Value):
    def __init__(self, kind: Tensor) -> None:
        self.kind = kind
        self._others: tuple[str, ...] = ("repeat", "placeholder", "from_const", "from_scalar")
        """Its attributes that have no model."""

    def __str__(self) -> str:
        return str(self.kind)

    def unwrapped(self, site: Site) -> Tensor:
        return self.kind

    def attribute(self, name: str, site: Site) -> Value:
        kind = self.unwrapped(site)
        match name:
            case "shape":
                return UNKNOWN if kind.shape is None else Sizes(kind.shape)
            case "ndim":
                return UNKNOWN if kind.shape is None else Const(len(kind.shape))
            case "dtype":
                return Const(str(kind.dtype)) if kind.dtype else UNKNOWN
            case "astype" | "reshape" | "permute_dims" | "maximum" | "minimum":
                return Native(lambda call: noted(call.site, self._method(name, call)))
        is_closed = type(self) is NnTensor and not (name.startswith("_") or name in self._others)
        is_read = isinstance(site.node, ast.Attribute) and not site.evaluator.is_replaced(name)
        if is_read and (name in _HABITS or is_closed):
            hint = f": use `{_HABITS[name]}`" if name in _HABITS else ""
            UNSUPPORTED_SYNTAX.note(site, f"an `nn.Tensor` has no `{name}`{hint}")
        return UNKNOWN

    def set_attribute(self, name: str, value: Value, site: Site) -> None:
        self._others += (name,)
        if name == "_expr":
            self.kind = Tensor(None)
        value.escape(site)

    def unpack(self, count: int, site: Site) -> Sequence[Value] | None:
        UNPACK_COUNT.note(site, "a tensor cannot be unpacked")
        return None

    def item(self, index: Value, site: Site) -> Value:
        if not _is_extended(site):
            NOT_A_TENSOR.note(site, "an `nn.Tensor` has no subscripts: use `op.take` or `op.split`")
        return UNKNOWN

    def operate(self, op: str, operands: Sequence[Value], site: Site) -> Value | None:
        if _is_extended(site):
            return UNKNOWN
        is_plain = all(isinstance(each, (NnTensor, Const)) for each in operands)
        if instead := "op.negative" if (op, len(operands)) == ("-", 1) else _UNSPELT.get(op):
            if is_plain:
                UNSUPPORTED_SYNTAX.note(site, f"an `nn.Tensor` has no `{op}`: use `{instead}`")
            return UNKNOWN
        if op not in _SPELT or len(operands) != 2:
            return None
        if op == "/" and isinstance(operands[0], Const):
            UNSUPPORTED_SYNTAX.note(site, "a number cannot be divided by an `nn.Tensor`")
            return UNKNOWN
        return noted(site, applied(_SPELT[op], site, *(self._like(e, site) for e in operands)))

    def truth(self) -> bool:
        return True

    def is_a(self, name: str) -> bool | None:
        if name.startswith("builtins."):
            return name == "builtins.object"
        return short_name(name) == "Tensor" or None

    def join(self, other: Value) -> Value:
        if isinstance(other, NnTensor) and type(self) is type(other) is NnTensor:
            return wrapped(common_type(self.kind, other.kind))
        return super().join(other)

    def _like(self, operand: Value, site: Site) -> Value:
        """A number takes this tensor's dtype."""
        is_number = isinstance(operand, Const) and isinstance(operand.value, (int, float))
        return Tensor((), self.unwrapped(site).dtype) if is_number else operand

    def _method(self, name: str, call: Call) -> Value:
        if name in ("reshape", "permute_dims"):
            if any(isinstance(each, (Tuple, List)) for each in call.args):
                message = f"the method `{name}` takes separate numbers, not a list: write `*`"
                TENSOR_SHAPE.note(call.site, f"{message} before it")
                return UNKNOWN
            known = call.complete and call.args
            return applied(name, call.site, self, Tuple(call.args) if known else UNKNOWN)
        return applied(name, call.site, self, self._like(call.require(0, "dtype"), call.site))


class Parameter(NnTensor):
    """Its dtype counts only in an export, since `to` on any module around it changes that."""

    def __init__(self, sizes: Sequence[Value] | None, dtype: Value, site: Site) -> None:
        state = site.library("tvm").state
        names: Store = {}
        for name in filter(None, map(as_str, sizes or ())):
            size = state.get(key := f"size {name}")
            names[name] = size if isinstance(size, Var) else named_size(name, site)
            site.evaluator.flow.state.write(state, key, names[name])
        super().__init__(Tensor(with_sizes(sizes, names, site)))
        default = state.get("default dtype", Const("float32"))
        self._store = {"dtype": default if dtype.is_none() else dtype}

    def unwrapped(self, site: Site) -> Tensor:
        dtype = spelt_dtype(self._store["dtype"]) if is_exporting(site) else None
        return Tensor(self.kind.shape, dtype)

    def attribute(self, name: str, site: Site) -> Value:
        if name == "to":
            return Native(lambda call: self._convert(call.get(0, "dtype") or NONE, call.site))
        return super().attribute(name, site)

    def escape(self, site: Site) -> None:
        self._convert(UNKNOWN, site)

    def _convert(self, dtype: Value, site: Site) -> Value:
        if not dtype.is_none():
            site.evaluator.flow.state.write(self._store, "dtype", dtype)
        return NONE


class Sizes(List):
    def unpack(self, count: int, site: Site) -> Sequence[Value] | None:
        if (sizes := self.items()) is not None:
            check_count(site, len(sizes), count, "size")
        return super().unpack(count, site)

    def item(self, index: Value, site: Site) -> Value:
        sizes, position = self.items(), as_int(index)
        if sizes is not None and position and not -len(sizes) <= position < len(sizes):
            has = f"{written(sizes)} has {counted(len(sizes), 'dimension')}"
            TENSOR_SHAPE.note(site, f"{has}, so there is no size {position}", index)
        return super().item(index, site)


class Parts(Tuple):
    """What an operator with several results gives."""

    __slots__ = ()

    def unpack(self, count: int, site: Site) -> Sequence[Value] | None:
        check_count(site, len(self.values), count, "tensor")
        return super().unpack(count, site)


def short_name(name: str) -> str:
    """`Linear` for any of its dotted names. Empty outside the front end."""
    return found[1] if (found := _NAME.fullmatch(name)) else ""


def _is_extended(site: Site) -> bool:
    """Whether the project gives the front end's tensors operators of its own."""
    return any(short_name(name).startswith("Tensor.__") for name in site.evaluator.replaced)


def is_exporting(site: Site) -> bool:
    return bool(site.library("tvm").state.get(EXPORTING, NONE).truth())


def named_size(name: str, site: Site) -> Var:
    size = Var(site, INT64, name)
    size.bound = True
    return size


def with_sizes(sizes: Sequence[Value] | None, names: Store, site: Site) -> Shape | None:
    """Each name becomes a symbolic size, the same as any that `names` has for it."""

    def size(given: Value) -> Value:
        if name := as_str(given):
            return names.setdefault(name, named_size(name, site))
        return given if isinstance(given, Expr) or as_int(given) is not None else UNKNOWN

    return None if sizes is None else list(map(size, sizes))


def applied(operator: str, site: Site, *arguments: Value, **keywords: Value) -> Value:
    """An operator of Relax on the front end's values."""
    given = [unwrapped(each, site) for each in arguments]
    return wrapped(infer(operator, Call(site, given, keywords)))


def unwrapped(value: Value, site: Site) -> Value:
    items = value.items() if isinstance(value, (Tuple, List)) else None
    if items and any(isinstance(each, NnTensor) for each in items):
        return Tuple(unwrapped(each, site) for each in items)
    return value.unwrapped(site) if isinstance(value, NnTensor) else value


def wrapped(value: Value) -> Value:
    if isinstance(value, Fields):
        return Parts(map(wrapped, value.values))
    return NnTensor(value) if isinstance(value, Tensor) else UNKNOWN


portable(
    "tvm.nn.Tensor",
    NnTensor,
    lambda tensor: (tensor.kind.shape, str(tensor.kind.dtype or "")),
    lambda shape, dtype: NnTensor(Tensor(shape, parse_dtype(dtype))),
)
