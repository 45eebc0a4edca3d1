"""A vectorized or unrolled loop whose extent is not a constant.

## What it finds
TVM needs the extent of `T.vectorized` and `T.unroll` to be constant after simplification, so
`T.unroll(j, j + 2)` is fine and a tail such as `T.min(4, n - i)` is not. From 0.25 a plain `n = 8`
in the body is a run-time variable, and so not constant either. No variable of the body, not even a
`T.let`, can be in the shape of a `T.sblock_alloc_buffer` that belongs to the same block.

On CUDA, a `"shared"` buffer must also shrink to a constant size. It does not if the threads of a
block read it along a symbolic dimension, as when a schedule caches a tile of an `(n, K)` input.

## What the toolchain says
```text
Failed to vectorize loop with extent lanes[0]
Cannot unroll non-constant loop
Can only handle constant size stack allocation for now
```

## Example
```python
lanes = 4
for v in T.vectorized(lanes):
```

## Fix
Write `lanes = T.meta_var(4)`, which is a safe fix, or move the constant out of the function. Split
a symbolic loop by a constant, and guard the tail with `if`.
"""

import ast
from collections.abc import Iterator

from irlint_checks.core.finding import Proposals
from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.evaluator.values import UNKNOWN, Const, as_int
from irlint_checks.python.edits import wrapped
from irlint_checks.python.faults import fault
from irlint_checks.tvmscript.edits import alias_of, offer
from irlint_checks.tvmscript.primfunc.buffers import TirBuffer
from irlint_checks.tvmscript.primfunc.expressions import Expr, Local, Var, parts
from irlint_checks.tvmscript.primfunc.iterations import SIZES, Iterations, Point
from irlint_checks.tvmscript.primfunc.nodes import Block, Branch, Loop, PrimFunc
from irlint_checks.tvmscript.primfunc.ranges import Resolver, value_at
from irlint_checks.tvmscript.programs import Kernel
from irlint_grammars.edits import TextEdit


@rule("tvmscript/non-constant-extent", Kernel)
def check(kernel: Kernel, setup: Setup) -> Iterator[Fault]:
    for loop in kernel.loops:
        if loop.kind not in ("vectorized", "unroll") or as_int(loop.extent) is not None:
            continue
        kind = "a vectorized" if loop.kind == "vectorized" else "an unrolled"
        what = f"{kind} loop needs a constant extent"
        local = next((p for p in parts(loop.extent) if isinstance(p, Local) and p.mutable), None)
        if _varies(loop, kernel.resolve):
            yield fault(loop.site, f"{what}, and this one changes at run time")
        elif local and as_int(loop.start) == 0 and setup.since("0.25"):
            yield fault(
                loop.site,
                f"{what}, and `{local.name}` is a run-time variable",
                fixes=_constant(local),
            )
    for buffer, size in _open_shared(kernel).items():
        if setup.selection.targets and setup.target.family == "cuda":
            message = (
                f"threads share {buffer.label} along `{size.name}`, so its size is not constant"
            )
            yield fault(buffer.site, message + ': pad it, or use "shared.dyn",')
    if kernel.function.verified:
        yield from _early_allocations(kernel.function)


def _open_shared(kernel: Kernel) -> dict[TirBuffer, Var]:
    """The shared buffers that threads read along a symbolic dimension, with that size."""
    found = {}
    for node in (node for launch in kernel.launches for node in launch.walk()):
        for access in node.accesses:
            buffer = access.buffer
            if (
                buffer.scope != "shared"
                or buffer.origin != "sblock_alloc_buffer"
                or access.is_write
            ):
                continue
            threads = {
                loop.var
                for loop in node.above(Loop)
                if loop.tag.startswith("threadIdx") and (as_int(loop.extent) or 0) > 1
            }
            for index, size in zip(access.indices, buffer.shape or (), strict=False):
                form = kernel.resolve.linear(index) if isinstance(size, Var) else None
                if (
                    isinstance(size, Var)
                    and not size.owner
                    and form
                    and threads & form.factors.keys()
                ):
                    found[buffer] = size
    return found


def _early_allocations(function: PrimFunc) -> Iterator[Fault]:
    """A block makes its own buffers before any of its statements run."""
    for buffer in function.buffers:
        at_top = buffer.owner is function.root or isinstance(buffer.owner, Block)
        if at_top and buffer.origin == "sblock_alloc_buffer":
            for part in parts(*buffer.shape or ()):
                if isinstance(part, Local) and part.owner is buffer.owner:
                    message = f"{buffer.label} is allocated before `{part.name}` has a value"
                    yield fault(buffer.site, message, fixes=_constant(part))


def _varies(loop: Loop, resolve: Resolver) -> bool:
    if isinstance(loop.extent, Expr) and loop.extent.op == "load":
        return True
    extent = resolve(loop.extent)
    # Under a condition, the simplifier may know more than the ranges of the loops.
    if extent is UNKNOWN or loop.above(Branch):
        return False
    iterations, found = Iterations(loop, resolve), set()
    for size in (1, *SIZES):
        sizes: Point = dict.fromkeys(iterations.sizes(extent), size)
        found |= {value_at(extent, sizes | point) for point in iterations.corners((extent,), size)}
    return len(found - {None}) > 1


def _constant(local: Local) -> Proposals:
    def edits() -> Iterator[TextEdit]:
        node, t = local.statement.node, alias_of(local.site, "T")
        if (
            t
            and isinstance(node, ast.Assign)
            and isinstance(local.operands[0], Const)
            and not local.reassigned
        ):
            yield from (
                wrapped(local.site.at(node.value), f"{t}.meta_var(")
                if isinstance(node.targets[0], ast.Name)
                else ()
            )

    return offer(f"Make `{local.name}` a `T.meta_var`", edits, suits=local.site)
