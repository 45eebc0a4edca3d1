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

from .devices import find_devices, find_program, output_of

MODULES = {
    "tilelang": "tilelang", "tvm": "tvm", "ttnn": "ttnn", "onnx": "onnx",
    "onnxruntime": "onnxruntime", "tpu-mlir": "tpu_mlir",
}  # fmt: skip
_PROBE = (
    "import sys; sys.path[0] = sys.argv[1]; import irlint_agent.survey as s; s.print_versions()"
)


def survey(
    root: Path, named: Mapping[str, Sequence[str]], others: Sequence[str], environment: Any
) -> dict[str, Any]:
    """`named` has the programs of some toolchains; the rest are looked for in `others`."""
    environment = {**os.environ, **environment}
    probed: dict[str, dict[str, str]] = {}

    def version_in(program: str, toolchain: str) -> str | None:
        if toolchain == "migraphx":
            return _migraphx_version(program, environment)
        if program not in probed:
            lines = output_of([program, "-c", _PROBE, str(root)], environment).splitlines()
            probed[program] = json.loads(lines[-1]) if lines and lines[-1][:1] == "{" else {}
        return probed[program].get(toolchain)

    toolchains, problems = [], []
    for toolchain in (*MODULES, "migraphx"):
        usual = ["migraphx-driver"] if toolchain == "migraphx" else [*others, sys.executable]
        for name in named.get(toolchain, usual):
            program = _resolve(name, environment)
            version = program and version_in(program, toolchain)
            if version:
                toolchains.append((toolchain, version, program))
                if toolchain not in named:
                    break
            elif toolchain in named:
                fault = f"has no {toolchain}" if program else "does not exist"
                problems.append((toolchain, f"{name} {fault}"))
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    devices = find_devices(environment)
    return {"toolchains": toolchains, "problems": problems, "devices": devices, "cores": cores or 1}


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


def print_versions() -> None:
    """Runs in the interpreter that is asked about."""
    from importlib.util import find_spec

    versions = {}
    for toolchain, module in MODULES.items():
        spec = find_spec(module)
        if spec and spec.origin:
            versions[toolchain] = _version(module, Path(spec.origin).parent)
    print(json.dumps(versions))


def _version(module: str, package: Path) -> str:
    """From the distribution that installed a package, or else from a source tree's own files."""
    from importlib import metadata

    for distribution in metadata.distributions(path=[str(package.parent)]):
        if f"\n{module}/__init__.py," in "\n" + (distribution.read_text("RECORD") or ""):
            return distribution.version
    for name in ("_version.py", "version.py", "libinfo.py", "__init__.py"):
        text = (package / name).read_text(errors="replace") if (package / name).is_file() else ""
        if found := re.search(r"""(?m)^__version__\b.*= *["'](\d[^"']*)""", text):
            return found[1]
    try:
        return metadata.version(module)
    except metadata.PackageNotFoundError:
        return "unknown"
