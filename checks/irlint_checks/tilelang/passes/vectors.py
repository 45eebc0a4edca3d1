"""How many elements a thread moves at once in a copy or a parallel loop."""

from __future__ import annotations

import math

from irlint_checks.core.rule import Setup
from irlint_checks.evaluator.values import Const, Value, as_int
from irlint_checks.evaluator.values.containers import Slice
from irlint_checks.tilelang.ir.buffers import Buffer, Region
from irlint_checks.tilelang.ir.kernel import Kernel
from irlint_checks.tilelang.ir.program import Access
from irlint_checks.tilelang.ir.scalars import Expr, variables_of
from irlint_checks.tilelang.passes.parallel_work import Sweep, sweeps_of
from irlint_checks.tir.indices import linear

VECTOR_BITS = 128
_ANY_WIDTH = (32, 16, 8, 4, 2, 1)
_ELEMENTWISE = ("+", "-", "*", "/", "cast", "max", "min", "exp", "exp2")


def memory_sweeps(kernel: Kernel) -> list[Sweep]:
    """Those that touch shared or global memory, and nothing else."""
    return [
        sweep
        for sweep in kernel.derive(sweeps_of)
        if sweep.free and all(buffer.is_shared or buffer.is_global for buffer in sweep.buffers)
    ]


def vector_widths(sweep: Sweep) -> tuple[int, ...]:
    """The widths that the data may allow, widest first: one, for a plain contiguous copy."""
    if not sweep.extents:
        return (1,)
    last = as_int(sweep.extents[-1]) or 1
    dtypes = {buffer.dtype for buffer in sweep.buffers}
    if len(dtypes) == 1 and (dtype := dtypes.pop()) and 8 <= dtype.bits <= 64 and dtype.lanes == 1:
        width = math.gcd(last, VECTOR_BITS // dtype.bits)
        if _is_contiguous(sweep, width):
            return (width,)
    return tuple(width for width in _ANY_WIDTH if last % width == 0)


def least_width(sweep: Sweep) -> int:
    """A width that the compiler certainly reaches, if the threads divide the work."""
    if not sweep.extents:
        return 1
    bits = [buffer.dtype.bits if buffer.dtype else VECTOR_BITS for buffer in sweep.buffers]
    width = math.gcd(as_int(sweep.extents[-1]) or 1, VECTOR_BITS // max(32, *bits))
    if sweep.copy:
        return width if _is_contiguous(sweep, width) else 1
    inner = sweep.variables[-1]
    for access in sweep.operations:
        if not isinstance(access, Access) or access.block is not access.block.nest:
            return 1
        if not all(
            isinstance(i, Const) or (isinstance(i, Expr) and not i.vague) for i in access.indices
        ):
            return 1
        if inner in variables_of(access.indices) and (
            inner in variables_of(access.indices[:-1])
            or not _starts_aligned(access.buffer, access.indices[-1], width, inner)
        ):
            return 1
        if access.value and not (
            inner in variables_of(access.indices) and _is_elementwise(access.value, inner)
        ):
            return 1
    return width


def fragment_widths(sweep: Sweep) -> list[int]:
    """Those that the compiler may deal a sweep over fragments out in, widest first."""
    sizes, threads = sweep.sizes or (1,), as_int(sweep.threads) or 1
    bits = min(buffer.dtype.bits if buffer.dtype else 1 for buffer in sweep.buffers)
    even = (w for w in _ANY_WIDTH if sizes[-1] % w == 0 and math.prod(sizes) % (threads * w) == 0)
    # From Blackwell on, a thread can move twice as much to or from global memory.
    widths = [width for width in even if width * bits <= 2 * VECTOR_BITS] or [1]
    return [width for width in widths if width >= min(least_width(sweep), widths[0])]


def may_use_tma(sweep: Sweep, setup: Setup) -> bool:
    copy = sweep.copy
    if not copy or sweep.touches or len({buffer.is_shared for buffer in copy.buffers}) == 1:
        return False
    disabled = "disable_tma" in copy.options and copy.options["disable_tma"].truth()
    return not disabled and (setup.target.capability or 0) >= 90


def _is_contiguous(sweep: Sweep, width: int) -> bool:
    if sweep.copy:
        return all(_is_aligned(side, width) for side in (sweep.copy.source, sweep.copy.destination))
    inner = sweep.variables[-1]
    for access in sweep.operations:
        if not isinstance(access, Access) or access.block.conditional or not access.indices:
            return False
        is_copy = access.value is None or (
            isinstance(access.value, Expr) and access.value.op == "load"
        )
        if not is_copy or access.block.nest is not access.block:
            return False
        if inner in variables_of(access.indices[:-1]):
            return False
        if not _starts_aligned(access.buffer, access.indices[-1], width, inner):
            return False
    return True


def _is_elementwise(value: Value, inner: Expr) -> bool:
    pending, seen = [value], set()
    while pending:
        part = pending.pop()
        if isinstance(part, Const) or part in seen:
            continue
        if not isinstance(part, Expr) or part.vague or not part.dtype or part.dtype.bits > 32:
            return False
        seen.add(part)
        if inner in part.variables and part.op != "load":
            if part.op not in _ELEMENTWISE:
                return False
            pending += part.operands
    return True


def _is_aligned(region: Region, width: int) -> bool:
    if region.indices is None:
        return (as_int(region.extent(-1)) or 1) % width == 0
    last = region.indices[-1]
    if isinstance(last, Slice):
        return last.start.is_none() or _starts_aligned(region.buffer, last.start, width, None)
    return region.is_point and _starts_aligned(region.buffer, last, width, None)


def _starts_aligned(buffer: Buffer, index: Value, width: int, inner: Expr | None) -> bool:
    form, row = linear(index), as_int(buffer.shape[-1]) if buffer.shape else None
    if form is None or row is None or row % width or form.constant % width:
        return False
    steps = (factor for symbol, factor in form.factors.items() if symbol is not inner)
    return (inner is None or form.factors.get(inner) == 1) and not any(s % width for s in steps)
