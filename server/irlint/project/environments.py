"""Finds the project's Python environment and the releases in it, without running anything."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from irlint.project.distributions import fork_in, is_bundled, normal_name, provided_by, releases_of
from irlint.project.roots import project_folders
from irlint_checks.core.selection import Choice, Request
from irlint_checks.core.wording import UsageError

FOLDER_NAMES = (".venv", "venv", "env", ".pixi/envs/default")


class Environments(NamedTuple):
    """The prefixes of those that a folder's files may run in."""

    own: Path | None = None
    incidental: tuple[Path, ...] = ()
    """Active, but not by the user's choice for this project."""


def find_environments(setting: Path | None, folder: Path) -> Environments:
    if setting:
        return Environments(_prefix_of(setting))
    active = _active()
    chosen = (prefix for prefix, by_choice in active if by_choice)
    nearby = (up / name for up in project_folders(folder) for name in FOLDER_NAMES)
    if own := next(chosen, None) or next(filter(_is_environment, nearby), None):
        return Environments(own)
    return Environments(None, tuple(prefix for prefix, _ in active))


def package_folders(prefix: Path) -> Iterator[Path]:
    for layout in ("lib/python*/site-packages", "lib/python*/dist-packages", "Lib/site-packages"):
        yield from prefix.glob(layout)


def installed(prefix: Path) -> Request:
    found: dict[str, Choice] = {}
    folders = (info for folder in package_folders(prefix) for info in folder.glob("*-*.*-info"))
    for name, version, *_ in sorted(info.stem.split("-") for info in folders):
        toolchain = provided_by(name)
        if toolchain and not (toolchain.name in found and is_bundled(name)):
            with suppress(UsageError):
                releases = releases_of(name, toolchain, version)
                fork = fork_in(name, toolchain, version)
                origin = f"`{name}` in the environment {prefix}"
                exact, packages = len(releases) == 1, (normal_name(name),)
                found[toolchain.name] = Choice(releases, origin, exact, fork, packages)
    return Request(str(prefix), found)


def _prefix_of(setting: Path) -> Path:
    if not setting.exists():
        raise UsageError(f"the `python` setting names {setting}, which does not exist")
    if setting.is_dir():
        return setting
    return setting.parent.parent if setting.parent.name in ("bin", "Scripts") else setting.parent


def _active() -> list[tuple[Path, bool]]:
    """pre-commit activates a hook's own environment, and conda activates `base` in every shell."""
    by_choice = {
        "VIRTUAL_ENV": "PRE_COMMIT" not in os.environ,
        "CONDA_PREFIX": os.environ.get("CONDA_DEFAULT_ENV") != "base",
    }
    prefixes = ((os.environ.get(name), chosen) for name, chosen in by_choice.items())
    return [(Path(text), chosen) for text, chosen in prefixes if text and Path(text).is_dir()]


def _is_environment(folder: Path) -> bool:
    return any(package_folders(folder))
