"""TIR's scalar expressions, and their dtypes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from irlint_checks.core.facts import Fact
from irlint_checks.evaluator.library import Native
from irlint_checks.evaluator.pure import apply
from irlint_checks.evaluator.site import Call, Site
from irlint_checks.evaluator.syntax.operators import BINARY
from irlint_checks.evaluator.values import UNKNOWN, Const, Unknown, Value, as_int, as_str
from irlint_checks.tensors.dtypes import DType, parse_dtype
from irlint_checks.tir.expressions import COMPARISONS, Scalar, is_refused, result_of, type_of
from irlint_checks.tir.indices import unchanged
from irlint_checks.tvmscript.parsing import parser_at
from irlint_checks.tvmscript.refusals import INDEX_COUNT, UNSUPPORTED_SYNTAX

if TYPE_CHECKING:
    from irlint_checks.tvmscript.primfunc.nodes import Loop, Node

_FOLDED = ("+", "-", "*", "//", "%")
_METHODS = {
    **{
        name: f"T.{name}" for name in ("exp", "log", "sqrt", "abs", "tanh", "sigmoid", "max", "min")
    },
    **dict.fromkeys(("to", "cast", "float", "half"), "astype"),
}
"""What scalars have in other libraries, with what does the same."""
_MAX_DEPTH = 100
_TYPE_WORDS = {"float": "float32", "int": "int32", "uint": "uint32"}


@dataclass(kw_only=True, eq=False)
class Operation(Fact):
    """An operator or intrinsic, on operands of which at least one is TVM's."""

    op: str
    """As Python spells it, or the name in `T`. A condition is `if`, a conversion `cast`."""
    operands: Sequence[Value]
    site: Site
    dtype: DType | None
    """Of the result."""
    direct: bool
    """Whether the parser evaluates it. In a helper, Python's operators convert more freely."""
    within: Node | None = None
    """The loop, branch or block around it."""
    on_device: bool = False
    """Whether a GPU certainly runs it."""
    with_relax: bool = False
    """Whether the file imports Relax, which changes how orderings are evaluated."""


@dataclass(kw_only=True, eq=False)
class DtypeUse(Fact):
    """An argument that should name a dtype, and is not one of the usual names."""

    value: Value
    site: Site


class Expr(Scalar):
    __slots__ = ("depth",)

    def __init__(
        self, op: str, site: Site, operands: Sequence[Value] = (), dtype: DType | None = None
    ) -> None:
        depth = 1 + max((each.depth for each in operands if isinstance(each, Expr)), default=0)
        if depth > _MAX_DEPTH:
            op, operands, depth = "call", (UNKNOWN,), 1
        super().__init__(op, site, operands, dtype)
        self.depth: int = depth

    def operate(self, op: str, operands: Sequence[Value], site: Site) -> Value | None:
        return operation(op, operands, site)

    def attribute(self, name: str, site: Site) -> Value:
        if name == "astype":
            return Native(lambda call: cast(self, dtype_argument(call, 0, "dtype"), call.site))
        if self.dtype and name in _METHODS:
            message = f"a TIR value has no `{name}`: use `{_METHODS[name]}`"
            UNSUPPORTED_SYNTAX.note(site, message)
        elif self.dtype and name == "dtype" and self.op in ("load", *_FOLDED):
            UNSUPPORTED_SYNTAX.note(site, "a TIR value's `dtype` is `ty.dtype`", since="0.27")
        self.escape(site)
        return UNKNOWN

    def item(self, index: Value, site: Site) -> Value:
        if self.op in ("var", "axis") and self.dtype and self.dtype.lanes == 1:
            INDEX_COUNT.note(site, f"this is a single {self.dtype}, not a buffer to index")
        return UNKNOWN

    def set_item(self, index: Value, value: Value, site: Site) -> None:
        self.item(index, site)
        value.escape(site)

    def escape(self, site: Site) -> None:
        for part in parts(self):
            if part.op in ("load", "var"):
                part.lose_sight(site)

    def lose_sight(self, site: Site) -> None:
        """Code out of sight has this variable or load."""


class Typed(Const):
    """A constant of TVM's, such as `T.int64(8)`. It counts as the number that it holds."""

    __slots__ = ("dtype",)
    dtype: DType | None

    @classmethod
    def of(
        cls, value: object, dtype: DType | None, operands: Sequence[Value], op: str = ""
    ) -> Typed:
        result = cls.computed(value, operands, op)
        assert isinstance(result, Typed)
        result.dtype = dtype
        return result

    def operate(self, op: str, operands: Sequence[Value], site: Site) -> Value | None:
        is_decided = op in COMPARISONS and all(isinstance(each, Const) for each in operands)
        return None if is_decided else operation(op, operands, site)

    def attribute(self, name: str, site: Site) -> Value:
        return Const.computed(self.value, (self,)) if name == "value" else UNKNOWN


