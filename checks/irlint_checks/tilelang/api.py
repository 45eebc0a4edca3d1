"""Which releases have a name, and which arguments they take for it."""

from __future__ import annotations

from functools import lru_cache

from irlint_checks.api.table import Table
from irlint_checks.core.toolchains import Release, version

TABLE = Table(__package__)
RELEASES = TABLE.releases
LANGUAGE = "tilelang.language"
DEPRECATED = {f"{LANGUAGE}.Buffer": "Tensor", f"{LANGUAGE}.symbolic": "dynamic"}


def shown(name: str) -> str:
    return name.replace(LANGUAGE, "T", 1) if name != LANGUAGE else name


def is_measured(release: Release) -> bool:
    """Whether the table was read from this very release."""
    return not release.stands_in and release.version == version(release.known)


@lru_cache(maxsize=2048)
def is_dated(name: str) -> bool:
    """Whether some release lacks a name, or deprecates it."""
    return TABLE.having(name) not in (None, RELEASES.every) or name in DEPRECATED
