"""A block that has axes uses a loop variable from outside it.

## What it finds
The body and regions of such a block may reach the loops around it only through its axes. Axis
bindings, `T.where`, blocks with no axes and loops inside the block are fine. The verifier checks
this from 0.16.

## What the toolchain says
```text
Loop iterator var j is defined outside of any TensorIR block, but is used inside the non-opaque
current block
```

## Example
```python
vi, vj = T.axis.remap("SS", [i, j])
y[vi, vj] = x[vi, j]
```

## Fix
Use the axis. Where one is bound to just that variable, the fix is safe.
"""

import ast
from collections.abc import Iterator
from dataclasses import replace

from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.evaluator.site import Site
from irlint_checks.python.faults import doubt, fault
from irlint_checks.tvmscript.edits import offer
from irlint_checks.tvmscript.primfunc.expressions import Local, Var
from irlint_checks.tvmscript.primfunc.nodes import Block, Loop, Node, PrimFunc


@rule("tvmscript/loop-variable-in-block", PrimFunc)
def check(function: PrimFunc, setup: Setup) -> Iterator[Fault]:
    for node in function.root.walk() if function.verified else ():
        for var, site in node.uses:
            loop = var.owner if isinstance(var, Var) else None
            block = _crossed(node, loop) if loop and loop.kind != "launch_thread" else None
            if block and setup.since("0.16"):
                yield replace(_fault(var, site, block), severity=doubt(setup, "0.16"))


def _crossed(node: Node, loop: Loop) -> Block | None:
    """The innermost block with axes that lies between a loop and a use of its variable."""
    for outer in (node, *node.ancestors()):
        if outer is loop:
            break
        if isinstance(outer, Block) and outer.axes:
            return outer
    return None


def _fault(var: Var | Local, around: Site, block: Block) -> Fault:
    mentions = [n for n in ast.walk(around.node) if isinstance(n, ast.Name) and n.id == var.name]
    site = around.at(mentions[0]) if mentions and isinstance(around.node, ast.expr) else around
    axis = next((axis.name for axis in block.axes if axis.operands[0] is var), None)
    fixes = offer(
        f"Use `{axis}`", lambda: [site.replaced_by(axis)] if axis and site is not around else []
    )
    return fault(
        site,
        f"loop variable `{var.name}` is used inside a block, which may use only its axes",
        fixes=fixes,
    )
