"""Tells code for one of TileLang's forks by what only the fork has."""

from __future__ import annotations

from functools import lru_cache

from irlint_checks.core.toolchains import TOOLCHAINS
from irlint_checks.evaluator.site import Call
from irlint_checks.evaluator.values import as_str
from irlint_checks.tilelang import api

_fork_with = lru_cache(maxsize=4096)(TOOLCHAINS["tilelang"].fork_with)


def fork_of_name(name: str) -> str | None:
    fork = _fork_with(name)
    return fork if fork and not api.TABLE.having(name) else None


def fork_of_call(call: Call) -> str | None:
    target = as_str(call.keywords.get("target")) or ""
    switches = (f"{key}=" for key, value in call.keywords.items() if value.truth())
    return _fork_with(f"target={target.partition(' ')[0]}", *switches)
