"""A call's arguments do not fit the function's signature in this release.

## What it finds
A keyword that the function does not have, a missing argument, or a keyword-only argument given by
position, by the signatures of each wheel from 0.59 on. Also `as_tensor` with a `device` but no
`memory_config`.

## What the toolchain says
```text
TypeError: ttnn.reduce_scatter(): incompatible function arguments.
RuntimeError: memory_config must be specified when device is specified
```

## Example
```python
ttnn.reduce_scatter(x, dim=3, math_op=ttnn.ReduceType.Sum)
```

## Fix
Delete an argument that the function no longer has, name one that must be named, or add the missing
one. Deleting is unsafe, since the argument may have mattered.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import partial

from irlint_checks.core.finding import Fix
from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.evaluator.site import Site
from irlint_checks.evaluator.values import Const
from irlint_checks.python.edits import without_keyword
from irlint_checks.ttnn import api
from irlint_checks.ttnn.binding import positional_site
from irlint_checks.ttnn.edits import spelling, with_keyword
from irlint_checks.ttnn.facts import Operation
from irlint_checks.ttnn.signatures import Mismatch
from irlint_checks.ttnn.values.constants import Member
from irlint_checks.ttnn.values.tensor import Tensor


@rule("ttnn/call-arguments", Operation)
def check(op: Operation, setup: Setup) -> Iterator[Fault]:
    if op.name == "as_tensor" and op.devices and not op.get("memory_config"):
        message = "`as_tensor` needs a `memory_config` when it is given a device"
        yield Fault(op.site.location, message, fixes=partial(_in_dram, op))
    for found, failing in op.mismatches.items():
        if found.of_type or not (severity := api.RELEASES.severity(failing, setup)):
            continue
        # A release after the newest may have gained the parameter.
        if not (found.surplus and setup.stands_in):
            at = op.site
            if isinstance(found.argument, int):
                at = positional_site(op.call, found.argument)
            elif found.argument:
                at = op.where(found.argument)
            fixes = partial(_fixes, op, found, at)
            yield Fault(at.location, f"{op.title} {found.text}", severity=severity, fixes=fixes)


def _in_dram(op: Operation) -> Iterator[Fix]:
    name, imports = spelling(op.site, "DRAM_MEMORY_CONFIG")
    if edit := with_keyword(op.call, "memory_config", name):
        yield Fix("Put it in DRAM", True, (*imports, edit))


def _fixes(op: Operation, found: Mismatch, at: Site) -> Iterator[Fix]:
    argument = found.argument
    if isinstance(argument, str) and found.surplus:
        source, node = op.site.module.source, op.site.node
        if isinstance(node, ast.Call) and not op.site.module.in_comment(node):
            for keyword in (each for each in node.keywords if each.arg == argument):
                yield Fix(f"Delete `{argument}`", False, (without_keyword(source, node, keyword),))
    elif argument == len(op.call.args) - 1 and at is not op.site:
        value = op.call.args[-1]
        kind = (
            value.value.kind
            if isinstance(value, Const) and isinstance(value.value, Member)
            else "Tensor"
            if isinstance(value, Tensor)
            else None
        )
        overload = api.overloads(op.name)[0]
        names = [
            n
            for n, each in overload.parameters.items()
            if kind in each.kinds and n not in overload.positional
        ]
        for name in names[:1]:
            yield Fix(f"Pass it as `{name}`", False, (at.replaced_by(f"{name}={at.text}"),))
