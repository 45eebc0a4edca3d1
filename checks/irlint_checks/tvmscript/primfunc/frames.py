"""The names in `T` that open a loop, a block or a thread, and the clauses of a block."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from irlint_checks.core.finding import Related
from irlint_checks.core.wording import counted
from irlint_checks.evaluator.site import Call, Site
from irlint_checks.evaluator.values import NONE, UNKNOWN, Const, Unknown, Value, as_int, as_str
from irlint_checks.evaluator.values.containers import List, Tuple
from irlint_checks.tensors.dtypes import INT32
from irlint_checks.tir.expressions import promoted
from irlint_checks.tir.indices import bare, difference
from irlint_checks.tvmscript.parsing import parser_at
from irlint_checks.tvmscript.primfunc.buffers import Load, Region, TirBuffer
from irlint_checks.tvmscript.primfunc.builder import Builder
from irlint_checks.tvmscript.primfunc.expressions import (
    Axis,
    Expr,
    Local,
    Var,
    dtype_of,
    parts,
    record,
)
from irlint_checks.tvmscript.primfunc.nodes import ZERO, Access, Block, Branch, Init, Loop, Node
from irlint_checks.tvmscript.refusals import (
    BLOCK_AXIS,
    BLOCK_CLAUSE,
    INDEX_COUNT,
    UNSUPPORTED_SYNTAX,
)

_KINDS = {"S": "spatial", "R": "reduce"}


class Opening(Value):
    """Something that holds the statements after it. Entering it gives what its target binds."""

    def __init__(self, enter: Callable[[], Value], *, is_loop: bool = False) -> None:
        self.enter = enter
        self.is_loop = is_loop


class Axes(Tuple):
    """Several axes, which cannot share one name as the variables of a grid can."""

    __slots__ = ()


def loop(kind: str, builder: Builder, call: Call) -> Value:
    """`T.serial` and its kin, and `range`."""
    if not call.complete:
        return call.escape()
    start, stop = call.require(0, "start"), call.get(1, "stop")
    thread = call.get(2, "thread") if kind == "thread_binding" else None
    if kind == "thread_binding" and thread is None:
        if (stop is None or dtype_of(stop)) and not call.keywords:
            UNSUPPORTED_SYNTAX.note(
                call.site, '`T.thread_binding` needs a thread, as "threadIdx.x"'
            )
            stop = None
        stop, thread = None, stop or UNKNOWN
    if stop is None or stop.is_none():
        start, stop = ZERO, start
    step = call.get(2 if kind == "range" else None, "step")
    if kind == "range" and len(call.args) == 3:
        UNSUPPORTED_SYNTAX.note(call.site, "a loop cannot have a step", before="0.23")

    def enter() -> Value:
        made = _loop(builder, call.site, start, stop, typed="dtype" not in call.keywords)
        made.kind, made.thread = "serial" if kind == "range" else kind, thread
        made.annotated = "annotations" in call.keywords
        if step and not step.is_none() and as_int(step) != 1:
            made.step, made.var.bounds = step, None
        return made.var

    return Opening(enter, is_loop=True)


def grid(builder: Builder, call: Call) -> Value:
    if not call.complete:
        return call.escape()

    def enter() -> Value:
        variables = []
        for extent in call.args:
            ends = extent.items() if isinstance(extent, (Tuple, List)) else None
            start, stop = (ends[0], UNKNOWN) if ends else (ZERO, extent)
            variables.append(_loop(builder, call.site, start, stop, not call.keywords).var)
        return variables[0] if len(variables) == 1 else Tuple(variables)

    return Opening(enter, is_loop=True)


def _loop(builder: Builder, site: Site, start: Value, stop: Value, typed: bool = True) -> Loop:
    dtypes = dtype_of(start), dtype_of(stop)
    if any(dtype and dtype.is_float for dtype in dtypes):
        record("extent", (start, stop), site)
    dtype = promoted(*dtypes)
    var = Var(site, dtype if typed and dtype and dtype.kind == "int" and dtype.bits >= 32 else None)
    extent = stop
    if as_int(start) != 0:
        length = difference(stop, start)
        known = Const.computed(length, (stop, start), "-")
        extent = Expr("-", site, (stop, start), dtype) if length is None else known
    first, count = as_int(start), as_int(extent)
    if first is not None and count is not None and count > 0:
        var.bounds = (first, first + count - 1)
    var.owner, var.bound = builder.enter(Loop(site, var, start, extent)), True
    builder.consume(var.owner, (start, stop), site)
    return var.owner


def env_thread(builder: Builder, call: Call) -> Value:
    var = Var(call.site, None if len(call.args) > 1 or call.keywords else INT32)
    var.thread, var.bound = call.require(0, "thread_tag"), True
    return var


def launch_thread(builder: Builder, call: Call) -> Value:
    thread, extent = call.require(0, "thread"), call.require(1, "extent")

    def enter() -> Value:
        made = _loop(builder, call.site, ZERO, extent)
        made.kind, made.thread = "launch_thread", thread
        if isinstance(thread, Var):
            # One variable may be launched again with another extent, which leaves its range open.
            made.thread, again = thread.thread or UNKNOWN, thread.owner is not None
            thread.bounds = None if again else made.var.bounds
            thread.owner, made.var = made, thread
        return made.var

    return Opening(enter)


def launched(builder: Builder, site: Site, thread: str, extent: Value) -> Var:
    """An id that holds until the end of the present scope."""
    made = _loop(builder, site, ZERO, extent)
    made.kind, made.thread = "launch_thread", Const(thread)
    return made.var


def block(builder: Builder, call: Call) -> Value:
    name = as_str(call.get(0, "name") or Const(""))
    # A macro numbers the blocks of its second and later expansions.
    in_macro = call.site.evaluator.frame.function is not parser_at(call.site).function

    def enter() -> Value:
        builder.enter(Block(call.site, None if in_macro else name))
        return UNKNOWN

    return Opening(enter)


def init(builder: Builder, call: Call) -> Value:
    def enter() -> Value:
        _clause("init", builder, call)
        builder.enter(Init(call.site))
        return UNKNOWN

    return Opening(enter)


def attribute(builder: Builder, call: Call) -> Value:
    """`T.attr`, which changes nothing that the model keeps, unless it launches threads."""

    def enter() -> Value:
        builder.function.hidden |= not (as_str(call.get(1, "attr_key")) or "").startswith("pragma")
        call.escape()
        builder.enter(Node(call.site))
        return UNKNOWN

    return Opening(enter)


def axis(kind: str, builder: Builder, call: Call) -> Value:
    extent, binding = call.require(0, "dom"), call.require(1, "binding")
    if isinstance(extent, (Tuple, List)):
        extent = UNKNOWN
    return _axis(builder, call, Axis(call.site, kind, extent, binding))


def remap(builder: Builder, call: Call) -> Value:
    letters, bindings = as_str(call.get(0, "kinds")), call.require(1, "bindings").items()
    if isinstance(call.get(1, "bindings"), Var) or isinstance(call.get(0), (Tuple, List)):
        BLOCK_AXIS.note(call.site, "`T.axis.remap` takes the kinds, and then a list of loops")
    if letters is None or bindings is None:
        builder.function.hidden = True
        return UNKNOWN
    bindings = [bare(each) for each in bindings]
    if problem := next(_remap_problems(letters, bindings), None):
        BLOCK_AXIS.note(call.site, problem)
        builder.function.hidden = True
        return UNKNOWN
    axes = []
    for letter, var in zip(letters, bindings, strict=True):
        extent = var.owner.extent if isinstance(var, Var) and var.owner else UNKNOWN
        axes.append(_axis(builder, call, Axis(call.site, _KINDS[letter], extent, var)))
    return axes[0] if len(axes) == 1 else Axes(axes)


def _remap_problems(letters: str, bindings: Sequence[Value]) -> Iterator[str]:
    if len(letters) != len(bindings):
        given = counted(len(bindings), "loop variable")
        yield f'"{letters}" names {counted(len(letters), "axis", "axes")} for {given}'
    if wrong := next((letter for letter in letters if letter not in _KINDS), None):
        yield f"`{wrong}` is no kind of axis: write `S` for spatial or `R` for reduce"
    for position, value in enumerate(bindings, 1):
        if not isinstance(value, Unknown) and not (isinstance(value, Var) and value.owner):
            named = isinstance(value, (Var, Axis, Local)) and value.name
            entry = f"`{named}`" if named else f"entry {position}"
            yield f"`T.axis.remap` takes only loop variables, and {entry} is not one"


def _axis(builder: Builder, call: Call, made: Axis) -> Axis:
    if "dtype" in call.keywords or len(call.args) > 2:
        made.dtype = None
    owner = _innermost(builder)
    if isinstance(owner, Block):
        own = next((part for part in parts(*made.operands) if part in owner.axes), None)
        if isinstance(own, Axis) and builder.function.verified:
            message = f"an axis is bound outside its block, where axis `{own.name}` is undefined"
            BLOCK_AXIS.note(call.site, message, since="0.16")
        owner.axes.append(made)
        builder.consume(owner.parent or owner, made.operands, call.site)
    elif owner:
        BLOCK_AXIS.note(call.site, "an axis must be declared at the top of a block")
    return made


def regions(name: str, builder: Builder, call: Call) -> Value:
    """`T.reads` and `T.writes`."""
    given = call.args[0].items() if len(call.args) == 1 else None
    accesses = []
    for position, value in enumerate(call.args if given is None else given):
        if isinstance(value, (Load, Region)):
            indices = value.operands if isinstance(value, Load) else value.indices
            accesses.append(Access(value.buffer, indices, value.site, name == "writes"))
            if isinstance(value, Region) and value.is_short:
                INDEX_COUNT.note(value.site, value.buffer.miscount(indices), before="0.25")
        elif isinstance(value, TirBuffer):
            message = f"`T.{name}` takes regions, and {value.label} has no subscript"
            BLOCK_CLAUSE.note(call.site_of(position), message)
        else:
            builder.function.blurred = True
    if owner := _clause(name, builder, call):
        setattr(owner, name, accesses)
        scratch = Node(call.site)
        for access in accesses:
            builder.consume(scratch, access.indices, access.site)
        owner.uses += scratch.uses
    return NONE


def where(builder: Builder, call: Call) -> Value:
    predicate = call.require(0, "predicate")
    if owner := _clause("where", builder, call):
        owner.predicate = predicate
        builder.consume(owner.parent or owner, (predicate,), call.site)
        own = next((part for part in parts(predicate) if part in owner.axes), None)
        if isinstance(own, Axis) and builder.function.verified:
            message = f"`T.where` is tested outside its block, where axis `{own.name}` is undefined"
            BLOCK_CLAUSE.note(call.site, message, since="0.16")
    else:
        builder.function.jumps = True
    return NONE


def block_attribute(builder: Builder, call: Call) -> Value:
    if _innermost(builder) is builder.function.root:
        BLOCK_CLAUSE.note(call.site, "block attributes must stand inside a block", since="0.16")
    return NONE


def _clause(name: str, builder: Builder, call: Call) -> Block | None:
    """The block that a clause belongs to."""
    owner = _innermost(builder)
    if isinstance(owner, Block):
        if (first := owner.clauses.get(name)) and owner is builder.node:
            related = [Related(first.location, "the first one")]
            BLOCK_CLAUSE.note(call.site, f"a block can have only one `T.{name}`", related=related)
        owner.clauses[name] = call.site
        return owner
    if owner:
        inside = bool(owner.above(Block))
        message = f"`T.{name}` must stand at the top of a block"
        BLOCK_CLAUSE.note(call.site, message, since="0.25" if inside else None)
    return None


def _innermost(builder: Builder) -> Node | None:
    """The open loop, block or run-time branch. None if something out of sight may be open."""
    for node in (builder.node, *builder.node.ancestors()):
        if isinstance(node, Branch) and isinstance(node.guard.condition, Unknown):
            continue
        if isinstance(node, Block):
            return node
        known = isinstance(node, (Loop, Branch, Init)) or node is builder.function.root
        return node if known and not builder.function.hidden else None
    return None


HANDLERS: dict[str, Callable[[Builder, Call], Value]] = {
    **{
        kind: partial(loop, kind)
        for kind in ("serial", "parallel", "vectorized", "unroll", "thread_binding")
    },
    **{f"axis.{kind}": partial(axis, kind) for kind in ("spatial", "reduce", "scan", "opaque")},
    **{f"axis.{letter}": partial(axis, kind) for letter, kind in _KINDS.items()},
    **{name: partial(regions, name) for name in ("reads", "writes")},
    **dict.fromkeys(("block", "sblock"), block),
    **dict.fromkeys(("block_attr", "sblock_attr"), block_attribute),
    "grid": grid,
    "env_thread": env_thread,
    "launch_thread": launch_thread,
    "init": init,
    "attr": attribute,
    "axis.remap": remap,
    "where": where,
}
