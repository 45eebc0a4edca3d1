"""Tells one build of a toolchain from another, whatever version it claims."""

from __future__ import annotations

import hashlib
import os
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

_CODE = (".py", ".so", ".dylib", ".h")
_OTHERS = ("__pycache__", "cutlass", "composable_kernel", "tt_metal", "src")
"""Large folders that do not change unless the rest does."""
_PASSING = (
    "_", "CI_", "COLUMNS", "DBUS_", "DISPLAY", "GITHUB_", "IRLINT_", "LINES", "OLDPWD", "PWD",
    "PYTEST_", "RUNNER_", "SHLVL", "SSH_", "TERM", "TMPDIR", "VSCODE_", "XDG_",
)  # fmt: skip
"""How the environment variables start that differ between logins and mean nothing to a compiler."""


def build_of(paths: Iterable[str], package: str | None, environment: Mapping[str, str]) -> str:
    """`paths` are the interpreter and its folders of packages."""
    compilers = (shutil.which(name, path=environment.get("PATH")) for name in ("nvcc", "cc"))
    files = [*paths, *filter(None, compilers), *(_files(Path(package)) if package else ())]
    settings = sorted(pair for pair in environment.items() if not pair[0].startswith(_PASSING))
    return hashlib.sha256(ascii((stamp(files), settings)).encode()).hexdigest()


def stamp(paths: Iterable[str]) -> str:
    total = hashlib.sha256()
    for path in paths:
        with suppress(OSError):
            status = os.stat(path)  # noqa: PTH116
            total.update(ascii((path, status.st_mtime_ns, status.st_size)).encode())
    return total.hexdigest()


def _files(package: Path) -> Iterator[str]:
    """A checkout keeps its libraries in a `build` folder further up."""
    for folder, subfolders, names in os.walk(package):
        subfolders[:] = sorted(set(subfolders) - set(_OTHERS))
        yield from (f"{folder}/{name}" for name in sorted(names) if name.endswith(_CODE))
    for above in list(package.parents)[:2]:
        for pattern in ("build/*.so", "build/lib/*.so"):
            yield from sorted(map(str, above.glob(pattern)))
