"""A layer's weights are made for another number of channels than it is given.

## What it finds
Convolutions, batch and instance norms, and recurrent layers whose weights or bias do not match
their input. A model like this passes `onnx.checker`, loads, and fails on its first run. The usual
causes are a grey or RGBA image for an RGB model, an input declared as NHWC, and pruning.

onnxruntime checks the bias of `ConvTranspose` from 1.25 on, that of `QLinearConv` and the weights
of `LSTM` from 1.29, and the bias of `Conv` from 1.30. Older releases run the model, reading past
the end of what is too short, so for them this is a warning.

## What the toolchain says
```text
Non-zero status code returned while running Conv node. Input channels C is not equal to kernel
    channels * group. C: 1 kernel channels: 3 group: 1
Invalid input scale: 0th dimension != 16
```

## Example
```onnx
net (float[1,1,32,32] x, float[8,3,3,3] w) => (float[1,8,30,30] y) {
  y = Conv(x, w)
}
```

## Fix
Give the input the layout and the channels that the weights were trained for.
"""

from collections.abc import Iterator

from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.core.wording import counted
from irlint_checks.onnx.graph import Node
from irlint_checks.onnx.graph.run_time import LSTM_CHECKED_SINCE
from irlint_checks.onnx.severities import runtime_severity

_CONVOLUTIONS = {
    "Conv": (1, 2),
    "ConvInteger": (1, None),
    "QLinearConv": (3, 8),
    "ConvTranspose": (1, 2),
}
"""Which operands are the weights and the bias."""
_NORMS = {"BatchNormalization": (1, 2, 3, 4), "InstanceNormalization": (1, 2)}
_RECURRENT = ("GRU", "LSTM", "RNN")
_BIAS_CHECKED_SINCE = {"Conv": "1.30", "ConvTranspose": "1.25", "QLinearConv": "1.29"}


@rule("onnx/channel-count", Node)
def check(node: Node, setup: Setup) -> Iterator[Fault]:
    if node.conflict or node.schema is None:
        return
    if node.op in _CONVOLUTIONS:
        problem = _convolution(node, _CONVOLUTIONS[node.op][0])
    elif node.op in _NORMS and node.integer("spatial", 1):
        problems = (_mismatch(node, 1, i, _size(node, i, 0), "channel") for i in _NORMS[node.op])
        problem = next(filter(None, problems), None)
    elif node.op in _RECURRENT:
        problem = _mismatch(node, 2, 1, _size(node, 1, 2), "feature")
    else:
        return
    if problem:
        since = LSTM_CHECKED_SINCE if node.op == "LSTM" else "0"
        may_broadcast = node.op in _NORMS and _size(node, 1, 0) == 1
        lenient = node.op in _RECURRENT or may_broadcast or not node.computed
        severity = runtime_severity(setup, since, checked=False) if lenient else None
        yield Fault(node.location, problem, severity=severity, guessed=not node.certain)
    elif node.op in _CONVOLUTIONS and (bias := _CONVOLUTIONS[node.op][1]):
        yield from _bias(node, bias, setup)


def _convolution(node: Node, weights: int) -> str | None:
    groups = node.integer("group", 1)
    first, second = _size(node, weights, 0), _size(node, weights, 1)
    if first is None or second is None or groups < 1:
        return None
    taken = first if node.op == "ConvTranspose" else second * groups
    if problem := _mismatch(node, 1, weights, taken, "channel"):
        return problem + (f" in {groups} groups" if groups > 1 else "")
    if first % groups:
        return f"`{node.op}` cannot divide {counted(first, 'filter')} into {groups} groups"
    return None


def _bias(node: Node, index: int, setup: Setup) -> Iterator[Fault]:
    shape = node.result_type.shape
    made, given = shape[1] if shape and len(shape) > 1 else None, _size(node, index, 0)
    if isinstance(made, int) and given is not None and given != made:
        message = f"`{node.op}` makes {counted(made, 'channel')}, but its bias has {given:,}"
        severity = runtime_severity(setup, _BIAS_CHECKED_SINCE[node.op], checked=False)
        yield Fault(node.location, message, severity=severity, guessed=not node.certain)


def _mismatch(node: Node, axis: int, index: int, expected: int | None, noun: str) -> str | None:
    given, data, weights = _size(node, 0, axis), node.input(0), node.input(index)
    if given is None or expected in (None, given) or not data or not weights:
        return None
    return (
        f"`{node.op}` is given {counted(given, noun)} in {data.type}, "
        f"but `{weights.name}` is made for {expected}"
    )


def _size(node: Node, index: int, axis: int) -> int | None:
    shape = node.input_type(index).shape or ()
    dim = shape[axis] if axis < len(shape) else None
    return dim if isinstance(dim, int) else None
