"""The layers of `torch.nn` whose weights programs hand to a compiler."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from irlint_checks.evaluator.library import Native
from irlint_checks.evaluator.operators import operate
from irlint_checks.evaluator.site import Call, Site
from irlint_checks.evaluator.state import Store
from irlint_checks.evaluator.values import NONE, UNKNOWN, Const, Value, as_int
from irlint_checks.python.torch.tensor import Shape, Tensor

_KEEP_SHAPES = ("to", "cuda", "cpu", "eval", "train", "half", "float", "bfloat16")


class Layer(Value):
    """Its weights have no known dtype, since converting any module around it changes that."""

    def __init__(self, weight: Shape | None, bias: Value, **sizes: Value) -> None:
        self._store: Store = {"weight": Tensor(weight, UNKNOWN), "bias": bias, **sizes}

    def attribute(self, name: str, site: Site) -> Value:
        if name in _KEEP_SHAPES:
            return Native(lambda call: self)
        return self._store.get(name, UNKNOWN)

    def set_attribute(self, name: str, value: Value, site: Site) -> None:
        site.evaluator.flow.state.write(self._store, name, value)

    def call(self, call: Call) -> Value:
        return UNKNOWN

    def escape(self, site: Site) -> None:
        for name in list(self._store):
            self.set_attribute(name, UNKNOWN, site)


def _linear(call: Call) -> Value:
    inputs, outputs = call.require(0, "in_features"), call.require(1, "out_features")
    bias = _bias(call.get(2, "bias"), (outputs,))
    return Layer((outputs, inputs), bias, in_features=inputs, out_features=outputs)


def _convolution(rank: int, call: Call) -> Value:
    inputs, outputs = call.require(0, "in_channels"), call.require(1, "out_channels")
    given, groups = call.require(2, "kernel_size"), call.get(6, "groups") or Const(1)
    kernel = (given,) * rank if as_int(given) is not None else given.items() or (UNKNOWN,) * rank
    weight = (outputs, operate("//", (inputs, groups), call.site), *kernel)
    bias = _bias(call.get(7, "bias"), (outputs,))
    return Layer(weight, bias, in_channels=inputs, out_channels=outputs, groups=groups)


def _embedding(call: Call) -> Value:
    return Layer((call.require(0, "num_embeddings"), call.require(1, "embedding_dim")), UNKNOWN)


def _norm(call: Call) -> Value:
    given = call.require(0, "normalized_shape")
    shape = (given,) if as_int(given) is not None else given.items()
    if call.get(2, "elementwise_affine"):
        return UNKNOWN
    return Layer(shape, _bias(call.get(3, "bias"), shape))


def _bias(wanted: Value | None, shape: Shape | None) -> Value:
    truth = True if wanted is None else wanted.truth()
    return UNKNOWN if truth is None else Tensor(shape, UNKNOWN) if truth else NONE


LAYERS: dict[str, Callable[[Call], Value]] = {
    "nn.Linear": _linear,
    "nn.Conv1d": partial(_convolution, 1),
    "nn.Conv2d": partial(_convolution, 2),
    "nn.Embedding": _embedding,
    "nn.LayerNorm": _norm,
    "nn.RMSNorm": _norm,
}
