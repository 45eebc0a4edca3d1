"""The data files that a script's strings name, as far as they may leave this machine."""

from __future__ import annotations

import ast
import os
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from irlint.project.ignores import ignored_under, is_ignored
from irlint.project.roots import project_root

MAX_FOLDER_BYTES = 256 << 20
MAX_FOLDER_FILES = 2000
"""A larger folder is not sent merely because a string names it."""


def path_strings(tree: ast.Module) -> Iterator[str]:
    """The fixed start of each path. A bare word, as a dict's key is, counts only inside one."""
    pending: list[ast.AST] = [tree]
    while pending:
        node = pending.pop()
        parts = _path_parts(node)
        is_lone = parts in ([], [node])
        texts = [_fixed_text(part) for part in parts]
        while texts and texts[0] is None:  # the folder that it starts from
            del texts[0]
        fixed = texts[: texts.index(None)] if None in texts else texts
        text = "/".join(filter(None, fixed))
        if _may_be_relative(text) and not (is_lone and text.replace("-", "_").isidentifier()):
            yield text
        rest = ast.iter_child_nodes(node) if is_lone else parts
        pending += (part for part in rest if is_lone or _fixed_text(part) is None)


def files_at(path: Path, project: Path, named: Collection[Path]) -> list[Path]:
    """A file, or those in a folder, if they are the project's, and neither hidden nor ignored.

    Those that the user has `named` are exempt.
    """
    try:
        if chosen := [file for file in named if file.is_relative_to(path)]:
            return chosen
        if not (path.exists() and _may_travel(path, project)):
            return []
        return [path] if path.is_file() else _folder_files(path, project)
    except (OSError, ValueError):
        return []


def named_files(path: Path) -> list[Path]:
    """A folder goes without its hidden files, its links out, and what git ignores in it."""
    if not path.is_dir():
        return [path]
    is_wanted_whole = is_ignored(path, project_root(path.parent))
    return list(_walk(path, path, () if is_wanted_whole else (project_root(path), path)))


def withheld_at(path: Path, project: Path) -> bool:
    """Whether it is a file of the project's that does not travel unless it is named."""
    try:
        return path.is_relative_to(project) and path.is_file() and not _may_travel(path, project)
    except (OSError, ValueError):
        return False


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
            return text[: text.rfind("/") + 1] or None
    return None


def _may_be_relative(text: str) -> bool:
    is_text = len(text) < 256 and text.isprintable()
    return is_text and bool(text.strip("./")) and not Path(text).is_absolute()


def _folder_files(folder: Path, project: Path) -> list[Path]:
    found: list[Path] = []
    total = 0
    # The folder may be in a submodule, or in a project that is no repository.
    for path in _walk(folder, project, (project, folder)):
        found.append(path)
        total += path.stat().st_size
        if total > MAX_FOLDER_BYTES or len(found) > MAX_FOLDER_FILES:
            return []
    return found


def _walk(folder: Path, bounds: Path, ignoring: Collection[Path]) -> Iterator[Path]:
    """Without what git ignores as seen from the folders in `ignoring`, and links out of bounds."""
    tests = list(map(ignored_under, ignoring))

    def ignored(path: Path, is_folder: bool) -> bool:
        return any(test(path, is_folder) for test in tests)

    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if _is_entered(Path(parent, name))]
        folders[:] = [name for name in folders if not ignored(Path(parent, name), True)]
        for path in (Path(parent, name) for name in sorted(names) if name[0] != "."):
            stays = ignored(path, False) or (path.is_symlink() and not _may_travel(path, bounds))
            if not stays and path.is_file():
                yield path


def _is_entered(folder: Path) -> bool:
    """Another repository ignores files by rules of its own."""
    return not folder.name.startswith((".", "__pycache__")) and not (folder / ".git").exists()


def _may_travel(path: Path, project: Path) -> bool:
    return all(
        inner.is_relative_to(outer)
        and not any(part[0] == "." for part in inner.relative_to(outer).parts)
        and not is_ignored(inner, outer)
        for inner, outer in {(path, project), (path.resolve(), project.resolve())}
    )
