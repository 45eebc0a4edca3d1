"""What a Python file has to do with the DSLs, as far as that shows without evaluating it."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import PurePath
from typing import NamedTuple

from irlint_checks.catalog import IMPORTS
from irlint_checks.core.analysis import Contact, Workspace
from irlint_grammars.python.imports import Import, imports_in
from irlint_grammars.source import Source

DSL_ROOTS = frozenset(prefix.partition(".")[0] for prefix in IMPORTS)


class Outline(NamedTuple):
    imports: tuple[Import, ...] = ()
    """Those that may be of the project's own modules."""
    contact: Contact = Contact()
    """Its own, whatever it imports."""


def outline_of(source: Source) -> Outline:
    imports = [each for each in imports_in(source) if each.root not in sys.stdlib_module_names]
    of_dsls = [each for each in imports if each.root in DSL_ROOTS]
    others = tuple(each for each in imports if each.root not in DSL_ROOTS)
    return Outline(others, Contact(bool(of_dsls), _replaced(source, of_dsls)))


def may_use_dsl(source: Source, workspace: Workspace) -> bool:
    """Whether it imports a DSL, or a module of the project's that does."""
    return any(contact.uses_dsl for contact in _contacts(source, workspace))


def replaced_names(source: Source, workspace: Workspace) -> frozenset[str]:
    """The DSLs' names that the file, its packages or what they import assign to."""
    packages = map(workspace.contact, packages_around(source, workspace))
    return joined([*_contacts(source, workspace), *packages]).replaces


def packages_around(source: Source, workspace: Workspace) -> Iterator[str]:
    """Their `__init__.py` files, innermost first."""
    for folder in PurePath(source.path).parents:
        package = workspace.find_module(str(folder / "-"), "", 1)
        if package is None:
            break
        yield package


def joined(contacts: Sequence[Contact]) -> Contact:
    replaces = frozenset[str]().union(*(contact.replaces for contact in contacts))
    return Contact(any(contact.uses_dsl for contact in contacts), replaces)


def imported_paths(importer: str, imports: Iterable[Import], workspace: Workspace) -> Iterator[str]:
    for name, level, member, _ in imports:
        path = workspace.find_module(importer, name, level)
        if path:
            yield path
        if member and (path is None or path.endswith("__init__.py")):
            dotted = f"{name}.{member}".lstrip(".")
            yield from filter(None, [workspace.find_module(importer, dotted, level)])


def _contacts(source: Source, workspace: Workspace) -> Iterator[Contact]:
    outline = outline_of(source)
    yield outline.contact
    for path in dict.fromkeys(imported_paths(source.path, outline.imports, workspace)):
        yield workspace.contact(path, indirect=True)


def _replaced(source: Source, imports: Sequence[Import]) -> frozenset[str]:
    meanings = {each.bound: each.meaning for each in imports}
    owners = "|".join(map(re.escape, meanings))
    # This only spares the parsing of a file that cannot have such an assignment.
    hint = rf"(?:{owners})\.[\w.]+\s*[=,](?:.*=|(?<==))(?!=)|setattr\(\s*(?:{owners})\b"
    if not (meanings and re.search(hint, source.text)):
        return frozenset()
    from irlint_grammars.python.index import index_of_file

    names = set()
    for owner, member in index_of_file(source).stores:
        first, dot, rest = owner.partition(".")
        if first in meanings:
            names.add(f"{meanings[first]}{dot}{rest}.{member}")
    return frozenset(names)
