"""Describes each piece of a kernel in the words that `data/bugs.tsv` uses."""

from __future__ import annotations

from collections.abc import Iterator

from irlint_checks.evaluator.site import Site
from irlint_checks.evaluator.values import as_int, as_ints
from irlint_checks.tilelang.ir.kernel import Kernel
from irlint_checks.tilelang.ir.program import Access, Loop, Scan
from irlint_checks.tilelang.ir.scalars import Expr, variables_of

Traits = dict[str, object]
"""A piece has those whose values are true."""


def pieces(kernel: Kernel) -> Iterator[tuple[Site, set[str]]]:
    found = [(scan.site, _of_scan(scan)) for scan in kernel.all(Scan) if not scan.maybe]
    pending = [each.value for each in kernel.all(Access) if each.value and not each.maybe]
    seen = set()
    while pending:
        if isinstance(value := pending.pop(), Expr) and value not in seen:
            seen.add(value)
            pending += value.operands
            found += (
                [(value.site, _of_call(value))] if value.op.isalpha() and value.op != "load" else []
            )
    return ((site, {name for name, has in traits.items() if has}) for site, traits in found)


def _of_scan(scan: Scan) -> Traits:
    source, sizes = scan.source, as_ints(scan.source.extents) or ()
    is_matrix, row = len(sizes) == 2, (source.buffer.extents or (0,))[-1]
    return {
        "scan": True,
        "along-columns": is_matrix and as_int(scan.dim) in (0, -2),
        "not-square": is_matrix and sizes[0] != sizes[1],
        "part-of-each-row": is_matrix
        and source.buffer.is_shared
        and sizes[0] > 1
        and sizes[1] < row,
    }


def _of_call(call: Expr) -> Traits:
    loops = (each.meaning for each in variables_of(call.operands[:1]))
    last = as_int(call.operands[-1]) if call.operands else None
    return {
        call.op: True,
        "16-bit": call.dtype and call.dtype.bits == 16,
        "first-varies-by-lane": any(
            isinstance(each, Loop) and each.kind == "vectorized" for each in loops
        ),
        "last-below-one": last is not None and last < 1,
    }
