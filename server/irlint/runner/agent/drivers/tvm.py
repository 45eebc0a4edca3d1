"""What the two drivers for TVM share: names across releases, targets, and running a function."""

from __future__ import annotations

import os
import platform
import sys
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from ..attempt import Attempt, Wrong
from .cuda import has_nvcc
from .numbers import compare, sample

_GUARD = 1 << 14
"""Elements on each side of a buffer on the CPU, which show an access out of bounds."""


def prepare(attempt: Attempt) -> None:
    if not attempt.task.run:
        os.environ["TVM_COMPILE_FORCE_FALLBACK"] = "1"  # stop at source code for a GPU
    if has_nvcc() and not _has_nvrtc():
        os.environ.setdefault("TVM_CUDA_COMPILE_MODE", "nvcc")  # TVM's default would not start
    for name in ("numpy", "tvm", "tvm.script"):
        import_module(name)


def has_cuda_compiler() -> bool:
    return has_nvcc() or _has_nvrtc()


def _has_nvrtc() -> bool:
    return bool(find_spec("cuda") and find_spec("cuda.bindings"))


def warm_up() -> None:
    make_target("none-such")  # the first error loads the tables for backtraces


def tir() -> Any:
    tvm = sys.modules["tvm"]
    return tvm.tirx if hasattr(tvm, "tirx") else tvm.tir


def s_tir() -> Any:
    """Where schedules live."""
    return import_module("tvm.s_tir") if hasattr(sys.modules["tvm"], "tirx") else tir()


def builder() -> Any:
    """The module whose `build` every other way to compile comes down to."""
    return tir() if hasattr(tir(), "build") else sys.modules["tvm"]


def make_target(name: str) -> Any:
    make = sys.modules["tvm"].target.Target
    if name.startswith("sm_"):
        return make({"kind": "cuda", "arch": name})
    if name.startswith("gfx"):
        return make({"kind": "rocm", "mcpu": name})
    if name == "llvm" and sys.platform == "linux":
        # A vendor's build may default to another architecture.
        return make({"kind": "llvm", "mtriple": f"{platform.machine()}-linux-gnu"})
    return make(name)


def target_name(target: Any) -> str:
    key = {"cuda": "arch", "rocm": "mcpu"}.get(target.kind.name, "")
    return str(dict(target.attrs).get(key, target.kind.name))


def device_for(target: Any) -> Any:
    """None if this machine cannot run what is built for the target."""
    kind = target.kind.name
    if kind == "llvm":
        triple = str(target.attrs["mtriple"]) if "mtriple" in target.attrs else platform.machine()
        native = triple.replace("arm64", "aarch64").startswith(
            platform.machine().replace("arm64", "aarch64")
        )
        return sys.modules["tvm"].cpu() if native else None
    device = None if kind == "c" else sys.modules["tvm"].device(kind, 0)
    return device if device is not None and device.exist else None


def enter_run(attempt: Attempt, name: str, device: Any) -> None:
    attempt.enter("run", name)
    attempt.runs_on("cpu" if _is_cpu(device) else str(device.device_name))


def _is_cpu(device: Any) -> bool:
    return bool(device == sys.modules["tvm"].cpu())


def to_device(array: Any, device: Any) -> Any:
    tvm = sys.modules["tvm"]
    return (getattr(tvm.runtime, "tensor", None) or tvm.nd.array)(array, device)


def run_function(attempt: Attempt, name: str, func: Any, library: Any, device: Any) -> Any:
    """Runs a built function. Gives its buffers afterwards, or None if their shapes are open."""
    inputs = _inputs(func)
    if inputs is None:
        attempt.note(f"`{name}` was not run, since its parameters are not all of a fixed shape")
        return None
    enter_run(attempt, name, device)
    entry = library[name]
    if _is_cpu(device) and _guarded(entry, inputs, 77) != _guarded(entry, inputs, 101):
        raise Wrong(f"`{name}` reads outside a buffer")
    tensors = {key: to_device(array, device) for key, array in inputs.items()}
    with attempt.timed():
        entry(*tensors.values())
        device.sync()
    return {key: tensor.numpy() for key, tensor in tensors.items()}


def compare_unscheduled(results: dict[str, Any], name: str, original: Any) -> bool:
    """False if the function as it was before scheduling cannot serve as a reference."""
    tvm = sys.modules["tvm"]
    inputs = _inputs(original)
    if inputs is None or [a.shape for a in inputs.values()] != [a.shape for a in results.values()]:
        return False
    try:
        module = tvm.IRModule({name: original.with_attr("global_symbol", name)})
        entry = builder().build(module, target=make_target("llvm"))[name]
    except Exception:
        return False
    tensors = [to_device(array, tvm.cpu()) for array in inputs.values()]
    entry(*tensors)
    for (key, got), wanted in zip(results.items(), tensors):
        compare(key, got, wanted.numpy(), "the unscheduled function")
    return True


def _inputs(func: Any) -> dict[str, Any] | None:
    found = {}
    for seed, param in enumerate(func.params):
        buffer = func.buffer_map.get(param) if hasattr(func, "buffer_map") else param.ty
        shape = getattr(buffer, "shape", None)
        if shape is None or not all(isinstance(extent, tir().IntImm) for extent in shape):
            return None
        name = str(getattr(buffer, "name", None) or param.name)
        try:
            array = sample([int(extent) for extent in shape], str(buffer.dtype), seed)
        except TypeError:  # NumPy has no such type
            return None
        found[name + "'" * (name in found) * seed] = array
    return found


def _guarded(entry: Any, inputs: dict[str, Any], fill: int) -> list[bytes]:
    numpy, tvm = sys.modules["numpy"], sys.modules["tvm"]
    arenas, tensors = {}, []
    for name, array in inputs.items():
        raw = numpy.zeros((array.size + 2 * _GUARD) * array.itemsize + 64, "uint8")
        arena = arenas[name] = raw[-raw.ctypes.data % 64 :][: raw.size - 64].view(array.dtype)
        arena[:] = fill
        arena[_GUARD:-_GUARD] = array.ravel()
        share = getattr(tvm.runtime, "from_dlpack", None) or tvm.nd.from_dlpack
        try:
            tensors.append(share(arena[_GUARD:-_GUARD].reshape(array.shape)))
        except (BufferError, TypeError):  # DLPack has no such type
            return []
    entry(*tensors)
    for name, arena in arenas.items():
        edge = numpy.full(_GUARD, fill).astype(arena.dtype)
        if (arena[:_GUARD] != edge).any() or (arena[-_GUARD:] != edge).any():
            raise Wrong(f"it writes outside `{name}`")
    return [
        numpy.round(arena[_GUARD:-_GUARD].astype("float32"), 2).tobytes()
        for arena in arenas.values()
    ]
