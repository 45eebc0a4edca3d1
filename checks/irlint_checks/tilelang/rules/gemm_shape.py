"""The operands of a `T.gemm` do not fit together.

## What it finds
C is M x N. A must be M x K, or K x M with `transpose_A`. B must be K x N, or N x K with
`transpose_B`. Each needs two dimensions or more, and those in front must have extent 1. Before
0.1.9 only K is checked, and a wrong M or N gives a wrong result. Sizes such as `n` and `2 * n`
differ even if `n` is unknown.

## What the toolchain says
```text
AssertionError: T.gemm K shape check failed: K_A = 32, K_B = 64
```

## Example
```python
a, b = T.alloc_shared((64, 32), "float16"), T.alloc_shared((64, 32), "float16")
T.gemm(a, b, acc)
```

## Fix
If flipping a transpose flag makes the shapes agree, the fix does that. It is unsafe, since the
tile may be what is wrong.
"""

from collections.abc import Iterator
from functools import partial

from irlint_checks.core.finding import Fix
from irlint_checks.core.rule import Fault, Setup
from irlint_checks.core.wording import by
from irlint_checks.evaluator.values import as_int
from irlint_checks.python.edits import set_argument
from irlint_checks.python.faults import fault
from irlint_checks.tilelang.ir.buffers import Region
from irlint_checks.tilelang.ir.kernel import Kernel
from irlint_checks.tilelang.ir.program import Gemm
from irlint_checks.tilelang.ir.scalars import Expr
from irlint_checks.tilelang.passes.written_sizes import unequal
from irlint_checks.tilelang.rule_kinds import size_rule

Shape = tuple[int | None, ...]


@size_rule("tilelang/gemm-shape")
def check(kernel: Kernel, setup: Setup) -> Iterator[Fault]:
    for gemm in kernel.all(Gemm):
        regions = (gemm.a, gemm.b, gemm.c)
        values = [extent for region in regions for extent in region.extents or ()]
        for name, region in zip("ABC", regions, strict=True):
            if problem := _not_a_matrix(region):
                yield fault(
                    region.site, f"{name} {problem}", region.extents or (), maybe=gemm.maybe
                )
        a, b, c = ((as_int(region.extent(-2)), as_int(region.extent(-1))) for region in regions)
        flip_a, flip_b = gemm.transpose_a.truth(), gemm.transpose_b.truth()
        if flip_a is None or flip_b is None or gemm.annotated:
            continue
        if problem := _mismatch(a, b, c, flip_a, flip_b):
            yield fault(
                gemm.site,
                problem,
                (*values, gemm.transpose_a, gemm.transpose_b),
                maybe=gemm.maybe,
                fixes=partial(_flips, gemm, (a, b, c), flip_a, flip_b),
            )
        elif None in (*a, *b, *c) and (problem := _unequal(kernel, gemm, flip_a, flip_b)):
            yield fault(gemm.site, problem, (gemm.transpose_a, gemm.transpose_b), maybe=gemm.maybe)


def _not_a_matrix(region: Region) -> str | None:
    if region.extents is None:
        return None
    if len(region.extents) < 2:
        return "has one dimension; `T.gemm` needs a matrix"
    if any(isinstance(extent, Expr) and not extent.vague for extent in region.extents[-2:]):
        return "has a size that is not a constant"
    leading = [as_int(extent) for extent in region.extents[:-2]]
    if any(extent not in (1, None) for extent in leading):
        return f"has leading extents {by(e or '?' for e in leading)}; take one matrix of it"
    return None


def _mismatch(a: Shape, b: Shape, c: Shape, flip_a: bool, flip_b: bool) -> str | None:
    (m, k), (depth, n) = a[::-1] if flip_a else a, b[::-1] if flip_b else b
    for name, one, other, places in (
        ("K", k, depth, "AB"),
        ("M", m, c[0], "AC"),
        ("N", n, c[1], "BC"),
    ):
        if one and other and one != other:
            shapes = [by(extent or "?" for extent in shape) for shape in (a, b, c)]
            left, right = (
                f"{s} transposed" if f else s
                for s, f in zip(shapes, (flip_a, flip_b), strict=False)
            )
            return (
                f"{name} is {one} in {places[0]} and {other} in {places[1]}: "
                f"{left} times {right} into {shapes[2]}"
            )
    return None


def _unequal(kernel: Kernel, gemm: Gemm, flip_a: bool, flip_b: bool) -> str | None:
    for name, places, pair in (
        ("K", "A and B", (gemm.a, -1 - flip_a, gemm.b, -2 + flip_b)),
        ("M", "A and C", (gemm.a, -2 + flip_a, gemm.c, -2)),
        ("N", "B and C", (gemm.b, -1 - flip_b, gemm.c, -1)),
    ):
        if sizes := unequal(kernel, *pair):
            return f"{name} differs in {places}, which have {sizes}"
    return None


def _flips(
    gemm: Gemm, shapes: tuple[Shape, Shape, Shape], flip_a: bool, flip_b: bool
) -> Iterator[Fix]:
    for position, name, flags in (
        (4, "transpose_B", (flip_a, not flip_b)),
        (3, "transpose_A", (not flip_a, flip_b)),
    ):
        wanted = str(flags[position - 3])
        edit = set_argument(gemm.site, position, name, wanted)
        if edit and not _mismatch(*shapes, *flags):
            yield Fix(f"Pass `{name}={wanted}`", False, (edit,))
