"""Buffers and parts of them, and what indexing them does."""

from __future__ import annotations

import ast
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from irlint_checks.core.wording import counted
from irlint_checks.evaluator.site import Call, Site
from irlint_checks.evaluator.values import UNKNOWN, Const, Role, Unknown, Value, as_int
from irlint_checks.evaluator.values.containers import List, Slice, Tuple, tuple_of
from irlint_checks.evaluator.values.provenance import literals
from irlint_checks.evaluator.values.symbols import ORDERINGS
from irlint_checks.tilelang.ir.dtypes import Type, dtype_of
from irlint_checks.tilelang.ir.layout import Layout
from irlint_checks.tilelang.ir.program import Access, Operation, Use
from irlint_checks.tilelang.ir.scalars import (
    TENSOR_METHODS,
    Expr,
    expect_dtype,
    expect_integer,
    use,
)
from irlint_checks.tilelang.tracing.loops import Several
from irlint_checks.tilelang.tracing.misuses import (
    INDEX_COUNT,
    BufferArithmetic,
    NotABuffer,
    UnsupportedSyntax,
)
from irlint_checks.tilelang.tracing.trace import needs_macro, report, trace_of
from irlint_checks.tir import buffers
from irlint_checks.tir.expressions import type_of
from irlint_checks.tir.indices import difference

FRAGMENT = "local.fragment"
DEFAULT_DTYPE = Const("float32")
_ARITHMETIC = ("+", "-", "*", "/", "//", "%", "**", "@", *ORDERINGS)


class Buffer(buffers.Buffer):
    def __init__(
        self, site: Site, shape: Sequence[Value] | None, written: Value, scope: str | None
    ) -> None:
        super().__init__(site, shape, dtype_of(written), scope)
        self.written_dtype = written
        self.written_shape: Value = UNKNOWN
        self.base = self
        """The buffer whose memory it uses."""
        self.is_output = False
        """It was made by `T.empty`."""
        self.is_strided = False
        """Its strides are given, and need not follow from its shape."""
        self.tangled = False
        """It is also reached in ways that are not followed."""
        self.layout: Layout | None = None
        """What `T.annotate_layout` gave it."""
        self.arrive_counts: Sequence[Value] | None = None
        """For barriers, how many arrivals complete each."""

    @property
    def is_plain(self) -> bool:
        """Whether the compiler lays it out by nothing but the operations in sight."""
        return not (self.tangled or self.layout)

    @property
    def is_fragment(self) -> bool:
        return self.scope == FRAGMENT

    @property
    def is_reducer(self) -> bool:
        return self.scope == "local.reducer"

    @property
    def is_shared(self) -> bool:
        return self.scope in ("shared", "shared.dyn")

    @property
    def is_global(self) -> bool:
        return self.scope == "global"

    def attribute(self, name: str, site: Site) -> Value:
        if name == "shape":
            return tuple_of(None) if self.shape is None else Shape(self.shape)
        if name == "dtype":
            return Type(self.dtype.name) if self.dtype else self.written_dtype.attribute("", site)
        if name in TENSOR_METHODS:
            self.taken_for_array(f".{name}", site)
        self.escape(site)
        return _Address() if name == "data" and self.is_global else UNKNOWN

    def taken_for_array(self, op: str, site: Site) -> None:
        if trace_of(site) and self.scope and self.scope != "local.var":
            report(BufferArithmetic(site, op=op, buffer=self))

    def item(self, index: Value, site: Site) -> Value:
        indices = self._indices(index, site)
        if indices is None:
            return UNKNOWN
        if any(isinstance(each, Slice) and as_int(each.step) for each in indices):
            report(UnsupportedSyntax(site, kind="slice step"))
        if any(isinstance(each, Slice) for each in indices):
            return Region(self, site, indices)
        return load(self, indices, site)

    def set_item(self, index: Value, value: Value, site: Site) -> None:
        indices = self._indices(index, site)
        if needs_macro(site, "a store to a buffer"):
            return
        slices = [each for each in indices or () if isinstance(each, Slice)]
        if isinstance(value, Buffer):
            value.taken_for_array("=", site)
        elif slices and not _is_vector_store(slices, value):
            self.taken_for_array("[:] =", site)
        if indices is None or slices:
            self.escape(site)
            value.escape(site)
        else:
            store(self, indices, value, site)

    def operate(self, op: str, operands: Sequence[Value], site: Site) -> Value | None:
        updated = isinstance(site.node, ast.AugAssign) and self is operands[0]
        if op not in _ARITHMETIC or (not updated and any(isinstance(o, Unknown) for o in operands)):
            return None
        self.taken_for_array(op, site)
        return UNKNOWN

    def key(self) -> Hashable:
        return self

    def escape(self, site: Site) -> None:
        if trace := trace_of(site):
            trace.record(Use(site, self))

    def join(self, other: Value) -> Value:
        self.tangled = True
        if isinstance(other, Buffer):
            other.tangled = True
        return super().join(other)

    def _indices(self, index: Value, site: Site) -> Sequence[Value] | None:
        indices = index.items() if isinstance(index, (Tuple, List)) else (index,)
        rank = None if self.shape is None else len(self.shape)
        # One unknown index may be a whole tuple of them.
        if indices is None or (isinstance(index, Unknown) and rank != 1):
            self.escape(site)
            return None
        several = next((each for each in (index, *indices) if isinstance(each, Several)), None)
        if several:
            several.taken_for_one()
            return None
        if rank is not None and len(indices) != rank:
            if all(isinstance(i, (Expr, Slice, Unknown)) or type_of(i) for i in indices):
                own = counted(rank or 0, "dimension")
                given = counted(len(indices), "index", "indices")
                message = f"{self.label} has {own}, but is given {given}"
                INDEX_COUNT.note(site, message, related=[self.site.related("it is declared here")])
            self.escape(site)
            return None
        return [expect_integer(each, "index", site) for each in indices]


