"""Finds the files of a project that may import a given module."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path

from irlint.project.discovery import discover
from irlint.project.roots import is_project_root, project_folders
from irlint.project.settings import Settings
from irlint_grammars.source import Source

MAX_FILES = 5000
"""How many files of a project are looked at."""
HEAD_BYTES = 1 << 14
"""How far into each file imports are looked for."""

ANY_IMPORTER = "<any importer>"
"""Among the dependencies of a result that a new importer of its file may change."""

_IMPORT = re.compile(rb"\n[ \t]*(?:from|import) ([^\n(]*(?:\([^)]*)?)")
_WORD = re.compile(rb"\w+")


class ImportIndex:
    """Reads each project once, until it is told of a change."""

    def __init__(self) -> None:
        self._by_root: dict[Path, dict[bytes, list[str]]] = {}

    def importers(
        self, module: Path, settings: Settings, unsaved: Mapping[str, Source]
    ) -> list[str]:
        """Those whose imports mention the module, or else its package. The nearest come first."""
        root = next(filter(is_project_root, project_folders(module.parent)), None)
        if (root or module.parent) not in self._by_root:
            # With no project around it, only the files beside it can be meant.
            files = discover([root], settings) if root else sorted(module.parent.glob("*.py"))
            self._by_root[root or module.parent] = _index(files)
        index = self._by_root[root or module.parent]
        in_package = (module.parent / "__init__.py").exists()
        names = [name.encode(errors="replace") for name in (module.stem, module.parent.name)]
        found: dict[str, None] = {}
        for name in names[: 1 + in_package]:
            paths = [path for path in index.get(name, ()) if path not in unsaved]
            paths += [
                path
                for path, source in unsaved.items()
                if path.endswith(".py") and Path(path).is_relative_to(root or module.parent)
                if name in _imported_words(source.data)
            ]
            beside = str(module.parent)
            found |= dict.fromkeys(sorted(paths, key=lambda p: (not p.startswith(beside), p)))
        return list(found)

    def changed(self, path: Path) -> None:
        """Has a project read again if the imports of this file of it are no longer the same."""
        for root, index in list(self._by_root.items()):
            if path.is_relative_to(root):
                known = {word for word, paths in index.items() if str(path) in paths}
                if known != _index([path]).keys():
                    del self._by_root[root]


def _index(files: Iterable[object]) -> dict[bytes, list[str]]:
    index: dict[bytes, list[str]] = {}
    for path in islice(files, MAX_FILES):
        if isinstance(path, Path) and path.name.endswith(".py") and path.is_file():
            with suppress(OSError), path.open("rb", buffering=0) as stream:
                for word in _imported_words(stream.read(HEAD_BYTES)):
                    index.setdefault(word, []).append(str(path))
    return index


def _imported_words(data: bytes) -> set[bytes]:
    return set(_WORD.findall(b" ".join(_IMPORT.findall(b"\n" + data[:HEAD_BYTES]))))
