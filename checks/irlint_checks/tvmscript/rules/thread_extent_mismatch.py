"""Two loops of one kernel that bind the same thread with different extents.

## What it finds
A kernel has one extent for each thread axis. TVM builds such a function without a word, gives all
the loops the extent of one of them, and so skips or overruns iterations. Separate top-level nests
are separate kernels and may differ.

## What the toolchain says
```text
All loops that are bound to `threadIdx.x` should have the same extent. However, there are two loops
with extent 128 and 64
```

## Example
```python
for b in T.thread_binding(8, thread="blockIdx.x"):
    for t in T.thread_binding(128, thread="threadIdx.x"):
        ...
    for t in T.thread_binding(64, thread="threadIdx.x"):
        ...
```

## Fix
Use one extent. Put a serial loop around the longer work, or an `if` around the shorter.
"""

from collections.abc import Iterator

from irlint_checks.core.finding import Related
from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.evaluator.values import as_int
from irlint_checks.python.faults import fault
from irlint_checks.tvmscript.primfunc.nodes import Loop
from irlint_checks.tvmscript.programs import Kernel


@rule("tvmscript/thread-extent-mismatch", Kernel)
def check(kernel: Kernel, setup: Setup) -> Iterator[Fault]:
    for launch in kernel.launches:
        first: dict[str, Loop] = {}
        for loop in launch.below(Loop):
            if loop.kind != "thread_binding" or not loop.is_launched or as_int(loop.extent) is None:
                continue
            other = first.setdefault(loop.tag, loop)
            ours, theirs = as_int(loop.extent), as_int(other.extent)
            if ours != theirs:
                message = f"`{loop.tag}` has extent {ours} here, and {theirs} elsewhere in a kernel"
                related = [Related(other.site.location, f"extent {theirs}")]
                yield fault(loop.site, message, [loop.extent, other.extent], related=related)
