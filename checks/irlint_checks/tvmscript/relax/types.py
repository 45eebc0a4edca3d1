"""What is known of Relax's values. An annotation and a value of its type are the same here."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial, reduce

from irlint_checks.core.facts import Fact, Note, NoteKind
from irlint_checks.core.finding import Proposals
from irlint_checks.core.hardware import Target
from irlint_checks.core.wording import counted
from irlint_checks.evaluator.library import Native
from irlint_checks.evaluator.site import Call, Site
from irlint_checks.evaluator.values import UNKNOWN, Const, Value, as_int, as_str
from irlint_checks.evaluator.values.containers import List, Tuple
from irlint_checks.python.edits import wrapped
from irlint_checks.tensors.dtypes import DType
from irlint_checks.tvmscript.edits import offer
from irlint_checks.tvmscript.primfunc.buffers import shown
from irlint_checks.tvmscript.primfunc.expressions import Expr, Var, dtype_argument, named_dtype
from irlint_checks.tvmscript.primfunc.ranges import Resolver
from irlint_checks.tvmscript.refusals import INVALID_ANNOTATION, NOT_A_TENSOR, UNSUPPORTED_SYNTAX
from irlint_grammars.edits import TextEdit

Shape = Sequence[Value]
_METHODS = {
    **{name: name for name in ("reshape", "sum", "mean", "max", "flatten", "squeeze", "split")},
    **dict.fromkeys(("T", "t", "transpose", "permute"), "permute_dims"),
    **dict.fromkeys(("to", "float", "half"), "astype"),
    "unsqueeze": "expand_dims",
}
"""What arrays have in other libraries, with the operator that does the same."""


class Tensor(Value):
    def __init__(self, shape: Shape | None = None, dtype: DType | None = None) -> None:
        """If only the rank is known, the extents are unknown."""
        self.shape = shape
        self.dtype = dtype
        self.has_shape = True
        """False for an annotation that certainly gives no extents."""

    def __str__(self) -> str:
        return (
            f"{'tensor' if self.shape is None else written(self.shape)} {self.dtype or ''}".strip()
        )

    def operate(self, op: str, operands: Sequence[Value], site: Site) -> Value | None:
        return site.library("tvm").operate(op, operands, site)

    def attribute(self, name: str, site: Site) -> Value:
        if name == "astype":
            return Native(lambda call: Tensor(self.shape, dtype_argument(call, 0, "dtype")))
        if name == "struct_info":
            UNSUPPORTED_SYNTAX.note(site, "`struct_info` is `ty`", since="0.26")
        elif name in ("shape", "dtype"):
            message = f"a Relax tensor has no `{name}`: read `ty.{name}`"
            UNSUPPORTED_SYNTAX.note(site, message, since="0.27")
        elif name in _METHODS:
            message = f"a Relax tensor has no `{name}`: use `R.{_METHODS[name]}`"
            UNSUPPORTED_SYNTAX.note(site, message)
        return UNKNOWN

    def item(self, index: Value, site: Site) -> Value:
        if site.evaluator.dialect is None:
            return UNKNOWN  # Python only notes the subscript, which fails if it is ever emitted
        NOT_A_TENSOR.note(
            site, "a Relax tensor has no subscripts: use `R.take` or `R.strided_slice`"
        )
        return UNKNOWN

    def escape(self, site: Site) -> None:
        """An annotation in code out of sight may bind its sizes."""
        Call(site, self.shape or ()).escape()


class ShapeValue(Value):
    """`R.shape([...])`, until a name holds it and TVM stops looking inside."""

    def __init__(self, call: Call) -> None:
        self._extents = call.require(0, "value").items()
        call.escape()

    def items(self) -> Sequence[Value] | None:
        return self._extents


class Fields(Value):
    """A Relax tuple."""

    def __init__(self, values: Sequence[Value], *, is_call: bool = False) -> None:
        self.values = values
        self.is_call = is_call
        """The result of a call that no name holds yet, whose type TVM has not worked out."""

    def __str__(self) -> str:
        parts = [
            str(each) if isinstance(each, (Tensor, Fields)) else "?" for each in self.values[:8]
        ]
        return f"[{', '.join(parts)}{', ...' * (len(self.values) > 8)}]"

    def items(self) -> Sequence[Value] | None:
        return None if self.is_call else self.values

    def item(self, index: Value, site: Site) -> Value:
        position = as_int(index)
        if position is None:
            return UNKNOWN
        if position not in range(len(self.values)):
            message = f"a tuple of {counted(len(self.values), 'value')} has no index {position}"
            NOT_A_TENSOR.note(site, message, index)
            return UNKNOWN
        return self.values[position]

    def escape(self, site: Site) -> None:
        Call(site, self.values).escape()


@dataclass(kw_only=True, eq=False)
class Bindings(Fact):
    """The tensors that the names of one Relax function hold."""

    function: Site
    mentions: list[tuple[Site, Value]]
    inferred: set[ast.AST]
    """The targets that have no annotation."""

    def notes(self, targets: Sequence[Target]) -> Iterable[Note]:
        for site, value in self.mentions:
            if isinstance(value, Fields) or (isinstance(value, Tensor) and value.shape is not None):
                name = getattr(site.node, "id", None) or getattr(site.node, "arg", "")
                yield Note(NoteKind.HOVER, site.location, f"{name}: {value}")
                if site.node in self.inferred:
                    yield Note(NoteKind.HINT, site.location, f": {value}")


def tensor_type(call: Call) -> Value:
    """`R.Tensor(...)`"""
    shape, dtype = call.get(0, "shape"), call.get(1, "dtype")
    if shape and as_str(shape) is not None and dtype is None:
        shape, dtype = None, shape
    if as_str(shape) is not None and isinstance(dtype, (Tuple, List)):
        raise INVALID_ANNOTATION.error(call.site, "`R.Tensor` takes the shape, and then the dtype")
    if as_int(shape) is not None:
        message = f"a shape must be a tuple: write `({as_int(shape)},)`"
        raise INVALID_ANNOTATION.error(call.site_of(0, "shape"), message, fixes=_comma(call))
    extents = shape.items() if isinstance(shape, (Tuple, List)) else None
    rank = as_int(call.get(3, "ndim"))
    if extents is None and rank is not None and 0 <= rank <= 64:
        extents = [UNKNOWN] * rank
    named = (
        dtype and as_str(dtype) not in ("", "void") and named_dtype(dtype, call.site_of(1, "dtype"))
    )
    tensor = Tensor(extents, named or None)
    tensor.has_shape = shape is not None and not shape.is_none()
    return tensor


def tuple_type(call: Call) -> Value:
    """`R.Tuple(...)`, whose fields may also be given as one list."""
    lone = call.args[0] if len(call.args) == 1 else None
    fields = call.args if lone is None or isinstance(lone, (Tensor, Fields)) else lone.items()
    return Fields(fields) if call.complete and fields is not None else call.escape()


def written(shape: Shape) -> str:
    """`(n, 128)`"""
    return f"({', '.join(map(shown, shape))}{',' * (len(shape) == 1)})"


def differ(left: Value, right: Value) -> bool:
    """Whether two extents are certainly unequal."""
    return bool(_gap(left, right))


def same(left: Value, right: Value) -> bool:
    return _gap(left, right) == 0


def unrelated(left: Value, right: Value) -> bool:
    """Whether TVM certainly cannot prove two extents equal."""
    forms = [Resolver().linear(each) for each in (left, right)]
    plain = all(form and all(isinstance(size, Var) for size in form.factors) for form in forms)
    return plain and not same(left, right)


def _gap(left: Value, right: Value) -> int | None:
    ours, theirs = as_int(left), as_int(right)
    if ours is not None and theirs is not None:
        return ours - theirs
    site = next((each.site for each in (left, right) if isinstance(each, Expr)), None)
    return Resolver().number(Expr("-", site, (left, right))) if site else None


def combined(op: str, left: Value, right: Value) -> Value:
    """Arithmetic on extents."""
    ours, theirs = as_int(left), as_int(right)
    if ours is not None and theirs is not None and max(abs(ours), abs(theirs)) < 1 << 63:
        results = {"+": ours + theirs, "*": ours * theirs, "//": theirs and ours // theirs}
        return Const.computed(results[op], (left, right), op)
    if op == "+" and theirs == 0:
        return left
    if op == "*" and 1 in (ours, theirs):
        return right if ours == 1 else left
    site = next((each.site for each in (left, right) if isinstance(each, Expr)), None)
    known = all(isinstance(each, Expr) or as_int(each) is not None for each in (left, right))
    return Expr(op, site, (left, right)) if site and known else UNKNOWN


def size_of(shape: Shape) -> Value:
    one: Value = Const(1)
    return reduce(partial(combined, "*"), shape, one)


def common_type(left: Value, right: Value) -> Value:
    """What the two arms of an `if` agree on."""
    if not (isinstance(left, Tensor) and isinstance(right, Tensor)):
        return UNKNOWN
    ours, theirs = left.shape, right.shape or ()
    agree = ours is not None and len(ours) == len(theirs) and all(map(same, ours, theirs))
    known = agree and right.shape is not None
    return Tensor(ours if known else None, left.dtype if left.dtype == right.dtype else None)


def contradiction(stated: Value, actual: Value) -> str | None:
    """What about two types cannot be the same: `shape`, `dtype`, `length` or `kind`."""
    if isinstance(stated, Fields) and isinstance(actual, Fields):
        if len(stated.values) != len(actual.values):
            return "length"
        return next(filter(None, map(contradiction, stated.values, actual.values)), None)
    if not (isinstance(stated, Tensor) and isinstance(actual, Tensor)):
        return "kind" if {type(stated), type(actual)} == {Tensor, Fields} else None
    ours, theirs = stated.shape, actual.shape
    if (
        ours is not None
        and theirs is not None
        and (len(ours) != len(theirs) or any(map(differ, ours, theirs)))
    ):
        return "shape"
    return "dtype" if stated.dtype and actual.dtype and stated.dtype != actual.dtype else None


def extents_in(value: Value) -> list[Value]:
    if isinstance(value, (Fields, Tuple, List)):
        inner = value.values if isinstance(value, Fields) else value.items()
        return [extent for each in inner or () for extent in extents_in(each)]
    return list(value.shape or ()) if isinstance(value, Tensor) else []


def _comma(call: Call) -> Proposals:
    def edits() -> Iterator[TextEdit]:
        site = call.site_of(0, "shape")
        if site is not call.site:
            line = site.module.source.lines[site.span.end_line - 1]
            bracketed = line[site.span.end_column :].startswith(")") and len(call.args) > 1
            yield from wrapped(site, "", ",") if bracketed else wrapped(site, "(", ",)")

    return offer("Make the shape a tuple", edits, suits=call.site_of(0, "shape"))
