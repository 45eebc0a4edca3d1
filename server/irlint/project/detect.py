"""Finds toolchain versions in the project's environment and pins, without running anything."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from irlint.project.files import read_toml
from irlint_checks.core.selection import Choice, Request
from irlint_checks.core.toolchains import TOOLCHAINS, Toolchain
from irlint_checks.core.wording import UsageError

LOCK_FILES = ("uv.lock", "poetry.lock", "pdm.lock", "pylock.toml")
_ROOT_MARKS = ("pyproject.toml", "irlint.toml", "setup.py", ".git")
_REQUIREMENT = re.compile(r"\s*([A-Za-z0-9][\w.-]*)\s*(?:\[[^\]]*\])?\s*\(?([<>=!~][^;#\\)]*)?")
_BITBLAS = ("tilelang", "0.1.0")
"""BitBLAS carries its own TileLang, which has the rules of that release."""


def find_environment(setting: Path | None, folder: Path) -> Path | None:
    """The prefix of the Python environment for the files in a folder."""
    if setting:
        if not setting.exists():
            raise UsageError(f"the `python` setting names {setting}, which does not exist")
        if setting.is_dir():
            return setting
        inside = setting.parent.name in ("bin", "Scripts")
        return setting.parent.parent if inside else setting.parent
    for variable in ("VIRTUAL_ENV", "CONDA_PREFIX"):
        if (prefix := os.environ.get(variable)) and Path(prefix).is_dir():
            return Path(prefix)
    return next((venv for up in project_folders(folder) if (venv := up / ".venv").is_dir()), None)


def project_folders(folder: Path) -> Iterator[Path]:
    """A folder and those above it, up to the root of its repository."""
    for candidate in (folder, *folder.parents):
        yield candidate
        if (candidate / ".git").exists():
            return


def is_project_root(folder: Path) -> bool:
    return any((folder / name).exists() for name in _ROOT_MARKS)


def package_folders(prefix: Path) -> Iterator[Path]:
    for layout in ("lib/python*/site-packages", "lib/python*/dist-packages", "Lib/site-packages"):
        yield from prefix.glob(layout)


def installed(prefix: Path) -> Request:
    found: dict[str, Choice] = {}
    folders = (info for folder in package_folders(prefix) for info in folder.glob("*.dist-info"))
    # In this order, TileLang's own package outranks the copy in BitBLAS.
    for info in sorted(folders):
        name, _, text = info.stem.partition("-")
        origin = f"`{name}` in the environment {prefix}"
        if name.lower() == "bitblas":
            name, text = _BITBLAS
        if toolchain := _provided_by(name):
            with suppress(UsageError):
                found[toolchain.name] = Choice((toolchain.release(text),), origin)
    return Request(str(prefix), found)


def pinned(folder: Path) -> Request:
    """The ranges that the files in this very folder allow."""
    found: dict[str, Choice] = {}
    for path, name, specifier in _pins(folder):
        if name.lower() == "bitblas":
            name, specifier = _BITBLAS[0], f"=={_BITBLAS[1]}"
        toolchain = _provided_by(name)
        if toolchain is None or (toolchain.name in found and not specifier):
            continue
        earlier = found.get(toolchain.name)
        choice = _choice(toolchain, specifier, f"`{name}{specifier}` in {path}")
        if choice and (earlier is None or earlier.releases == toolchain.releases):
            found[toolchain.name] = choice
    return Request(str(folder), found)


def _provided_by(distribution: str) -> Toolchain | None:
    name = re.sub(r"[-_.]+", "-", distribution).lower()
    for toolchain in TOOLCHAINS.values():
        if any(fnmatchcase(name, pattern) for pattern in toolchain.distributions):
            return toolchain
    return None


def _choice(toolchain: Toolchain, specifier: str, origin: str) -> Choice | None:
    from packaging.specifiers import InvalidSpecifier, SpecifierSet

    try:
        allowed = SpecifierSet(specifier)
        # The bounds are candidates too: they may lie between or beyond the known releases.
        bounds = [part.version.removesuffix(".*") for part in allowed if part.operator != "!="]
        fitting = [
            toolchain.release(text)
            for text in (*toolchain.known, *bounds)
            if allowed.contains(text, prereleases=True)
        ] or [toolchain.release(text) for text in bounds[:1]]
    except (InvalidSpecifier, UsageError):
        return None
    distinct = {release.version: release for release in fitting}
    releases = tuple(distinct[version] for version in sorted(distinct))
    return Choice(releases, origin, named=False) if releases else None


def _pins(folder: Path) -> Iterator[tuple[Path, str, str]]:
    """Each file, package name and version specifier, the most exact files first."""
    for path in (folder / name for name in LOCK_FILES):
        lock = _toml(path)
        for package in _items(lock.get("package") or lock.get("packages"), dict):
            if "version" in package:
                yield path, str(package.get("name")), f"=={package['version']}"
    for path in sorted(folder.glob("requirements*.txt"), key=lambda path: len(path.name)):
        with suppress(OSError):
            data = path.read_bytes()
            utf16 = data.startswith((b"\xff\xfe", b"\xfe\xff"))
            text = data.decode("utf-16" if utf16 else "utf-8-sig", "replace")
            yield from _requirements(path, text.splitlines())
    path = folder / "pyproject.toml"
    pyproject = _toml(path)
    for project in _items([pyproject.get("project")], dict):
        yield from _requirements(path, project.get("dependencies"))
        tables = [project.get("optional-dependencies"), pyproject.get("dependency-groups")]
        for groups in _items(tables, dict):
            for lines in groups.values():
                yield from _requirements(path, lines)


def _requirements(path: Path, lines: object) -> Iterator[tuple[Path, str, str]]:
    for line in _items(lines, str):
        if match := _REQUIREMENT.match(line):
            yield path, match[1], (match[2] or "").partition(" --")[0].strip()


def _items(values: object, kind: type) -> list[Any]:
    return [value for value in values if isinstance(value, kind)] if type(values) is list else []


def _toml(path: Path) -> dict[str, Any]:
    """Other tools' files: one that is broken only gives no pins."""
    try:
        return read_toml(path) if path.is_file() else {}
    except UsageError:
        return {}
