"""TensorRT's parser has an importer for an operator, but refuses this form of it.

## What it finds
Conditions in the parser's source: a zero point other than 0, `TopK` unsorted or of more than 3840,
`GridSample` of another rank than 4, `ScatterND` with a `reduction`, `Resize` with `antialias`, the
indices of `MaxPool`, a dilated pool, and training modes. **The parser was read, and never run**, so
this is a warning. Releases after 10.1 get no finding.

## What the toolchain says
```text
TensorRT only supports symmetric quantization. The zero point for the
    QuantizeLinear/DequantizeLinear operator must be all zeros.
```

## Example
```onnx
y = QuantizeLinear(x, scale, zero)  # `zero` is 128
```

## Fix
With onnxruntime's quantiser, use int8 and `extra_options={"ActivationSymmetric": True}`.
"""

from collections.abc import Iterator

from irlint_checks.core.finding import Severity
from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.onnx.back_ends.traits import described, traits
from irlint_checks.onnx.graph import Node

_LARGEST_K = 3840
_TRAITS = {
    "AveragePool": ("dilated",),
    "BatchNormalization": ("training_mode=1",),
    "GridSample": ("rank=3", "rank=5"),
    "LSTM": ("input_forget=1",),
    "MaxPool": ("gives:Indices", "dilated"),
    "Resize": (
        "antialias=1",
        "coordinate_transformation_mode=tf_crop_and_resize",
        *(f"keep_aspect_ratio_policy=not_{side}" for side in ("larger", "smaller")),
    ),
    "ScatterND": ("has:reduction",),
    "TopK": ("sorted=0",),
}


@rule("tensorrt/unsupported-form", Node, Severity.WARNING)
def check(node: Node, setup: Setup) -> Iterator[Fault]:
    if (form := _form(node)) and not setup.stands_in:
        yield Fault(node.location, f"`{node.op}` {form} is refused")


def _form(node: Node) -> str | None:
    if node.op in ("QuantizeLinear", "DequantizeLinear") and (zero := node.input(2)):
        return "with a zero point other than 0" if any(zero.numbers or ()) else None
    if node.op == "TopK" and (count := node.input(1)) and (count.scalar or 0) > _LARGEST_K:
        return f"of more than {_LARGEST_K}"
    own = traits(node) if node.op in _TRAITS else set()
    return next((described(each) for each in _TRAITS.get(node.op, ()) if each in own), None)
