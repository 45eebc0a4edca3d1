"""An index that leaves its buffer.

## What it finds
No default pass of TVM checks indices, and a negative one does not wrap round. This reports an
access only when it finds an iteration that runs and goes outside: it follows axes to their loops,
and honours `if`, `T.where`, `T.if_then_else`, `T.Select` and `and`. Under a condition that depends
on data it says nothing. A symbolic size counts only against a dimension that has the same size.

An index that overruns an inner dimension but stays inside the buffer is a warning, and so is one in
a view of another buffer.

## What the toolchain says
```text
(nothing: the kernel reads or writes other memory)
```

## Example
```python
for outer, inner in T.grid(4, 32):
    y[outer * 32 + inner] = 0.0  # `y` has 100 elements
```

## Fix
Guard the tail with `if` or `T.where`, or correct the extent.
"""

from collections.abc import Iterator, Sequence

from irlint_checks.core.finding import Severity
from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.evaluator.values import UNKNOWN, Value, as_int
from irlint_checks.evaluator.values.symbols import bounds_of
from irlint_checks.python.faults import fault
from irlint_checks.tvmscript.primfunc.buffers import shown
from irlint_checks.tvmscript.primfunc.expressions import Var
from irlint_checks.tvmscript.primfunc.iterations import SIZES, Iterations, Point
from irlint_checks.tvmscript.primfunc.nodes import Access, PrimFunc
from irlint_checks.tvmscript.primfunc.ranges import Resolver, value_at, variables


@rule("tvmscript/out-of-bounds", PrimFunc)
def check(function: PrimFunc, setup: Setup) -> Iterator[Fault]:
    if function.jumps:
        return
    resolve = Resolver()
    for node in function.root.walk():
        for access in node.accesses:
            shape = [resolve(extent) for extent in access.buffer.shape or ()]
            indices = [resolve(index) for index in access.indices]
            for axis in range(len(shape) if len(shape) == len(indices) else 0):
                if _is_inside(indices[axis], shape[axis], resolve):
                    continue
                iterations = Iterations(node, resolve, access.guards)
                if points := _witnesses(iterations, indices[axis], shape[axis], indices):
                    yield _fault(access, axis, indices, shape, points)
                    break


def _is_inside(index: Value, extent: Value, resolve: Resolver) -> bool:
    """The quick answer for most indices. What is unknown counts as inside."""
    if UNKNOWN in (index, extent):
        return True
    loop = index.owner if isinstance(index, Var) else None
    if loop and as_int(loop.start) == 0 and resolve(loop.extent) is extent:
        return True
    bounds, count = bounds_of(index), as_int(extent)
    return bool(bounds and count and bounds[0] >= 0 and bounds[1] < count)


def _witnesses(
    iterations: Iterations, index: Value, extent: Value, others: Sequence[Value]
) -> list[Point]:
    """Iterations that go outside. With a symbolic size, there must be some at every size tried."""
    sizes = {*iterations.sizes(index), *iterations.guard_sizes}
    if sizes and (len(sizes) > 1 or set(variables((extent,))) != sizes):
        return []
    found: list[Point] = []
    for size in SIZES:
        known: Point = dict.fromkeys(variables((extent,)), size)
        if (count := value_at(extent, known)) is None:
            return []
        points = [
            *iterations.corners((index,), size),
            *iterations.reaching(index, count, size),
            *iterations.reaching(index, -1, size),
        ]
        found = [
            p | known
            for p in points
            if (value := value_at(index, p | known)) is not None and not 0 <= value < count
        ]
        if not found:
            return []
    return found


def _fault(
    access: Access,
    axis: int,
    indices: Sequence[Value],
    shape: Sequence[Value],
    points: Sequence[Point],
) -> Fault:
    buffer = access.buffer
    escaping = [point for point in points if _leaves(indices, shape, point)]
    point = (escaping or points)[0]
    value, count = value_at(indices[axis], point) or 0, value_at(shape[axis], point) or 0
    extent = (buffer.shape or ())[axis]
    symbolic = as_int(shape[axis]) is None
    reached = (
        str(value)
        if value < 0 or not symbolic
        else f"{shown(extent)} + {value - count}".removesuffix(" + 0")
    )
    where = f"dimension {axis} of {buffer.label}" if len(shape) > 1 else buffer.label
    verb = "writes" if access.is_write else "reads"
    message = f"this {verb} index {reached}, but {where} has {shown(extent)} elements"
    owns_memory = (
        buffer.origin in ("parameter", "alloc_buffer", "sblock_alloc_buffer") and not buffer.layout
    )
    limits = [var.owner.extent for var in variables((indices[axis],)) if var.owner]
    severity = None if escaping and owns_memory else Severity.WARNING
    return fault(access.site, message, [extent, indices[axis], *limits], severity=severity)


def _leaves(indices: Sequence[Value], shape: Sequence[Value], point: Point) -> bool:
    """Whether the address is outside the buffer as a whole."""
    sizes = dict.fromkeys(variables(shape), SIZES[-1]) | point
    address, total = 0, 1
    for index, extent in zip(indices, shape, strict=True):
        position, count = value_at(index, sizes), value_at(extent, sizes)
        if position is None or count is None:
            return False
        address, total = address * count + position, total * count
    return not 0 <= address < total
