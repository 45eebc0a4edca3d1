"""A kernel's operations as layout inference sees them: by how they index its fragments."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from irlint_checks.evaluator.site import Site
from irlint_checks.evaluator.values import Value, as_int, as_ints
from irlint_checks.evaluator.values.symbols import Symbol
from irlint_checks.tilelang.ir.buffers import Buffer
from irlint_checks.tilelang.ir.kernel import Kernel
from irlint_checks.tilelang.ir.program import Access, Fill, Gemm, Loop, Operation, Reduce, View
from irlint_checks.tilelang.passes.parallel_work import Sweep, sweeps_of
from irlint_checks.tilelang.passes.thread_maps import Piece, repeats
from irlint_checks.tir.indices import linear

SERIAL = -1
"""Stands for the stride of a serial loop's variable, on which no thread may depend."""


class Indexing(NamedTuple):
    pieces: tuple[Piece, ...] | None
    """From the fragment's elements to the step's own numbering. None if it is not followed."""
    writes: bool


@dataclass(eq=False)
class Step:
    """By itself, one that is not followed and may give its fragments any layout."""

    site: Site
    fragments: dict[Buffer, Indexing] = field(default_factory=dict)


@dataclass(eq=False, kw_only=True)
class LoopStep(Step):
    sweep: Sweep
    total: int
    threads: int


@dataclass(eq=False, kw_only=True)
class ReduceStep(Step):
    """Its own numbering is that of the result."""

    reduction: Reduce
    axis: int


def is_single(buffer: Buffer) -> bool:
    """Every thread has its own copy of a fragment of one element."""
    return math.prod(buffer.extents or (0,)) == 1


def steps_of(kernel: Kernel) -> list[Step]:
    sweeps = {op: sweep for sweep in kernel.derive(sweeps_of) for op in sweep.operations}
    steps: dict[Sweep | Operation, Step] = {}
    for operation in kernel.operations:
        fragments = [each for each in operation.buffers if each.is_fragment]
        if not fragments or isinstance(operation, (Gemm, Fill, View)):
            continue
        if sweep := sweeps.get(operation):
            steps[sweep] = steps.get(sweep) or _loop_step(sweep)
        elif not isinstance(operation, Access):
            step = isinstance(operation, Reduce) and _reduce_step(operation)
            steps[operation] = step or _unfollowed(operation.site, fragments)
    return list(steps.values())


def _unfollowed(site: Site, buffers: Sequence[Buffer]) -> Step:
    return Step(site, {each: Indexing(None, True) for each in buffers if each.is_fragment})


def _reduce_step(reduction: Reduce) -> Step | None:
    source, result, dim = reduction.source, reduction.destination, as_int(reduction.dim)
    shape, given = source.buffer.extents, result.buffer.extents
    whole = source.indices is None and result.indices is None and source.buffer.is_fragment
    if not (whole and shape and given and dim is not None) or reduction.maybe:
        return None
    axis = dim % len(shape)
    outer, inner = math.prod(shape[:axis]), math.prod(shape[axis + 1 :])
    if math.prod(given) != outer * inner or source.buffer is result.buffer:
        return None
    pieces = Piece(1, inner, 1), Piece(inner * shape[axis], outer, inner)
    fragments = {source.buffer: Indexing(pieces, False)}
    if result.buffer.is_fragment:
        fragments[result.buffer] = Indexing((Piece(1, outer * inner, 1),), True)
    return ReduceStep(reduction.site, fragments, reduction=reduction, axis=axis)


def _loop_step(sweep: Sweep) -> Step:
    sizes, threads = sweep.sizes, as_int(sweep.threads)
    is_certain = not any(operation.maybe for operation in sweep.operations)
    scopes = {buffer.scope for buffer in sweep.buffers} if sweep.copy else set()
    if not (sizes and threads and sweep.free and is_certain) or scopes & {"local", "shared.tmem"}:
        return _unfollowed(sweep.site, sweep.buffers)
    step = LoopStep(sweep.site, sweep=sweep, total=math.prod(sizes), threads=threads)
    for buffer, indexing in _indexings(sweep, sizes):
        earlier = step.fragments.get(buffer, indexing)
        pieces = indexing.pieces if earlier.pieces == indexing.pieces else None
        step.fragments[buffer] = Indexing(pieces, earlier.writes or indexing.writes)
    return step


def _indexings(sweep: Sweep, sizes: Sequence[int]) -> Iterator[tuple[Buffer, Indexing]]:
    if sweep.copy:
        for buffer, axes, writes in sweep.touches:
            yield buffer, Indexing((Piece(1, math.prod(sizes), 1),) if axes else None, writes)
        return
    strides: dict[Symbol, int] = dict(zip(sweep.variables, _strides(sizes), strict=True))
    for operation in sweep.operations:
        for buffer in (each for each in operation.buffers if each.is_fragment):
            pieces = _pieces(operation, strides) if isinstance(operation, Access) else None
            yield buffer, Indexing(pieces, buffer in operation.writes)


def _strides(sizes: Sequence[int]) -> list[int]:
    return [math.prod(sizes[axis + 1 :]) for axis in range(len(sizes))]


def _pieces(access: Access, strides: Mapping[Symbol, int]) -> tuple[Piece, ...] | None:
    """Each index must run over its whole axis once, as `i`, `i // 32` or `i * 4 + j` can."""
    if not (shape := as_ints(access.buffer.shape)):
        return None
    pieces = []
    for index, size, stride in zip(access.indices, shape, _strides(shape), strict=True):
        if (form := linear(index)) is None or form.constant:
            return None
        covered = 1
        for symbol, factor in sorted(form.factors.items(), key=lambda pair: pair[1]):
            if not (term := _term(symbol, strides)):
                return None
            if term[0] > 1 and factor != covered:
                return None
            pieces.append(Piece(stride * covered, *term))
            covered *= term[0]
        if covered != size:
            return None
    kept = tuple(each for each in pieces if each.extent > 1)
    return None if repeats(kept) else kept


def _term(term: Value, strides: Mapping[Symbol, int]) -> tuple[int, int] | None:
    """How many values it takes, and how many iterations lie between two of them."""
    if not (isinstance(term, Symbol) and term.bounds) or term.bounds[0]:
        return None
    if term.op == "var":
        is_serial = isinstance(term.meaning, Loop) and term.meaning.kind == "serial"
        is_inside = isinstance(term.meaning, Loop) and term.meaning.nest is not None
        stride = strides.get(term) or (
            SERIAL if (is_serial and is_inside) or not term.bounds[1] else 0
        )
        return (term.bounds[1] + 1, stride) if stride else None
    inner = term.op in ("//", "%") and _term(term.operands[0], strides)
    if not (inner and (divisor := as_int(term.operands[1]))) or inner[0] % divisor:
        return None
    return (inner[0] // divisor, inner[1] * divisor) if term.op == "//" else (divisor, inner[1])
