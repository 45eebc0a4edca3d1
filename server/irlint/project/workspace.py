"""Gives the checks the project's other files, unsaved ones included."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from pathlib import Path

from irlint.project.files import file_source
from irlint.project.imports import ANY_IMPORTER, ImportIndex
from irlint.project.roots import is_project_root, project_folders
from irlint.project.settings import Settings
from irlint_grammars.source import Source


class Files:
    """Sources by path. An unchanged file stays the same object, so its parse can be kept."""

    MAX_KEPT = 2048

    def __init__(self, unsaved: Mapping[str, Source] | None = None) -> None:
        self.unsaved = {} if unsaved is None else unsaved
        self.imports = ImportIndex()
        self._kept: dict[str, tuple[tuple[int, int, int], Source]] = {}

    def read(self, path: str) -> Source | None:
        if path in self.unsaved:
            return self.unsaved[path]
        if not (os.path.isfile(path) and os.access(path, os.R_OK)):  # noqa: PTH113
            return None
        status = Path(path).stat()
        stamp = (status.st_mtime_ns, status.st_size, status.st_ino)
        if path not in self._kept or self._kept[path][0] != stamp:
            if len(self._kept) >= self.MAX_KEPT:
                del self._kept[next(iter(self._kept))]
            self._kept[path] = stamp, file_source(Path(path))
        return self._kept[path][1]


class ProjectWorkspace:
    """The workspace of one check. It notes each path that the result depends on."""

    def __init__(self, files: Files, settings: Settings) -> None:
        self._files = files
        self._settings = settings
        self._roots: dict[str, list[str]] = {}
        self.dependencies: set[str] = set()

    def read(self, path: str) -> Source | None:
        self.dependencies.add(path)
        return self._files.read(path)

    def find_module(self, importer: str, name: str, level: int) -> str | None:
        if level:
            roots = [str(folder) for folder in Path(importer).parents[level - 1 : level]]
        elif importer in self._roots:
            roots = self._roots[importer]
        else:
            found = map(str, self._import_roots(Path(importer).parent))
            roots = self._roots[importer] = list(dict.fromkeys(found))
        for root in roots:
            base = root + "".join(os.sep + part for part in name.split(".") if part)
            for path in (f"{base}{os.sep}__init__.py", f"{base}.py")[: 2 if name else 1]:
                if path != importer and self.read(path):
                    return path
        return None

    def importers(self, path: str) -> list[str]:
        self.dependencies.add(ANY_IMPORTER)
        return self._files.imports.importers(Path(path), self._settings, self._files.unsaved)

    def _import_roots(self, folder: Path) -> Iterator[Path]:
        """Where an absolute import may start: beside the file, its package, or its project."""
        yield folder
        package = folder
        while (package / "__init__.py").exists() and package != package.parent:
            package = package.parent
        yield package
        yield from self._settings.config(folder).src
        for above in project_folders(folder):
            if is_project_root(above):
                yield from (above, above / "src")
