"""A device, or a tensor on it, is used after the device was closed.

## What it finds
An operation, upload or read-back after `close_device` or `close_mesh_device`, or after the `with`
block of `manage_device` or `create_mesh_device`. Copies on the host stay usable, and closing twice
is fine.

## What the toolchain says
```text
RuntimeError: cq_id 0 is out of range
```

## Example
```python
with ttnn.manage_device(device_id=0) as device:
    x = ttnn.ones([32, 32], device=device)
ttnn.to_torch(x)
```

## Fix
Read results back before closing the device.
"""

from __future__ import annotations

from collections.abc import Iterator

from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.ttnn.explain import named
from irlint_checks.ttnn.facts import Collective, Creation, Operation, Readback, Window
from irlint_checks.ttnn.operators.results import may_do_nothing
from irlint_checks.ttnn.support import support

_DOWNLOADS = ("from_device", "Tensor.cpu")
_UPLOADS = ("to_device", "Tensor.to")


@rule("ttnn/use-after-close", Operation)
def check(op: Operation, setup: Setup) -> Iterator[Fault]:
    uses = []
    runs = support(op.name).fresh and not may_do_nothing(op, op.made.shape)
    if runs or isinstance(op, (Readback, Collective, Window)) or op.name in _DOWNLOADS:
        uses += [(f"the device of {named(each)}", each.site, each.closed) for each in op.operands]
    if (isinstance(op, Creation) and op.name != "empty") or op.name in _UPLOADS:
        uses += [("its device", site, closed) for _, site, closed in op.devices]
    for what, site, closed in uses:
        if closed:
            related = closed.related("it is closed here", op.trail.calls)
            yield Fault(site.location, f"{op.title} runs after {what} was closed", related=related)
            return
