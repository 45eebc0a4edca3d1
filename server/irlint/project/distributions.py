"""Which toolchain a package provides, and what its version says of the release."""

from __future__ import annotations

import re
from fnmatch import fnmatchcase

from irlint_checks.core.toolchains import TOOLCHAINS, Release, Toolchain

_BITBLAS_TILELANG = "0.1.0"
"""BitBLAS carries its own TileLang, which has the rules of that release."""


def provided_by(distribution: str) -> Toolchain | None:
    name = normal_name(distribution)
    for toolchain in TOOLCHAINS.values():
        if any(fnmatchcase(name, pattern) for pattern in toolchain.distributions):
            return toolchain
    return None


def is_bundled(distribution: str) -> bool:
    """Whether the toolchain is only a part of the package, so that its own package outranks it."""
    return normal_name(distribution) == "bitblas"


def fork_in(distribution: str, toolchain: Toolchain, version: str = "") -> str | None:
    return toolchain.fork_with(f"package={normal_name(distribution)}-{version}")


def releases_of(distribution: str, toolchain: Toolchain, version: str) -> tuple[Release, ...]:
    """Those that a package of some version may hold. May raise `UsageError`."""
    if is_bundled(distribution):
        return (toolchain.release(_BITBLAS_TILELANG),)
    release = toolchain.release(version)
    # MLC's builds follow TVM's main branch, and kept the number 0.20 for over a year.
    if normal_name(distribution).startswith("mlc-ai"):
        later = (each.known for each in toolchain.releases if each.version > release.version)
        return (release, *(toolchain.release(f"{known}.dev0") for known in later))
    return (release,)


def normal_name(distribution: str) -> str:
    return re.sub(r"[-_.]+", "-", distribution).lower()
