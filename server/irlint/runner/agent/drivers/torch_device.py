"""Makes torch answer as the target's GPU would, on a machine that has none."""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from importlib import import_module
from types import SimpleNamespace
from typing import Any

_DO_NOTHING = (
    "synchronize manual_seed manual_seed_all empty_cache set_device init _lazy_init "
    "reset_peak_memory_stats set_sync_debug_mode"
)
_MAX_REAL = 1 << 20
"""Elements of an integer tensor that keeps its values, since they may be sizes."""
_MAX_INVENTED = 1 << 26
_READS = ("item", "tolist", "numpy", "__bool__", "__int__", "__float__", "__index__", "__array__")
_COMPARISONS = ("allclose", "equal")
_ON_GPU, _MADE_UP = "_irlint_on_gpu", "_irlint_made_up"


def answer_from(properties: Mapping[str, Any]) -> None:
    """`properties` are those of `torch.cuda.get_device_properties`."""
    torch: Any = sys.modules["torch"]
    device = SimpleNamespace(**properties)
    memory = properties.get("total_memory", 0)
    answers = {
        **dict.fromkeys(_DO_NOTHING.split()),
        **dict.fromkeys(("is_available", "is_bf16_supported"), True),
        **dict.fromkeys(("current_device", "memory_allocated", "max_memory_allocated"), 0),
        "device_count": 1,
        "is_current_stream_capturing": False,
        "get_device_capability": (device.major, device.minor),
        "get_device_properties": device,
        "get_device_name": device.name,
        "mem_get_info": (memory, memory),
        **dict.fromkeys(("current_stream", "default_stream", "Stream", "Event"), _Idle()),
        **dict.fromkeys(("stream", "device_of"), nullcontext()),
    }
    for name, answer in answers.items():
        setattr(torch.cuda, name, lambda *_, _answer=answer, **__: _answer)
    torch.cuda.device = type("device", (nullcontext,), {})
    generator = torch.Generator
    torch.Generator = type("Generator", (generator,), {"__new__": lambda *_, **__: generator()})


class _Idle:
    """A stream or an event."""

    cuda_stream = 0

    def __getattr__(self, name: str) -> Callable[..., float]:
        return lambda *_, **__: 1.0


def rebuilt(description: Mapping[str, Any]) -> Any:
    """One of torch's or NumPy's values, from a recording's form. Integers may serve as sizes."""
    if description["library"] == "numpy":
        return import_module("numpy").zeros(description["shape"], description["dtype"])
    torch = import_module("torch")
    if "device" in description:
        return torch.device(description["device"])
    dtype = getattr(torch, description["dtype"])
    make = torch.empty if dtype.is_floating_point else torch.ones
    return make(description["shape"], dtype=dtype, device="cuda")


def written_by_kernel(tensor: Any) -> None:
    """A kernel that did not run may have been meant to fill a tensor that is all one value."""
    torch = sys.modules["torch"]
    if isinstance(tensor, torch.Tensor):
        with torch._C.DisableTorchFunction():
            if not tensor.is_meta and tensor.numel() and bool((tensor <= 0).all()):
                setattr(tensor, _MADE_UP, True)


def shapes_only(on_operation: Callable[[bool], None]) -> Any:
    """A context in which GPU tensors have no data, but for small ones of integers.

    `on_operation` is told of each use of one, and whether that reads a value which is made up.
    """
    torch: Any = sys.modules["torch"]
    torch.testing.assert_close = lambda *_, **__: None
    # On tensors with no data, a custom operator would run its fake and never reach the kernel.
    operators = getattr(getattr(torch, "_library", None), "custom_ops", None)
    if operators:
        operators.CustomOpDef.__call__ = lambda self, *args, **rest: self._init_fn(*args, **rest)
    shapes = _Shapes(torch, getattr(operators, "OPDEFS", {}), on_operation)

    def call(_: Any, function: Any, __: Any, arguments: Any = (), keywords: Any = None) -> Any:
        name = getattr(function, "_qualified_op_name", None) or getattr(function, "_name", None)
        if name in shapes.operators:
            with mode:
                return shapes.operators[name]._init_fn(*arguments, **keywords or {})
        return shapes.call(function, tuple(arguments), dict(keywords or {}))

    mode = type("Mode", (torch.overrides.TorchFunctionMode,), {"__torch_function__": call})()
    return mode


