"""Tensor expressions, as far as `te.create_prim_func` makes a PrimFunc of them for a schedule."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import chain, count

from irlint_checks.core.wording import counted
from irlint_checks.evaluator.site import Call, Site
from irlint_checks.evaluator.values import UNKNOWN, Const, Unknown, Value, as_int, as_str
from irlint_checks.evaluator.values.containers import List, Tuple
from irlint_checks.evaluator.values.functions import Function
from irlint_checks.tensors.dtypes import FLOAT32, DType
from irlint_checks.tvmscript.primfunc.buffers import Load, TirBuffer
from irlint_checks.tvmscript.primfunc.expressions import Axis, Expr, Var, dtype_argument, parts
from irlint_checks.tvmscript.primfunc.intrinsics import FLOAT_ONLY
from irlint_checks.tvmscript.primfunc.nodes import Access, Block, Node, PrimFunc
from irlint_checks.tvmscript.programs import Program
from irlint_checks.tvmscript.refusals import INDEX_COUNT, UNDEFINED_NAME, UNSUPPORTED_SYNTAX
from irlint_checks.tvmscript.relax.types import Tensor
from irlint_checks.tvmscript.schedule.nest import fill, nested, new_loop, substituted

_SCALAR = (*FLOAT_ONLY, "abs", "floor", "ceil", "power", "if_then_else", "Select", "all", "any")
_CONSTANT = ("const", "min_value", "max_value", "FloatImm")


class Stage(Value):
    """A placeholder, or the result of a `te.compute`."""

    def __init__(self, site: Site, shape: Sequence[Value], name: str | None) -> None:
        self.buffer = TirBuffer(site, shape, None, "global", "sblock_alloc_buffer")
        self.buffer.name = name
        self.dtype: DType | None = None
        self.axes: Sequence[Axis] = ()
        self.loads: Sequence[Element] | None = None
        """None for a placeholder."""

    def attribute(self, name: str, site: Site) -> Value:
        if name == "dtype" and self.dtype:
            return Const(str(self.dtype))
        return Tuple(self.shape) if name == "shape" else UNKNOWN

    def operate(self, op: str, operands: Sequence[Value], site: Site) -> Value | None:
        return site.library("tvm").operate(op, operands, site)

    @property
    def shape(self) -> Sequence[Value]:
        return self.buffer.shape or ()

    def item(self, index: Value, site: Site) -> Value:
        indices = index.items() if isinstance(index, Tuple) else (index,)
        if indices is None or isinstance(index, Unknown):
            return UNKNOWN
        if len(indices) != len(self.shape):
            return _Miscounted(self, indices, site)
        return Element(self, indices, site)


class _Miscounted(Unknown):
    """A subscript with too few or too many indices, which fails once it is used as a value."""

    __slots__ = ("indices", "site", "stage")

    def __init__(self, stage: Stage, indices: Sequence[Value], site: Site) -> None:
        super().__init__()
        self.stage, self.indices, self.site = stage, indices, site

    def item(self, index: Value, site: Site) -> Value:
        more = index.items() if isinstance(index, Tuple) else (index,)
        return self.stage.item(Tuple((*self.indices, *(more or ()))), site)

    def report(self) -> None:
        rank, given = len(self.stage.shape), counted(len(self.indices), "index", "indices")
        INDEX_COUNT.note(
            self.site, f"this tensor has {counted(rank, 'dimension')}, but gets {given}"
        )


class Element(Load):
    __slots__ = ("stage",)

    def __init__(self, stage: Stage, indices: Sequence[Value], site: Site) -> None:
        super().__init__(stage.buffer, indices, site)
        self.stage, self.dtype = stage, None


class _Reduction(Expr):
    __slots__ = ("axes",)

    def __init__(self, value: Value, axes: Sequence[Axis], site: Site) -> None:
        super().__init__("call", site, (value,))
        self.axes = axes


def _shape(call: Call) -> Sequence[Value] | None:
    value = call.require(0, "shape")
    return (value,) if as_int(value) is not None else value.items()


def _placeholder(call: Call) -> Value:
    if (shape := _shape(call)) is None:
        return UNKNOWN
    stage = Stage(call.site, shape, as_str(call.get(2, "name") or Const("placeholder")))
    stage.dtype = stage.buffer.dtype = dtype_argument(call, 1, "dtype", default=FLOAT32)
    return stage


def _reduce_axis(call: Call) -> Value:
    match call.require(0, "dom").items():
        case [start, stop] if as_int(start) == 0:
            return Axis(call.site, "reduce", stop, UNKNOWN)
        case [_] | [_, _, _, *_]:
            UNSUPPORTED_SYNTAX.note(call.site, "`te.reduce_axis` takes a pair: `(0, extent)`")
    return UNKNOWN


def _reducer(call: Call) -> Value:
    if "dim" in call.keywords:
        UNSUPPORTED_SYNTAX.note(call.site_of(None, "dim"), "a reduction takes `axis`, not `dim`")
    given = call.require(1, "axis")
    listed = given.items() if isinstance(given, (Tuple, List)) else (given,)
    axes = [each for each in listed or () if isinstance(each, Axis) and each.kind == "reduce"]
    if not axes:
        return UNKNOWN if call.keywords else _scalar(call)
    if len(axes) != len(listed or ()) or len(call.args) > 2 or call.keywords.keys() - {"axis"}:
        return UNKNOWN
    return _Reduction(call.require(0), axes, call.site)


def _scalar(call: Call) -> Value:
    return Expr("call", call.site, call.args) if call.complete and not call.keywords else UNKNOWN


def _compute(call: Call) -> Value:
    shape, rule = _shape(call), call.require(1, "fcompute")
    if shape is None or not isinstance(rule, Function) or rule.defaults:
        return call.escape()
    if len(rule.parameters) != len(shape) and not rule.node.args.vararg:
        if len(rule.parameters) > len(shape):
            takes = counted(len(rule.parameters), "index", "indices")
            message = (
                f"the shape has {counted(len(shape), 'dimension')}, but its rule takes {takes}"
            )
            INDEX_COUNT.note(call.site_of(1, "fcompute"), message)
        return call.escape()
    axes = [Axis(call.site, "spatial", extent, UNKNOWN) for extent in shape]
    value = rule.call(Call(call.site, axes))
    inside = list(parts(value))
    inner = next((each for each in inside[1:] if isinstance(each, _Reduction)), None)
    if inner and inside[0].op != "cast":  # TVM drops a cast to the same dtype
        message = "a reduction must be the whole of its `te.compute`: do the rest in another"
        UNSUPPORTED_SYNTAX.note(inner.site, message)
    operands = [each for part in inside if not isinstance(part, Axis) for each in part.operands]
    for each in (value, *operands):
        if isinstance(each, _Miscounted):
            each.report()
    if inner or not all(isinstance(each, (Expr, Const)) for each in (value, *operands)):
        return UNKNOWN
    stage = Stage(call.site, shape, as_str(call.get(2, "name") or Const("compute")))
    stage.axes = [*axes, *(value.axes if isinstance(value, _Reduction) else ())]
    stage.loads = [each for each in inside if isinstance(each, Element)]
    stage.dtype = _dtype_of(inside, stage.loads)
    is_indirect = any(isinstance(p, Element) for e in stage.loads for p in parts(*e.operands))
    return UNKNOWN if is_indirect else stage


def _dtype_of(inside: Sequence[Expr], loads: Sequence[Element]) -> DType | None:
    """Known for plain arithmetic on tensors of float32."""
    dtypes = {load.stage.dtype for load in loads}
    indices = set(parts(*(index for load in loads for index in load.operands)))
    others = (each for each in inside if each not in indices)
    is_plain = all(isinstance(each, (Element, _Reduction)) or each.op in "+-*/" for each in others)
    return dtypes.pop() if is_plain and dtypes == {FLOAT32} else None


def computed(function: Value, call: Call) -> Value:
    """What a function of tensor expressions gives, for arguments that are tensors of Relax."""

    def staged(value: Value) -> Value:
        if not isinstance(value, Tensor):
            return value
        if value.shape is None:
            return UNKNOWN
        stage = Stage(call.site, value.shape, None)
        stage.dtype = value.dtype
        return stage

    keywords = {name: staged(each) for name, each in call.keywords.items()}
    inner = Call(call.site, list(map(staged, call.args)), keywords, call.more_args)
    result = call.site.evaluator.call(function, inner)
    return Tensor(result.shape, result.dtype) if isinstance(result, Stage) else UNKNOWN


def _in_order(stages: Sequence[Stage], seen: set[Stage]) -> Iterator[Stage]:
    """Each after those that it reads."""
    for stage in stages:
        if stage not in seen:
            seen.add(stage)
            yield from _in_order([load.stage for load in stage.loads or ()], seen)
            yield stage


def _create_prim_func(call: Call) -> Value:
    site, listed = call.site, call.require(0, "ops").items()
    given = [each for each in listed or () if isinstance(each, Stage)]
    if not given or len(given) != len(listed or ()):
        return UNKNOWN
    stages = list(_in_order(given, set()))
    if lost := next((each for each in stages if each.loads is None and each not in given), None):
        UNDEFINED_NAME.note(site, f"{lost.buffer.label} is read, but is not among the arguments")
    if lost or any(stage.buffer.name is None for stage in stages):
        return UNKNOWN
    function = PrimFunc(
        trail=site.evaluator.trail,
        name="main",
        root=Node(site),
        decorator=site,
        verified=False,
        s_tir=True,
    )
    buffers = {stage: copy.copy(stage.buffer) for stage in stages}
    for stage in given:
        buffers[stage].origin = "parameter"
    function.parameters = [buffers[stage] for stage in given]
    taken: set[str] = set()
    for stage in (each for each in stages if each.loads is not None):
        stem = (stage.buffer.name or "").replace(".", "_")
        names = chain([stem], (f"{stem}_{number}" for number in count(1)))
        taken.add(name := next(each for each in names if each not in taken))
        function.root.add(_nest(stage, name, buffers))
    return Program(function, function.root, function.trail)


def _nest(stage: Stage, name: str | None, buffers: Mapping[Stage, TirBuffer]) -> Node:
    site = stage.buffer.site
    loops = [new_loop(site, axis.extent) for axis in stage.axes]
    axes = [
        Axis(site, axis.kind, axis.extent, loop.var)
        for axis, loop in zip(stage.axes, loops, strict=True)
    ]
    own = dict[Value, Value](zip(stage.axes, axes, strict=True))
    loads = [
        Access(buffers[each.stage], [substituted(i, own) for i in each.operands], each.site)
        for each in stage.loads or ()
    ]
    block = Block(site, name, axes)
    store = Access(buffers[stage], [each for each in axes if each.kind == "spatial"], site, True)
    fill(block, store, loads)
    return nested(loops, [block])


HANDLERS: dict[str, Callable[[Call], Value]] = {
    **{
        f"tvm.{space}.{name}": handler
        for space in ("te", "tir", "tirx")
        for names, handler in ((_SCALAR, _scalar), (("sum", "max", "min"), _reducer))
        for name in names
    },
    **{
        f"tvm.{space}.{name}": lambda call: Expr("call", call.site)
        for space in ("te", "tir", "tirx")
        for name in _CONSTANT
    },
    "tvm.te.var": lambda call: Var(call.site, None, as_str(call.get(0, "name"))),
    "tvm.te.placeholder": _placeholder,
    "tvm.te.reduce_axis": _reduce_axis,
    "tvm.te.compute": _compute,
    "tvm.te.create_prim_func": _create_prim_func,
}
