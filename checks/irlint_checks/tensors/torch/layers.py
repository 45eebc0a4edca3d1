"""The layers of `torch.nn` whose weights programs hand to a compiler."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial

from irlint_checks.evaluator.site import Call
from irlint_checks.evaluator.syntax.operators import operate
from irlint_checks.evaluator.values import NONE, UNKNOWN, Const, Value, as_int, as_ints
from irlint_checks.evaluator.values.containers import List, Tuple, tuple_of
from irlint_checks.evaluator.values.dicts import Dict, Entries
from irlint_checks.tensors.shapes import derived
from irlint_checks.tensors.torch.modules import (
    Buffer,
    Layer,
    ModuleDict,
    ModuleList,
    Parameter,
    Sequential,
    is_module,
)
from irlint_checks.tensors.torch.shaping import SHAPING
from irlint_checks.tensors.torch.tensor import Shape, Tensor

_WINDOW = {"kernel_size": None, "stride": 1, "padding": 0, "dilation": 1}
_ELEMENTWISE = ("Dropout", "GELU", "Identity", "ReLU", "ReLU6", "SiLU", "Sigmoid", "Tanh")


def make_layer(name: str, call: Call) -> Value:
    layer = LAYERS[name](call)
    if isinstance(layer, Layer):
        layer.kind, layer.known_kinds = f"torch.{name}", LAYERS
    return layer


def _linear(call: Call) -> Value:
    inputs, outputs = call.require(0, "in_features"), call.require(1, "out_features")
    return Layer(
        lambda x: Tensor([*x.shape[:-1], outputs] if x.shape else None, UNKNOWN),
        **_weights((outputs, inputs), call.get(2, "bias"), (outputs,)),
        in_features=inputs,
        out_features=outputs,
    )


def _convolution(rank: int, transposed: bool, call: Call) -> Value:
    inputs, outputs = call.require(0, "in_channels"), call.require(1, "out_channels")
    groups = call.get(6, "groups") or Const(1)
    window = {
        name: _for_each_dim(call.get(position, name) or Const(default), rank)
        for position, (name, default) in enumerate(_WINDOW.items(), 2)
        if not (transposed and name == "dilation")
    }
    kernel = window["kernel_size"].items() or (UNKNOWN,) * rank
    whole, grouped = (inputs, outputs) if transposed else (outputs, inputs)
    weight = (whole, operate("//", (grouped, groups), call.site), *kernel)
    held = {**_weights(weight, call.get(7, "bias"), (outputs,)), **window}
    forward = None if transposed else partial(_slid, rank, outputs, window)
    return Layer(forward, **held, in_channels=inputs, out_channels=outputs, groups=groups)


def _for_each_dim(given: Value, rank: int) -> Value:
    if isinstance(given, (Tuple, List)):
        return tuple_of(given.items())
    return Tuple((given,) * rank) if as_int(given) is not None else UNKNOWN


def _slid(rank: int, channels: Value | None, window: Mapping[str, Value], image: Tensor) -> Value:
    """What a window leaves of an image whose channels come before its `rank` last dims."""
    shape = image.shape
    options = [as_ints(window[name].items()) for name in _WINDOW]
    if not shape or len(shape) <= rank:
        return Tensor(None, UNKNOWN)
    sides = []
    for index, side in enumerate(shape[-rank:]):
        numbers = [each[index] for each in options if each and len(each) == rank]
        size, steps = as_int(side), None
        if size and len(numbers) == len(options) and numbers[1] > 0:
            kernel, stride, padding, dilation = numbers
            steps = (size + 2 * padding - dilation * (kernel - 1) - 1) // stride + 1
        sides.append(derived(steps if steps and steps > 0 else None, side))
    return Tensor((*shape[: -rank - 1], channels or shape[-rank - 1], *sides), UNKNOWN)


def _pooling(call: Call) -> Value:
    kernel, stride = call.require(0, "kernel_size"), call.get(1, "stride") or NONE
    padding = call.get(2, "padding") or Const(0)
    held = {"kernel_size": kernel, "stride": kernel if stride.is_none() else stride}
    held["padding"] = padding
    window = {name: _for_each_dim(held.get(name, Const(1)), 2) for name in _WINDOW}
    plain = call.complete and len(call.args) <= 3 and call.keywords.keys() <= held.keys()
    return Layer(partial(_slid, 2, None, window) if plain else None, **held)


def _adaptive_pooling(call: Call) -> Value:
    sides = _for_each_dim(call.require(0, "output_size"), 2).items()
    known = sides if as_ints(sides) else None
    return Layer(lambda x: Tensor(x.shape and known and (*x.shape[:-2], *known), UNKNOWN))


def _flatten(call: Call) -> Value:
    dims = (call.get(0, "start_dim") or Const(1), call.get(1, "end_dim") or Const(-1))
    return Layer(lambda x: SHAPING["flatten"](x, Call(call.site, dims)))


def _group_norm(call: Call) -> Value:
    groups, shape = call.require(0, "num_groups"), (call.require(1, "num_channels"),)
    if call.get(3, "affine"):
        return UNKNOWN
    held = {"num_groups": groups, "num_channels": shape[0], **_weights(shape, None, shape)}
    return Layer(_same_shape, **held)


def _embedding(call: Call) -> Value:
    rows, width = call.require(0, "num_embeddings"), call.require(1, "embedding_dim")
    return Layer(
        lambda x: Tensor(None if x.shape is None else [*x.shape, width], UNKNOWN),
        weight=Parameter((rows, width), UNKNOWN),
        num_embeddings=rows,
        embedding_dim=width,
    )


def _norm(has_bias: bool, call: Call) -> Value:
    given = call.require(0, "normalized_shape")
    shape = (given,) if as_int(given) is not None else given.items()
    if call.get(2, "elementwise_affine"):
        return UNKNOWN
    bias = call.get(3, "bias") if has_bias else Const(False)
    eps = call.get(1, "eps") or (Const(1e-5) if has_bias else NONE)
    return Layer(_same_shape, **_weights(shape, bias, shape), eps=eps)


def _batch_norm(call: Call) -> Value:
    shape = (call.require(0, "num_features"),)
    if call.get(3, "affine") or call.get(4, "track_running_stats"):
        return UNKNOWN
    return Layer(
        _same_shape,
        **_weights(shape, None, shape),
        running_mean=Buffer(shape, UNKNOWN),
        running_var=Buffer(shape, UNKNOWN),
        num_batches_tracked=Buffer((), UNKNOWN),
        num_features=shape[0],
        eps=call.get(1, "eps") or Const(1e-5),
    )


def _module_list(call: Call) -> Value:
    given = call.get(0, "modules")
    layers = ModuleList(given.items() if given else ())
    if isinstance(given, List):
        layers.store[""] = given.content
    return layers


def _module_dict(call: Call) -> Value:
    given = call.get(0, "modules") or Dict(Entries({}))
    return ModuleDict(given.entries) if isinstance(given, Dict) else UNKNOWN


def _sequential(call: Call) -> Value:
    """A single argument may be a dict of named layers."""
    plain = call.complete and (len(call.args) != 1 or is_module(call.args[0]))
    return Sequential(call.args) if plain else UNKNOWN


def _same_shape(tensor: Tensor) -> Value:
    return Tensor(tensor.shape, UNKNOWN)


def _weights(weight: Shape | None, wanted: Value | None, bias: Shape | None) -> dict[str, Value]:
    truth = True if wanted is None else wanted.truth()
    return {
        "weight": Parameter(weight, UNKNOWN),
        "bias": UNKNOWN if truth is None else Parameter(bias, UNKNOWN) if truth else NONE,
    }


LAYERS: dict[str, Callable[[Call], Value]] = {
    "nn.Linear": _linear,
    "nn.Conv1d": partial(_convolution, 1, False),
    "nn.Conv2d": partial(_convolution, 2, False),
    "nn.ConvTranspose2d": partial(_convolution, 2, True),
    **dict.fromkeys(("nn.MaxPool2d", "nn.AvgPool2d"), _pooling),
    "nn.AdaptiveAvgPool2d": _adaptive_pooling,
    "nn.Flatten": _flatten,
    "nn.GroupNorm": _group_norm,
    **{f"nn.{name}": lambda call: Layer(_same_shape) for name in _ELEMENTWISE},
    "nn.Embedding": _embedding,
    "nn.LayerNorm": partial(_norm, True),
    "nn.RMSNorm": partial(_norm, False),
    "nn.BatchNorm2d": _batch_norm,
    "nn.ModuleList": _module_list,
    "nn.ModuleDict": _module_dict,
    "nn.Sequential": _sequential,
}
