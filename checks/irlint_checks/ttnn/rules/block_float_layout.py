"""A bfloat8_b or bfloat4_b tensor is asked for in row-major layout.

## What it finds
Block floats exist only in tiles. An explicit `ROW_MAJOR_LAYOUT` fails on every release, and so does
`as_tensor` with no layout. `from_torch` with no layout fails up to ttnn 0.62 and makes tiles from
0.65. `typecast` of a row-major tensor on a device fails too.

## What the toolchain says
```text
RuntimeError: Layout must be Layout::TILE for bfloat8_b or bfloat4_b!
RuntimeError: Only TILE layout is supported for BFLOAT8_B dtype!
```

## Example
```python
ttnn.from_torch(torch.rand(64, 64), dtype=ttnn.bfloat8_b, layout=ttnn.ROW_MAJOR_LAYOUT)
```

## Fix
Ask for `TILE_LAYOUT`. The fix is safe where the call names its dtype and nothing else decides the
layout.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import partial

from irlint_checks.core.finding import Fix
from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.evaluator.values import Const
from irlint_checks.ttnn.edits import spelling, with_keyword
from irlint_checks.ttnn.explain import decided, fault
from irlint_checks.ttnn.facts import Creation, Operation
from irlint_checks.ttnn.values.constants import BLOCK_FLOATS, ROW_MAJOR, member_name
from irlint_checks.ttnn.values.tensor import DEVICE


@rule("ttnn/block-float-layout", Operation)
def check(op: Operation, setup: Setup) -> Iterator[Fault]:
    if not isinstance(op, Creation) and op.name != "typecast":
        return
    asked, layout = op.get("output_dtype", "dtype"), op.get("layout")
    dtype = member_name(asked, "DataType")
    if dtype is None or dtype not in BLOCK_FLOATS:
        return
    if op.name == "typecast":
        tensor = op.tensor()
        if (tensor.place.name, tensor.layout.name) == (DEVICE, ROW_MAJOR):
            related = decided(tensor.layout, "it becomes row-major here")
            yield fault(
                op, f"{dtype.lower()} needs tiles, but the tensor is row-major", related=related
            )
        return
    if layout or op.name == "as_tensor":
        fails = member_name(layout, "Layout") == ROW_MAJOR or (
            not layout and "layout" not in op.arguments
        )
    else:
        fails = op.name == "from_torch" and setup.before("0.63.0")
    if fails:
        how = "is row-major" if layout else "defaults to row-major"
        message = f"{dtype.lower()} needs tiles, but the layout {how}"
        yield fault(op, message, values=(asked, layout), fixes=partial(_fixes, op))


def _fixes(op: Operation) -> Iterator[Fix]:
    layout = op.get("layout")
    written = layout.site if isinstance(layout, Const) else None
    if written and not isinstance(written.node, ast.Attribute):
        written = None
    name, imports = spelling(written or op.site, "TILE_LAYOUT")
    edit = written.replaced_by(name) if written else with_keyword(op.call, "layout", name)
    local = written in (None, op.where("layout")) and isinstance(
        op.where("dtype").node, ast.Attribute
    )
    if edit:
        yield Fix("Use `TILE_LAYOUT`", local, (*imports, edit))
