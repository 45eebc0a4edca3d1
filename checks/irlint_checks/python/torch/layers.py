"""The layers of `torch.nn` whose weights programs hand to a compiler."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial

from irlint_checks.evaluator.classes import Instance
from irlint_checks.evaluator.containers import List, Tuple, tuple_of
from irlint_checks.evaluator.dicts import Dict
from irlint_checks.evaluator.library import Native
from irlint_checks.evaluator.operators import operate
from irlint_checks.evaluator.site import Call, Site
from irlint_checks.evaluator.state import Store
from irlint_checks.evaluator.values import NONE, UNKNOWN, Const, Value, as_int
from irlint_checks.python.torch.tensor import Shape, Tensor

_KEEP_SHAPES = ("to", "cuda", "cpu", "eval", "train", "half", "float", "bfloat16")
_MAX_NESTING = 6
_WINDOW = {"kernel_size": None, "stride": 1, "padding": 0, "dilation": 1}


class Layer(Value):
    """Its weights have no known dtype, since converting any module around it changes that."""

    def __init__(self, weight: Shape | None, bias: Value, **sizes: Value) -> None:
        self._store: Store = {"weight": Tensor(weight, UNKNOWN), "bias": bias, **sizes}

    def attribute(self, name: str, site: Site) -> Value:
        if name in _KEEP_SHAPES:
            return Native(lambda call: self)
        if name == "state_dict":
            return Native(partial(state_dict, self))
        return self._store.get(name, UNKNOWN)

    @property
    def attributes(self) -> Store:
        return self._store

    def set_attribute(self, name: str, value: Value, site: Site) -> None:
        site.evaluator.flow.state.write(self._store, name, value)

    def call(self, call: Call) -> Value:
        return UNKNOWN

    def escape(self, site: Site) -> None:
        for name in list(self._store):
            self.set_attribute(name, UNKNOWN, site)


def state_dict(module: Value, call: Call) -> Value:
    """The weights that are known, by their dotted names."""
    if call.args or call.keywords:
        return UNKNOWN
    return Dict.of(dict(_weights(module, (), set())), complete=False)


def _weights(value: Value, path: tuple[str, ...], seen: set[int]) -> Iterator[tuple[str, Value]]:
    if isinstance(value, Tensor):
        yield ".".join(path), value.reshaped(value.shape)
    elif isinstance(value, Layer | Instance | List) and len(path) < _MAX_NESTING:
        if id(value) in seen:
            return
        seen.add(id(value))
        parts = (
            enumerate(value.items() or ()) if isinstance(value, List) else value.attributes.items()
        )
        for name, part in parts:
            yield from _weights(part, (*path, str(name)), seen)


def _linear(call: Call) -> Value:
    inputs, outputs = call.require(0, "in_features"), call.require(1, "out_features")
    bias = _bias(call.get(2, "bias"), (outputs,))
    return Layer((outputs, inputs), bias, in_features=inputs, out_features=outputs)


def _convolution(rank: int, call: Call) -> Value:
    inputs, outputs = call.require(0, "in_channels"), call.require(1, "out_channels")
    groups = call.get(6, "groups") or Const(1)
    window = {
        name: _for_each_dim(call.get(position, name) or Const(default), rank)
        for position, (name, default) in enumerate(_WINDOW.items(), 2)
    }
    kernel = window["kernel_size"].items() or (UNKNOWN,) * rank
    weight = (outputs, operate("//", (inputs, groups), call.site), *kernel)
    bias = _bias(call.get(7, "bias"), (outputs,))
    return Layer(weight, bias, in_channels=inputs, out_channels=outputs, groups=groups, **window)


def _for_each_dim(given: Value, rank: int) -> Value:
    if isinstance(given, Tuple | List):
        return tuple_of(given.items())
    return Tuple((given,) * rank) if as_int(given) is not None else UNKNOWN


def _batch_norm(call: Call) -> Value:
    shape = (call.require(0, "num_features"),)
    if call.get(3, "affine") or call.get(4, "track_running_stats"):
        return UNKNOWN
    mean, variance, bias = (Tensor(shape, UNKNOWN) for _ in range(3))
    return Layer(shape, bias, running_mean=mean, running_var=variance, num_features=shape[0])


def _module_list(call: Call) -> Value:
    given = call.get(0, "modules")
    return List(given.items() if given else ())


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
    "nn.BatchNorm2d": _batch_norm,
    "nn.ModuleList": _module_list,
    "nn.Embedding": _embedding,
    "nn.LayerNorm": _norm,
    "nn.RMSNorm": _norm,
}
