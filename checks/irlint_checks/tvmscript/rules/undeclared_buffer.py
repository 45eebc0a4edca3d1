"""A `T.Buffer(...)` that is made and used in the body of a PrimFunc.

## What it finds
From 0.24 the verifier wants every buffer that is not a parameter to be declared by a statement.
`T.Buffer(...)` only describes one. TVM 0.25 lets it pass in a function without `s_tir=True`.

## What the toolchain says
```text
TIR is ill-formed: buffer flat is used at ... without a prior DeclBuffer
```

## Example
```python
flat = T.Buffer((64,), "float32", data=a.data)
```

## Fix
Use `T.decl_buffer`, which takes the same arguments. The fix is safe.
"""

import ast
from collections.abc import Iterator
from functools import partial

from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.evaluator.site import Site
from irlint_checks.python.edits import renamed
from irlint_checks.python.faults import fault
from irlint_checks.tvmscript.edits import offer
from irlint_checks.tvmscript.primfunc.nodes import PrimFunc
from irlint_grammars.edits import TextEdit


@rule("tvmscript/undeclared-buffer", PrimFunc)
def check(function: PrimFunc, setup: Setup) -> Iterator[Fault]:
    described = [buffer for buffer in function.buffers if buffer.origin == "Buffer"]
    if not (described and function.verified) or function.hidden:
        return
    used = {access.buffer for node in function.root.walk() for access in node.accesses}
    for buffer in described:
        if buffer in used and _is_checked(function, setup):
            fixes = offer("Use `T.decl_buffer`", partial(_declare, buffer.site))
            yield fault(
                buffer.site, f"{buffer.label} is used, but no statement declares it", fixes=fixes
            )


def _is_checked(function: PrimFunc, setup: Setup) -> bool:
    if setup.since("0.25") and setup.before("0.26"):
        return bool(function.s_tir)
    return setup.since("0.24")


def _declare(site: Site) -> Iterator[TextEdit]:
    if isinstance(site.node, ast.Call) and isinstance(site.node.func, ast.Attribute):
        yield renamed(site.module.source, site.node.func, "decl_buffer")
