"""Code that touches a GPU's memory outside every kernel.

## What it finds
When the target is a GPU, a load or store of a parameter that lies under no `blockIdx` or
`threadIdx` loop runs on the host. `T.parallel` and `vthread` do not count. Up to 0.25 the build
fails; 0.26 and 0.27 build it, and the host then follows a device pointer.

The rule looks at a function as its schedule leaves it, and skips one that is handed to a pass or is
part of a Relax module. If the file neither builds the function nor binds any of it, this is a
warning, since it may be scheduled elsewhere.

## What the toolchain says
```text
Variable `y` is directly accessed by host memory (it is not contained in a thread environment or in
the function arguments.
Did you forget to bind?
```

## Example
```python
y[0] = 0.0
for t in T.thread_binding(256, thread="threadIdx.x"):
    y[t + 1] = x[t]
```

## Fix
Bind the loop with `T.thread_binding` or `sch.bind`, move the block under a bound loop, or apply
dlight's default schedules.
"""

from collections.abc import Iterator, Sequence

from irlint_checks.core.finding import Severity
from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.python.faults import fault
from irlint_checks.tvmscript.primfunc.nodes import Access, Block, Loop, Node
from irlint_checks.tvmscript.programs import Kernel


@rule("tvmscript/missing-thread-binding", Kernel)
def check(kernel: Kernel, setup: Setup) -> Iterator[Fault]:
    function = kernel.function
    on_host = any(key.endswith("is_host_func") for key in function.attributes)
    if not setup.selection.targets or kernel.has_pipeline or function.hidden or on_host:
        return
    if any(loop.thread and not _is_virtual(loop) and not loop.is_launched for loop in kernel.loops):
        return
    if setup.target.family == "cpu" or function.entries or function.ids:
        return
    is_final = kernel.is_built or kernel.launches or function.target
    for top in _top_level(kernel.root):
        if access := next(_unbound(top), None):
            done = f"{access.buffer.label} is {'written' if access.is_write else 'read'}"
            message = f"{done} outside every `blockIdx` and `threadIdx` loop, so by the host,"
            yield fault(access.site, message, severity=None if is_final else Severity.WARNING)


def _is_virtual(loop: Loop) -> bool:
    return loop.tag.startswith("vthread")


def _top_level(root: Node) -> Sequence[Node]:
    """The nests of a function, each of which gets one finding at most."""
    return (
        root.body[0].body if len(root.body) == 1 and isinstance(root.body[0], Block) else root.body
    )


def _unbound(node: Node) -> Iterator[Access]:
    if not (isinstance(node, Loop) and node.is_launched):
        yield from (
            access for access in reversed(node.accesses) if access.buffer.origin == "parameter"
        )
        for child in node.body:
            yield from _unbound(child)