class _Shapes:
    def __init__(self, torch: Any, operators: Any, on_operation: Callable[[bool], None]) -> None:
        self.operators = operators
        self._torch, self._on_operation = torch, on_operation
        self._gpu = torch.device("cuda", 0)

    def call(self, function: Any, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        torch, name = self._torch, getattr(function, "__name__", "")
        if name == "__get__":
            return self._attribute(function, arguments[0])
        if function is torch.device:
            return function(*arguments, **keywords)
        leaves = list(_leaves((arguments, keywords)))
        tensors = [each for each in leaves if isinstance(each, torch.Tensor)]
        devices = [str(each) for each in leaves if isinstance(each, (str, torch.device))]
        to_gpu = name == "cuda" or any(each.startswith("cuda") for each in devices)
        shapeless = any(each.is_meta for each in tensors)
        on_gpu = to_gpu or shapeless or any(hasattr(each, _ON_GPU) for each in tensors)
        made_up = any(hasattr(each, _MADE_UP) for each in tensors)
        keywords.pop("pin_memory", None)
        if not (on_gpu or made_up):
            return tensors[0] if name == "pin_memory" else function(*arguments, **keywords)
        invents = name in _READS and (shapeless or made_up)
        self._on_operation(invents)
        if name in _COMPARISONS:
            return True
        if name == "data_ptr" and shapeless:  # programs ask whether two tensors overlap
            offset = tensors[0].storage_offset() * tensors[0].element_size()
            return (tensors[0].untyped_storage()._cdata << 36) + offset
        if invents:
            return function(torch.ones(tensors[0].shape, dtype=tensors[0].dtype), *arguments[1:])
        function = (
            (lambda tensor, *_, **__: tensor.detach()) if name in ("cuda", "cpu") else function
        )
        try:
            result = self._computed(function, name, arguments, keywords, shapeless or not tensors)
        except NotImplementedError:  # the result's shape depends on the data, as for `nonzero`
            if not shapeless or sum(each.numel() for each in tensors) > _MAX_INVENTED:
                raise
            self._on_operation(True)
            arguments, keywords = self._invented((arguments, keywords))
            result = self._computed(function, name, arguments, keywords, False)
        for each in _leaves(result):
            if isinstance(each, torch.Tensor) and name != "cpu":
                vars(each).update({_ON_GPU: True} if on_gpu else {})
                vars(each).update({_MADE_UP: True} if made_up else {})
        return result

    def _computed(
        self, function: Any, name: str, arguments: Any, keywords: Any, may_be_large: bool
    ) -> Any:
        def on(device: str) -> Any:
            rest = {k: v for k, v in keywords.items() if device == "cpu" or k != "generator"}
            return function(*self._moved(arguments, device), **self._moved(rest, device))

        has_data = not any(
            getattr(each, "is_meta", False) for each in _leaves((arguments, keywords))
        )
        if has_data and not may_be_large:
            result = on("cpu")
            return result if self._is_sizes(result) else self._moved(result, "meta")
        result = on("meta")
        return on("cpu") if has_data and self._is_sizes(result) and "empty" not in name else result

    def _invented(self, value: Any) -> Any:
        if type(value) in (list, tuple):
            return type(value)(map(self._invented, value))
        if type(value) is dict:
            return {name: self._invented(each) for name, each in value.items()}
        is_shapeless = getattr(value, "is_meta", False)
        return self._torch.ones(value.shape, dtype=value.dtype) if is_shapeless else value

    def _is_sizes(self, result: Any) -> bool:
        tensors = (each for each in _leaves(result) if isinstance(each, self._torch.Tensor))
        return all(
            each.numel() <= (_MAX_REAL >> 6 if each.is_floating_point() else _MAX_REAL)
            for each in tensors
        )

    def _moved(self, value: Any, device: str) -> Any:
        if isinstance(value, (str, self._torch.device)) and str(value).startswith(("cuda", "cpu")):
            return device
        if type(value) in (list, tuple):
            return type(value)(self._moved(each, device) for each in value)
        if type(value) is dict:
            return {name: self._moved(each, device) for name, each in value.items()}
        is_tensor = isinstance(value, self._torch.Tensor)
        return value.to("meta") if is_tensor and device == "meta" and value.dim() else value

    def _attribute(self, getter: Any, tensor: Any) -> Any:
        name = getter.__self__.__name__
        if name in ("is_cuda", "device", "is_meta", "is_cpu") and (
            tensor.is_meta or hasattr(tensor, _ON_GPU)
        ):
            return self._gpu if name == "device" else name == "is_cuda"
        result = getter(tensor)
        if isinstance(result, self._torch.Tensor):
            vars(result).update(vars(tensor))
        return result


def _leaves(value: Any) -> Any:
    if isinstance(value, (list, tuple, dict)):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _leaves(each)
    else:
        yield value
