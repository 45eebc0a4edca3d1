"""Values that exist only on the device, and the functions of them."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from irlint_checks.evaluator.library import Native
from irlint_checks.evaluator.site import Call, Site
from irlint_checks.evaluator.syntax.operators import operate
from irlint_checks.evaluator.values import (
    UNKNOWN,
    Const,
    Unknown,
    Value,
    as_int,
    as_str,
    unknown_from,
)
from irlint_checks.evaluator.values.containers import List, Tuple
from irlint_checks.evaluator.values.symbols import ORDERINGS, Bounds, bounds_after
from irlint_checks.tensors.dtypes import INT32, DType, may_be_dtype
from irlint_checks.tilelang.ir.dtypes import ALIASES, Type, dtype_of
from irlint_checks.tilelang.tracing.misuses import (
    NotAnInteger,
    OperandTypes,
    PythonOnDevice,
    UnknownDType,
)
from irlint_checks.tilelang.tracing.trace import needs_macro, report, stands_in, trace_of
from irlint_checks.tir.expressions import LOGICAL, Scalar, is_refused, promoted, result_of, type_of
from irlint_checks.tir.indices import unchanged

if TYPE_CHECKING:
    from irlint_checks.tilelang.ir.program import Access

THREAD, BLOCK, PARAMETER = "thread", "block", "parameter"
"""The meaning of a variable that is not a loop's."""
_INTRINSICS = (
    "abs ceil clamp cos cosh erf exp exp2 exp10 floor log log2 log10 log1p nearbyint pow round "
    "rsqrt sigmoid sin sinh sqrt tan tanh trunc"
)
_ON_ELEMENTS = (
    "And Not Or abs2 bitwise_and bitwise_not bitwise_or bitwise_xor clz copysign fmod isfinite "
    "isinf isnan popcount shift_left shift_right truncdiv truncmod"
)
"""Further functions that only read their arguments. The dtypes of their results are not kept."""
_NEED_A_FLOAT = ("cos", "cosh", "sin", "sinh", "tan", "tanh")
_OTHER_METHODS = (
    "T add_ amax astype bfloat16 cast contiguous copy_ cumsum dim fill fill_ flatten float half "
    "int item long max mean min mul_ ndim numel permute relu reshape size square squeeze stride "
    "sum t to transpose unsqueeze view zero_"
)
TENSOR_METHODS = frozenset(f"{_INTRINSICS} {_OTHER_METHODS}".split())
_NO_VARIABLES: frozenset[Expr] = frozenset()
_MAX_LOADS = 64


