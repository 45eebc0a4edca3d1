"""Lets a TileLang program run with no GPU: it is told of the target, and kernels do nothing."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from importlib import import_module
from types import SimpleNamespace
from typing import Any

from ..attempt import Attempt
from .torch_device import answer_from, shapes_only, written_by_kernel
from .torch_stand_in import StandIn, first_that_compiles


@contextmanager
def without_device(
    attempt: Attempt, target: Any, on_operation: Callable[[bool], None]
) -> Iterator[None]:
    """Kernels are traced but not compiled, and GPU tensors have only their shapes."""
    os.environ["TORCHDYNAMO_DISABLE"] = "1"
    describe_device(attempt, target)
    jit: Any = sys.modules["tilelang.jit"]
    real, jit.cached = jit.cached, _compile_nothing
    with suppress(ImportError, AttributeError):
        import_module("tilelang.autotuner.tuner").AutoTuner.run = first_that_compiles
    try:
        with target, shapes_only(on_operation):
            yield
    finally:
        jit.cached = real


def describe_device(attempt: Attempt, target: Any) -> None:
    if target.kind.name in ("cuda", "hip"):
        answer_from(attempt.task.options["device"])
        _answer_tilelang(attempt.task.options["device"], target)


def stand_in(
    func: Any, out_idx: Any, source: Callable[[], str], on_launch: Callable[..., object]
) -> StandIn:
    buffers = [func.buffer_map.get(parameter) for parameter in func.params]
    parameters = [
        SimpleNamespace(
            shape=[getattr(extent, "value", extent) for extent in each.shape],
            dtype=each.dtype,
            torch_dtype=partial(_torch_dtype, each.dtype),
        )
        if each is not None
        else SimpleNamespace(shape=[], dtype=parameter.dtype)
        for parameter, each in zip(func.params, buffers)
    ]
    indices = [out_idx] if isinstance(out_idx, int) else out_idx or ()
    attribute = (func.attrs or {}).get("tilelang_out_idx") or ()
    outputs = [int(index) % len(buffers) for index in indices or attribute]
    return StandIn(parameters, outputs, source, on_launch)


def _compile_nothing(func: Any = None, out_idx: Any = None, *_: Any, **__: Any) -> StandIn:
    return stand_in(func, out_idx, str, lambda *arguments: list(map(written_by_kernel, arguments)))


def _answer_tilelang(device: dict[str, Any], target: Any) -> None:
    """These ask the driver, not torch."""
    answers = {
        "get_num_sms": device.get("multi_processor_count"),
        "get_device_name": device["name"],
        "get_shared_memory_per_block": device["shared_memory_per_block"],
        "get_max_dynamic_shared_size_bytes": device["shared_memory_per_block_optin"],
        "get_persisting_l2_cache_max_size": device.get("L2_cache_size"),
        "get_registers_per_block": device["regs_per_multiprocessor"],
        "get_cuda_device_properties": SimpleNamespace(**device),
        "check_cuda_availability": target.kind.name == "cuda",
        "check_hip_availability": target.kind.name == "hip",
    }
    for name, module in list(sys.modules.items()):
        for function in (
            answers.keys() & vars(module).keys() if name.startswith("tilelang.") else ()
        ):
            setattr(module, function, lambda *_, _answer=answers[function], **__: _answer)


def _torch_dtype(dtype: Any) -> Any:
    torch, name = sys.modules["torch"], str(dtype)
    return getattr(torch, name, None) or getattr(torch, f"{name}fn", torch.uint8)
