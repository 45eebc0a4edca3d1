"""The names in `T` that declare buffers and attributes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from irlint_checks.core.facts import Fact
from irlint_checks.evaluator.site import Call, Site
from irlint_checks.evaluator.values import NONE, UNKNOWN, Const, Unknown, Value, as_str
from irlint_checks.evaluator.values.containers import List, Tuple
from irlint_checks.evaluator.values.dicts import Dict, pairs_of
from irlint_checks.tensors.dtypes import FLOAT32
from irlint_checks.tir.indices import bare
from irlint_checks.tvmscript.primfunc.buffers import Load, Region, TirBuffer
from irlint_checks.tvmscript.primfunc.builder import Builder
from irlint_checks.tvmscript.primfunc.expressions import Var, dtype_argument, dtype_of, record
from irlint_checks.tvmscript.refusals import BLOCK_CLAUSE, UNSUPPORTED_SYNTAX
from irlint_checks.tvmscript.targets import target_of
from irlint_checks.tvmscript.usage import Deprecated


@dataclass(kw_only=True, eq=False)
class Match(Fact):
    """A `T.match_buffer` of part of another buffer."""

    buffer: TirBuffer
    source: TirBuffer
    extents: Sequence[int | None]


@dataclass(kw_only=True, eq=False)
class Attribute(Fact):
    """A key of `T.func_attr`."""

    key: Const
    value: Value
    site: Site
    """The call."""


class BufferType(Value):
    """`T.Buffer` itself, which old scripts subscript."""

    def call(self, call: Call) -> Value:
        return described("Buffer", call)

    def item(self, index: Value, site: Site) -> Value:
        evaluator = site.evaluator
        evaluator.emit(Deprecated(trail=evaluator.trail, site=site, form="T.Buffer[...]"))
        items = index.items() if isinstance(index, Tuple) else None
        spread = items and (len(items) == 1 or as_str(items[1]) is not None)
        if items and len(items) > 1 and isinstance(items[1], Unknown):
            return UNKNOWN
        return self.call(Call(site, items if items and spread else (index,)))


def described(origin: str, call: Call, first: int = 0, scope: str = "global") -> TirBuffer:
    """The buffer whose shape is argument `first`."""
    dtype = dtype_argument(call, first + 1, "dtype", default=FLOAT32)
    # Later parameters have moved between releases, so only their keywords can be trusted.
    given = call.get(None, "scope") or (UNKNOWN if len(call.args) > first + 4 else Const(scope))
    buffer = TirBuffer(
        call.site, shape_of(call.require(first, "shape"), call.site), dtype, None, origin
    )
    buffer.scope, buffer.scope_value = as_str(given), given
    strides = call.get(first + 3, "strides") or Tuple(())
    offset = call.get(first + 4, "elem_offset", "byte_offset")
    layout = strides.items() if isinstance(strides, (Tuple, List)) else None
    buffer.layout = [*((UNKNOWN,) if layout is None else layout), *filter(None, (offset,))]
    for value in (call.get(first + 2, "data"), call.get(None, "layout"), *buffer.layout):
        if value:
            value.escape(call.site)
    return buffer


def shape_of(value: Value, site: Site) -> Sequence[Value] | None:
    extents = value.items() if isinstance(value, (Tuple, List)) else None
    if extents is None and dtype_of(value):
        extents = (value,)
    if any((dtype := dtype_of(extent)) and dtype.is_float for extent in extents or ()):
        record("shape", extents or (), site)
    return extents


def bind_sizes(buffer: TirBuffer) -> None:
    """A size gets its value from a matched shape in which it stands alone."""
    for extent in map(bare, buffer.shape or ()):
        if isinstance(extent, Var):
            extent.bound = True


def _allocate(origin: str, scope: str, builder: Builder, call: Call) -> Value:
    return builder.declare(described(origin, call, scope=scope))


def _match(builder: Builder, call: Call) -> Value:
    source, function = call.require(0, "param"), builder.function
    if isinstance(source, (Tuple, List)):
        UNSUPPORTED_SYNTAX.note(call.site, "`T.match_buffer` takes the handle, and then the shape")
        return call.escape()
    buffer = builder.declare(described("region", call, first=1))
    bind_sizes(buffer)
    function.hidden |= buffer.shape is None
    if source in function.parameters and isinstance(source, Var):
        buffer.origin = "parameter"
        function.parameters[function.parameters.index(source)] = buffer
    elif isinstance(source, (Load, Region)) and call.get(1, "shape"):
        extents = source.extents if isinstance(source, Region) else [1] * len(source.operands)
        evaluator = call.site.evaluator
        evaluator.emit(
            Match(trail=evaluator.trail, buffer=buffer, source=source.buffer, extents=extents)
        )
    elif not call.get(1, "shape"):
        buffer.dtype = None
    if buffer.origin == "region":
        function.blurred = True
    return buffer


def _attributes(builder: Builder, call: Call) -> Value:
    function, evaluator = builder.function, call.site.evaluator
    given = call.require(0, "attrs")
    pairs = pairs_of(given) if isinstance(given, Dict) else None
    for key, value in [(UNKNOWN, UNKNOWN)] if pairs is None else pairs:
        name = as_str(key)
        if name is None or not isinstance(key, Const):
            function.s_tir, function.hidden = function.s_tir or None, True
            continue
        if name in function.attributes and builder.node is function.root:
            BLOCK_CLAUSE.note(key.site or call.site, f"attribute `{name}` is set twice")
        function.attributes[name] = value
        evaluator.emit(Attribute(trail=evaluator.trail, key=key, value=value, site=call.site))
        if name == "s_tir":
            function.s_tir = value.truth()
        elif name == "target":
            function.target = target_of(value)
    return NONE


HANDLERS: dict[str, Callable[[Builder, Call], Value]] = {
    **{
        name: partial(_allocate, name, "global")
        for name in ("alloc_buffer", "sblock_alloc_buffer", "decl_buffer")
    },
    "alloc_shared": partial(_allocate, "alloc_buffer", "shared"),
    "alloc_local": partial(_allocate, "alloc_buffer", "local"),
    "match_buffer": _match,
    "func_attr": _attributes,
}