class Expr(Scalar):
    """With the variables and loads that it depends on."""

    __slots__ = ("loads", "vague", "variables")

    def __init__(
        self,
        op: str,
        site: Site,
        operands: Sequence[Value] = (),
        dtype: DType | None = None,
        bounds: Bounds | None = None,
        meaning: object = None,
    ) -> None:
        super().__init__(op, site, operands, dtype, bounds, meaning)
        self.variables = frozenset((self,)) if op == "var" else _NO_VARIABLES
        self.loads: tuple[Access, ...] = ()
        self.vague = False
        """It may also depend on variables that are out of sight."""
        for operand in operands:
            if isinstance(operand, Expr):
                self.variables |= operand.variables
                self.loads = (self.loads + operand.loads)[:_MAX_LOADS]
                self.vague |= operand.vague
            elif not isinstance(operand, Const):
                self.vague |= not (isinstance(operand, Unknown) and operand.name)

    def operate(self, op: str, operands: Sequence[Value], site: Site) -> Value | None:
        for operand in operands:
            if not isinstance(operand, (Expr, Const, Unknown)):
                return None
        if op in ("**", "@"):
            if self is operands[0] or not isinstance(operands[0], Unknown):
                report(PythonOnDevice(site, name=op, operands=operands))
            return UNKNOWN
        dtypes = [type_of(operand) for operand in operands]
        if is_refused(op, dtypes):
            report(OperandTypes(site, op=op, operands=operands))
            return UNKNOWN
        for operand in operands if op in LOGICAL else ():
            expect_boolean(operand, op, site)
        if op in ("and", "or"):
            needs_macro(site, f"`{op}` on device values")
            guard(operands[1:])
        if (op == "*" and 0 in map(as_int, operands)) or (op == "%" and as_int(operands[1]) == 1):
            return UNKNOWN if self.dtype != INT32 else Const.computed(0, operands)  # TVM folds it
        dtype = result_of(op, dtypes)
        if (same := unchanged(op, operands)) and type_of(same) == dtype:
            return same
        return Expr(op, site, operands, dtype, bounds_after(op, operands))

    def attribute(self, name: str, site: Site) -> Value:
        if name == "dtype" and self.dtype:
            return Type(self.dtype.name)
        if name == "astype":
            return Native(lambda call: cast(call, call.require(0, "dtype"), self))
        if name in TENSOR_METHODS:
            report(PythonOnDevice(site, name=f".{name}", operands=(self,)))
        self.escape(site)
        return UNKNOWN

    def item(self, index: Value, site: Site) -> Value:
        return self if self.op == "load" and as_int(index) == 0 else UNKNOWN

    def set_item(self, index: Value, value: Value, site: Site) -> None:
        use(value)

    def unpack(self, count: int, site: Site) -> Sequence[Value] | None:
        return (self,) if count == 1 else None

    def truth(self) -> bool | None:
        running = self.site.evaluator.frames and self.site.evaluator.frame.function
        if self.op in ORDERINGS and running and stands_in(self.site, running):
            needs_macro(self.site, "a condition on a device value")
        return None

    def escape(self, site: Site) -> None:
        """Code out of sight may use the value, or take a loaded element's address."""
        guard((self,))
        for load in self.loads:
            load.buffer.escape(site)

    def join(self, other: Value) -> Value:
        self.escape(self.site)
        return super().join(other)


def variables_of(values: Iterable[Value]) -> frozenset[Expr]:
    return _NO_VARIABLES.union(*(v.variables for v in values if isinstance(v, Expr)))


def use(*values: Value) -> None:
    """Notes that the values end up in the kernel."""
    for value in values:
        for load in value.loads if isinstance(value, Expr) else ():
            load.live = True


def guard(values: Iterable[Value]) -> None:
    for value in values:
        for load in value.loads if isinstance(value, Expr) else ():
            load.guarded = True


def expect_integer(value: Value, what: str, site: Site) -> Value:
    dtype = type_of(value)
    if dtype and dtype.is_float:
        report(NotAnInteger(site, what=what, value=value))
        return UNKNOWN
    return value


def expect_boolean(value: Value, op: str, site: Site) -> None:
    dtype = type_of(value)
    if dtype and dtype.kind != "bool":
        report(OperandTypes(site, op=op, operands=(value,)))


def expect_dtype(value: Value, site: Site) -> DType | None:
    name = as_str(value)
    is_no_name = isinstance(value, (Expr, Tuple, List)) or type_of(value)
    if is_no_name or (name is not None and not (may_be_dtype(name) or name in (*ALIASES, "ulong"))):
        report(UnknownDType(site, value=value))
        return None
    return dtype_of(value)


def cast(call: Call, to: Value, value: Value | None = None) -> Value:
    dtype, value = expect_dtype(to, call.site), value or call.get(0)
    if isinstance(value, Expr):
        return Expr("cast", call.site, (value,), dtype)
    if value is None:
        return Expr("var", call.site, dtype=dtype, meaning=PARAMETER)
    return value if dtype == INT32 and as_int(value) is not None else call.escape()


def _reinterpret(call: Call) -> Value:
    """The dtype came first up to 0.1.7, and still may."""
    value, to = call.require(0, "value"), call.require(1, "dtype")
    value, to = (to, value) if dtype_of(value) else (value, to)
    if not isinstance(value, Expr):
        return call.escape()
    old, new = value.dtype, dtype_of(to)
    widths = {
        each.bits * each.lanes
        for each in (old, new)
        if each and each.kind != "bool" and each.bits >= 8
    }
    if len(widths) > 1:
        report(OperandTypes(call.site, op="reinterpret", operands=(value, to)))
    return Expr("reinterpret", call.site, (value,), new)