class Var(Expr):
    """A loop's variable, a scalar parameter, or a size that a shape binds."""

    __slots__ = ("bound", "name", "owner", "thread")

    def __init__(self, site: Site, dtype: DType | None, name: str | None = None) -> None:
        super().__init__("var", site, (), dtype)
        self.name = name
        self.owner: Loop | None = None
        self.thread: Value | None = None
        """The tag of a `T.env_thread`."""
        self.bound = False
        """Whether anything gives it a value."""

    def lose_sight(self, site: Site) -> None:
        self.bound = True


class Axis(Expr):
    """A block's own variable. Its one operand is what it is bound to."""

    __slots__ = ("extent", "kind", "name")

    def __init__(self, site: Site, kind: str, extent: Value, binding: Value) -> None:
        dtypes = {dtype_of(extent), dtype_of(binding)}
        super().__init__("axis", site, (binding,), dtypes.pop() if len(dtypes) == 1 else None)
        self.kind = kind
        """`spatial`, `reduce`, `scan` or `opaque`."""
        self.extent = extent
        self.name: str | None = None


class Local(Expr):
    """A variable that a statement assigns. Its one operand is its first value."""

    __slots__ = ("mutable", "name", "owner", "reassigned", "statement")

    def __init__(self, site: Site, name: str, value: Value, owner: Node, statement: Site) -> None:
        super().__init__("local", site, (value,), dtype_of(value))
        self.name = name
        self.owner = owner
        self.statement = statement
        self.mutable = True
        """Without `T.let`, which makes it a one-element buffer from 0.25."""
        self.reassigned = False


def parts(*values: Value) -> Iterator[Expr]:
    """Expressions and those inside them, each once. It does not look through names."""
    seen: set[int] = set()
    pending = list(reversed(values))
    while pending:
        value = pending.pop()
        if isinstance(value, Expr) and id(value) not in seen:
            seen.add(id(value))
            yield value
            if not isinstance(value, (Axis, Local)):
                pending += reversed(value.operands)


def is_tir(value: Value) -> bool:
    return isinstance(value, (Expr, Typed))


def dtype_of(value: Value) -> DType | None:
    return value.dtype if isinstance(value, Typed) else type_of(value)


def operation(op: str, operands: Sequence[Value], site: Site) -> Value | None:
    """None if an operand is not a scalar."""
    if not all(isinstance(each, (Expr, Unknown)) or dtype_of(each) for each in operands):
        return None
    dtypes = [dtype_of(each) for each in operands]
    dtype = result_of(op, dtypes) if all(dtypes) else None
    record(op, operands, site, dtype)
    if (folded := _folded(op, operands)) is not None:
        return Typed.of(folded, dtype, operands, op)
    if (same := unchanged(op, operands)) and dtype_of(same) == dtype:
        return same
    # What TVM refuses has no dtype, so that one fault is not reported again in all that follows.
    return Expr(op, site, operands, None if is_refused(op, dtypes) or op == "**" else dtype)


def record(op: str, operands: Sequence[Value], site: Site, dtype: DType | None = None) -> None:
    evaluator = site.evaluator
    direct, builder = parser_at(site).direct, parser_at(site).builder
    operation = Operation(
        trail=evaluator.trail, op=op, operands=operands, site=site, dtype=dtype, direct=direct
    )
    operation.within = builder and builder.node
    operation.on_device = op == "if" and bool(builder) and builder.is_on_device
    evaluator.emit(operation)


def cast(value: Value, dtype: DType | None, site: Site) -> Value:
    if isinstance(value, Const) and dtype_of(value):
        record("cast", (value,), site, dtype)
        if dtype and dtype.is_integer and dtype.lanes == 1 and as_int(value) is not None:
            return Typed.of(value.value, dtype, (value,))
    return Expr("cast", site, (value,), dtype)


def dtype_argument(
    call: Call, position: int | None, *names: str, default: DType | None = None
) -> DType | None:
    value = call.get(position, *names)
    return default if value is None else named_dtype(value, call.site_of(position, *names))


def spelt_dtype(value: Value) -> DType | None:
    name = as_str(value)
    return parse_dtype(_TYPE_WORDS.get(name or "", name))


def named_dtype(value: Value, site: Site) -> DType | None:
    name, dtype = as_str(value), spelt_dtype(value)
    if not (dtype or isinstance(value, Unknown) or value.is_none()) or "_e" in (name or ""):
        site.evaluator.emit(DtypeUse(trail=site.evaluator.trail, value=value, site=site))
    return dtype


def _folded(op: str, operands: Sequence[Value]) -> int | None:
    numbers = [as_int(each) for each in operands]
    is_shift = op in ("<<", ">>") and numbers[-1] in range(64)
    if not (op in (*_FOLDED, "&", "|", "^") or is_shift) or None in numbers:
        return None
    plain = [Const(0)] * (2 - len(numbers)) + [Const(number) for number in numbers]
    return as_int(apply(BINARY[op], plain))
