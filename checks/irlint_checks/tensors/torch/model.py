"""What the names under `torch` mean."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from irlint_checks.evaluator.interpreter import Evaluator
from irlint_checks.evaluator.library import Decode, Library, Native, first_argument
from irlint_checks.evaluator.site import Call, Site
from irlint_checks.evaluator.values import NONE, UNKNOWN, Const, Value, as_int, as_ints
from irlint_checks.evaluator.values.classes import Class
from irlint_checks.tensors.dtypes import is_sized
from irlint_checks.tensors.torch.device import QUERIES, answer
from irlint_checks.tensors.torch.layers import LAYERS, make_layer
from irlint_checks.tensors.torch.modules import (
    MODULE,
    Compiled,
    is_module,
    is_plain_module,
    module_method,
    parameter,
)
from irlint_checks.tensors.torch.operators import AUTOGRAD, applied, custom_op
from irlint_checks.tensors.torch.shaping import SHAPING, chosen, einsum, joined, literal, padded
from irlint_checks.tensors.torch.tensor import (
    ALIASES,
    METHODS,
    TENSOR,
    Tensor,
    TorchDType,
    check_broadcast,
    check_same_shape,
    sizes,
)

_METHODS = METHODS | SHAPING
_FLOAT32 = TorchDType("float32")
_KEEP_THE_SHAPE = (
    "dropout", "gelu", "layer_norm", "log_softmax", "normalize", "relu", "rms_norm", "silu",
    "softmax",
)  # fmt: skip
_TOOLS = (
    "ao.", "distributed.", "fx.", "nn.modules.", "nn.utils.", "quantization.", "utils.",
)  # fmt: skip
"""These change the modules and dicts that they are given, or call functions on them."""


def _compared(check: Callable[[Value, Value, Site], None], call: Call) -> Value:
    check(call.require(0, "input", "actual"), call.require(1, "other", "expected"), call.site)
    return UNKNOWN


def _compiled(call: Call) -> Value:
    given = call.get(0, "model") or Native(_compiled)
    return Compiled(given) if is_module(given) else given


_FUNCTIONS: dict[str, Callable[[Call], Value]] = {
    **{name: partial(make_layer, name) for name in LAYERS},
    **dict.fromkeys(("allclose", "isclose"), partial(_compared, check_broadcast)),
    "testing.assert_close": partial(_compared, check_same_shape),
    **{f"cuda.{query}": partial(answer, query) for query in QUERIES},
    "cuda.is_available": lambda call: Const(True),  # on the machine where a kernel runs, it is
    "Size": first_argument,
    "compile": _compiled,
    "einsum": einsum,
    "where": chosen,
    "nn.Parameter": parameter,
    **dict.fromkeys(("cat", "concat"), partial(joined, False)),
    "stack": partial(joined, True),
    "nn.functional.pad": padded,
}


class Model(Library):
    gives_facts = False

    def __init__(self, evaluator: Evaluator) -> None:
        super().__init__(evaluator)
        self._operators: dict[str, Value] = {}

    @property
    def _default_dtype(self) -> Value:
        return self.state.get("default dtype", _FLOAT32)

    def resolve(self, name: str, site: Site) -> Value | None:
        short = name.removeprefix("torch.")
        if short.startswith("version."):
            return UNKNOWN  # `hip` and `cuda` are None on the builds that lack them
        if short.startswith("ops."):
            return self._operators.get(short.removeprefix("ops.").removesuffix(".default"))
        if short in ALIASES or is_sized(short):
            return TorchDType(ALIASES.get(short, short))
        return None

    def call(self, name: str, call: Call) -> Value:
        match short := name.removeprefix("torch."):
            case "empty" | "zeros" | "ones" | "rand" | "randn":
                return Tensor(sizes(call, "size"), _dtype(call, self._default_dtype))
            case "full":
                whole = as_int(call.get(1, "fill_value")) is not None
                default = TorchDType("int64") if whole else UNKNOWN
                return Tensor(call.require(0, "size").items(), _dtype(call, default))
            case "eye":
                rows = call.require(0, "n")
                return Tensor((rows, call.get(1, "m") or rows), _dtype(call, self._default_dtype))
            case "tensor":
                made = literal(call)
                return Tensor(made.shape, _dtype(call, made.dtype))
            case "randint":
                shape = call.keywords.get("size") or call.require(max(len(call.args) - 1, 0))
                return Tensor(shape.items(), _dtype(call, TorchDType("int64")))
            case "randperm":
                return Tensor((call.require(0, "n"),), _dtype(call, TorchDType("int64")))
            case "arange":
                return _arange(call)
            case (
                "empty_like" | "zeros_like" | "ones_like" | "rand_like" | "randn_like" | "full_like"
            ):
                like = call.require(0, "input")
                known = like if isinstance(like, Tensor) else Tensor(None, UNKNOWN)
                return Tensor(known.shape, _dtype(call, known.dtype))
            case "linspace":
                return Tensor((call.require(2, "steps"),), _dtype(call, self._default_dtype))
            case "no_grad" | "inference_mode":
                return _Mode()
            case "library.custom_op":
                return custom_op(self._operators, call)
            case "set_default_dtype":
                self.evaluator.flow.state.write(self.state, "default dtype", UNKNOWN)
        return _on_tensors(short, call)

    def recorded(self, description: Mapping[str, Any], decode: Decode) -> Value:
        if "device" in description:
            return UNKNOWN
        return Tensor(list(map(decode, description["shape"])), TorchDType(description["dtype"]))

    def is_instance(self, instance: Value, name: str) -> bool | None:
        if name == MODULE:
            return is_module(instance) or None
        is_layer = name.removeprefix("torch.") in LAYERS
        return False if is_layer and is_plain_module(instance) else None

    def inherited(self, base: str, instance: Value, name: str, site: Site) -> Value | None:
        if base == TENSOR and isinstance(instance, Tensor) and name in _METHODS:
            return Native(partial(_METHODS[name], instance))
        if base == AUTOGRAD and name == "apply" and isinstance(instance, Class):
            return Native(partial(applied, instance))
        if base != MODULE:
            return None
        if name == "__call__":
            return instance.attribute("forward", site)
        if name == "__init__":
            return Native(lambda call: NONE)
        return module_method(instance, name) or UNKNOWN


class _Mode(Value):
    """`torch.no_grad()`: a context manager and a decorator that changes no shape."""

    def call(self, call: Call) -> Value:
        return first_argument(call)


def _on_tensors(name: str, call: Call) -> Value:
    if name in _FUNCTIONS:
        return _FUNCTIONS[name](call)
    tensor, method = call.get(0), _METHODS.get(name)
    if isinstance(tensor, Tensor) and name.startswith("nn.init.") and name.endswith("_"):
        return tensor
    if (
        isinstance(tensor, Tensor)
        and name.removeprefix("nn.functional.") in _KEEP_THE_SHAPE
        and not method
    ):
        return Tensor(tensor.shape, tensor.dtype if "softmax" not in name else UNKNOWN)
    if method and isinstance(tensor, Tensor):
        return method(tensor, call.without_first())
    return call.escape() if name.startswith(_TOOLS) else UNKNOWN


def _arange(call: Call) -> Value:
    bounds = as_ints(call.args)
    if (
        not bounds
        or len(bounds) > 3
        or bounds[2:] == (0,)
        or call.keywords.keys() & {"end", "step"}
    ):
        return UNKNOWN
    start, end, step = (0, *bounds, 1) if len(bounds) == 1 else (*bounds, 1)[:3]
    length = Const.computed(max(-((start - end) // step), 0), call.args)
    return Tensor(call.args if len(bounds) == 1 else (length,), _dtype(call, TorchDType("int64")))


def _dtype(call: Call, default: Value) -> Value:
    given = call.get(None, "dtype")
    return default if given is None or given.is_none() else given
