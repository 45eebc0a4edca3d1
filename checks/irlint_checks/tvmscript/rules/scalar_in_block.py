"""A variable or buffer that is declared in a block whose regions are inferred.

## What it finds
From 0.25, `y = value` makes a buffer of one element. Inside a `T.sblock`, the inferred reads and
writes then mention a buffer that does not exist outside the block. `T.alloc_buffer` and
`T.decl_buffer` there fail in the same way. A block that states both `T.reads` and `T.writes` is
fine, and so is the function's root block.

## What the toolchain says
```text
TIR is ill-formed: buffer gate is used at ... without a prior DeclBuffer
```

## Example
```python
with T.sblock("silu"):
    v = T.axis.spatial(8, i)
    gate = T.sigmoid(x[v])
    y[v] = x[v] * gate
```

## Fix
Write `gate: T.let = ...` for a value that is not assigned again, and `T.sblock_alloc_buffer` for a
buffer. Both fixes are safe.
"""

import ast
from collections.abc import Iterator
from functools import partial

from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.python.edits import renamed
from irlint_checks.python.faults import fault
from irlint_checks.tvmscript.edits import alias_of, as_let, offer
from irlint_checks.tvmscript.primfunc.buffers import TirBuffer
from irlint_checks.tvmscript.primfunc.expressions import Local
from irlint_checks.tvmscript.primfunc.inferred import leaks
from irlint_checks.tvmscript.primfunc.nodes import PrimFunc
from irlint_grammars.edits import TextEdit


@rule("tvmscript/scalar-in-block", PrimFunc)
def check(function: PrimFunc, setup: Setup) -> Iterator[Fault]:
    if not function.verified:
        return
    for local in function.locals:
        if local.mutable and leaks(function, local) and setup.since("0.25"):
            message = (
                f"`{local.name}` becomes a buffer that the block's inferred regions cannot name"
            )
            yield fault(
                local.site, message, fixes=offer("Bind it with `T.let`", partial(_let, local))
            )
    for buffer in function.buffers:
        is_statement = buffer.origin in ("alloc_buffer", "decl_buffer")
        if is_statement and leaks(function, buffer) and setup.since("0.25"):
            message = f"{buffer.label} is declared inside the block, whose regions cannot name it"
            yield fault(
                buffer.site,
                message,
                fixes=offer("Use `T.sblock_alloc_buffer`", partial(_hoist, buffer)),
            )


def _let(local: Local) -> Iterator[TextEdit]:
    if t := alias_of(local.site, "T"):
        yield from (
            as_let(local.site.module.source, local.statement.node, t)
            if not local.reassigned
            else ()
        )


def _hoist(buffer: TirBuffer) -> Iterator[TextEdit]:
    callee = getattr(buffer.site.node, "func", None)
    if isinstance(callee, ast.Attribute) and callee.attr == "alloc_buffer":
        yield renamed(buffer.site.module.source, callee, "sblock_alloc_buffer")
