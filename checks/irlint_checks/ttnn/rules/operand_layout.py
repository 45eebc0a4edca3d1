"""An operand has a layout that the operation does not take.

## What it finds
A row-major operand where tiles are needed, as in `matmul`, `linear`, `rms_norm` and attention, or
the reverse, as measured for each release. Tensors are made row-major unless the call says
otherwise. `softmax` takes a row-major tensor only on the last dim of four or the middle one of
three. A convolution's weight and bias must be row-major until they are prepared. `tilize` needs
whole tiles, and so does `upsample` of a tiled tensor. `pad` adds nothing at the front of a tiled
tensor, `argmax` of one needs a `dim`, and `gather` needs its index in the input's layout. On ttnn
0.81, arithmetic in place, such as `add_`, needs a tiled operand.

## What the toolchain says
```text
RuntimeError: Inputs to matmul must be tilized
RuntimeError: Inputs to softmax must be tilized
RuntimeError: Host conv weights layout should be in row_major layout
```

## Example
```python
x = ttnn.from_torch(torch.rand(32, 64), dtype=ttnn.bfloat16, device=device)
ttnn.linear(x, weight)
```

## Fix
Convert the operand with `to_layout`, or make it in that layout. Both fixes keep the values. The
second is unsafe, since the tensor's other uses see it too.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from irlint_checks.core.finding import Fix, Severity
from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.evaluator.values import Const, as_int, as_ints
from irlint_checks.tensors.shapes import differ, volume
from irlint_checks.ttnn.edits import converted, is_always_alike
from irlint_checks.ttnn.explain import decided, fault, named, sized
from irlint_checks.ttnn.facts import Elementwise, Operand, Operation
from irlint_checks.ttnn.operators.arithmetic import inputs_of
from irlint_checks.ttnn.support import refusal, severity_of, severity_since
from irlint_checks.ttnn.values.constants import LAYOUT_WORDS, ROW_MAJOR, TILE, TILE_SIZE, Member
from irlint_checks.ttnn.values.shapes import shape_of
from irlint_checks.ttnn.values.tensor import HOST, Tensor

_OTHER = {TILE: ROW_MAJOR, ROW_MAJOR: TILE}


@rule("ttnn/operand-layout", Operation)
def check(op: Operation, setup: Setup) -> Iterator[Fault]:
    for operand in op.operands:
        layout = operand.tensor.layout
        if layout.name not in _OTHER:
            continue
        measured = refusal(op.name, operand.parameter, layout.name)
        severity = Severity.ERROR if _refused(op, operand) else severity_of(measured, setup)
        if _updates_rows(op, operand):
            severity = severity_since("0.81.1", setup)
        if severity:
            wanted = _OTHER[layout.name]
            yield fault(
                op,
                f"{op.title} needs a {LAYOUT_WORDS[wanted]} operand, "
                f"but {named(operand)} is {LAYOUT_WORDS[layout.name]}",
                at=operand.site,
                related=decided(layout, f"it becomes {LAYOUT_WORDS[layout.name]} here"),
                severity=severity,
                fixes=partial(_fixes, op, operand, Member("Layout", wanted)),
            )
        elif op.name == "tilize":
            yield from _ragged(op, operand, setup)


def _refused(op: Operation, operand: Operand) -> bool:
    """The conditions that depend on more than the layout."""
    tensor = operand.tensor
    if op.name == "softmax" and tensor.layout.name == ROW_MAJOR and tensor.rank:
        dim = op.number("dim") if op.get("dim") else -1
        return dim is not None and (tensor.rank, dim % tensor.rank) not in ((4, 3), (3, 1))
    if op.name == "gather" and operand.parameter == "index":
        return op.tensor("input").layout.name == _OTHER[tensor.layout.name or ""]
    if tensor.layout.name == TILE and op.name in ("pad", "upsample", "argmax"):
        return _needs_rows(op, tensor)
    weights = op.name == "conv2d" and operand.parameter in ("weight_tensor", "bias_tensor")
    # Prepared weights are [1, 1, rows, columns]. Others are taken back to the host.
    raw = tensor.place.name == HOST or (tensor.rank == 4 and differ((tensor.sizes or [1])[0], 1))
    return weights and raw and tensor.layout.name == TILE


def _updates_rows(op: Operation, operand: Operand) -> bool:
    """Arithmetic in place needs tiles in one of its operands."""
    if not (isinstance(op, Elementwise) and op.name.endswith("_") and operand is op.operands[0]):
        return False
    others = (each for each in inputs_of(op) if not isinstance(each, Const))
    return all(isinstance(each, Tensor) and each.layout.name == ROW_MAJOR for each in others)


def _needs_rows(op: Operation, tensor: Tensor) -> bool:
    if op.name == "pad":
        pairs = (as_ints(shape_of(pair)) for pair in shape_of(op.get("padding")) or ())
        return any(pair and pair[0] > 0 for pair in pairs)
    if op.name == "upsample":
        return any(size and size % TILE_SIZE for size in (tensor.sizes or ())[-2:])
    return op.get("dim") is None


def _ragged(op: Operation, operand: Operand, setup: Setup) -> Iterator[Fault]:
    tensor = operand.tensor
    if ((tensor.sizes or [0])[-1] or 0) % TILE_SIZE:
        message = f"`tilize` needs whole tiles, but the tensor is {sized(tensor)}; `to_layout` pads"
        # Older releases ask only that the elements would fill whole tiles.
        fills = (as_int(volume(tensor.shape)) or 0) % TILE_SIZE**2 == 0
        severity = Severity.WARNING if fills and setup.before("0.74.0") else None
        yield fault(op, message, at=operand.site, tensors=[tensor], severity=severity)


def _fixes(op: Operation, operand: Operand, wanted: Member) -> Iterator[Fix]:
    if operand.site is not op.site and op.name not in ("tilize", "untilize"):
        ways = converted(operand, operand.tensor.layout, "layout", "to_layout", wanted)
        for at_source, edits in sorted(ways, key=lambda way: way[0]):
            if not at_source and _updates_rows(op, operand):
                continue  # a converted copy would get the result
            title = (
                f"Make it with `{wanted.spelling}`" if at_source else "Convert it with `to_layout`"
            )
            yield Fix(title, not at_source and is_always_alike(operand.site), edits)