class Shape(Tuple):
    """A buffer's `.shape`, which is one of TVM's arrays."""

    __slots__ = ()


class _Address(Unknown):
    """The `.data` of a buffer in global memory."""

    __slots__ = ()


@dataclass(eq=False)
class Region(Value):
    """A whole buffer, a slice of it, or one element that stands for a tile that starts there."""

    buffer: Buffer
    site: Site
    indices: Sequence[Value] | None = None
    """None for the whole buffer."""

    @property
    def is_point(self) -> bool:
        return self.indices is not None and not any(isinstance(i, Slice) for i in self.indices)

    @cached_property
    def extents(self) -> Sequence[Value] | None:
        if self.indices is None:
            return self.buffer.shape
        sizes = self.buffer.shape or [UNKNOWN] * len(self.indices)
        return [_extent(index, size) for index, size in zip(self.indices, sizes, strict=True)]

    def extent(self, axis: int) -> Value:
        extents = self.extents or ()
        return extents[axis] if -len(extents) <= axis < len(extents) else UNKNOWN

    def attribute(self, name: str, site: Site) -> Value:
        if name in TENSOR_METHODS - {"astype"}:
            self.buffer.taken_for_array(f"[].{name}", site)
        self.escape(site)
        return UNKNOWN

    def item(self, index: Value, site: Site) -> Value:
        self.buffer.taken_for_array("[]", site)
        return self.attribute("", site)

    def operate(self, op: str, operands: Sequence[Value], site: Site) -> Value | None:
        """Under a name, or beside a device value, a slice may become a vector."""
        written = set(ast.iter_child_nodes(site.node))
        if op in _ARITHMETIC and all(
            isinstance(each, Const) or (isinstance(each, Region) and each.site.node in written)
            for each in operands
        ):
            self.buffer.taken_for_array(op, site)
        return None

    def set_item(self, index: Value, value: Value, site: Site) -> None:
        self.escape(site)

    def escape(self, site: Site) -> None:
        self.buffer.escape(site)

    def join(self, other: Value) -> Value:
        self.buffer.tangled = True
        return super().join(other)


class Variable(Value):
    """`T.alloc_var`, or a macro's `T.Ref`: reading its name loads, and assigning to it stores."""

    def __init__(self, buffer: Buffer, indices: Sequence[Value]) -> None:
        self.buffer = buffer
        self.indices = indices

    def named(self, name: str, role: Role) -> Value:
        self.buffer.named(name, role)
        return self


