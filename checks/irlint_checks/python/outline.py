"""What a Python file has to do with the DSLs, as far as that shows without evaluating it."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator, Sequence
from pathlib import PurePath
from typing import NamedTuple
from weakref import WeakKeyDictionary

from irlint_checks.catalog import IMPORTS
from irlint_checks.core.analysis import Workspace
from irlint_grammars.python.imports import Import, imports_in
from irlint_grammars.python.index import index_of_file
from irlint_grammars.source import Source

MAX_HOPS = 3
"""How many of the project's own modules may lie between a file and a DSL."""

DSL_ROOTS = frozenset(prefix.partition(".")[0] for prefix in IMPORTS)


class Outline(NamedTuple):
    imports: tuple[Import, ...]
    """Those that may be of the project's own modules."""
    imports_dsl: bool
    replaces: tuple[str, ...]
    """The DSLs' dotted names that it assigns to, as a shim does."""


_known: WeakKeyDictionary[Source, Outline] = WeakKeyDictionary()


def outline_of(source: Source) -> Outline:
    if source not in _known:
        imports = [each for each in imports_in(source) if each.root not in sys.stdlib_module_names]
        of_dsls = [each for each in imports if each.root in DSL_ROOTS]
        others = tuple(each for each in imports if each.root not in DSL_ROOTS)
        _known[source] = Outline(others, bool(of_dsls), _replaced(source, of_dsls))
    return _known[source]


def may_use_dsl(source: Source, workspace: Workspace) -> bool:
    """Whether it imports a DSL, or a module of the project's that does."""
    return any(outline_of(each).imports_dsl for each in within_reach([source], workspace))


def replaced_names(source: Source, workspace: Workspace) -> frozenset[str]:
    """The DSLs' names that the file, its packages or what they import assign to."""
    modules = within_reach([source, *_packages(source, workspace)], workspace)
    return frozenset(name for module in modules for name in outline_of(module).replaces)


def within_reach(sources: Sequence[Source], workspace: Workspace) -> Iterator[Source]:
    """The sources and the project's modules that they import, nearest first."""
    seen, level = {source.path for source in sources}, sources
    yield from sources
    for _ in range(MAX_HOPS):
        following = []
        for path in (p for importer in level for p in imported_paths(importer, workspace)):
            if path not in seen and (module := workspace.read(path)):
                seen.add(path)
                following.append(module)
                yield module
        level = following


def imported_paths(source: Source, workspace: Workspace) -> Iterator[str]:
    for name, level, member, _ in outline_of(source).imports:
        path = workspace.find_module(source.path, name, level)
        if path:
            yield path
        if member and (path is None or path.endswith("__init__.py")):
            dotted = f"{name}.{member}".lstrip(".")
            yield from filter(None, [workspace.find_module(source.path, dotted, level)])


def _packages(source: Source, workspace: Workspace) -> Iterator[Source]:
    for folder in PurePath(source.path).parents:
        if not (package := workspace.read(str(folder / "__init__.py"))):
            return
        yield package


def _replaced(source: Source, imports: Sequence[Import]) -> tuple[str, ...]:
    meanings = {each.bound: each.meaning for each in imports}
    owners = "|".join(map(re.escape, meanings))
    # This only spares the parsing of a file that cannot have such an assignment.
    hint = rf"(?:{owners})\.[\w.]+\s*[=,](?:.*=|(?<==))(?!=)|setattr\(\s*(?:{owners})\b"
    if not (meanings and re.search(hint, source.text)):
        return ()
    names = set()
    for owner, member in index_of_file(source).stores:
        first, dot, rest = owner.partition(".")
        if first in meanings:
            names.add(f"{meanings[first]}{dot}{rest}.{member}")
    return tuple(sorted(names))
