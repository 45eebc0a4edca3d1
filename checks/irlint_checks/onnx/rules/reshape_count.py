"""A `Reshape` asks for another number of elements than it is given.

## What it finds
Exporters write the sample's batch size into `Reshape` as a constant. After the input is edited to
another size the model passes `onnx.checker`, loads, and fails on its first run. If the input was
made dynamic instead, it works for just the old size, which is a warning. So is a shape
such as [-1,128] once the features of one sample no longer fill whole rows.

## What the toolchain says
```text
The input tensor cannot be reshaped to the requested shape. Input shape:{8,16,1,1}, requested
    shape:{1,16}
```

## Example
```onnx
net (float[8,16,1,1] x) => (float[8,16] y) <int64[2] shape = {1, 16}> {
  y = Reshape(x, shape)
}
```

## Fix
Write -1 for the batch size in the shape, or export again with a dynamic batch dimension.
"""

from collections.abc import Iterator
from math import prod

from irlint_checks.core.finding import Severity
from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.core.wording import counted
from irlint_checks.onnx.graph import Node, Shape
from irlint_checks.onnx.graph.leniency import has_odd_switch
from irlint_checks.onnx.graph.shapes import dims_in, element_ratio, shown, with_copies


@rule("onnx/reshape-count", Node)
def check(node: Node, setup: Setup) -> Iterator[Fault]:
    if node.op != "Reshape" or has_odd_switch(node):
        return
    own, written = node.input_type(0).shape, dims_in(node.input(1))
    if own is not None and written is not None:
        wanted = with_copies(own, written, allow_zero=bool(node.integer("allowzero", 0)))
        start = f"`Reshape` cannot make {shown(written)} of {node.input_type(0)}"
        if problem := _count(own, wanted):
            yield Fault(node.location, f"{start}: {problem}", guessed=not node.certain)
            return
        if only := _only_size(node, own, wanted):
            yield Fault(node.location, f"{start} unless {only}", severity=Severity.WARNING)
        elif _mixes_samples(node, own, wanted):
            message = f"{start} for every `{own[0]}`: its rows would run across samples"
            yield Fault(node.location, message, severity=Severity.WARNING)
    if node.conflict:
        message = f"`Reshape` has an invalid shape: {node.conflict}"
        yield Fault(node.location, message, guessed=node.graph.conditional)


def _count(own: Shape, wanted: Shape) -> str | None:
    if wanted.count(-1) > 1 or any(isinstance(dim, int) and dim < -1 for dim in wanted):
        return None
    fixed = tuple(dim for dim in wanted if dim != -1)
    ratio = element_ratio(own, fixed)
    if ratio is None:
        return None
    given, asked = ratio
    if -1 not in wanted:
        return f"{counted(given, 'element')}, not {asked:,}" if given != asked else None
    return f"{given:,} is not a multiple of {asked:,}" if asked and given % asked else None


def _only_size(node: Node, own: Shape, wanted: Shape) -> str | None:
    """The one size of a dynamic input dimension with which a fixed shape works."""
    dynamic = [dim for dim in own if not isinstance(dim, int)]
    sizes = [dim for dim in wanted if isinstance(dim, int) and dim > 0]
    if len(dynamic) != 1 or len(sizes) < len(wanted) or not node.certain:
        return None
    if dynamic[0] is None or not any(dynamic[0] in (v.shape or ()) for v in node.model.main.inputs):
        return None
    rest = prod(dim for dim in own if isinstance(dim, int))
    return f"`{dynamic[0]}` is {prod(sizes) / rest:g}" if rest else None


def _mixes_samples(node: Node, own: Shape, wanted: Shape) -> bool:
    """Whether images with a dynamic batch are flattened to rows made for another image size."""
    sample = [dim for dim in own[1:] if isinstance(dim, int)]
    if len(own) != 4 or len(sample) != 3 or len(wanted) != 2 or wanted[0] != -1:
        return False
    batches = [value.shape[0] for value in node.model.main.inputs if value.shape]
    if not isinstance(own[0], str) or own[0] not in batches or not node.certain:
        return False
    return isinstance(wanted[1], int) and wanted[1] > 0 and prod(sample) % wanted[1] != 0
