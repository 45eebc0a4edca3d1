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
from irlint_checks.evaluator.values import UNKNOWN
from irlint_checks.tvmscript.edits import alias_of, as_let, offer, renamed
from irlint_checks.tvmscript.faults import fault
from irlint_checks.tvmscript.primfunc.buffers import TirBuffer
from irlint_checks.tvmscript.primfunc.expressions import Local
from irlint_checks.tvmscript.primfunc.nodes import Block, Node, PrimFunc
from irlint_grammars.edits import TextEdit


@rule("tvmscript/scalar-in-block", PrimFunc)
def check(function: PrimFunc, setup: Setup) -> Iterator[Fault]:
    if not function.verified:
        return
    for local in function.locals:
        block = _owner(function, local.owner) if local.mutable else None
        if block and _leaks(block, local) and setup.since("0.25"):
            message = (
                f"`{local.name}` becomes a buffer that the block's inferred regions cannot name"
            )
            yield fault(
                local.site, message, fixes=offer("Bind it with `T.let`", partial(_let, local))
            )
    for buffer in function.buffers:
        statement = buffer.origin in ("alloc_buffer", "decl_buffer") and buffer.owner
        block = _owner(function, statement) if statement else None
        if block and _leaks(block, buffer) and setup.since("0.25"):
            message = f"{buffer.label} is declared inside the block, whose regions cannot name it"
            yield fault(
                buffer.site,
                message,
                fixes=offer("Use `T.sblock_alloc_buffer`", partial(_hoist, buffer)),
            )


def _owner(function: PrimFunc, node: Node) -> Block | None:
    """The innermost block around a declaration, unless that is the root."""
    block = node if isinstance(node, Block) else next(iter(node.above(Block)), None)
    allocates = any(
        b.owner is function.root and b.origin == "sblock_alloc_buffer" for b in function.buffers
    )
    is_root = block and function.root.body == [block] and not block.axes and not allocates
    return None if is_root or (function.hidden and not (block and block.axes)) else block


def _leaks(block: Block, declared: Local | TirBuffer) -> bool:
    """Whether a region that is left to be inferred would mention it."""
    read, written = False, isinstance(declared, Local) and declared.operands[0] is not UNKNOWN
    pending = list(block.body)
    while pending:
        node = pending.pop()
        read |= any(var is declared for var, _ in node.uses)
        for access in node.accesses:
            read |= access.buffer is declared and not access.is_write
            written |= access.buffer is declared and access.is_write
        if not (isinstance(node, Block) and node.clauses.keys() & {"reads", "writes"}):
            pending += node.body
    return (read and block.reads is None) or (written and block.writes is None)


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
