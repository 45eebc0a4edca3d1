"""A large sum is split into one group, which gains nothing and trips an assertion.

## What it finds
From 2.12 on, MIGraphX splits a float or float16 sum of many elements into groups that run in
parallel. It divides only the innermost run of neighbouring reduced axes, only by 2, 3, 5, 7 and 11,
and only while that run is longer than a floor. If that leaves one group, a release build runs the
sum unsplit, with atomic additions, and a build with assertions (`migraphx=2.15.0+debug`) aborts.

| MIGraphX | ROCm | Splits from | Floor |
|---|---|---|---|
| 2.12 to 2.14 | 6.4 to 7.1 | 32,768 elements | 1,024 |
| 2.15 | 7.2 | 65,536 | 8,192 |
| 2.16 | after 7.2 | 65,280 | 1 |

Sums come from the `Reduce` operators other than max, min and product, from average pools over the
whole input, norms, `Einsum` and the losses. A transpose or a fusion next to the node can change the
outcome. The condition was read in MIGraphX's source and never run, so this is always a warning.

## What the toolchain says
```text
split_reduce.cpp: Assertion `n != 1' failed.
```

## Example
```onnx
net (float[14400,32,20,16] x) => (float[1,32,1,16] y) {
  y = ReduceMean<axes = [0, 2]>(x)
}
```

## Fix
Reduce the innermost axis first and the others second, or pad a single long axis with zeros. Results
differ only by rounding, so both fixes are safe, unless they round in float16 or rest on sizes from
`--input-shape`.
"""

from collections.abc import Iterator
from functools import partial

from irlint_checks.core.finding import Severity
from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.core.wording import by, listing
from irlint_checks.onnx.back_ends.migraphx.reductions import PRIMES, limits, reduction
from irlint_checks.onnx.back_ends.migraphx.rewrites import smaller_sums
from irlint_checks.onnx.fixes.rewrite import rewriting
from irlint_checks.onnx.graph import Node

_LOWEST_THRESHOLD = 32768


@rule("migraphx/single-split-group", Node, Severity.WARNING)
def check(node: Node, setup: Setup) -> Iterator[Fault]:
    found = reduction(node)
    if not found or found.elements < _LOWEST_THRESHOLD:
        return
    row = setup.ask(limits)
    if not row or found.groups(row) != 1:
        return
    factors = [found.sizes[axis] for axis in found.axes]
    count = f"{by(factors)} = {found.elements:,}" if len(factors) > 1 else f"{found.elements:,}"
    if found.run_length <= row.floor:
        cause = f"is not above {row.floor:,}"
    else:
        cause = f"has no factor of {listing(PRIMES, 'or')}"
    outcome = "fails an assertion" if setup.debug else "gains no parallelism"
    message = (
        f"`{node.op}` sums {count} elements and is split (from {row.threshold:,}), but its "
        f"innermost run of {found.run_length:,} {cause}; that leaves 1 group, which {outcome}"
    )
    yield Fault(node.location, message, fixes=rewriting(node, partial(smaller_sums, row)))
