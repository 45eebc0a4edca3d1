"""An argument has the right type, but a value that the operation refuses.

## What it finds
- An `activation` of `matmul` or `linear` that has capitals, or is a common name that ttnn lacks,
  such as `"swish"` or `"gelu_new"`.
- A `mode` of `upsample` other than `"nearest"` and `"bilinear"`.
- A stack of tables for `embedding`.
- A `k` of `topk` above the size of the dim on each chip.
- `attention_softmax_` with no mask, and `batch_norm` with no statistics outside training.
- A convolution to bfloat8_b with row-major output, and from ttnn 0.81 an `act_block_h_override`
  that is not a multiple of 32.
- More cores than the grid has in `num_cores_to_corerangeset`.
- As measured on ttnn 0.81: more pairs in `pad` than there are dims, `expand` to a lower rank, an
  index of another rank in `gather`, and another `dtype` in `to_layout` from tiles to rows on a
  device.

## What the toolchain says
```text
RuntimeError: Unknown unary op: swish
RuntimeError: K cannot be larger than the dimension size!
```

## Example
```python
ttnn.linear(x, weight, activation="swish")
```

## Fix
Use a value that the message names. `"swish"` is `"silu"`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator

from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.core.wording import by
from irlint_checks.evaluator.values import as_int, as_str
from irlint_checks.tensors.shapes import differ
from irlint_checks.ttnn.explain import fault, sized
from irlint_checks.ttnn.facts import Operation
from irlint_checks.ttnn.operators.configs import grid_of
from irlint_checks.ttnn.support import Condition, first_failure
from irlint_checks.ttnn.values.constants import (
    BLOCK_FLOATS,
    ROW_MAJOR,
    TILE,
    TILE_SIZE,
    member_name,
)
from irlint_checks.ttnn.values.options import option
from irlint_checks.ttnn.values.shapes import shape_of
from irlint_checks.ttnn.values.tensor import DEVICE

_NO_ACTIVATIONS = frozenset((
    "", "celu", "elu", "erf", "geglu", "gelu_fast", "gelu_new", "gelu_pytorch_tanh", "glu",
    "hardswish", "identity", "leaky_relu", "linear", "none", "prelu", "quick_gelu", "softmax",
    "softsign", "swiglu", "swish",
))  # fmt: skip
"""Names from torch and Hugging Face. ttnn publishes no list of those that it does know."""
_MEASURED = "0.81.1"


@rule("ttnn/argument-value", Operation)
def check(op: Operation, setup: Setup) -> Iterator[Fault]:
    if op.name in _CONDITIONS:
        parameter, conditions = _CONDITIONS[op.name]
        if failure := first_failure(conditions(op), setup):
            at, values = op.where(parameter), [op.get(parameter)]
            yield fault(op, failure[0], at=at, values=values, severity=failure[1])


def _activation(op: Operation) -> Iterator[Condition]:
    name = as_str(op.get("activation"))
    if name is not None:
        yield (
            name in _NO_ACTIVATIONS or name != name.lower(),
            f"{op.title} has no activation {name!r}",
        )


def _mode(op: Operation) -> Iterator[Condition]:
    mode = as_str(op.get("mode"))
    yield mode not in (None, "nearest", "bilinear"), f"{mode!r} is not 'nearest' or 'bilinear'"


def _top(op: Operation) -> Iterator[Condition]:
    tensor, count = op.tensor(), op.number("k") or 0
    sizes, dim = tensor.sizes or (), op.number("dim") if op.get("dim") else -1
    if dim is not None and -len(sizes) <= dim < len(sizes) and (size := sizes[dim]):
        yield count > size, f"`topk` cannot take {count} from dim {dim} of {sized(tensor)}"


def _padding(op: Operation) -> Iterator[Condition]:
    tensor, pairs = op.tensor(), shape_of(op.get("padding")) or ()
    too_many = tensor.rank and len(pairs) > tensor.rank
    yield too_many, f"`pad` has {len(pairs)} pairs for {sized(tensor)}", _MEASURED


def _expansion(op: Operation) -> Iterator[Condition]:
    tensor, asked = op.tensor(), shape_of(op.get("output_shape"))
    too_few = asked and tensor.rank and len(asked) < tensor.rank
    yield too_few, f"`expand` needs a size for each dim of {sized(tensor)}", _MEASURED


def _index(op: Operation) -> Iterator[Condition]:
    tensor, index = op.tensor("input"), op.tensor("index")
    message = f"the index {sized(index)} must have as many dims as {sized(tensor)}"
    yield differ(tensor.rank, index.rank), message, _MEASURED


def _untilizing(op: Operation) -> Iterator[Condition]:
    tensor, wanted = op.tensor(), member_name(op.get("dtype"), "DataType")
    to_rows = tensor.layout.name == TILE and member_name(op.get("layout"), "Layout") == ROW_MAJOR
    kept = tensor.dtype.name in (None, wanted, *BLOCK_FLOATS) or wanted is None
    message = "`to_layout` cannot change the dtype on the way to rows; `typecast` first"
    yield to_rows and tensor.place.name == DEVICE and not kept, message, _MEASURED


def _table(op: Operation) -> Iterator[Condition]:
    table = op.tensor("weight")
    stacked = any(differ(size, 1) for size in (table.sizes or ())[:-2])
    yield stacked, f"`embedding` takes one table, not {sized(table)}"


def _mask(op: Operation) -> Iterator[Condition]:
    yield not op.get("attention_mask"), f"{op.title} needs a mask; `attention_softmax` does not"


def _statistics(op: Operation) -> Iterator[Condition]:
    missing = not (op.get("running_mean") and op.get("running_var"))
    yield missing and op.flag("training") is False, f"{op.title} needs a mean and a variance"


def _convolution(op: Operation) -> Iterator[Condition]:
    layout = member_name(option(op, "conv_config", "output_layout"), "Layout")
    packed = member_name(op.get("dtype"), "DataType") == BLOCK_FLOATS[0]
    yield packed and layout == ROW_MAJOR, "a bfloat8_b result cannot be row-major"
    rows = as_int(option(op, "conv_config", "act_block_h_override")) or 0
    yield (
        rows % TILE_SIZE,
        f"an `act_block_h_override` of {rows} is not a multiple of 32",
        _MEASURED,
    )


def _cores(op: Operation) -> Iterator[Condition]:
    count, grid = op.number("target_num_cores") or 0, grid_of(op.get("grid_size"))
    if grid:
        yield count > grid[0] * grid[1], f"a grid of {by(grid)} does not have {count} cores"


_CONDITIONS: dict[str, tuple[str, Callable[[Operation], Iterator[Condition]]]] = {
    "matmul": ("activation", _activation),
    "linear": ("activation", _activation),
    "upsample": ("mode", _mode),
    "embedding": ("weight", _table),
    "topk": ("k", _top),
    "pad": ("padding", _padding),
    "expand": ("output_shape", _expansion),
    "gather": ("index", _index),
    "to_layout": ("dtype", _untilizing),
    "transformer.attention_softmax_": ("attention_mask", _mask),
    "batch_norm": ("running_mean", _statistics),
    "conv2d": ("conv_config", _convolution),
    "num_cores_to_corerangeset": ("target_num_cores", _cores),
}
