"""Hands a file to the migrator for its kind. `core/migration.py` says what a migrator is."""

from collections.abc import Sequence
from importlib import import_module
from types import ModuleType

from irlint_checks.core.analysis import Context
from irlint_checks.core.migration import Rewrite
from irlint_checks.core.toolchains import TOOLCHAINS, Release
from irlint_grammars.source import Source

DESTINATIONS = tuple(r for r in TOOLCHAINS["tvm"].releases if r.version.release >= (0, 25))
"""The TVM releases that files can be migrated to, oldest first."""


def migrate(source: Source, context: Context, release: Release) -> Sequence[Rewrite]:
    """The files that change together with this one, and it too. Empty if it has no migrator."""
    rewrites: Sequence[Rewrite] = _migrator(source).migrate(source, context, release)
    return rewrites


def repairs(source: Source, rule: str) -> bool:
    """Whether migrating a file is a remedy for a rule's findings in it."""
    return rule.startswith(f"{_domain(source)}/") and rule in _migrator(source).RULES


def _domain(source: Source) -> str:
    return "tvmscript" if source.path.lower().endswith(".py") else "tuning"


def _migrator(source: Source) -> ModuleType:
    return import_module(f"{__package__}.{_domain(source)}.migrate")
