"""The options of a record's target, release by release."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache, lru_cache

from irlint_checks.core.toolchains import Release, version
from irlint_checks.tuning import tables

RETIRED = ("link-params", "system-lib", "runtime", "executor", "unpacked-api", "interface-api")
"""Options that left every kind of target in TVM 0.10."""

_FIRST_WITH_FEATURES = "0.24"


def unknown_options(kind: str, names: tuple[str, ...], release: Release) -> tuple[str, ...] | None:
    """Those of some options that a release rejects, or None if it does not have the kind."""
    return _unknown_options(kind, names, release.known)


def first_to_take(config: object) -> str | None:
    """The oldest release that has a target's kind and all its options."""
    if not (isinstance(config, dict) and isinstance(kind := config.get("kind"), str)):
        return None
    names = tuple(name for name in config if not name.startswith("feature."))
    return next((r for r in tables.TVM.known if _unknown_options(kind, names, r) == ()), None)


@cache
def option_types(kind: str) -> Mapping[str, str]:
    """The type of each option that a kind has in any release."""
    return dict(option for release in tables.TVM.known for option in _options(kind, release))


@lru_cache(maxsize=1024)
def _unknown_options(kind: str, names: tuple[str, ...], release: str) -> tuple[str, ...] | None:
    known = dict(_options(kind, release))
    if not known:
        return None
    features = version(release) >= version(_FIRST_WITH_FEATURES)
    passing = ("feature.",) if features else ()
    return tuple(n for n in names if not (n in known or n == "kind" or n.startswith(passing)))


def _options(kind: str, release: str) -> list[tuple[str, str]]:
    options = tables.members("targets", kind, release) or ()
    return [(name, type_) for name, _, type_ in (option.partition(":") for option in options)]
