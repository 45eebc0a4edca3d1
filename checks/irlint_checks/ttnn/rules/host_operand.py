"""An operation that runs on a device is given a tensor on the host.

## What it finds
A tensor that was made with no `device=`, or whose `to_device` result was dropped, reaches an
operation that was measured to refuse it. Several crash the process. `reshape`, `to_layout`,
`typecast`, `pad`, indexing and a convolution's operands are fine on the host.

## What the toolchain says
```text
RuntimeError: Operand to matmul must be on device
RuntimeError: Device Operations expect tensor with Device storage in inputs
```

## Example
```python
x = ttnn.from_torch(torch.rand(32, 32), layout=ttnn.TILE_LAYOUT)
ttnn.relu(x)
```

## Fix
Pass `device=` where the tensor is made, or keep the result of `to_device`. If another operand is on
a device, a safe fix copies the tensor there.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from irlint_checks.core.finding import Fix, Severity
from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.ttnn.edits import is_plain, spelling
from irlint_checks.ttnn.explain import decided, fault, named
from irlint_checks.ttnn.facts import Collective, Operand, Operation
from irlint_checks.ttnn.operators.results import may_do_nothing
from irlint_checks.ttnn.support import refusal, severity_of
from irlint_checks.ttnn.values.tensor import DEVICE, HOST


@rule("ttnn/host-operand", Operation)
def check(op: Operation, setup: Setup) -> Iterator[Fault]:
    for operand in op.operands:
        place = operand.tensor.place
        if place.name != HOST:
            continue
        always = isinstance(op, Collective) or op.name == "to_memory_config"
        severity = (
            Severity.ERROR
            if always
            else severity_of(refusal(op.name, operand.parameter, HOST), setup)
        )
        if severity and not _may_pass(op):
            yield fault(
                op,
                f"{op.title} runs on a device, but {named(operand)} is on the host",
                at=operand.site,
                related=decided(place, "it is left on the host here"),
                severity=severity,
                fixes=partial(_fixes, op, operand),
            )
            return


def _may_pass(op: Operation) -> bool:
    """A call with nothing to do hands back its operand, wherever that is."""
    if op.name == "mesh_partition":
        return True
    return op.made.shape is not None and may_do_nothing(op, op.made.shape)


def _fixes(op: Operation, operand: Operand) -> Iterator[Fix]:
    for other in op.operands:
        if (
            other.tensor.place.name == DEVICE
            and is_plain(other.site)
            and operand.site is not op.site
        ):
            name, imports = spelling(op.site, "to_device")
            edit = operand.site.replaced_by(
                f"{name}({operand.site.text}, {other.site.text}.device())"
            )
            yield Fix(f"Copy it to the device of `{other.site.text}`", True, (*imports, edit))
            return
