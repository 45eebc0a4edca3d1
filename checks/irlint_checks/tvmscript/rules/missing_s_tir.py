"""A PrimFunc with blocks that lacks `s_tir=True`.

## What it finds
From 0.25 a plain `@T.prim_func` is a low-level function, in which `T.sblock` and
`T.sblock_alloc_buffer` are not allowed. On 0.25 and 0.26 the flag on `@I.ir_module` covers the
module's functions; from 0.27 each needs its own.

## What the toolchain says
```text
TIR verifier does not support statement s_tir.SBlockRealize
SBlockRealize is not allowed in tirx=True mode
```

## Example
```python
@T.prim_func
def clear(y: T.Buffer((8,), "float32")):
    for i in range(8):
        with T.sblock("clear"):
            ...
```

## Fix
Write `@T.prim_func(s_tir=True)`. The fix is safe.
"""

import ast
from collections.abc import Iterator

from irlint_checks.core.finding import Related
from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.python.edits import has_keyword, with_argument
from irlint_checks.python.faults import fault
from irlint_checks.tvmscript.edits import offer
from irlint_checks.tvmscript.primfunc.nodes import Block, PrimFunc
from irlint_grammars.edits import TextEdit


@rule("tvmscript/missing-s-tir", PrimFunc)
def check(function: PrimFunc, setup: Setup) -> Iterator[Fault]:
    if function.s_tir is not False or function.module_s_tir is None:
        return
    blocks = function.root.below(Block) if function.verified else []
    allocates = any(buffer.origin == "sblock_alloc_buffer" for buffer in function.buffers)
    if not (blocks or allocates) or setup.before("0.25"):
        return
    if function.module_s_tir and not allocates and setup.before("0.27"):
        return
    decorator = function.decorator

    def edits() -> Iterator[TextEdit]:
        if isinstance(decorator.node, ast.expr) and not has_keyword(decorator.node, "s_tir"):
            yield with_argument(decorator.module.source, decorator.node, "s_tir=True")

    related = [Related(block.site.location, "its first block") for block in blocks[:1]]
    message = f"`{function.name}` has blocks, so it needs `s_tir=True`"
    yield fault(decorator, message, related=related, fixes=offer("Add `s_tir=True`", edits))
