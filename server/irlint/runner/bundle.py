"""Works out which files must travel with a Python file, without running it."""

from __future__ import annotations

import ast
import os
import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from irlint.project.roots import is_project_root, project_folders
from irlint_checks.core.analysis import Workspace
from irlint_grammars.source import Source

MAX_FOLDER_BYTES = 256 << 20
MAX_FOLDER_FILES = 2000
"""A larger folder is not sent merely because a string happens to name it."""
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

    def __post_init__(self) -> None:
        self.files[self.main.path] = self.main

    @property
    def root(self) -> Path:
        folders = [Path(path).parent for path in self.files]
        return Path(os.path.commonpath([*folders, *self.import_roots, self.folder or folders[0]]))

    def name(self, path: str | Path) -> str:
        return Path(path).relative_to(self.root).as_posix()

    def named_files(self) -> dict[str, Source]:
        root = self.root
        return {Path(p).relative_to(root).as_posix(): source for p, source in self.files.items()}


def parse(source: Source) -> ast.Module | None:
    with suppress(SyntaxError, ValueError, RecursionError, MemoryError), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return ast.parse(source.text)
    return None


def bundle_python(source: Source, workspace: Workspace) -> Bundle:
    bundle = Bundle(source)
    here = Path(source.path).parent
    project = _project_root(here)
    tests = re.search(r"(?m)^\s*def test_", source.text)
    above = [folder for folder in (here, *here.parents) if folder.is_relative_to(project)]
    extras = [folder / "conftest.py" for folder in above if tests]
    pending = [source, *_add(bundle, workspace, [*extras, *_package_files(here)])]
    if packages := _package_files(here):
        bundle.import_roots.append(packages[-1].parent.parent)
    while pending:
        module = pending.pop()
        tree = parse(module)
        if tree is None:
            bundle.imports.update(re.findall(r"(?m)^\s*(?:import|from)\s+(\w+)", module.text))
            continue
        for name, level in _imports(tree):
            pending += _add(bundle, workspace, _modules(bundle, workspace, module, name, level))
        for text in _path_strings(tree):
            _add(bundle, workspace, _data_files(bundle, text, Path(module.path).parent, project))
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


def _imports(tree: ast.Module) -> Iterator[tuple[str, int]]:
    for node in ast.walk(tree):
        match node:
            case ast.Import(names):
                yield from ((alias.name, 0) for alias in names)
            case ast.ImportFrom(module, names, level):
                yield module or "", level
                prefix = f"{module}." if module else ""
                yield from ((prefix + alias.name, level) for alias in names)
            case ast.Call(
                ast.Name("import_module") | ast.Attribute(_, "import_module"),
                [ast.Constant(str(name))],
            ):
                yield name, 0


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


def _path_strings(tree: ast.Module) -> Iterator[str]:
    """Strings that may name a file or folder: the fixed start of each path that is put together."""
    pending: list[ast.AST] = [tree]
    while pending:
        node = pending.pop()
        parts = _path_parts(node)
        texts = [_fixed_text(part) for part in parts]
        while texts and texts[0] is None:  # the folder that it starts from
            del texts[0]
        if texts:
            fixed = texts[: texts.index(None)] if None in texts else texts
            yield "/".join(filter(None, fixed))
        rest = ast.iter_child_nodes(node) if parts in ([], [node]) else parts
        pending += (part for part in rest if _fixed_text(part) is None or parts in ([], [node]))


def _path_parts(node: ast.AST) -> list[Any]:
    parts: list[Any] = []
    while isinstance(node, ast.BinOp) and isinstance(node.op, ast.Div):
        parts.insert(0, node.right)
        node = node.left
    if parts:
        return [node, *parts]
    match node:
        case ast.Call(ast.Attribute(ast.Attribute(_, "path"), "join") | ast.Name("Path"), given):
            return list(given)
        case ast.Constant(str()) | ast.JoinedStr():
            return [node]
    return []


def _fixed_text(node: ast.AST) -> str | None:
    match node:
        case ast.Constant(str(text)) | ast.Call(ast.Name("Path"), [ast.Constant(str(text))]):
            return text
        case ast.JoinedStr([ast.Constant(str(text)), *_]):
            return text.rpartition("/")[0] or None
    return None


def _data_files(bundle: Bundle, text: str, beside: Path, project: Path) -> list[Path]:
    """What a string names, if that is inside the project and not hidden."""
    if not 0 < len(text) < 256 or not text.strip("./") or "\0" in text or "\n" in text:
        return []
    for base in dict.fromkeys((beside, Path(bundle.main.path).parent, project)):
        path = Path(os.path.normpath(base / text))
        try:
            files = [path] if path.is_file() else _folder_files(path, project)
            files = [file for file in files if _may_travel(file, project)]
        except (OSError, ValueError):
            continue
        if files and not Path(text).is_absolute():
            if base not in (beside, Path(bundle.main.path).parent):
                bundle.folder = project
            return files
    return []


def _folder_files(folder: Path, project: Path) -> list[Path]:
    found: list[Path] = []
    total = 0
    if not folder.is_dir() or not _may_travel(folder, project):
        return []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if name[0] != "." and name != "__pycache__"]
        for path in (Path(parent, name) for name in sorted(names)):
            total += path.lstat().st_size
            found.append(path)
            if total > MAX_FOLDER_BYTES or len(found) > MAX_FOLDER_FILES:
                return []
    return found


def _may_travel(path: Path, project: Path) -> bool:
    return all(
        inner.is_relative_to(outer) and not any(p[0] == "." for p in inner.relative_to(outer).parts)
        for inner, outer in ((path, project), (path.resolve(), project.resolve()))
    )
