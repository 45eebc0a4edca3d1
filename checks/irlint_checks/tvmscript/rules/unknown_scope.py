"""A storage scope that TVM does not know.

## What it finds
A buffer that is used, and whose scope starts with none of `global`, `shared`, `local`, `warp`,
`texture` or the names of the matrix units.

## What the toolchain says
```text
unknown storage scope register
```

## Example
```python
acc = T.sblock_alloc_buffer((4,), "float32", scope="register")
```

## Fix
Use `local` for registers and `shared` for a block's memory.
"""

from collections.abc import Iterator

from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.tvmscript.faults import fault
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


@rule("tvmscript/unknown-scope", Kernel)
def check(kernel: Kernel, setup: Setup) -> Iterator[Fault]:
    used = dict.fromkeys(
        a.buffer for node in kernel.root.walk() for a in node.accesses if not a.is_write
    )
    for buffer in used:
        if buffer.scope and buffer.scope_value and not buffer.scope.startswith(_PREFIXES):
            yield fault(buffer.site, f"`{buffer.scope}` is not a storage scope", buffer.scope_value)