def select(
    site: Site, condition: Value, then: Value, otherwise: Value, op: str = "select"
) -> Value:
    if not isinstance(condition, Expr):
        truth = site.evaluator.flow.decide(condition)
        return then.join(otherwise) if truth is None else then if truth else otherwise
    expect_boolean(condition, "if", site)
    guard((then, otherwise))
    dtype = promoted(type_of(then), type_of(otherwise))
    return Expr(op, site, (condition, then, otherwise), dtype)


def _select(op: str, call: Call) -> Value:
    return (
        select(call.site, call.args[0], call.args[1], call.args[2], op)
        if len(call.args) == 3
        else call.escape()
    )


def _intrinsic(name: str, call: Call) -> Value:
    """A function of device values. Of plain numbers, TVM may make a constant."""
    if not any(isinstance(argument, Expr) for argument in call.args):
        return UNKNOWN
    dtype = promoted(*map(type_of, call.args))
    if dtype and _refuses(name, dtype, call.args[-1]):
        report(OperandTypes(call.site, op=name, operands=call.args))
        return UNKNOWN
    same_type = name in ("max", "min", "abs", "clamp") or (dtype and dtype.is_float)
    return Expr(name, call.site, call.args, dtype if same_type else None)


def _on_elements(name: str, call: Call) -> Value:
    is_plain = all(isinstance(each, (Expr, Const)) for each in call.args) and not call.keywords
    on_device = is_plain and any(isinstance(each, Expr) for each in call.args)
    return Expr(name, call.site, call.args) if on_device else call.escape()


def _refuses(name: str, dtype: DType, last: Value) -> bool:
    if name == "ceildiv":
        return dtype.is_float
    return dtype.is_integer and (name in _NEED_A_FLOAT or (name == "pow" and type(last) is Expr))


def _folding(name: str, call: Call) -> Value:
    numbers = [as_int(argument) for argument in call.args]
    if len(numbers) == 2 and numbers[0] is not None and numbers[1] is not None:
        if name == "ceildiv" and not numbers[1]:
            return UNKNOWN
        return Const.computed(FOLDED[name](numbers[0], numbers[1]), call.args, name)
    if name == "ceildiv":
        for argument in call.args:
            if isinstance(argument, Const):
                expect_integer(argument, "operand", call.site)
    result = _intrinsic(name, call)
    if isinstance(result, Expr) and name == "ceildiv":
        result.dtype = promoted(*map(type_of, call.args))
    return result if isinstance(result, Expr) else unknown_from(call.args)


def _operator(op: str, call: Call) -> Value:
    return operate(op, call.args, call.site) if len(call.args) == 2 else call.escape()


def _infinity(call: Call) -> Value:
    given = call.require(0, "dtype")
    dtype = expect_dtype(given, call.site)
    statement = trace.statement.node if (trace := trace_of(call.site)) else None
    # Under a name it may go unused, and is then never lowered.
    named = isinstance(statement, ast.Assign) and isinstance(statement.targets[0], ast.Name)
    if dtype and dtype.is_integer and trace and not (named or trace.block.dead):
        report(OperandTypes(call.site, op="infinity", operands=(given,)))
    return Expr("infinity", call.site, dtype=dtype)


FOLDED: dict[str, Callable[[int, int], int]] = {
    "ceildiv": lambda a, b: -(-a // b),
    "min": min,
    "max": max,
}
CALLS: dict[str, Callable[[Call], Value]] = {
    **{name: partial(_intrinsic, name) for name in _INTRINSICS.split()},
    **{name: partial(_on_elements, name) for name in _ON_ELEMENTS.split()},
    **{name: partial(_folding, name) for name in FOLDED},
    "cdiv": partial(_folding, "ceildiv"),
    "floordiv": partial(_operator, "//"),
    "floormod": partial(_operator, "%"),
    "infinity": _infinity,
    "reinterpret": _reinterpret,
    "cast": lambda call: cast(call, call.require(1, "dtype"), call.require(0, "value")),
    "Cast": lambda call: cast(call, call.require(0, "dtype"), call.require(1, "value")),
    "if_then_else": partial(_select, "select"),
    "Select": partial(_select, "Select"),
}
