"""A buffer whose storage scope does not exist, or does not fit where it is used.

## What it finds
- A scope that starts with none of `global`, `shared`, `local`, `warp`, `texture` or the names of
  the matrix units.
- On CUDA, a `global` buffer that is allocated inside a kernel. That is the default scope, and TVM
  moves a block's buffer to the innermost loop around its uses, so it also happens when a schedule
  puts a producer and its consumer into one kernel.
- A `shared` or `local` buffer that one kernel writes and another reads. TVM builds it, but the
  memory does not outlive a kernel. This one is a warning.

## What the toolchain says
```text
unknown storage scope register
Cannot allocate global memory when targeting CUDA. You must pass all global arrays as input instead
```

## Example
```python
sch.reverse_compute_at(bias, tx)  # the matmul's buffer is still global
```

## Fix
Use `local` for registers and `shared` for a block's memory, with `scope=` or `sch.set_scope`. Move
a cache into its consumer's kernel with `compute_at`.
"""

from collections.abc import Iterator

from irlint_checks.core.finding import Severity
from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.python.faults import fault
from irlint_checks.tvmscript.primfunc.buffers import TirBuffer
from irlint_checks.tvmscript.primfunc.nodes import Loop, Node
from irlint_checks.tvmscript.programs import Kernel

_PREFIXES = (
    "global",
    "shared",
    "warp",
    "local",
    "wmma.",
    "texture",
    "amx.",
    "m16n8k8.",
    "metal.",
    "trn.",
    "tmem",
)


@rule("tvmscript/storage-scope", Kernel)
def check(kernel: Kernel, setup: Setup) -> Iterator[Fault]:
    for buffer, nodes in _users(kernel).items():
        scope = buffer.scope
        if scope and buffer.scope_value and not scope.startswith(_PREFIXES):
            yield fault(buffer.site, f"`{scope}` is not a storage scope", [buffer.scope_value])
        if (
            not (kernel.launches and buffer.origin.endswith("alloc_buffer"))
            or kernel.function.blurred
        ):
            continue
        launches = {_launch_of(node) for node in nodes}
        if scope in ("shared", "local") and len(launches - {None}) > 1:
            message = f"{buffer.label} is {scope}, so it does not last from one kernel to the next"
            yield fault(buffer.site, message, severity=Severity.WARNING)
        elif (
            scope == "global"
            and _is_in_kernel(buffer, launches)
            and setup.selection.targets
            and setup.target.family == "cuda"
        ):
            message = (
                f"{buffer.label} is global, but lives inside a kernel: make it local or shared"
            )
            yield fault(buffer.site, message)


def _users(kernel: Kernel) -> dict[TirBuffer, list[Node]]:
    """The statements that touch each buffer that is read. TVM removes the others."""
    accesses = [(node, access) for node in kernel.root.walk() for access in node.accesses]
    users: dict[TirBuffer, list[Node]] = {a.buffer: [] for _, a in accesses if not a.is_write}
    for node, access in accesses:
        users.get(access.buffer, []).append(node)
    return users


def _launch_of(node: Node) -> Loop | None:
    around = [
        each for each in (node, *node.ancestors()) if isinstance(each, Loop) and each.is_launched
    ]
    return around[-1] if around else None


def _is_in_kernel(buffer: TirBuffer, launches: set[Loop | None]) -> bool:
    if buffer.origin == "alloc_buffer":
        return bool(buffer.owner and _launch_of(buffer.owner))
    return len(launches) == 1 and all(each and each.kind == "thread_binding" for each in launches)
