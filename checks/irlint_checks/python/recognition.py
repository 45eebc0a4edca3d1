"""Tells from the bytes alone whether a Python file can have anything to do with a DSL."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator, Sequence
from weakref import WeakKeyDictionary

from irlint_checks.catalog import IMPORTS
from irlint_checks.core.analysis import Workspace
from irlint_grammars.source import Source

MAX_HOPS = 3
"""How many of the project's own modules may lie between a file and a DSL."""

DSL_ROOTS = frozenset(prefix.partition(".")[0] for prefix in IMPORTS)

_ROOTS = tuple(root.encode() for root in DSL_ROOTS)
_DSL_IMPORT = re.compile(
    rb"(?:import|from|importorskip\(.)[ \t\w,]*?\b(?:%b)\b" % b"|".join(_ROOTS)
)
_IMPORT = re.compile(
    rb"^[ \t]*(?:from[ \t]+(\.*)([\w.]*)[ \t]+import[ \t]*(\([^)]*|.*)|import[ \t]+([\w.]+))",
    re.MULTILINE,
)

_Import = tuple[str, int, tuple[str, ...]]
_imports: WeakKeyDictionary[Source, list[_Import]] = WeakKeyDictionary()
_direct: WeakKeyDictionary[Source, bool] = WeakKeyDictionary()


def imports_dsl(source: Source) -> bool:
    if source not in _direct:
        data = source.data
        _direct[source] = any(root in data for root in _ROOTS) and bool(_DSL_IMPORT.search(data))
    return _direct[source]


def may_use_dsl(source: Source, workspace: Workspace) -> bool:
    """Whether it imports a DSL, or a module of the project's that does."""
    return any(map(imports_dsl, within_reach([source], workspace)))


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
    for name, level, members in _imports_of(source):
        path = workspace.find_module(source.path, name, level)
        if path:
            yield path
        if path is None or path.endswith("__init__.py"):
            dotted = (f"{name}.{member}".lstrip(".") for member in members)
            yield from filter(None, (workspace.find_module(source.path, d, level) for d in dotted))


def _imports_of(source: Source) -> list[_Import]:
    """The imports that may be of the project's own modules."""
    if source not in _imports:
        _imports[source] = list(_scan(source.data.removeprefix(source.bom)))
    return _imports[source]


def _scan(data: bytes) -> Iterator[_Import]:
    for dots, module, members, plain in _IMPORT.findall(data):
        name = (module or plain).decode()
        root = name.partition(".")[0]
        if dots or not (root in sys.stdlib_module_names or root in DSL_ROOTS):
            names = re.findall(rb"(?:^|[(,])\s*(\w+)", members)
            yield name, len(dots), tuple(member.decode() for member in names)
