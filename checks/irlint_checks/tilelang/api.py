"""Which releases have a name, and which arguments they take for it."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from functools import cache, lru_cache
from typing import Any

from irlint_checks.core.data import read_data
from irlint_checks.core.toolchains import TOOLCHAINS, Release, version

KNOWN = TOOLCHAINS["tilelang"].known
EVERY = frozenset(KNOWN)
LANGUAGE = "tilelang.language"
DEPRECATED = {f"{LANGUAGE}.Buffer": "Tensor", f"{LANGUAGE}.symbolic": "dynamic"}


def shown(name: str) -> str:
    return name.replace(LANGUAGE, "T", 1) if name != LANGUAGE else name


def is_measured(release: Release) -> bool:
    """Whether the table was read from this very release."""
    return not release.stands_in and release.version == version(release.known)


@lru_cache(maxsize=2048)
def releases_with(name: str) -> frozenset[str] | None:
    """None if the table does not cover the name."""
    owner, _, member = name.rpartition(".")
    if owner not in _table()["names"] or member.startswith("_"):
        return None
    return members_of(owner).get(member, frozenset())


@lru_cache(maxsize=2048)
def is_dated(name: str) -> bool:
    """Whether some release lacks a name, or deprecates it."""
    return releases_with(name) not in (None, EVERY) or name in DEPRECATED


@cache
def members_of(owner: str) -> Mapping[str, frozenset[str]]:
    rows = _table()["names"].get(owner, {}).items()
    return {member: _releases(runs) for runs, members in rows for member in members.split()}


@lru_cache(maxsize=1024)
def objections(name: str, positional: int, keywords: tuple[str, ...]) -> Mapping[str, str]:
    """What is wrong with a call, for each release that would refuse it."""
    found: dict[str, str] = {}
    for runs, signature in _table()["signatures"].get(name, {}).items():
        if problem := next(_problems(signature, positional, keywords), None):
            found |= dict.fromkeys(_releases(runs), problem)
    return found


def parameters_of(name: str, release: str) -> list[str]:
    variants = _table()["signatures"].get(name, {}).items()
    signature = next((text for runs, text in variants if release in _releases(runs)), "")
    return [word.rstrip("=") for word in signature.split() if not word.startswith("*")]


def _problems(signature: str, count: int, keywords: tuple[str, ...]) -> Iterator[str]:
    words = signature.split()
    star = next(index for index, word in enumerate(words) if word in ("*", "*_"))
    names = [word.rstrip("=") for word in words]
    for keyword in keywords:
        if keyword not in names and "**" not in words:
            yield f"has no parameter `{keyword}`"
        elif keyword in names[: min(count, star)]:
            yield f"gets `{keyword}` twice"
    if count > star and words[star] == "*":
        yield f"takes {star} positional arguments, not {count}"
    for word in (*words[count:star], *words[star + 1 :]):
        if word != "**" and not word.endswith("=") and word not in keywords:
            yield f"needs an argument for `{word}`"


@cache
def _releases(runs: str) -> frozenset[str]:
    pairs = (run.split("-") for run in runs.split())
    return frozenset(r for a, b in pairs for r in KNOWN[KNOWN.index(a) : KNOWN.index(b) + 1])


@cache
def _table() -> Any:
    return json.loads(read_data(__package__, "api.json"))
