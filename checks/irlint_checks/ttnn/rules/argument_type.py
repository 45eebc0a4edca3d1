"""An argument has a type that the function does not take.

## What it finds
By the signatures of each wheel from 0.59 on: a tuple for a `MeshShape`, a torch dtype or tensor for
ttnn's, a string for an activation or a member of an enumeration, a float for an integer, `None`
among a composer's dims, a mapper for a composer, a device for its `arch()`, and a slice of a
tensor's `shape`. Only types that are known not to be converted count. The same holds for what is
assigned to a `Conv2dConfig`'s attributes. Also `-x` and `x ** n`, which ttnn's tensors do not
define.

## What the toolchain says
```text
TypeError: __init__(): incompatible function arguments. The following argument types are supported
```

## Example
```python
ttnn.open_mesh_device((1, 2))
```

## Fix
Pass the type that the message names. There are safe fixes for a mesh shape, a dtype and a sliced
shape.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import partial

from irlint_checks.core.finding import Fix
from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.evaluator.site import Site
from irlint_checks.evaluator.values import Value
from irlint_checks.evaluator.values.containers import Slice, Tuple
from irlint_checks.python.sharing.origins import is_written_as
from irlint_checks.tensors.torch.tensor import TorchDType
from irlint_checks.ttnn import api
from irlint_checks.ttnn.binding import positional_site
from irlint_checks.ttnn.edits import spelling
from irlint_checks.ttnn.explain import fault
from irlint_checks.ttnn.facts import Operation
from irlint_checks.ttnn.signatures import Mismatch
from irlint_checks.ttnn.values.constants import find_member

_INSTEAD = {"Tensor.__neg__": "neg", "Tensor.__pow__": "pow"}


@rule("ttnn/argument-type", Operation)
def check(op: Operation, setup: Setup) -> Iterator[Fault]:
    if function := _INSTEAD.get(op.name):
        yield fault(op, f"a ttnn tensor has no such operator; use `ttnn.{function}`")
    for found, failing in op.mismatches.items():
        if found.of_type and (severity := api.RELEASES.severity(failing, setup)):
            if isinstance(found.argument, int):
                value, at = op.call.args[found.argument], positional_site(op.call, found.argument)
            else:
                value, at = op.call.keywords[str(found.argument)], op.where(str(found.argument))
            title = "a tensor's `shape`" if op.name == "Shape.__getitem__" else op.title
            fixes = partial(_fixes, op, found, value, at)
            yield fault(
                op, f"{title} {found.text}", at=at, values=[value], severity=severity, fixes=fixes
            )


def _fixes(op: Operation, found: Mismatch, value: Value, at: Site) -> Iterator[Fix]:
    if at is op.site:
        return
    if isinstance(value, Slice):
        shape = positional_site(op.call, 0)
        yield Fix("Make it a tuple first", True, (shape.replaced_by(f"tuple({shape.text})"),))
    elif isinstance(value, Tuple) and "MeshShape" in found.wanted:
        name, imports = spelling(at, "MeshShape")
        edits = (*imports, at.replaced_by(f"{name}({at.text})"))
        yield Fix("Make it a `MeshShape`", is_written_as(at, ast.Tuple), edits)
    elif isinstance(value, TorchDType) and find_member(value.name):
        name, imports = spelling(at, value.name)
        # A variable may hold another dtype on another run.
        yield Fix(f"Use `{name}`", at.text.endswith(value.name), (*imports, at.replaced_by(name)))
