"""A tuning database has the same fault on every line, which an editor should list once."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from irlint_checks.core.finding import Finding, Related

MAX_LINKED = 10


def folded(findings: Iterable[Finding]) -> list[Finding]:
    groups: dict[object, list[Finding]] = {}
    for index, each in enumerate(findings):
        key = (each.rule, each.severity, each.message) if each.rule.startswith("tuning/") else index
        groups.setdefault(key, []).append(each)
    return [_standing_for(*group) for group in groups.values()]


def _standing_for(first: Finding, *others: Finding) -> Finding:
    if not others:
        return first
    links = (Related(each.location, "here too") for each in others[:MAX_LINKED])
    message = f"{first.message} (and {len(others):,} more like this)"
    return replace(first, message=message, related=(*first.related, *links))
