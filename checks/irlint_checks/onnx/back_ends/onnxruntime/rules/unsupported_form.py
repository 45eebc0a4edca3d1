"""onnxruntime has a kernel for an operator, but not for this form of it.

## What it finds
Valid ONNX that the CPU provider refuses: a recurrent layer with `layout = 1`, without `hidden_size`
or in double, a pool whose padding is as large as its window, `Mod` of floats without `fmod`, linear
`Resize` over the batch or the channels (as after an edit of the batch size), and a shape or axes
operand that is kept as external data, which shape inference cannot read while the model loads.

More forms come from running each release on small models: a dilated convolution with `SAME_UPPER`
padding, cubic `Resize` of another rank than 4, and what the optimiser makes of a valid model, as of
a quantised convolution whose result has a scale for each channel.

## What the toolchain says
```text
Batchwise recurrent operations (layout == 1) are not supported.
LSTM operator does not support double yet
Pad should be smaller than kernel.
Cannot parse data from external tensors. Please load external data into raw data for tensor: shape
```

## Example
```onnx
y = LSTM<hidden_size = 8, layout = 1>(x, w, r)
```

## Fix
Transpose around a recurrent layer instead of setting `layout`. Save external data with a
`size_threshold` of at least 1024, which keeps shapes in the model.
"""

from collections.abc import Callable, Iterator

from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.onnx.back_ends.onnxruntime.tables import FORMS, beyond, has_gpu
from irlint_checks.onnx.back_ends.probed import Form
from irlint_checks.onnx.graph import Node
from irlint_checks.onnx.graph.leniency import is_tolerated
from irlint_checks.onnx.graph.run_time import run_time_conflict
from irlint_checks.onnx.graph.shapes import dims_in

_READ_BY_INFERENCE = {
    "ConstantOfShape": 0, "Expand": 1, "Pad": 1, "ReduceMean": 1, "ReduceSum": 1, "Reshape": 1,
    "Slice": 1, "Split": 1, "Squeeze": 1, "Tile": 1, "TopK": 1, "Unsqueeze": 1,
}  # fmt: skip


@rule("onnxruntime/unsupported-form", Node)
def check(node: Node, setup: Setup) -> Iterator[Fault]:
    form = node.schema and node.op in _FORMS and _FORMS[node.op](node)
    if form and not setup.ask(beyond):
        yield Fault(node.location, f"`{node.op}` {form} is not supported")
    elif node.certain and (not node.conflict or is_tolerated(node)) and not run_time_conflict(node):
        sure = not has_gpu(setup)
        yield from FORMS.faults(node, setup, "is not supported", sure=sure, only=_is_no_type)


def _is_no_type(form: Form) -> bool:
    """The list of kernels knows more of those."""
    return not any(trait.startswith("type=") for trait in form)


def _recurrent(node: Node) -> str | None:
    if node.integer("layout", 0):
        return "with `layout = 1`"
    if "hidden_size" not in node.attributes:
        return "without `hidden_size`"
    in_double = node.op != "RNN" and node.input_type(0).element == "double"
    return "in double" if in_double and node.certain else None


def _pool(node: Node) -> str | None:
    pads, windows = node.integers("pads") or (), node.integers("kernel_shape") or ()
    padded = any(0 < window <= pad for pad, window in zip(pads, windows * 2, strict=False))
    return "with padding as large as its window" if padded else None


def _modulo(node: Node) -> str | None:
    floats = node.input_type(0).element in ("double", "float", "float16")
    refused = floats and not node.integer("fmod", 0) and (node.opset or 0) < 28
    return "of floats without `fmod = 1`" if refused and node.certain else None


def _resize(node: Node) -> str | None:
    operand = node.input(2)
    scales = (operand and operand.numbers) or _ratios(node)
    if node.text("mode") != "linear" or len(scales) != 4 or "axes" in node.attributes:
        return None
    plane = scales[0] in (1, None) and (scales[1] in (1, None) or scales[3] in (1, None))
    return None if plane else "in `linear` mode over the batch or the channels"


def _ratios(node: Node) -> list[float | None]:
    """The scales that `sizes` amounts to. An exporter writes the sample's batch size there."""
    pairs = zip(node.input_type(0).shape or (), dims_in(node.input(3)) or (), strict=False)
    if not node.certain or node.text("keep_aspect_ratio_policy", "stretch") != "stretch":
        return []
    return [
        new / old if isinstance(old, int) and isinstance(new, int) and old else None
        for old, new in pairs
    ]


def _external_operand(node: Node) -> str | None:
    value = node.input(_READ_BY_INFERENCE[node.op])
    if not value or not value.tensor or not value.tensor.external or value in node.graph.inputs:
        return None
    return None if node.input_type(0).shape is None else f"with `{value.name}` in external data"


_FORMS: dict[str, Callable[[Node], str | None]] = {
    **dict.fromkeys(("GRU", "LSTM", "RNN"), _recurrent),
    **dict.fromkeys(("AveragePool", "LpPool", "MaxPool"), _pool),
    **dict.fromkeys(_READ_BY_INFERENCE, _external_operand),
    "Mod": _modulo,
    "Resize": _resize,
}
