"""Embedding, normalisation, convolution and pooling."""

from __future__ import annotations

from dataclasses import replace

from irlint_checks.evaluator.containers import Tuple
from irlint_checks.evaluator.values import UNKNOWN, Const, Value, as_int, as_ints
from irlint_checks.ttnn.constants import TILE, member_name
from irlint_checks.ttnn.devices import Device
from irlint_checks.ttnn.facts import Norm, Operation, Window
from irlint_checks.ttnn.operations.configs import ConvConfig
from irlint_checks.ttnn.operations.registry import handles
from irlint_checks.ttnn.operations.results import joint_spread, result, trait
from irlint_checks.ttnn.shapes import ONE, derived, shape_of, volume
from irlint_checks.ttnn.spread import Spread, combined
from irlint_checks.ttnn.tensor import DEVICE, Tensor, Trait


@handles(Operation, "embedding")
def _embedding(op: Operation) -> Value:
    indices, table = op.tensor("input_tensor"), op.tensor("weight")
    shape = None
    if indices.shape and table.shape and len(indices.shape) > 1:
        shape = (indices.shape[0], indices.shape[-1], table.shape[-1])
    # The batch is the only dim of the indices that is ever split, and the width the table's.
    rows = indices.spread.moved(lambda dim: -3 if dim == -(indices.rank or 0) else None)
    columns = table.spread.moved(lambda dim: dim if dim == -1 else None)
    made = result(op, shape, spread=combined([rows, columns]), first=indices)
    plain = table.dtype.name == "BFLOAT16" and not op.get("dtype")
    layout = Trait((trait(op, "layout", "Layout") or table.layout).name, op.call, settable=True)
    return replace(made, dtype=table.dtype if plain else Trait(), layout=layout)


@handles(Norm, "layer_norm", "rms_norm")
def _norm(op: Norm) -> Value:
    tensor = op.tensor("input_tensor")
    spread = Spread(joint_spread(op).shards, tensor.spread.splits)
    return result(op, tensor.shape, spread=spread, first=tensor)


def pair(op: Window, name: str, default: int | None = None) -> tuple[int, ...] | None:
    """An argument with one number for the height and one for the width, or two each."""
    given = op.get(name)
    if given is None and default is not None:
        return default, default
    sizes = as_ints(shape_of(given))
    return sizes if sizes and len(sizes) in ((2, 4) if name == "padding" else (2,)) else None


def stated_input(op: Window) -> tuple[Value, ...]:
    """The batch, height, width and channels that the call says its input has."""
    names = (("batch_size",), ("input_height", "input_h"), ("input_width", "input_w"))
    return tuple(op.get(*each) or UNKNOWN for each in (*names, ("in_channels", "channels")))


def output_size(op: Window) -> tuple[int | None, int | None]:
    """The height and the width. Either is below 1 where the kernel does not fit."""
    kernel, stride = pair(op, "kernel_size"), pair(op, "stride", 1)
    padding, dilation = pair(op, "padding", 0), pair(op, "dilation", 1)
    sizes = as_ints(stated_input(op)[1:3])
    if not (sizes and kernel and stride and padding and dilation) or min(stride) < 1:
        return None, None
    if op.flag("ceil_mode") is not False:
        return None, None
    pads = (
        [2 * each for each in padding]
        if len(padding) == 2
        else [sum(padding[:2]), sum(padding[2:])]
    )
    height, width = (
        (sizes[i] + pads[i] - dilation[i] * (kernel[i] - 1) - 1) // stride[i] + 1 for i in (0, 1)
    )
    return height, width


def conv_option(op: Window, name: str) -> Value | None:
    """None if the configuration leaves it at its default."""
    config = op.get("conv_config")
    if isinstance(config, ConvConfig) and config.made:
        return config.made.get(name)
    return config and UNKNOWN


@handles(Window, "conv2d")
def _conv2d(op: Window) -> Value:
    tensor, device = op.tensor("input_tensor"), op.get("device")
    op.options = {
        name: conv_option(op, name) for name in ("config_tensors_in_dram", "output_layout")
    }
    chosen = op.options["output_layout"]
    made = _windowed(op, op.get("out_channels") or UNKNOWN)
    made = replace(
        made,
        layout=Trait(member_name(chosen, "Layout") if chosen else TILE, op.call),
        place=Trait(DEVICE),
        device=device if isinstance(device, Device) else None,
        spread=made.spread if tensor.place.name == DEVICE else Spread(),
    )
    extras = {
        "return_output_dim": Tuple(_positive(op, size) for size in output_size(op)),
        "return_weights_and_bias": Tuple((Tensor(), UNKNOWN)),
    }
    flags = {name: op.flag(name) for name in extras}
    if None in flags.values():
        return UNKNOWN
    wanted = [extra for name, extra in extras.items() if flags[name]]
    return Tuple((made, *wanted)) if wanted else made


@handles(Window, "max_pool2d", "avg_pool2d")
def _pool(op: Window) -> Value:
    made = _windowed(op, op.get("channels") or UNKNOWN)
    return made if op.flag("return_indices") is False else UNKNOWN


def _windowed(op: Window, channels: Value) -> Tensor:
    """The output is flat: one row for each pixel of the batch."""
    tensor, batch = op.tensor("input_tensor"), stated_input(op)[0]
    rows = volume((batch, *(_positive(op, size) for size in output_size(op))))
    flat = (tensor.sizes or ())[:2] == (1, 1)
    batch_dim = -2 if flat and as_int(batch) != 1 else -4
    spread = tensor.spread.moved(lambda dim: -2 if dim in (-4, batch_dim) else None)
    shape = (ONE, ONE, rows if as_int(rows) else UNKNOWN, channels)
    return replace(result(op, shape, spread=spread, first=tensor), memory=None)


def _positive(op: Window, size: int | None) -> Value:
    return derived(size if size and size > 0 else None, *stated_input(op)[1:3])


@handles(Operation, "global_avg_pool2d")
def _global_pool(op: Operation) -> Value:
    shape = op.tensor().shape
    return result(op, (shape[0], ONE, ONE, shape[3]) if shape and len(shape) == 4 else None)


@handles(Operation, "upsample")
def _upsample(op: Operation) -> Value:
    tensor, scale = op.tensor(), op.get("scale_factor")
    scales = (scale, scale) if isinstance(scale, Const) else shape_of(scale)
    if not (tensor.shape and len(tensor.shape) == 4 and scales and len(scales) == 2):
        return result(op, None)
    batch, height, width, channels = tensor.shape
    shape = (batch, volume((height, scales[0])), volume((width, scales[1])), channels)
    return replace(result(op, None if op.get("mode") else shape), memory=None)
