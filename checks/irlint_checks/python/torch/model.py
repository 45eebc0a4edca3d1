"""What the names under `torch` mean."""

from __future__ import annotations

import re

from irlint_checks.evaluator.library import Library, Native, first_argument
from irlint_checks.evaluator.site import Call, Site
from irlint_checks.evaluator.values import NONE, UNKNOWN, Const, Value, as_int
from irlint_checks.python.torch.tensor import ALIASES, METHODS, Tensor, TorchDType, sizes

_DTYPE = re.compile(r"b?float\d+(_\w+)?|u?int\d+")
_MODULE_RETURNS_ITSELF = ("to", "cuda", "cpu", "eval", "train", "half", "float", "bfloat16")


class Model(Library):
    gives_facts = False

    _default_dtype: Value = TorchDType("float32")

    def resolve(self, name: str, site: Site) -> Value | None:
        short = name.removeprefix("torch.")
        if short in ALIASES or _DTYPE.fullmatch(short):
            return TorchDType(ALIASES.get(short, short))
        return None

    def call(self, name: str, call: Call) -> Value:
        match short := name.removeprefix("torch."):
            case "empty" | "zeros" | "ones" | "rand" | "randn":
                return Tensor(sizes(call, "size"), _dtype(call, self._default_dtype))
            case "full":
                return Tensor(call.require(0, "size").items(), _dtype(call, UNKNOWN))
            case "randint":
                shape = call.keywords.get("size") or call.require(max(len(call.args) - 1, 0))
                return Tensor(shape.items(), _dtype(call, TorchDType("int64")))
            case "arange" if len(call.args) == 1 and as_int(call.args[0]) is not None:
                return Tensor(call.args, _dtype(call, TorchDType("int64")))
            case (
                "empty_like" | "zeros_like" | "ones_like" | "rand_like" | "randn_like" | "full_like"
            ):
                like = call.require(0, "input")
                known = like if isinstance(like, Tensor) else Tensor(None, UNKNOWN)
                return Tensor(known.shape, _dtype(call, known.dtype))
            case "Size" | "nn.Parameter" | "compile":
                return call.get(0) or Native(first_argument)
            case "no_grad" | "inference_mode":
                return _Mode()
            case "cuda.is_available":
                return Const(True)  # on the machine where a kernel runs, it is
            case "set_default_dtype":
                self._default_dtype = UNKNOWN
        tensor = call.get(0)
        if short in METHODS and isinstance(tensor, Tensor):
            return METHODS[short](tensor, call.without_first())
        return UNKNOWN

    def inherited(self, base: str, instance: Value, name: str, site: Site) -> Value | None:
        if base != "torch.nn.Module":
            return None
        if name == "__call__":
            return instance.attribute("forward", site)
        if name in _MODULE_RETURNS_ITSELF:
            return Native(lambda call: instance)
        return Native(lambda call: NONE) if name == "__init__" else UNKNOWN


class _Mode(Value):
    """`torch.no_grad()`: a context manager and a decorator that changes no shape."""

    def call(self, call: Call) -> Value:
        return first_argument(call)


def _dtype(call: Call, default: Value) -> Value:
    given = call.get(None, "dtype")
    return default if given is None or given.is_none() else given
