"""Embedding, normalisation, convolution and pooling."""

from __future__ import annotations

from dataclasses import replace

from irlint_checks.evaluator.values import UNKNOWN, Const, Value, as_int, as_ints
from irlint_checks.evaluator.values.containers import Tuple
from irlint_checks.tensors.shapes import ONE, derived, differ, resized, volume
from irlint_checks.ttnn.facts import Norm, Operation, Window
from irlint_checks.ttnn.operators.registry import handles
from irlint_checks.ttnn.operators.results import (
    interleaved,
    joint_spread,
    memory_of,
    result,
    trait,
    unknown_result,
)
from irlint_checks.ttnn.values.buffers import Buffer
from irlint_checks.ttnn.values.constants import TILE, TILE_SIZE, member_name
from irlint_checks.ttnn.values.devices import Device
from irlint_checks.ttnn.values.memory import DRAM, SHARDED, Memory
from irlint_checks.ttnn.values.options import option
from irlint_checks.ttnn.values.shapes import shape_of
from irlint_checks.ttnn.values.spread import Spread, combined
from irlint_checks.ttnn.values.tensor import DEVICE, HOST, Tensor, Trait
from irlint_checks.ttnn.values.unpacking import Results

TRANSPOSED = "conv_transpose2d"
_WINDOW_1D = {
    "batch_size": None, "input_length": None, "kernel_size": None, "stride": 1, "padding": 0,
    "dilation": 1,
}  # fmt: skip


@handles(Operation, "embedding")
def _embedding(op: Operation) -> Value:
    indices, table = op.tensor("input_tensor"), op.tensor("weight")
    shape = None
    if indices.shape and table.shape:
        shape = (*indices.shape[:-1][:1], indices.shape[-1], table.shape[-1])
    # The batch is the only dim of the indices that is ever split, and the width the table's.
    batch = -2 if indices.rank == 1 else -3
    rows = indices.spread.moved(lambda dim: batch if dim == -(indices.rank or 0) else None)
    columns = table.spread.moved(lambda dim: dim if dim == -1 else None)
    made = result(op, shape, spread=combined([rows, columns]), first=indices)
    plain = table.dtype.name == "BFLOAT16" and not op.get("dtype")
    layout = Trait((trait(op, "layout", "Layout") or table.layout).name, op.call, settable=True)
    return replace(made, dtype=table.dtype if plain else Trait(), layout=layout)


@handles(Norm, "layer_norm", "rms_norm", "batch_norm")
@handles(Norm, "layer_norm_post_all_gather", "rms_norm_post_all_gather")
def _norm(op: Norm) -> Value:
    tensor = op.tensor("input_tensor", "input")
    spread = Spread(joint_spread(op).shards, tensor.spread.splits)
    made = result(op, tensor.shape, spread=spread, first=tensor)
    is_plain = op.name in ("layer_norm", "rms_norm")
    if is_plain and memory_of(op, tensor.memory) is tensor.memory:
        made = replace(made, memory=tensor.memory)
    in_place = option(op, "program_config", "inplace")
    if in_place and in_place.truth() is not False and not interleaved(tensor.memory):
        tensor.escape(op.site)
        is_sure = is_plain and in_place.truth()
        return replace(made, buffer=tensor.buffer if is_sure else Buffer(shared=True))
    return made


@handles(Operation, "layer_norm_pre_all_gather", "rms_norm_pre_all_gather")
def _statistics(op: Operation) -> Value:
    """One tile across for each statistic."""
    tensor, width = op.tensor("input_tensor"), TILE_SIZE * (1 if op.name.startswith("rms") else 2)
    plain = tensor.shape and interleaved(tensor.memory)
    return result(op, resized(tensor.shape or (), -1, Const(width)) if plain else None)


