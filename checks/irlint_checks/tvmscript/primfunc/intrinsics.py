"""The names in `T` that make values. They also work outside a PrimFunc."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

from irlint_checks.evaluator.site import Call, Site
from irlint_checks.evaluator.values import UNKNOWN, Const, Unknown, Value, as_int, as_ints, as_str
from irlint_checks.tensors.dtypes import INT32, DType, parse_dtype
from irlint_checks.tir.expressions import promoted
from irlint_checks.tvmscript.parser import Meta
from irlint_checks.tvmscript.primfunc.buffers import Region, TirBuffer
from irlint_checks.tvmscript.primfunc.expressions import (
    Expr,
    Typed,
    Var,
    cast,
    dtype_argument,
    dtype_of,
    operation,
    record,
)
from irlint_checks.tvmscript.refusals import INDEX_COUNT

FLOAT_ONLY = frozenset(
    "exp exp2 exp10 erf log log2 log10 log1p sqrt rsqrt sigmoid tanh sin cos tan asin acos atan "  # noqa: SIM905
    "sinh cosh asinh acosh atanh".split()
)
_SAME_TYPE = ("abs", "fabs", "floor", "ceil", "round", "trunc", "nearbyint", "popcount")
_OPERATORS = {
    "floordiv": "//", "floormod": "%", "shift_left": "<<", "shift_right": ">>",
    "bitwise_and": "&", "bitwise_or": "|", "bitwise_xor": "^", "And": "and", "Or": "or",
}  # fmt: skip


class Handle(Var):
    """A pointer, until `T.match_buffer` gives it a shape."""

    __slots__ = ()

    def item(self, index: Value, site: Site) -> Value:
        message = f"`{self.name}` is a handle, with no shape to index: use `T.match_buffer`"
        INDEX_COUNT.note(site, message)
        return UNKNOWN


def handler_for(name: str) -> Callable[[Call], Value] | None:
    """`name` is without its `T.`."""
    if name in _HANDLERS:
        return _HANDLERS[name]
    dtype = parse_dtype(name)
    return partial(typed, dtype) if dtype else None


def typed(dtype: DType, call: Call) -> Value:
    """`T.int32()` is a new variable, and `T.int32(x)` a conversion."""
    if dtype.kind == "handle":
        handle = Handle(call.site, None)
        handle.bound = True
        return handle
    value = call.get(0, "expr")
    if value is None or value.is_none():
        return Var(call.site, dtype)
    if isinstance(value, Const) and dtype_of(value) and dtype.lanes == 1 and not dtype.is_integer:
        record("cast", (value,), call.site, dtype)
        return Typed.of(
            float(value.value) if dtype.is_float else bool(value.value), dtype, (value,)
        )
    return cast(_scalar(value), dtype, call.site)


def choice(op: str, operands: Sequence[Value], site: Site) -> Value:
    """`T.if_then_else`, `T.Select` and a conditional expression."""
    operands = [_scalar(each) for each in operands]
    dtypes = [dtype_of(each) for each in operands[1:]]
    dtype = promoted(*dtypes) if op == "if_then_else" or dtypes[0] == dtypes[1] else None
    record(op, operands, site, dtype)
    # TVM picks the arm at once if the condition is constant, so the dtype is that arm's.
    return Expr(op, site, operands, dtype if isinstance(operands[0], Expr) else None)


def _choice(op: str, call: Call) -> Value:
    if len(call.args) != 3:
        return call.escape()
    return choice(op, call.args, call.site)


def _scalar(value: Value) -> Value:
    if isinstance(value, Region):
        value.used_as_value(since="0.27", lanes=None)
    return value if isinstance(value, (Expr, Const, Unknown)) else _lost(value)


def _lost(value: Value) -> Value:
    if isinstance(value, TirBuffer):
        value.escape(value.site)
    return UNKNOWN


def _cast(value_at: int, call: Call) -> Value:
    dtype = dtype_argument(call, 1 - value_at, "dtype")
    return cast(_scalar(call.require(value_at, "value")), dtype, call.site)


def _math(name: str, call: Call) -> Value:
    operands = [_scalar(each) for each in call.args]
    if len(operands) != (2 if name in ("pow", "power") else 1):
        return call.escape()
    dtype = promoted(dtype_of(operands[0]), dtype_of(operands[-1]))
    record(name, operands, call.site, dtype)
    refused = name not in _SAME_TYPE and not (dtype and dtype.is_float)
    return Expr("call", call.site, operands, None if refused else dtype)


def _extreme(name: str, call: Call) -> Value:
    if len(call.args) != 2 or call.keywords.keys() - {"dtype"}:
        return call.escape()
    operands = [_scalar(each) for each in call.args]
    dtype = promoted(*map(dtype_of, operands))
    if numbers := as_ints(operands):
        return Typed.of(min(numbers) if name == "min" else max(numbers), dtype, operands)
    return Expr(name, call.site, operands, dtype)


def _operator(op: str, call: Call) -> Value:
    if len(call.args) != 2:
        return call.escape()
    return operation(op, [_scalar(each) for each in call.args], call.site) or call.escape()


def _ceildiv(call: Call) -> Value:
    if len(call.args) != 2:
        return call.escape()
    left, right = map(_scalar, call.args)
    dtype = promoted(dtype_of(left), dtype_of(right))
    if (numbers := as_ints((left, right))) and numbers[1] > 0:
        return Typed.of(-(-numbers[0] // numbers[1]), dtype, (left, right))
    raised = Expr("-", call.site, (Expr("+", call.site, (left, right), dtype), Const(1)), dtype)
    return Expr("//", call.site, (raised, right), dtype)


def _limit(call: Call) -> Value:
    return Expr("call", call.site, (), dtype_argument(call, 0, "dtype"))


def _vector(lanes_at: int, call: Call) -> Value:
    operands = [_scalar(each) for each in call.args[:lanes_at]]
    dtype, lanes = dtype_of(call.require(0)), as_int(call.get(lanes_at, "lanes"))
    vector = parse_dtype(f"{dtype}x{lanes}") if dtype and lanes and dtype.lanes == 1 else None
    return Expr("call", call.site, operands, vector)


def _variable(call: Call) -> Value:
    dtype = as_str(call.get(0, "dtype"))
    return Var(call.site, parse_dtype(dtype) if dtype else INT32 if not call.args else None)


_HANDLERS: dict[str, Callable[[Call], Value]] = {
    **{name: partial(_math, name) for name in (*FLOAT_ONLY, *_SAME_TYPE, "pow", "power")},
    **{name: partial(_operator, op) for name, op in _OPERATORS.items()},
    **{name: partial(_extreme, name) for name in ("min", "max")},
    **{name: partial(_choice, name) for name in ("if_then_else", "Select")},
    **dict.fromkeys(("min_value", "max_value", "infinity"), _limit),
    **dict.fromkeys(("ramp", "Ramp"), partial(_vector, 2)),
    **dict.fromkeys(("broadcast", "Broadcast"), partial(_vector, 1)),
    "Cast": partial(_cast, 1),
    "cast": partial(_cast, 0),
    "ceildiv": _ceildiv,
    "likely": lambda call: call.require(0),
    "meta_var": lambda call: Meta(call.require(0)),
    "var": _variable,
}
