"""The project's own modules, and imports."""

from __future__ import annotations

import ast
import sys
from pathlib import PurePath
from typing import TYPE_CHECKING

from irlint_checks.core.facts import Reach
from irlint_checks.evaluator.library import External
from irlint_checks.evaluator.scope import Scope
from irlint_checks.evaluator.site import Site
from irlint_checks.evaluator.stdlib.files import Path
from irlint_checks.evaluator.values import UNKNOWN, Const, Unknown, Value
from irlint_grammars.python.tree import parse
from irlint_grammars.source import Source

if TYPE_CHECKING:
    from irlint_checks.evaluator.interpreter import Evaluator
    from irlint_checks.evaluator.stated import Stated


class Module(Value):
    def __init__(self, evaluator: Evaluator, source: Source, name: str) -> None:
        self.evaluator = evaluator
        self.source = source
        self.tree = parse(source)
        self.scope = Scope(None)
        self.scope.variables["__name__"] = Const(name)
        self.scope.variables["__file__"] = Path(PurePath(source.path))
        self.star_imports: list[Value] = []
        self.stated: list[Stated] = []
        """What has been read of its `values` comments."""
        self.comment_nodes: set[ast.AST] = set()
        """The expressions that were parsed from comments."""

    @property
    def start(self) -> Site:
        """For what concerns no place in particular."""
        return Site(self, ast.Pass(lineno=1, col_offset=0, end_lineno=1, end_col_offset=0))

    def in_comment(self, node: ast.AST) -> bool:
        return node in self.comment_nodes

    def attribute(self, name: str, site: Site) -> Value:
        value = self.scope.variables.get(name)
        if isinstance(value, Pending):
            value = value.force()
        if value is None and self.source.path.endswith("__init__.py"):
            value = self.evaluator.import_project_module(self, name, 1)
        return value or self.starred(name, site) or UNKNOWN

    def set_attribute(self, name: str, value: Value, site: Site) -> None:
        self.evaluator.flow.state.write(self.scope.variables, name, value)

    def truth(self) -> bool:
        return True

    def starred(self, name: str, site: Site) -> Value | None:
        """A name that a `from ... import *` may have bound."""
        imports, self.star_imports = self.star_imports, []  # they may lead back here
        try:
            found = [module.attribute(name, site) for module in reversed(imports)]
        finally:
            self.star_imports = imports
        own = [value for value in found if not isinstance(value, (Unknown, External))]
        # With several libraries' names in play, there is no telling whose it is.
        return own[0] if own else found[0] if len(found) == 1 else UNKNOWN if found else None


class Pending(Unknown):
    """An import that is followed only when its name is first read, since most never matter."""

    def __init__(self, site: Site, module: str, level: int, member: str | None) -> None:
        super().__init__()
        self._import = site, module, level, member
        self._value: Value | None = None
        self._forcing = False
        evaluator = site.evaluator
        always_runs = len(evaluator.frames) == 1 and evaluator.flow.reach is Reach.SURE
        self._is_needed = always_runs and (evaluator.is_needed_import or not evaluator.importing)

    def force(self) -> Value | None:
        """None while the import leads back to itself, as `from . import x` in a package does."""
        if self._value is None and not self._forcing:
            site, name, level, member = self._import
            evaluator, outer = site.evaluator, site.evaluator.is_needed_import
            self._forcing, evaluator.is_needed_import = True, self._is_needed
            try:
                module = _Folder(site.module, name, level).resolved()
                self._value = module.attribute(member, site) if member else module
            finally:
                self._forcing, evaluator.is_needed_import = False, outer
        return self._value

    def join(self, other: Value) -> Value:
        return (self.force() or UNKNOWN).join(other)


class _Folder(Unknown):
    """A name with no module of its own in the project. A module may still lie under it."""

    def __init__(self, importer: Module, dotted: str, level: int) -> None:
        super().__init__()
        self._importer, self._dotted, self._level = importer, dotted, level

    def resolved(self) -> Value:
        evaluator = self._importer.evaluator
        return evaluator.import_project_module(self._importer, self._dotted, self._level) or self

    def attribute(self, name: str, site: Site) -> Value:
        dotted = f"{self._dotted}.{name}".lstrip(".")
        deep = dotted.count(".") > 6
        return UNKNOWN if deep else _Folder(self._importer, dotted, self._level).resolved()


def execute_import(site: Site, node: ast.Import | ast.ImportFrom) -> None:
    evaluator = site.evaluator
    for alias in node.names:
        at = site.at(alias)
        if isinstance(node, ast.Import):
            name = alias.name if alias.asname else alias.name.partition(".")[0]
            if name != alias.name:
                _imported(at, alias.name, 0, None)  # a library sees every name that is used
            evaluator.bind(alias.asname or name, _imported(at, name, 0, None), at)
        elif alias.name == "*":
            module = _imported(site, node.module or "", node.level, None)
            forced = module.force() if isinstance(module, Pending) else module
            site.module.star_imports.append(forced or UNKNOWN)
        else:
            value = _imported(at, node.module or "", node.level, alias.name)
            evaluator.bind(alias.asname or alias.name, value, at)


def _imported(site: Site, module: str, level: int, member: str | None) -> Value:
    dotted = f"{module}.{member}" if member else module
    root = module.partition(".")[0]
    if not level and (root in sys.stdlib_module_names or site.evaluator.models(root)):
        return site.evaluator.external(dotted, site)
    return Pending(site, module, level, member)
