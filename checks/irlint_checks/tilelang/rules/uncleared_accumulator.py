"""A `T.gemm` adds to an accumulator that nothing has set.

## What it finds
`T.gemm` adds its product to C, and a new fragment holds whatever was in the registers. The rule
fires if the first thing that touches the fragment is a gemm without `clear_accum`.

## What the toolchain says
It compiles. Recent releases log a warning that the buffer is read before it is initialised.

## Example
```python
acc = T.alloc_fragment((64, 64), "float32")
T.gemm(a, b, acc)
```

## Fix
Call `T.clear` on it first. The fix does so after the allocation. It is unsafe, because an
accumulator that is used for several tiles must be cleared for each.
"""

from collections.abc import Iterator
from functools import partial

from irlint_checks.core.finding import Fix, Severity
from irlint_checks.core.rule import Fault, Setup
from irlint_checks.python.faults import fault
from irlint_checks.tilelang.fixes.edits import module_name
from irlint_checks.tilelang.ir.buffers import Buffer
from irlint_checks.tilelang.ir.kernel import Kernel
from irlint_checks.tilelang.ir.program import Gemm
from irlint_checks.tilelang.rule_kinds import kernel_rule


@kernel_rule("tilelang/uncleared-accumulator", Severity.WARNING)
def check(kernel: Kernel, setup: Setup) -> Iterator[Fault]:
    touched: set[Buffer] = set()
    for operation in kernel.operations if kernel.all(Gemm) else ():
        if isinstance(operation, Gemm) and operation.clear.truth() is False:
            buffer = operation.c.buffer
            if (
                buffer.is_fragment
                and buffer not in touched
                and not (buffer.tangled or operation.maybe)
            ):
                yield fault(
                    operation.c.site,
                    f"{buffer.label} is not cleared before this gemm adds to it",
                    related=[buffer.site.related("it is allocated here")],
                    fixes=partial(_clearing, buffer),
                )
        touched.update(operation.writes)


def _clearing(buffer: Buffer) -> Iterator[Fix]:
    site, prefix = buffer.site, module_name(buffer.site)
    line = site.module.source.lines[site.span.line - 1]
    if prefix and line.strip() == f"{buffer.name} = {site.text}":
        indent = line[: len(line) - len(line.lstrip())]
        edit = site.replaced_by(f"{site.text}\n{indent}{prefix}.clear({buffer.name})")
        yield Fix(f"Clear {buffer.label} first", False, (edit,))
