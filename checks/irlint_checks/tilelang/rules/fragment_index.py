"""A fragment is indexed in a way that its threads cannot serve.

## What it finds
A fragment's elements are spread over the threads, so the compiler must know which thread needs
which.

| Fault | Since |
|---|---|
| Two different indices into one fragment in one `T.Parallel` nest | 0.1.6.post2 |
| A constant index other than 0, in `T.Parallel` or outside all loops of the threads | 0.1.6.post2 |
| The variable of a `T.Parallel` loop whose extent is not a constant | 0.1.7 |
| A serial variable along the columns of a gemm's result, in `T.Parallel` | 0.1.8 |
| An index that `T.Parallel` loads from memory, as in `x[i, ids[i]]` | 0.1.8 |
| One variable of `T.Parallel` for two axes, as in `x[i, i]` | 0.1.8 |
| A fragment with a `T.dynamic` extent | 0.1.8 |

Earlier releases are not judged.

## What the toolchain says
```text
InternalError: Check failed: (StructuralEqual()(it->second.indices, indices)) is false: vals: (i * 2
+ 1,) and (i * 2,)
Fragment buffer access with non-zero index [1] is not supported
[Tilelang Semantic Check] Loop variable i in a T.Parallel loop with symbolic range is used to index
a fragment buffer
Cannot lower access to thread-distributed fragment
Check failed: (CanProveDivisible(splits[lowest]->lower_factor, expected_lower_factor)) is false
```

## Example
```python
values = T.alloc_fragment((256,), "float32")
for i in T.Parallel(128):
    Y[i] = values[2 * i] + values[2 * i + 1]
```

## Fix
Keep the data in shared memory, which every thread can read, or use `T.reduce_sum` for a sum. The
fix allocates the buffer in shared memory. It is unsafe, as it costs memory and time.
"""

import math
from collections.abc import Iterator
from functools import partial

from irlint_checks.core.rule import Fault, Setup
from irlint_checks.evaluator.values import Const, Value, as_int
from irlint_checks.evaluator.values.symbols import ORDERINGS
from irlint_checks.python.faults import fault
from irlint_checks.tilelang.fixes.edits import as_shared
from irlint_checks.tilelang.ir.buffers import Buffer
from irlint_checks.tilelang.ir.kernel import Kernel
from irlint_checks.tilelang.ir.program import Access, Branch, Copy, Gemm, Loop, TileOperation
from irlint_checks.tilelang.ir.scalars import PARAMETER, Expr, variables_of
from irlint_checks.tilelang.passes.parallel_work import groups_of
from irlint_checks.tilelang.rule_kinds import has_threads, kernel_rule
from irlint_checks.tir.indices import Linear, linear

_LONGEST_VECTOR = 32
Problem = tuple[Access, str, str]
"""An access, what is wrong with it, and the first release on which that fails."""


@kernel_rule("tilelang/fragment-index")
def check(kernel: Kernel, setup: Setup) -> Iterator[Fault]:
    reported: set[Buffer] = set()
    for buffer in filter(_is_dynamic, kernel.buffers):
        copies = (copy for copy in kernel.all(Copy) if not copy.maybe)
        used = any(buffer in copy.buffers for copy in copies)
        if used and has_threads(kernel, setup) and setup.since("0.1.8"):
            reported.add(buffer)
            yield fault(buffer.site, f"the size of fragment {buffer.label} must be a constant")
    for access, message, since in kernel.derive(_problems):
        if access.buffer not in reported and has_threads(kernel, setup) and setup.since(since):
            reported.add(access.buffer)
            in_gemm = any(gemm.c.buffer is access.buffer for gemm in kernel.all(Gemm))
            yield fault(
                access.site,
                message,
                maybe=access.maybe,
                related=[access.buffer.site.related("it is a fragment")],
                fixes=None if in_gemm else partial(as_shared, access.buffer),
            )


def _is_dynamic(buffer: Buffer) -> bool:
    extents = (each for each in buffer.shape or () if isinstance(each, Expr))
    return buffer.is_fragment and any(extent.meaning == PARAMETER for extent in extents)


def _problems(kernel: Kernel) -> list[Problem]:
    found: list[Problem] = []
    first: dict[tuple[Loop, Buffer], Access] = {}
    for access in kernel.all(Access):
        if not access.buffer.is_fragment:
            continue
        found += _constant(access, kernel)
        if nest := access.block.nest:
            found += [*_symbolic(access), *_serial(access, kernel), *_gathered(access, kernel)]
            found += _diagonal(access, kernel)
            other = first.setdefault((nest, access.buffer), access)
            if not (other.maybe or access.maybe) and _differ(other, access):
                both = f"`{other.site.text}` and `{access.site.text}`"
                found.append(
                    (
                        access,
                        f"one `T.Parallel` loop cannot index a fragment as both {both}",
                        "0.1.6.post2",
                    )
                )
    return found


def _constant(access: Access, kernel: Kernel) -> Iterator[Problem]:
    index = next(filter(None, map(as_int, access.indices)), None)
    if index is None or index < 0 or not (access.block.nest or _is_bare_store(access, kernel)):
        return
    message = f"{access.buffer.label} is a fragment, so its only constant index is 0, not {index}"
    yield access, message, "0.1.6.post2"


def _is_bare_store(access: Access, kernel: Kernel) -> bool:
    """Whether it is a store that the compiler wraps in a parallel loop of its own."""
    blocks = list(access.block.outwards())
    if not access.value or any(
        isinstance(b, Branch) or getattr(b, "kind", "serial") != "serial" for b in blocks
    ):
        return False
    values = (access.value, *access.indices)
    plain = all(isinstance(v, Const) or (isinstance(v, Expr) and not v.vague) for v in values)
    return plain and all(as_int(i) is not None for i in access.indices) and not variables_of(values)


