"""Buffers, their elements and their regions."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence

from irlint_checks.core.finding import Proposals
from irlint_checks.core.wording import by, counted, size
from irlint_checks.evaluator.site import Site
from irlint_checks.evaluator.values import UNKNOWN, Const, Unknown, Value, as_int
from irlint_checks.evaluator.values.containers import List, Slice, Tuple
from irlint_checks.python.edits import between
from irlint_checks.tensors.dtypes import INT32, DType
from irlint_checks.tir.buffers import Buffer
from irlint_checks.tir.indices import difference
from irlint_checks.tvmscript.edits import alias_of, offer
from irlint_checks.tvmscript.parsing import parser_at
from irlint_checks.tvmscript.primfunc.expressions import Expr, Typed, Var, dtype_of, is_tir, record
from irlint_checks.tvmscript.primfunc.nodes import ZERO, Node, PrimFunc
from irlint_checks.tvmscript.refusals import INDEX_COUNT
from irlint_grammars.edits import TextEdit


class TirBuffer(Buffer):
    def __init__(
        self,
        site: Site,
        shape: Sequence[Value] | None,
        dtype: DType | None,
        scope: str | None,
        origin: str,
    ) -> None:
        super().__init__(site, shape, dtype, scope)
        self.origin = origin
        """`parameter`, `region`, or the name in `T` that made it."""
        self.function: PrimFunc | None = None
        self.owner: Node | None = None
        """Where it is declared."""
        self.scope_value: Value | None = None
        self.layout: Sequence[Value] = ()
        """Its strides and offset, if it has any."""
        self.target: Site | None = None
        """The name that it is first bound to."""
        self.mentions: list[Site] = []

    @property
    def is_computed(self) -> bool:
        """Whether its size is known, but cannot be read off its declaration."""
        return self.extents is not None and any(
            isinstance(extent, Const) and (extent.name or extent.op) for extent in self.shape or ()
        )

    def describe(self) -> str:
        kind = f"{by(map(shown, self.shape or ()))} {self.dtype or ''}".strip()
        scope = None if self.scope == "global" else self.scope
        return ", ".join(filter(None, (kind, scope, size(self.bytes) if self.bytes else None)))

    def attribute(self, name: str, site: Site) -> Value:
        if name == "shape" and self.shape is not None:
            return Tuple(map(_as_tir, self.shape))
        if name == "dtype":
            return UNKNOWN
        self.escape(site)
        return UNKNOWN

    def escape(self, site: Site) -> None:
        if self.function:
            self.function.blurred = True

    def item(self, index: Value, site: Site) -> Value:
        indices = indices_of(index, site)
        if indices is None or self.shape is None:
            return Load(self, (UNKNOWN,) * len(self.shape or "?"), site)
        if len(indices) > len(self.shape):
            INDEX_COUNT.note(site, self.miscount(indices))
            return UNKNOWN
        if len(indices) < len(self.shape) or any(isinstance(each, Slice) for each in indices):
            return Region(self, indices, site)
        return Load(self, indices, site)

    def miscount(self, indices: Sequence[Value]) -> str:
        rank = counted(len(self.shape or ()), "dimension")
        return f"{self.label} has {rank}, but gets {counted(len(indices), 'index', 'indices')}"

    def set_item(self, index: Value, value: Value, site: Site) -> None:
        if builder := parser_at(site).builder:
            builder.store(self, indices_of(index, site), value, site)


class Load(Expr):
    __slots__ = ("buffer",)

    def __init__(self, buffer: TirBuffer, indices: Sequence[Value], site: Site) -> None:
        scalar = all((dtype := dtype_of(each)) and dtype.lanes == 1 for each in indices)
        super().__init__("load", site, indices, buffer.dtype if scalar else None)
        self.buffer = buffer

    def item(self, index: Value, site: Site) -> Value:
        if self.dtype and self.dtype.lanes == 1:
            INDEX_COUNT.note(site, f"an element of {self.buffer.label} cannot be indexed again")
        return UNKNOWN

    def lose_sight(self, site: Site) -> None:
        self.buffer.escape(site)


class Region(Value):
    """A subscript with a slice, or with too few indices."""

    def __init__(self, buffer: TirBuffer, indices: Sequence[Value], site: Site) -> None:
        self.buffer = buffer
        self.indices = indices
        self.site = site

    @property
    def is_short(self) -> bool:
        return len(self.indices) < len(self.buffer.shape or ())

    @property
    def extents(self) -> list[int | None]:
        whole = [as_int(extent) for extent in self.buffer.shape or ()]
        given = map(extent_of, self.indices, self.buffer.shape or ())
        return [*given, *whole[len(self.indices) :]]

    def item(self, index: Value, site: Site) -> Value:
        if not any(isinstance(each, Slice) for each in self.indices):
            INDEX_COUNT.note(site, self._chained(), fixes=_joined(site))
        return UNKNOWN

    def set_item(self, index: Value, value: Value, site: Site) -> None:
        self.item(index, site)
        self.escape(site)

    def operate(self, op: str, operands: Sequence[Value], site: Site) -> Value | None:
        # Before 0.27, an expression on the other side would convert it.
        converted = any(is_tir(each) or isinstance(each, Unknown) for each in operands)
        for operand in operands:
            if isinstance(operand, Region):
                operand.used_as_value(since="0.27" if converted else "0.25")
        return UNKNOWN

    def used_as_value(self, since: str = "0.27", lanes: int | None = 1) -> None:
        """Older releases read a slice as a vector, and 0.25 and 0.26 a short subscript too.

        `lanes` is what the place of use takes, if that is known.
        """
        self.escape(self.site)
        if not self.is_short:
            message = f"a slice of {self.buffer.label} is not a value: index with `T.ramp`"
            INDEX_COUNT.note(self.site, message, since=since, fixes=_ramp(self))
        elif lanes is None or set(self.extents[len(self.indices) :]) <= {1, lanes, None}:
            INDEX_COUNT.note(self.site, self.buffer.miscount(self.indices), since="0.27")
        else:
            INDEX_COUNT.note(self.site, self.buffer.miscount(self.indices))

    def escape(self, site: Site) -> None:
        self.buffer.escape(site)

    def _chained(self) -> str:
        return f"{self.buffer.label} takes all its indices in one subscript"


def indices_of(index: Value, site: Site) -> Sequence[Value] | None:
    """None if their number is unknown: a lone unknown value may be a tuple."""
    if isinstance(index, Unknown):
        return None
    indices = index.items() if isinstance(index, (Tuple, List)) else (index,)
    for each in indices or ():
        if isinstance(each, Region):
            each.used_as_value()
        elif type(each) is TirBuffer:
            INDEX_COUNT.note(site, f"{each.label} is a whole buffer, and cannot be an index")
        elif (dtype := dtype_of(each)) and dtype.is_float:
            record("index", (each,), site)
    return indices


def extent_of(index: Value, whole: Value) -> int | None:
    """How many elements of a dimension an index or slice takes."""
    if not isinstance(index, Slice):
        return 1 if (dtype := dtype_of(index)) and dtype.lanes == 1 else None
    if not index.step.is_none() and as_int(index.step) != 1:
        return None
    start = ZERO if index.start.is_none() else index.start
    return difference(whole if index.stop.is_none() else index.stop, start)


def shown(extent: Value) -> str:
    """A number, the name of a size, or the expression as it is written."""
    if isinstance(extent, Const):
        return str(extent.value)
    if isinstance(extent, Var):
        return extent.name or "?"
    if isinstance(extent, Expr) and len(extent.operands) == 2 and not extent.op.isalpha():
        left, right = (
            f"({shown(each)})" if getattr(each, "depth", 0) > 1 else shown(each)
            for each in (extent.operands if extent.depth < 5 else (UNKNOWN, UNKNOWN))
        )
        return f"{left} {extent.op} {right}"
    return "?"


def _as_tir(extent: Value) -> Value:
    plain = as_int(extent) is not None and not isinstance(extent, Typed)
    return Typed.of(as_int(extent), INT32, (extent,)) if plain else extent


def _joined(site: Site) -> Proposals:
    def edits() -> Iterator[TextEdit]:
        node, source = site.node, site.module.source
        if isinstance(node, ast.Subscript) and isinstance(node.value, ast.Subscript):
            start, end = site.at(node.value.slice).span.end, site.at(node.slice).span.start
            yield between(source, start, end, ", ")

    return offer("Put the indices in one subscript", edits)


def _ramp(region: Region) -> Proposals:
    def edits() -> Iterator[TextEdit]:
        node, t = region.site.node, alias_of(region.site, "T")
        index = node.slice if isinstance(node, ast.Subscript) else None
        last = index.elts[-1] if isinstance(index, ast.Tuple) else index
        if isinstance(last, ast.Slice) and t and (lanes := region.extents[-1]):
            start = region.site.at(last.lower).text if last.lower else "0"
            text = f"{t}.ramp({start}, 1, {lanes})" if lanes > 1 else start
            yield region.site.at(last).replaced_by(text)

    return offer("Index with `T.ramp`", edits, suits=region.site)
