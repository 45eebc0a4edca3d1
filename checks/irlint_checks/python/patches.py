"""Finds out whether a project adds a name of its own to a DSL's module, as shims do."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import PurePath

from irlint_checks.core.analysis import Workspace
from irlint_checks.evaluator.site import Site
from irlint_checks.python.recognition import DSL_ROOTS, within_reach
from irlint_grammars.python.tree import WORD
from irlint_grammars.source import Source

_IMPORT_LINE = re.compile(rf"^[ \t]*(?:from|import) (?:{'|'.join(DSL_ROOTS)})\b.*", re.MULTILINE)


def is_patched(site: Site, member: str) -> bool:
    """Whether the file, its packages or what they import assign to this member of a DSL."""
    source, workspace = site.module.source, site.evaluator.workspace
    modules = within_reach([source, *_packages(source, workspace)], workspace)
    return any(_assigns(module, member) for module in modules)


def _packages(source: Source, workspace: Workspace) -> Iterator[Source]:
    for folder in PurePath(source.path).parents:
        if not (package := workspace.read(str(folder / "__init__.py"))):
            return
        yield package


def _assigns(source: Source, member: str) -> bool:
    if not any(map(source.mentions, (f".{member} =", f".{member}=", "setattr("))):
        return False
    imported = set(WORD.findall(" ".join(_IMPORT_LINE.findall(source.text))))
    name = re.escape(member)
    stores = rf"^[ \t]*(\w+)[\w.]*\.{name}\s*=[^=]|setattr\(\s*(\w+)[\w.]*,\s*['\"]{name}['\"]"
    owners = re.findall(stores, source.text, re.MULTILINE)
    return any(assigned in imported or passed in imported for assigned, passed in owners)