@handles(Operation, "group_norm")
def _group_norm(op: Operation) -> Value:
    made = unknown_result(op)
    return (
        replace(made, shape=op.tensor("input_tensor").shape) if isinstance(made, Tensor) else made
    )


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
    reach = [dilation[i] * (kernel[i] - 1) + 1 - pads[i] for i in (0, 1)]
    if op.name != TRANSPOSED:
        height, width = ((sizes[i] - reach[i]) // stride[i] + 1 for i in (0, 1))
    elif more := pair(op, "output_padding", 0):
        height, width = ((sizes[i] - 1) * stride[i] + reach[i] + more[i] for i in (0, 1))
    else:
        return None, None
    return height, width


@handles(Window, "conv2d", TRANSPOSED)
def _conv2d(op: Window) -> Value:
    tensor, device = op.tensor("input_tensor"), op.get("device")
    op.options = {
        name: option(op, "conv_config", name)
        for name in ("config_tensors_in_dram", "output_layout", "deallocate_activation")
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
    if op.name == "conv2d" and slides(op) and not op.get("slice_config"):
        if not op.get("memory_config"):
            made = replace(made, memory=_memory_after(tensor))
        _consume(op, tensor, op.options["deallocate_activation"])
    extras = {
        "return_output_dim": Tuple(_positive(op, size) for size in output_size(op)),
        "return_weights_and_bias": Tuple((Tensor(), UNKNOWN)),
    }
    flags = {name: op.flag(name) for name in extras}
    if None in flags.values():
        return UNKNOWN
    wanted = [extra for name, extra in extras.items() if flags[name]]
    return Results(op.title, (made, *wanted), op.guessed) if wanted else made


def slides(op: Window) -> bool:
    """A kernel as large as its stride is folded into the channels, which leaves a product."""
    kernel, stride = pair(op, "kernel_size"), pair(op, "stride", 1)
    return bool(kernel and stride and kernel != stride)


def _memory_after(tensor: Tensor) -> Memory | None:
    """A convolution works in L1 only if its input is there."""
    if tensor.place.name == HOST or tensor.memory is DRAM:
        return DRAM
    return SHARDED if tensor.place.name and tensor.memory and tensor.memory.buffer == "L1" else None


def _consume(op: Window, tensor: Tensor, frees: Value | None) -> None:
    """A window that is asked to frees a sharded input. Which others it frees depends on much."""
    if not frees or frees.truth() is False:
        return
    flat = (tensor.sizes or ())[:2] == (1, 1)
    sharded = tensor.memory and tensor.memory.strategy and tensor.memory.buffer == "L1"
    if frees.truth() and flat and sharded and not op.get("dram_slice_config"):
        tensor.buffer.free(tensor, op.site, force=True)
    tensor.escape(op.site)


@handles(Operation, "conv1d")
def _conv1d(op: Operation) -> Value:
    given = (op.get(name) or Const(default) for name, default in _WINDOW_1D.items())
    numbers, device = as_ints(given), op.get("device")
    rows: Value = UNKNOWN
    if any(op.flag(name) is not False for name in ("return_output_dim", "return_weights_and_bias")):
        return unknown_result(op)
    if numbers and numbers[3] > 0:
        batch, length, kernel, stride, padding, dilation = numbers
        steps = (length + 2 * padding - dilation * (kernel - 1) - 1) // stride + 1
        rows = derived(batch * steps if steps > 0 and kernel > 1 else None)
    made = result(
        op, (ONE, ONE, rows, op.get("out_channels") or UNKNOWN), first=op.tensor("input_tensor")
    )
    mesh = device if isinstance(device, Device) else None
    return replace(made, place=Trait(DEVICE), device=mesh, spread=Spread(), memory=None)


@handles(Window, "max_pool2d", "avg_pool2d")
def _pool(op: Window) -> Value:
    made = _windowed(op, op.get("channels") or UNKNOWN)
    if op.name == "max_pool2d" and not (op.get("memory_config") or op.get("dram_slice_config")):
        made = replace(made, memory=SHARDED)
    _consume(op, op.tensor("input_tensor"), op.get("deallocate_input"))
    return made if op.flag("return_indices") is False else UNKNOWN


def is_product(op: Window) -> bool:
    """Whether a convolution is a plain matrix product, which ignores the stated image size."""
    window = pair(op, "kernel_size"), pair(op, "stride", 1)
    return (
        op.name == "conv2d"
        and window == ((1, 1), (1, 1))
        and set(pair(op, "padding", 0) or "?") == {0}
    )


def _windowed(op: Window, channels: Value) -> Tensor:
    """The output is flat: one row for each pixel of the batch."""
    tensor, batch = op.tensor("input_tensor"), stated_input(op)[0]
    rows = volume((batch, *(_positive(op, size) for size in output_size(op))))
    flat = (tensor.sizes or ())[:2] == (1, 1)
    batch_dim = -2 if flat and as_int(batch) != 1 else -4
    spread = tensor.spread.moved(lambda dim: -2 if dim in (-4, batch_dim) else None)
    if is_product(op) and differ(as_int(rows), as_int(volume(tensor.shape and tensor.shape[:-1]))):
        rows = UNKNOWN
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
    return replace(result(op, shape), memory=None)