class Annotation(Value):
    """`T.Tensor(shape, dtype)`: what a parameter will be."""

    def __init__(self, site: Site, shape: Value, dtype: Value, strides: Value | None) -> None:
        self.shape = shape_of(shape, site)
        self.dtype = dtype
        self.strides = strides.items() if strides else ()
        expect_dtype(dtype, site)

    def declare(self, name: str, site: Site) -> Buffer:
        buffer = Buffer(site, self.shape, self.dtype, "global")
        buffer.name, buffer.is_strided = name, self.strides != ()
        return buffer


class TensorType(Value):
    """`T.Tensor` itself, which is called or subscripted."""

    def __init__(self, *, strided: bool) -> None:
        self._strided = strided

    def call(self, call: Call) -> Value:
        strides = call.get(1, "strides") if self._strided else call.get(None, "strides")
        dtype = call.get(1 + self._strided, "dtype") or DEFAULT_DTYPE
        if not self._strided and isinstance(call.get(2, "data"), _Address):
            shape = shape_of(call.require(0, "shape"), call.site)
            return Buffer(call.site, shape, dtype, "global")
        if len(call.args) > 2 + self._strided or call.keywords.keys() & {"data", "scope"}:
            return call.escape()
        return Annotation(call.site, call.require(0, "shape"), dtype, strides)

    def item(self, index: Value, site: Site) -> Value:
        keys = index.items() or ()
        if keys and isinstance(keys[0], (Tuple, List)):
            return self.call(Call(site, keys))
        return UNKNOWN


def load(buffer: Buffer, indices: Sequence[Value], site: Site) -> Expr:
    access = Access(site, buffer, indices)
    if trace := trace_of(site):
        trace.record(access)
    result = Expr("load", site, indices, buffer.dtype, meaning=access)
    result.loads += (access,)
    result.vague |= buffer.scope in (None, "local", "local.var")
    return result


def store(buffer: Buffer, indices: Sequence[Value], value: Value, site: Site) -> None:
    use(value, *indices)
    if isinstance(value, (Buffer, Region)):
        value.escape(site)
    if trace := trace_of(site):
        trace.record(Access(site, buffer, indices, value, live=True))


def region_of(value: Value | None, site: Site) -> Region | None:
    """An argument of a tile operation."""
    if isinstance(value, Buffer):
        return Region(value, site)
    if isinstance(value, Expr) and isinstance(value.meaning, Access):
        use(*value.operands)
        return Region(value.meaning.buffer, site, value.operands)
    return Region(value.buffer, site, value.indices) if isinstance(value, Region) else None


def expect_buffer(value: Value | None, site: Site) -> None:
    if isinstance(value, Operation) or (isinstance(value, Const) and type_of(value)):
        report(NotABuffer(site, value=value))


def expect_numbers(values: Iterable[Value], op: str, site: Site) -> None:
    for value in values:
        if isinstance(value, Buffer):
            value.taken_for_array(op, site)


def shape_of(value: Value, site: Site) -> Sequence[Value] | None:
    if isinstance(value, Expr) or (
        isinstance(value, Const) and isinstance(value.value, (int, float))
    ):
        value = Tuple((value,))
    extents = value.items() if isinstance(value, (Tuple, List)) else None
    return None if extents is None else [expect_integer(e, "extent", site) for e in extents]


def _is_vector_store(slices: Sequence[Slice], value: Value) -> bool:
    if any(each.start.is_none() or each.stop.is_none() for each in slices):
        return False
    runs = [each for each in slices if (as_int(_extent(each, UNKNOWN)) or 1) > 1]
    return len(runs) <= (0 if isinstance(value, Const) else 1)


def _extent(index: Value, size: Value) -> Value:
    if not isinstance(index, Slice):
        return Const(1)
    start = Const(0) if index.start.is_none() else index.start
    stop = size if index.stop.is_none() else index.stop
    if not index.step.is_none() or min(as_int(start) or 0, as_int(stop) or 0) < 0:
        return UNKNOWN
    if as_int(start) == 0:
        return stop
    length = difference(stop, start)
    return UNKNOWN if length is None else Const.computed(length, literals(stop, start))