def _symbolic(access: Access) -> Iterator[Problem]:
    for loop, extent in _loops(access):
        if loop.kind == "parallel" and isinstance(extent, Expr):
            message = (
                "a `T.Parallel` loop whose extent is not a constant cannot index fragment "
                f"{access.buffer.label}"
            )
            yield access, message, "0.1.7"


def _serial(access: Access, kernel: Kernel) -> Iterator[Problem]:
    column, nest = access.indices[-1], access.block.nest
    loop = column.meaning if isinstance(column, Expr) else None
    if not isinstance(loop, Loop) or loop.kind != "serial" or loop.nest is not nest:
        return
    spans = min(loop.sizes or (0,)) >= 8
    if spans and any(gemm.c.buffer is access.buffer for gemm in kernel.all(Gemm)):
        message = (
            f"the columns of the gemm result {access.buffer.label} lie on several threads, so a "
            "serial loop cannot run along them"
        )
        yield access, message, "0.1.8"


def _diagonal(access: Access, kernel: Kernel) -> Iterator[Problem]:
    varying = [v for v in access.indices if isinstance(v, Expr) and v.bounds and v.bounds[1]]
    parallel = [v for v in varying if isinstance(v.meaning, Loop) and v.meaning.kind == "parallel"]
    if len(set(parallel)) == len(parallel) or not access.buffer.is_plain:
        return
    # One that is also used outside the parallel loops is whole on every thread.
    if all(each.block.nest for each in kernel.all(Access) if each.buffer is access.buffer):
        message = (
            f"one `T.Parallel` variable cannot index two axes of fragment {access.buffer.label}"
        )
        yield access, message, "0.1.8"


def _gathered(access: Access, kernel: Kernel) -> Iterator[Problem]:
    extents, threads = access.buffer.extents or (), as_int(kernel.threads[0]) or 1
    sizes = [
        size
        for axis, (index, size) in enumerate(zip(access.indices, extents, strict=False))
        if isinstance(index, Expr) and any(map(_is_parallel, index.loads))
        # The rest of the index may pick the thread, as may the axes behind it.
        if _is_loaded(index) and math.prod(extents[axis + 1 :]) % threads
    ]
    one_vector = _LONGEST_VECTOR if len(access.indices) > 1 else 1
    if max(sizes, default=0) > one_vector and _is_spread(access.buffer, kernel):
        message = (
            f"the thread that holds an element of fragment {access.buffer.label} must be known "
            "when compiling, so the index cannot come from memory"
        )
        yield access, message, "0.1.8"


def _is_loaded(index: Value) -> bool:
    """Whether it moves freely with a loaded value, which no mask or remainder bounds."""
    if not isinstance(index, Expr):
        return False
    is_free = index.op in ("+", "-", "*", "cast") and any(map(_is_loaded, index.operands))
    return index.op == "load" or is_free


def _is_parallel(access: Access) -> bool:
    return any(loop.kind == "parallel" and as_int(size) != 1 for loop, size in _loops(access))


def _is_spread(buffer: Buffer, kernel: Kernel) -> bool:
    """False if every thread may have a copy of it, or one thread whole rows."""
    group = next(each for each in kernel.derive(groups_of) if buffer in each.buffers)
    size, threads = math.prod(buffer.extents or (0,)), as_int(kernel.threads[0])
    if any(not b.is_plain or math.prod(b.extents or (0,)) != size for b in group.buffers):
        return False
    touches = ((sweep, touch) for sweep in group.sweeps for touch in sweep.touches)
    if any(t.buffer is buffer and t.axes is not None and not s.covers(t) for s, t in touches):
        return False
    operations = [op for op in kernel.operations if not set(op.buffers).isdisjoint(group.buffers)]
    loops = (loop for op in operations if isinstance(op, Access) for loop, _ in _loops(op))
    if threads == 1 or any(loop.nest and loop.kind != "parallel" for loop in loops):
        return False
    return all(sweep.free for sweep in group.sweeps) and all(
        as_int(op.threads) == threads
        and (_is_parallel(op) if isinstance(op, Access) else isinstance(op, TileOperation))
        for op in operations
    )


def _loops(access: Access) -> Iterator[tuple[Loop, Value]]:
    """The loops whose variables the indices use, each with that variable's extent."""
    for variable in variables_of(access.indices):
        if isinstance(loop := variable.meaning, Loop):
            yield loop, loop.extents[list(loop.variables).index(variable)]


def _differ(one: Access, other: Access) -> bool:
    """Unrolled loops and conditions may let the compiler simplify two indices to the same."""
    for access in (one, other):
        unrolled = any(loop.kind not in ("parallel", "serial") for loop, _ in _loops(access))
        if unrolled or _under_equality(access):
            return False
    ours, theirs = (list(map(_simplified, access.indices)) for access in (one, other))
    return None not in (*ours, *theirs) and ours != theirs


def _simplified(index: Value) -> Linear | None:
    """An index as a sum of variables, without those of loops that make one pass."""
    if (form := linear(index)) is None:
        return None
    for symbol, factor in form.factors.items():
        if symbol.op != "var" or not symbol.bounds:
            return None
        if symbol.bounds[0] == symbol.bounds[1]:
            form = form.plus(Linear({symbol: -1}, symbol.bounds[0]), factor)
    return form


def _under_equality(access: Access) -> bool:
    conditions = (b.condition for b in access.block.outwards() if isinstance(b, Branch))
    return any(isinstance(each, Expr) and each.op not in ORDERINGS for each in conditions)
