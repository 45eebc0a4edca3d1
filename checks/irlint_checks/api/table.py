"""Reads a domain's `data/api.json`, which `scripts/api_table.py` writes and describes."""

from __future__ import annotations

import json
from collections.abc import Mapping
from functools import cache, lru_cache
from typing import NamedTuple

from irlint_checks.api.signature import Objection, Signature
from irlint_checks.core.data import read_data
from irlint_checks.core.releases import Labels, Measured


class Overload(NamedTuple):
    signature: Signature
    releases: Labels


class Table:
    """A name is its owner's, a dot and a member. The owner of a name with no dot is empty."""

    def __init__(self, package: str | None) -> None:
        table = json.loads(read_data(package, "api.json"))
        self.releases = Measured(table["releases"])
        self._names: dict[str, dict[str, str]] = table["names"]
        self._signatures: dict[str, list[list[str]]] = table["signatures"]
        self.members = cache(self._members)
        self.covering = cache(self._covering)
        self.overloads = lru_cache(2048)(self._overloads)
        self.objections = lru_cache(4096)(self._objections)

    def having(self, name: str) -> Labels | None:
        """The releases that have a name. None if it is private, or its owner is not listed."""
        owner, _, member = name.rpartition(".")
        if owner not in self._names:
            return None
        return self.members(owner).get(member, None if member[:1] == "_" else frozenset())

    def members_in(self, owner: str, release: str) -> list[str]:
        return [name for name, releases in self.members(owner).items() if release in releases]

    def is_function(self, name: str) -> bool:
        return name in self._signatures

    def parameters(self, name: str, release: str) -> list[str]:
        fitting = (each.signature for each in self.overloads(name) if release in each.releases)
        return [parameter for signature in fitting for parameter in signature.parameters]

    def _members(self, owner: str) -> Mapping[str, Labels]:
        rows = self._names.get(owner, {}).items()
        return {name: self.releases.read(runs) for runs, names in rows for name in names.split()}

    def _covering(self, owner: str) -> Labels:
        """The releases that have an owner."""
        return self.releases.read(" ".join(self._names.get(owner, ())))

    def _overloads(self, name: str) -> tuple[Overload, ...]:
        """Those of every release, the newest first."""
        rows = self._signatures.get(name, ())
        return tuple(
            Overload(Signature.read(rest), self.releases.read(runs)) for runs, *rest in rows
        )

    def _objections(
        self, name: str, count: int, keywords: tuple[str, ...]
    ) -> Mapping[str, list[Objection]]:
        """For each release in which no overload takes such arguments, why the first does not."""
        found: dict[str, list[Objection]] = {}
        for signature, releases in self.overloads(name):
            objections = signature.objections(count, keywords)
            for release in releases:
                found[release] = objections and found.get(release, objections)
        return {release: objections for release, objections in found.items() if objections}
