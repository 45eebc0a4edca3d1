"""Says which toolchains and devices this machine has. No toolchain is imported for it."""

from __future__ import annotations

import json
import os
import re
import shutil
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from .builds import build_of, stamp
from .devices import find_devices, find_program, output_of

MODULES = {
    "tilelang": "tilelang", "tvm": "tvm", "ttnn": "ttnn", "onnx": "onnx",
    "onnxruntime": "onnxruntime", "tpu-mlir": "tpu_mlir", "rknn": "rknn.api",
}  # fmt: skip
COMMANDS = {"migraphx": "migraphx-driver", "tensorrt": "trtexec"}
"""The toolchains that are programs, not Python packages."""
_PROBE = (
    "import sys; sys.path[0] = sys.argv[1]; import irlint_agent.survey as s; s.print_versions()"
)


_probed: dict[str, tuple[str, dict[str, Any]]] = {}
"""For each interpreter, what it said, and how its folders of packages were then."""
_devices: list[dict[str, str]] = []


def survey(
    root: Path,
    named: Mapping[str, Sequence[str]],
    others: Sequence[str],
    environment: Any,
    wanted: Sequence[str] = (*MODULES, *COMMANDS),
) -> dict[str, Any]:
    """`named` has the programs of some toolchains; the rest are looked for in `others`."""
    environment = {**os.environ, **environment}

    def found_in(program: str, toolchain: str) -> tuple[str, str] | None:
        if toolchain in COMMANDS:
            ask = _migraphx_version if toolchain == "migraphx" else _tensorrt_version
            version = ask(program, environment)
            return (version, build_of([program], None, environment)) if version else None
        said = _probe(program, root, environment)
        if toolchain not in said:
            return None
        version, package = said[toolchain]
        return version, build_of([program, *said["path"]], package, environment)

    toolchains, problems = [], []
    for toolchain in wanted:
        usual = [COMMANDS[toolchain]] if toolchain in COMMANDS else [*others, sys.executable]
        for name in named.get(toolchain, usual):
            program = _resolve(name, environment)
            if found := program and found_in(program, toolchain):
                toolchains.append((toolchain, found[0], program, found[1]))
                if toolchain not in named:
                    break
            elif toolchain in named:
                fault = f"has no {toolchain}" if program else "does not exist"
                problems.append((toolchain, f"{name} {fault}"))
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    _devices[:] = _devices or [find_devices(environment)]
    devices = _devices[0]
    return {"toolchains": toolchains, "problems": problems, "devices": devices, "cores": cores or 1}


def _probe(program: str, root: Path, environment: Mapping[str, str]) -> dict[str, Any]:
    """An agent that is kept warm asks again only when a package was installed or removed."""
    then, said = _probed.get(program, ("", {}))
    if not said or then != stamp([program, *said["path"]]):
        lines = output_of([program, "-c", _PROBE, str(root)], environment).splitlines()
        said = json.loads(lines[-1]) if lines and lines[-1][:1] == "{" else {}
        _probed[program] = stamp([program, *said.get("path", ())]), said
    return said


def _resolve(name: str, environment: Mapping[str, str]) -> str | None:
    """The program that a name, a path or an environment's folder stands for."""
    path = Path.home() / os.path.expanduser(name)  # noqa: PTH111
    if "/" in name:
        return shutil.which(str(path / "bin/python" if path.is_dir() else path))
    return find_program(name, environment)


def _migraphx_version(program: str, environment: Mapping[str, str]) -> str | None:
    for word in ("--version", "version"):
        said = output_of([program, word], environment, errors_too=True)  # as from 2.16
        if found := re.search(r"Version: (\d+(\.\d+){1,2})", said):
            return found[1]
    return None


def _tensorrt_version(program: str, environment: Mapping[str, str]) -> str | None:
    """It writes 8.6.1 as `v8601`, and 10.1.0 as `v100100`."""
    said = output_of([program, "--help"], environment, errors_too=True)
    found = re.search(r"TensorRT v(?:(\d)(\d)(\d\d)|(\d\d)(\d\d)(\d\d))\b", said)
    return ".".join(str(int(part)) for part in found.groups() if part) if found else None


def print_versions() -> None:
    """Runs in the interpreter that is asked about."""
    from importlib.util import find_spec

    versions: dict[str, Any] = {"path": sys.path[1:]}
    for toolchain, module in MODULES.items():
        spec = find_spec(module.partition(".")[0]) and find_spec(module)
        if spec and spec.origin:
            package = Path(spec.origin).parent
            versions[toolchain] = _version(module, package), str(package)
    print(json.dumps(versions))


def _version(module: str, package: Path) -> str:
    """From the distribution that installed a package, or else from a source tree's own files."""
    from importlib import metadata

    listed = f"\n{module.replace('.', '/')}/__init__.py,"
    for distribution in metadata.distributions(path=[str(package.parents[module.count(".")])]):
        if listed in "\n" + (distribution.read_text("RECORD") or ""):
            return distribution.version
    for name in ("_version.py", "version.py", "libinfo.py", "__init__.py"):
        text = (package / name).read_text(errors="replace") if (package / name).is_file() else ""
        if found := re.search(r"""(?m)^__version__\b.*= *["'](\d[^"']*)""", text):
            return found[1]
    try:
        return metadata.version(module)
    except metadata.PackageNotFoundError:
        return "unknown"
