"""The tensors of a convolution or pooling do not fit what the call says of them.

## What it finds
- A weight or bias whose rank is not 4, or a host bias that is not `out_channels` wide.
- A kernel larger than the padded input, or pooling padded by more than half its kernel.
- An input with another number of pixels or channels than stated, as with NCHW order or the whole
  batch in place of each chip's. It is an error for a 1 x 1 convolution's channels, and from ttnn
  0.72 for an input on the host or in DRAM that cannot take the stated shape. Otherwise ttnn often
  computes on the wrong data, which is a warning.
- As a warning, a host weight that is not `[out_channels, in_channels / groups, *kernel_size]`.

## What the toolchain says
```text
RuntimeError: ShapeBase[] index out of range. 3 not in [-4, 1)
RuntimeError: Bias must have the same length as output channels
RuntimeError: MeshBuffer must be large enough to hold the tensor.
```

## Example
```python
bias = ttnn.from_torch(torch.rand(32), dtype=ttnn.bfloat16)
ttnn.conv2d(input_tensor=x, weight_tensor=weight, bias_tensor=bias, out_channels=32, **options)
```

## Fix
Reshape the bias to `[1, 1, 1, out_channels]`, permute the input to NHWC, and state the batch of one
chip.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

from irlint_checks.core.finding import Severity
from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.core.wording import by
from irlint_checks.evaluator.values import as_ints
from irlint_checks.tensors.shapes import differ, shown
from irlint_checks.ttnn.explain import decided, fault, sized
from irlint_checks.ttnn.facts import Window
from irlint_checks.ttnn.operators.layers import (
    TRANSPOSED,
    is_product,
    output_size,
    pair,
    slides,
    stated_input,
)
from irlint_checks.ttnn.support import severity_since
from irlint_checks.ttnn.values.constants import ROW_MAJOR, padded
from irlint_checks.ttnn.values.memory import DRAM
from irlint_checks.ttnn.values.options import option
from irlint_checks.ttnn.values.tensor import HOST


@rule("ttnn/conv-shape", Window)
def check(op: Window, setup: Setup) -> Iterator[Fault]:
    yield from _window(op)
    yield from _input(op, setup)
    if op.name == "conv2d":
        yield from _weights(op)


def _window(op: Window) -> Iterator[Fault]:
    kernel, padding = pair(op, "kernel_size"), pair(op, "padding")
    if op.name == TRANSPOSED:
        return
    if kernel and any(size is not None and size < 1 for size in output_size(op)):
        size = by(as_ints(stated_input(op)[1:3]) or ())
        yield fault(
            op, f"a {by(kernel)} kernel does not fit a {size} input", at=op.where("kernel_size")
        )
    elif op.name != "conv2d" and kernel and padding:
        pairs = zip(padding, kernel, strict=False) if len(padding) == 2 else ()
        if any(pad > size // 2 for pad, size in pairs):
            message = f"a padding of {by(padding)} is more than half the {by(kernel)} kernel"
            yield fault(op, message, at=op.where("padding"))


def _input(op: Window, setup: Setup) -> Iterator[Fault]:
    tensor, values = op.tensor("input_tensor"), stated_input(op)
    sizes, stated = as_ints(tensor.shape), as_ints(values)
    if not sizes or len(sizes) != 4 or not stated or 0 in stated:
        return
    # Channels are often padded, and so are the rows of a tiled tensor.
    rows, wanted = math.prod(sizes[:-1]), math.prod(stated[:-1])
    odd = rows not in (wanted, padded(wanted)) or not stated[-1] <= sizes[-1] <= padded(stated[-1])
    if severity := _refusal(op, sizes, stated, setup) or (Severity.WARNING if odd else None):
        message = f"the input is {sized(tensor)}, but the call says {shown(stated)}, as NHWC"
        yield fault(op, message, tensors=[tensor], values=values, severity=severity)


def _refusal(
    op: Window, sizes: Sequence[int], stated: Sequence[int], setup: Setup
) -> Severity | None:
    tensor = op.tensor("input_tensor")
    if is_product(op):
        plain = not option(op, "conv_config", "shard_layout") and not op.get("slice_config")
        return Severity.ERROR if plain and padded(sizes[-1]) != padded(stated[-1]) else None
    outside_l1 = tensor.place.name == HOST or (tensor.place.name and tensor.memory is DRAM)
    if op.name != "conv2d" or not outside_l1 or not slides(op) or op.get("slice_config"):
        return None
    if sizes[-1] == stated[-1]:
        height = sizes[-2] if tensor.layout.name == ROW_MAJOR else padded(sizes[-2])
        fails = math.prod(stated[:-1]) > math.prod(sizes[:-2]) * height
    else:
        fails = math.prod(sizes) != math.prod(stated)
    return severity_since("0.72.0", setup) if fails else None


def _weights(op: Window) -> Iterator[Fault]:
    outputs, kernel = op.number("out_channels"), pair(op, "kernel_size") or (None, None)
    inputs, groups = op.number("in_channels"), op.number("groups") if op.get("groups") else 1
    wanted = {
        "weight": (outputs, inputs // groups if inputs and groups else None, *kernel),
        "bias": (1, 1, 1, outputs),
    }
    for name, shape in wanted.items():
        tensor = op.tensor(f"{name}_tensor")
        if (sizes := tensor.sizes) is None:
            continue
        # On a device they may have been prepared, which gives them another shape.
        raw = tensor.place.name == HOST
        if len(sizes) < 4 or (raw and any(map(differ, sizes, shape))):
            sure = len(sizes) < 4 or (
                name == "bias" and differ(padded(sizes[-1] or 0), padded(outputs or 0)) and outputs
            )
            yield fault(
                op,
                f"the {name} is {sized(tensor)}, but `conv2d` needs {shown(shape)}",
                at=op.where(f"{name}_tensor"),
                related=decided(tensor.place, "it is made here"),
                severity=None if sure else Severity.WARNING,
            )
