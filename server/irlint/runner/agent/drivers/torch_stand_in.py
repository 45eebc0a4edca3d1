"""Lets a GPU script get as far as compiling all its kernels on a machine with no GPU."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from types import SimpleNamespace
from typing import Any


class StandIn:
    """A compiled kernel that computes nothing. Its outputs have shapes but no values."""

    def __init__(
        self,
        params: Sequence[Any],
        outputs: Sequence[int],
        source: Callable[[], str],
        on_launch: Callable[..., object],
    ) -> None:
        self.params = params
        self._source = source
        self._outputs = outputs
        self._on_launch = on_launch

    def __call__(self, *arguments: Any, **_: Any) -> Any:
        self._on_launch(*arguments)
        inputs = [param for i, param in enumerate(self.params) if i not in self._outputs]
        sizes = {
            str(extent): size
            for param, argument in zip(inputs, arguments)
            for extent, size in zip(param.shape, getattr(argument, "shape", ()))
        }
        results = [_empty(self.params[index], sizes) for index in self._outputs]
        return results[0] if len(results) == 1 else results

    @property
    def kernel_source(self) -> str:
        return self._source()

    def get_kernel_source(self, *_: Any, **__: Any) -> str:
        return self._source()

    def update_tuner_result(
        self, latency: Any = None, config: Any = None, ref_latency: Any = None
    ) -> StandIn:
        self.latency, self.config, self.ref_latency = latency, config, ref_latency
        return self

    def get_profiler(self, *_: Any, **__: Any) -> _Profiler:
        self._on_launch()
        return _Profiler()

    def __getattr__(self, name: str) -> Any:
        if not name.startswith("_"):
            self._on_launch()
        raise AttributeError(name)


class _Profiler:
    def __getattr__(self, name: str) -> Callable[..., float]:
        return lambda *_, **__: 1.0


def _empty(param: Any, sizes: dict[str, int]) -> Any:
    torch = sys.modules["torch"]
    shape = [sizes[str(extent)] if str(extent) in sizes else int(extent) for extent in param.shape]
    return torch.empty(shape, dtype=param.torch_dtype(), device="meta")


def tensors_without_device(launched: Callable[[], bool]) -> Any:
    """A context in which GPU tensors are made on the CPU.

    After the first launch values mean nothing, so tensors keep only their shapes, which also spares
    the CPU the script's reference computation.
    """
    torch: Any = sys.modules["torch"]
    torch.cuda.synchronize = torch.testing.assert_close = lambda *_, **__: None

    def moved(value: Any) -> Any:
        if isinstance(value, (str, torch.device)) and str(value).partition(":")[0] == "cuda":
            return "meta" if launched() else "cpu"
        if type(value) in (list, tuple):
            return type(value)(map(moved, value))
        return value.to("meta") if launched() and isinstance(value, torch.Tensor) else value

    def call(_: Any, function: Any, __: Any, arguments: Any = (), keywords: Any = None) -> Any:
        if function is torch.Tensor.cuda or function is torch.Tensor.cpu:
            return moved(arguments[0])
        asks_device = getattr(function, "__self__", None) is torch.Tensor.is_cuda
        if asks_device or (function is torch.allclose and launched()):
            return True
        if function is torch.device:
            return function(*arguments, **keywords or {})
        return function(*moved(arguments), **{k: moved(v) for k, v in (keywords or {}).items()})

    return type("Mode", (torch.overrides.TorchFunctionMode,), {"__torch_function__": call})()


def configurations(tuner: Any) -> list[dict[str, Any]]:
    if not callable(tuner.configs):
        return list(tuner.configs)
    arguments, keywords = tuner._kernel_parameters
    return list(tuner.configs(*arguments, **dict(keywords)))


def first_that_compiles(tuner: Any, *_: Any, **__: Any) -> Any:
    """Stands in for tuning, which skips bad configurations and fails only if all are bad."""
    errors = []
    for config in configurations(tuner):
        try:
            if tuner.jit_compile:
                kernel = tuner.jit_compile(**config)
            else:
                kernel = tuner.compile_args.compile_program(tuner.fn(**config))
        except Exception as error:
            errors.append(error)
        else:
            kernel.update_tuner_result(1.0, config, 1.0)
            return SimpleNamespace(kernel=kernel, config=config, latency=1.0, ref_latency=1.0)
    raise errors[-1] if errors else ValueError("there is no configuration to tune")
