"""Which files may call into which, and so the order in which to check them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from irlint.project.discovery import python_files
from irlint.project.modules import Modules
from irlint_checks.core.wording import UsageError
from irlint_grammars.python.imports import Import

_MAX_RE_EXPORTS = 16


class Graph:
    """An imported name leads past the packages that re-export it, to the file that defines it.

    Otherwise each file that imports one name of a package would count as a caller of all of it.
    """

    def __init__(self, modules: Modules) -> None:
        self._modules = modules
        self._importers = cache(self._importers_under)
        self._bindings = cache(self._imports_by_name)
        self._definers = cache(self._definers_of)
        self.callers = cache(self._callers)

    def waves(self, paths: Iterable[str]) -> list[list[str]]:
        """These files and their callers, each in a wave after its callers outside its cycle."""
        needed = {each for path in paths for each in (path, *self.callers(path))}
        numbers: dict[frozenset[str], int] = {}
        waves: list[list[str]] = []
        # The files of one cycle have the same callers, and any other caller has fewer.
        groups = {path: self.callers(path) | {path} for path in needed}
        for path in sorted(needed, key=lambda path: (len(groups[path]), path)):
            group = groups[path]
            if group not in numbers:
                outside = (groups[each] for each in group if len(groups[each]) < len(group))
                numbers[group] = 1 + max(map(numbers.__getitem__, outside), default=-1)
            waves += [[]] if numbers[group] == len(waves) else []
            waves[numbers[group]].append(path)
        return waves

    def _callers(self, path: str) -> frozenset[str]:
        """The files of its project from which imports lead to it."""
        if not path.endswith(".py"):
            return frozenset()
        importers = self._importers(self._modules.root(Path(path).parent))
        found, pending = {path}, [path]
        while pending:
            new = importers.get(pending.pop(), found) - found
            found |= new
            pending += new
        return frozenset(found - {path})

    def _importers_under(self, root: Path) -> dict[str, set[str]]:
        modules = self._modules
        importers: dict[str, set[str]] = {}
        for path in python_files(root, modules.files.unsaved, modules.settings):
            with suppress(OSError, UsageError):  # its own check reports that
                if modules.root(Path(path).parent) == root and modules.contact(path).uses_dsl:
                    for each in modules.outline(path).imports:
                        for imported in self._targets(path, each, 0):
                            importers.setdefault(imported, set()).add(path)
        return importers

    def _targets(self, importer: str, statement: Import, depth: int) -> Iterator[str]:
        name, level, member, _ = statement
        path = self._modules.find_module(importer, name, level)
        is_package = path is None or path.endswith("__init__.py")
        dotted = f"{name}.{member}".lstrip(".")
        inner = member and is_package and self._modules.find_module(importer, dotted, level)
        if inner:
            yield inner
        if path and member and depth < _MAX_RE_EXPORTS:
            yield from self._definers(path, member, depth) or ([] if inner else [path])
        elif path:
            yield path
        # `import a.b` also binds `a`.
        if not (member or statement.alias) and "." in name:
            yield from self._targets(importer, Import(name.rpartition(".")[0], level), depth)

    def _definers_of(self, path: str, name: str, depth: int) -> list[str]:
        """For a name that a package imports itself. A plain module may go on to use it."""
        imports = self._bindings(path).get(name, ()) if path.endswith("__init__.py") else ()
        return [found for each in imports for found in self._targets(path, each, depth + 1)]

    def _imports_by_name(self, path: str) -> dict[str, list[Import]]:
        bindings: dict[str, list[Import]] = {}
        for each in self._modules.outline(path).imports:
            if each.member != "*":
                bindings.setdefault(each.bound, []).append(each)
        return bindings
