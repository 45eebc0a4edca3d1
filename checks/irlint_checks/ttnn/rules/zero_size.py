"""A per-chip size has come out as 0.

## What it finds
A batch size, a number of heads or of channels, or a size in a `reshape` with -1, that is 0. It is
what `batch // chips` or `heads // chips` gives on a mesh with more chips than that.

## What the toolchain says
```text
RuntimeError: Tensor volume is not 0, but shape volume is 0
RuntimeError: Shard shape must be greater than 0 in each sharded dim, got [0, 96]
```

## Example
```python
kv_heads = 2 // mesh.get_num_devices()
ttnn.experimental.nlp_create_qkv_heads_decode(fused, num_heads=2, num_kv_heads=kv_heads)
```

## Fix
Use fewer chips, or repeat the heads or pad the batch until each chip gets one.
"""

from __future__ import annotations

from collections.abc import Iterator

from irlint_checks.core.finding import Severity
from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.evaluator.values import Const, Value, as_ints
from irlint_checks.tensors.shapes import shown, sizes_of
from irlint_checks.ttnn.explain import fault
from irlint_checks.ttnn.facts import Attention, Operation, Reshape, Window
from irlint_checks.ttnn.operators.attention import CREATE_HEADS
from irlint_checks.ttnn.operators.reshaping import asked_shape

_COUNTS = ("batch_size", "in_channels", "out_channels", "channels", "num_heads", "num_kv_heads")


@rule("ttnn/zero-size", Operation)
def check(op: Operation, setup: Setup) -> Iterator[Fault]:
    if isinstance(op, (Window, Attention)):
        for name in _COUNTS:
            if op.number(name) == 0:
                # This one gives empty keys and values, and leaves the failure to their use.
                severity = (
                    Severity.WARNING if (op.name, name) == (CREATE_HEADS, "num_kv_heads") else None
                )
                message = f"`{name}` of {op.title} is 0{_sum(op.get(name))}"
                yield fault(
                    op, message, at=op.where(name), values=[op.get(name)], severity=severity
                )
                return
    elif isinstance(op, Reshape) and {0, -1} <= set(sizes := sizes_of(asked_shape(op)) or ()):
        zero = (asked_shape(op) or ())[sizes.index(0)]
        yield fault(op, f"the new shape {shown(sizes)} has a size of 0{_sum(zero)}", values=[zero])


def _sum(value: Value | None) -> str:
    divided = isinstance(value, Const) and value.op == "//" and as_ints(value.operands)
    return f", from {divided[0]} // {divided[-1]}" if divided else ""
