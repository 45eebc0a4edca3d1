"""A reduction of 65,281 to 65,535 elements makes a kernel that does not compile.

## What it finds
Up to 2.15, a block of 256 threads unrolls a reduction into fewer than 256 steps, and a real loop
takes over only from 65,536 elements. Sizes in between fit neither, unless the reduction is split,
is read in vectors (an even innermost run) or runs one thread per output (a stride above 2).
`Softmax` over such a vocabulary is the likely case. The condition was read in MIGraphX's source and
never run, so this is always a warning.

## What the toolchain says
```text
static assertion failed: max_stride_iterations(n, stride) < 256
```

## Example
```onnx
net (float[4,65401] logits) => (float[4,65401] p) {
  p = Softmax<axis = -1>(logits)
}
```

## Fix
Pad the axis to 65,536, or use MIGraphX 2.16.
"""

from collections.abc import Iterator

from irlint_checks.core.finding import Severity
from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.onnx.back_ends.migraphx.reductions import limits, reduction
from irlint_checks.onnx.graph import Node

_WINDOW = range(255 * 256 + 1, 256 * 256)


@rule("migraphx/unroll-limit", Node, Severity.WARNING)
def check(node: Node, setup: Setup) -> Iterator[Fault]:
    found = reduction(node)
    if not found or found.elements not in _WINDOW:
        return
    unvectorised = found.stride == 2 or (found.stride == 1 and found.run_length % 2)
    if unvectorised and setup.before("2.16") and found.groups(setup.ask(limits)) in (None, 1):
        message = (
            f"`{node.op}` reduces {found.elements:,} elements, too many to unroll "
            f"({_WINDOW.start - 1:,}) and too few for a loop ({_WINDOW.stop:,}), "
            "so its kernel does not compile"
        )
        yield Fault(node.location, message)
