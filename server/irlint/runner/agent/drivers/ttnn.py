"""ttnn: runs the script or its tests, on ttnn's mock cluster unless this is a run on the device."""

from __future__ import annotations

import os
import re
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from functools import lru_cache
from importlib import import_module
from importlib.util import find_spec
from typing import Any
from unittest.mock import Mock, patch

from ..attempt import Attempt, Empty, Unable, Verdict, stopped_early
from ..recording import running
from .script import run_file
from .ttnn_mock import use_mock_cluster
from .ttnn_usage import Usage

_ONLY_DEFINITIONS = "it only defines things; call them, or add a test"
_OF_THE_SETUP = re.compile(r"Out of Memory|[fF]abric|trace region|[cC]ircular buffers")
_L1_SMALL_BYTES = 32 << 10


def prepare(attempt: Attempt) -> None:
    if not attempt.task.run:
        use_mock_cluster(attempt.root / "tmp", attempt.task.options["cluster"])
    os.environ.setdefault("TT_METAL_DISABLE_BACKTRACE", "1")
    os.environ.setdefault("TT_METAL_LOGS_PATH", str(attempt.root / "tmp"))  # not the project
    for name in ("torch", "pytest"):
        if find_spec(name):
            import_module(name)
    import_module("ttnn")


def validate(attempt: Attempt) -> str:
    ttnn = sys.modules["ttnn"]
    plugins = [_fixtures(ttnn)] if "pytest" in sys.modules else []
    if not (attempt.task.run or _mock_opens_devices()):
        raise Unable("ttnn has no mock cluster before 0.66; `--run` uses the real device")
    if not attempt.task.options.get("has_program", True):
        run_file(attempt, lambda _: False)
        raise Empty(_ONLY_DEFINITIONS)
    usage = Usage(ttnn)
    if not attempt.task.run:
        run_file(attempt, lambda error: _checks_values(attempt, error), plugins)
        if usage.watched and not usage.calls:
            raise Empty(_ONLY_DEFINITIONS)
        return "ran it on the mock cluster"
    if os.environ.get("TT_METAL_MOCK_CLUSTER_DESC_PATH"):
        raise Unable("`TT_METAL_MOCK_CLUSTER_DESC_PATH` is set there, so ttnn computes nothing")
    attempt.enter("run")
    simulated = os.environ.get("TT_METAL_SIMULATOR")
    attempt.runs_on("ttnn's simulator" if simulated else attempt.task.device)
    with attempt.timed():
        run_file(attempt, lambda _: False, plugins)
    if usage.watched and not usage.on_device:
        raise Empty("it calls no operation on the device, so there is nothing to run")
    return "it ran to its end"


def record(attempt: Attempt) -> str:
    if not (attempt.task.run or _mock_opens_devices()):
        raise Unable("ttnn has no mock cluster before 0.66; `--run` uses the real device")
    plugins = [_fixtures(sys.modules["ttnn"])] if "pytest" in sys.modules else []
    return running.record(attempt, lambda _: nullcontext(), plugins)


def quietly(attempt: Attempt) -> AbstractContextManager[object]:
    """A device that an import opened would be of no use to a child process."""
    ttnn = sys.modules["ttnn"]
    names = ("open_device", "open_mesh_device", "CreateDevice")
    refusal = Mock(side_effect=Unable("a device is opened as a module is imported"))
    return patch.multiple(ttnn, **{name: refusal for name in names if hasattr(ttnn, name)})


def validate_call(attempt: Attempt, call: Callable[[], Any], settings: dict[str, Any]) -> str:
    """How the caller set its device up is unknown, so a want of memory or fabric is no verdict."""
    if not _mock_opens_devices():
        raise Unable("ttnn has no mock cluster before 0.66; `--run` uses the real device")
    try:
        call()
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        is_refusal = "/ttnn/" in frames[-1].filename and not _OF_THE_SETUP.search(str(error))
        if isinstance(error, Verdict) or is_refusal:
            raise
        raise stopped_early(error) from error
    return "ran it on the mock cluster"


def rebuilt(description: dict[str, Any]) -> Any:
    ttnn, torch = sys.modules["ttnn"], import_module("torch")
    if description["library"] != "ttnn":
        dtype = getattr(torch, description.get("dtype", "float32"))
        return torch.zeros(description.get("shape", ()), dtype=dtype)
    device = _device(*description["mesh"]) if "mesh" in description else None
    if "shape" not in description:
        return device
    memory = description.get("memory")
    if memory is not None and not isinstance(memory, ttnn.MemoryConfig):
        raise Unable("how one of its tensors is sharded is not known")
    return ttnn.from_torch(
        torch.zeros(description["shape"]),
        dtype=getattr(ttnn.DataType, description["dtype"]),
        layout=getattr(ttnn.Layout, description["layout"]),
        device=device,
        memory_config=memory,
    )


@lru_cache(maxsize=None)
def _device(rows: int, columns: int) -> Any:
    ttnn = sys.modules["ttnn"]
    return ttnn.open_mesh_device(ttnn.MeshShape(rows, columns), l1_small_size=_L1_SMALL_BYTES)


def _mock_opens_devices() -> bool:
    from importlib import metadata

    try:
        major, minor = metadata.version("ttnn").split(".")[:2]
        return (int(major), int(minor)) >= (0, 66)
    except (metadata.PackageNotFoundError, ValueError):
        return True


def _checks_values(attempt: Attempt, error: BaseException) -> bool:
    """The mock computes nothing, so an assertion outside ttnn may fail on its zeros."""
    last = error.__traceback__
    while last and last.tb_next:
        last = last.tb_next
    module = last.tb_frame.f_globals.get("__name__", "") if last else ""
    return isinstance(error, AssertionError) and module.partition(".")[0] != "ttnn"


def _fixtures(ttnn: Any) -> object:
    """The fixtures of tt-metal's own tests. A project's `conftest.py` overrides them."""
    fixture = sys.modules["pytest"].fixture

    def device_params(request: Any) -> dict[str, Any]:
        return dict(getattr(request, "param", {}))

    def device(device_params: dict[str, Any]) -> Iterator[Any]:
        opened = ttnn.open_device(device_id=0, **device_params)
        yield opened
        ttnn.close_device(opened)

    def mesh_device(request: Any, device_params: dict[str, Any]) -> Iterator[Any]:
        shape = getattr(request, "param", None) or ttnn.get_num_devices()
        rows, columns = shape if isinstance(shape, (tuple, list)) else (1, shape)
        if rows * columns > ttnn.get_num_devices():
            sys.modules["pytest"].skip("the cluster has too few chips")
        if fabric := device_params.pop("fabric_config", None):
            ttnn.set_fabric_config(fabric)
        opened = ttnn.open_mesh_device(ttnn.MeshShape(rows, columns), **device_params)
        yield opened
        ttnn.close_mesh_device(opened)
        if fabric:
            ttnn.set_fabric_config(ttnn.FabricConfig.DISABLED)

    plugin = type(sys)("ttnn_fixtures")
    vars(plugin).update({f.__name__: fixture(f) for f in (device_params, device, mesh_device)})
    return plugin
