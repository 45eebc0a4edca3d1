"""The layers of `torch.nn` whose weights programs hand to a compiler."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from irlint_checks.evaluator.site import Call
from irlint_checks.evaluator.syntax.operators import operate
from irlint_checks.evaluator.values import NONE, UNKNOWN, Const, Value, as_int
from irlint_checks.evaluator.values.containers import List, Tuple, tuple_of
from irlint_checks.evaluator.values.dicts import Dict, Entries
from irlint_checks.tensors.torch.modules import (
    Buffer,
    Layer,
    ModuleDict,
    ModuleList,
    Parameter,
    Sequential,
    is_module,
)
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
    return Layer(None, **held, in_channels=inputs, out_channels=outputs, groups=groups)


def _for_each_dim(given: Value, rank: int) -> Value:
    if isinstance(given, (Tuple, List)):
        return tuple_of(given.items())
    return Tuple((given,) * rank) if as_int(given) is not None else UNKNOWN


def _pooling(call: Call) -> Value:
    kernel, stride = call.require(0, "kernel_size"), call.get(1, "stride") or NONE
    padding = call.get(2, "padding") or Const(0)
    return Layer(kernel_size=kernel, stride=kernel if stride.is_none() else stride, padding=padding)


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
    **dict.fromkeys(("nn.AdaptiveAvgPool2d", "nn.Flatten"), lambda call: Layer()),
    **{f"nn.{name}": lambda call: Layer(_same_shape) for name in _ELEMENTWISE},
    "nn.Embedding": _embedding,
    "nn.LayerNorm": partial(_norm, True),
    "nn.RMSNorm": partial(_norm, False),
    "nn.BatchNorm2d": _batch_norm,
    "nn.ModuleList": _module_list,
    "nn.ModuleDict": _module_dict,
    "nn.Sequential": _sequential,
}
