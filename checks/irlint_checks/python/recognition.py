"""Tells from the bytes alone whether a Python file can have anything to do with a DSL."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator
from weakref import WeakKeyDictionary

from irlint_checks.catalog import IMPORTS
from irlint_checks.core.analysis import Workspace
from irlint_grammars.source import Source

MAX_HOPS = 3
"""How many of the project's own modules may lie between a file and a DSL."""

_ROOTS = tuple({prefix.partition(".")[0].encode() for prefix in IMPORTS})
_DSL_IMPORT = re.compile(
    rb"(?:import|from|importorskip\(.)[ \t\w,]*?\b(?:%b)\b" % b"|".join(_ROOTS)
)
_IMPORT = re.compile(
    rb"^[ \t]*(?:from[ \t]+(\.*)([\w.]*)[ \t]+import[ \t]*(\([^)]*|.*)|import[ \t]+([\w.]+))",
    re.MULTILINE,
)

_Import = tuple[str, int, tuple[str, ...]]
_imports: WeakKeyDictionary[Source, list[_Import] | None] = WeakKeyDictionary()


def imports_dsl(source: Source) -> bool:
    return _imports_of(source) is None


def may_use_dsl(source: Source, workspace: Workspace) -> bool:
    """Whether it imports a DSL, or a module of the project's that does."""
    seen, level = {source.path}, [source]
    for _ in range(MAX_HOPS):
        following = []
        for importer in level:
            if imports_dsl(importer):
                return True
            for path in imported_paths(importer, workspace):
                if path not in seen and (module := workspace.read(path)):
                    seen.add(path)
                    following.append(module)
        level = following
    return any(map(imports_dsl, level))


def imported_paths(source: Source, workspace: Workspace) -> Iterator[str]:
    for name, level, members in _imports_of(source) or ():
        path = workspace.find_module(source.path, name, level)
        if path:
            yield path
        if path is None or path.endswith("__init__.py"):
            dotted = (f"{name}.{member}".lstrip(".") for member in members)
            yield from filter(None, (workspace.find_module(source.path, d, level) for d in dotted))


def _imports_of(source: Source) -> list[_Import] | None:
    """The imports that may be of the project's own modules; None if one is of a DSL."""
    if source not in _imports:
        data = source.data
        direct = any(root in data for root in _ROOTS) and _DSL_IMPORT.search(data)
        _imports[source] = None if direct else list(_scan(data.removeprefix(source.bom)))
    return _imports[source]


def _scan(data: bytes) -> Iterator[_Import]:
    for dots, module, members, plain in _IMPORT.findall(data):
        name = (module or plain).decode()
        if dots or name.partition(".")[0] not in sys.stdlib_module_names:
            names = re.findall(rb"(?:^|[(,])\s*(\w+)", members)
            yield name, len(dots), tuple(member.decode() for member in names)
