"""Works out which files must travel with a Python file, without running it."""

from __future__ import annotations

import ast
import os
import warnings
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from weakref import WeakKeyDictionary

from irlint.project.roots import is_project_root, project_folders
from irlint.runner.data_files import files_at, path_strings, withheld_at
from irlint_checks.core.analysis import Workspace
from irlint_checks.core.wording import listing
from irlint_grammars.python.imports import imports_in
from irlint_grammars.source import Source

_MAX_LISTED = 8
_TOOLCHAIN_MODULES = ("tilelang", "bitblas", "ttnn", "tvm")
"""Always the runner's own, even inside a checkout of the toolchain."""


@dataclass
class Bundle:
    """A file and what it needs. Paths are those of this machine until `name` maps them."""

    main: Source
    files: dict[str, Source] = field(default_factory=dict)
    folder: Path | None = None
    """The working folder, if it is not the main file's."""
    import_roots: list[Path] = field(default_factory=list)
    imports: set[str] = field(default_factory=set)
    """The outside packages that the files import."""
    withheld: list[Path] = field(default_factory=list)
    """Files that the code names, but that are hidden or ignored."""

    def __post_init__(self) -> None:
        self.files[self.main.path] = self.main

    @property
    def root(self) -> Path:
        folders = [Path(path).parent for path in self.files]
        return Path(os.path.commonpath([*folders, *self.import_roots, self.folder or folders[0]]))

    def name(self, path: str | Path) -> str:
        return Path(path).relative_to(self.root).as_posix()

    def describe(self) -> str:
        """What travels, with the files of a crowded folder counted."""
        folders: dict[str, list[str]] = {}
        for name in sorted(self.named_files()):
            folders.setdefault(name.rpartition("/")[0] or ".", []).append(name)
        groups = (
            names if len(names) <= _MAX_LISTED else [f"{len(names):,} files in {folder}/"]
            for folder, names in folders.items()
        )
        return listing(name for group in groups for name in group)

    def named_files(self) -> dict[str, Source]:
        root = self.root
        return {Path(p).relative_to(root).as_posix(): source for p, source in self.files.items()}


_trees: WeakKeyDictionary[Source, ast.Module | None] = WeakKeyDictionary()
_paths: WeakKeyDictionary[Source, list[str]] = WeakKeyDictionary()


def parse(source: Source) -> ast.Module | None:
    if source not in _trees:
        _trees[source] = None
        unparsed = suppress(SyntaxError, ValueError, RecursionError, MemoryError)
        with unparsed, warnings.catch_warnings(action="ignore"):
            _trees[source] = ast.parse(source.text)
    return _trees[source]


def _paths_in(source: Source) -> list[str]:
    """A module of a large package is in the bundle of every other."""
    if source not in _paths:
        tree = parse(source)
        _paths[source] = list(dict.fromkeys(path_strings(tree))) if tree else []
    return _paths[source]


def bundle_python(source: Source, workspace: Workspace, named: Collection[Path] = ()) -> Bundle:
    """`named` are further files, which the user has asked to send."""
    bundle = Bundle(source)
    here = Path(source.path).parent
    project = _project_root(here)
    above = [folder for folder in (here, *here.parents) if folder.is_relative_to(project)]
    extras = [folder / "conftest.py" for folder in above] if _has_tests(source) else []
    modules = [path for path in named if path.suffix == ".py"]
    pending = [source, *_add(bundle, workspace, [*extras, *_package_files(here), *modules])]
    if packages := _package_files(here):
        bundle.import_roots.append(packages[-1].parent.parent)
    while pending:
        module = pending.pop()
        for each in imports_in(module):
            for name in {each.module, each.meaning if each.member else each.module}:
                found = _modules(bundle, workspace, module, name, each.level)
                pending += _add(bundle, workspace, found)
        for text in _paths_in(module):
            beside = Path(module.path).parent
            _add(bundle, workspace, _data_files(bundle, text, beside, project, named))
    unplaced = _add(bundle, workspace, named)
    # Nothing says where such a file is looked for, so the job runs where the user would run it.
    if not all(Path(each.path).is_relative_to(here) for each in unplaced):
        bundle.folder = bundle.folder or (Path.cwd() if Path.cwd() in above else None)
    return bundle


def package_of(path: Path) -> str | None:
    """The package that a file's relative imports start from."""
    return ".".join(init.parent.name for init in reversed(_package_files(path.parent))) or None


def _add(bundle: Bundle, workspace: Workspace, paths: Iterable[Path]) -> list[Source]:
    """Gives those that are new."""
    added = []
    for path in map(str, paths):
        if path not in bundle.files and (source := workspace.read(path)):
            bundle.files[path] = source
            added.append(source)
    return added


def _has_tests(source: Source) -> bool:
    nodes = ast.walk(tree) if (tree := parse(source)) else ()
    return any(isinstance(n, ast.FunctionDef) and n.name.startswith("test_") for n in nodes)


def _project_root(folder: Path) -> Path:
    roots = filter(is_project_root, project_folders(folder))
    marked = [up for up in roots if up == folder or up != Path.home()]
    return marked[-1] if marked else folder


def _package_files(folder: Path) -> list[Path]:
    found = []
    while (folder / "__init__.py").is_file() and folder != folder.parent:
        found.append(folder / "__init__.py")
        folder = folder.parent
    return found


def _modules(
    bundle: Bundle, workspace: Workspace, importer: Source, name: str, level: int
) -> Iterator[Path]:
    """The project's files that an import loads: a module, and the packages around it."""
    parts = name.split(".")
    own = level or parts[0] not in _TOOLCHAIN_MODULES
    found = workspace.find_module(importer.path, name, level) if own else None
    if found is None:
        bundle.imports.update(parts[: not level])
        return
    path = Path(found)
    yield path
    depth = len(parts) - (path.name != "__init__.py")
    yield from (folder / "__init__.py" for folder in path.parents[:depth])
    if not level and path.parents[depth] not in bundle.import_roots:
        bundle.import_roots.append(path.parents[depth])


def _data_files(
    bundle: Bundle, text: str, beside: Path, project: Path, named: Collection[Path]
) -> list[Path]:
    """A relative path may start at its module, at the main file or at the project."""
    near = (beside, Path(bundle.main.path).parent)
    for base in dict.fromkeys((*near, project)):
        path = Path(os.path.normpath(base / text))
        if files := files_at(path, project, named):
            if base not in near:
                bundle.folder = project
            return files
        if withheld_at(path, project) and path not in bundle.withheld:
            bundle.withheld.append(path)
    return []
