"""The rules' pages, as files that an editor can open."""

from __future__ import annotations

from functools import cache

from irlint.project.cache import cache_folder
from irlint.runner.rules import page_of
from irlint_checks.core.wording import UsageError


@cache
def page_uri(rule: str) -> str | None:
    """None if there is no such rule, or nowhere to put its page."""
    path = cache_folder().absolute() / "rules" / f"{rule}.md"
    try:
        page = page_of(rule)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"{page}\n", encoding="utf-8")
    except (OSError, UsageError):
        return None
    return path.as_uri()
