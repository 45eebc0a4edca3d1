"""Where a project starts."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

RECORDING = "irlint-values.jsonl"
_ROOT_MARKS = ("pyproject.toml", "irlint.toml", "setup.py", ".git")


def project_folders(folder: Path) -> Iterator[Path]:
    """A folder and those above it, up to the root of its repository."""
    for candidate in (folder, *folder.parents):
        yield candidate
        if (candidate / ".git").exists():
            return


def is_project_root(folder: Path) -> bool:
    return any((folder / name).exists() for name in _ROOT_MARKS)


def project_root(folder: Path) -> Path:
    """The repository, or else the project, or else the nearest folder that is no package."""
    folders = list(project_folders(folder))
    if (folders[-1] / ".git").exists():
        return folders[-1]
    unpackaged = (each for each in folders if not (each / "__init__.py").exists())
    return next(filter(is_project_root, folders), None) or next(unpackaged, folders[-1])


def folder_of_tests(root: Path) -> Path | None:
    return next(filter(Path.is_dir, (root / name for name in ("tests", "test", "testing"))), None)
