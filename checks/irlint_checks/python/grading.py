"""Names the values that an instance of a unit lacks."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from irlint_checks.core.coverage import Grade
from irlint_checks.core.facts import Fact
from irlint_checks.evaluator.site import Site
from irlint_checks.evaluator.values import Const, Unknown, Value
from irlint_checks.evaluator.values.provenance import is_guessed, literals, unknown_names
from irlint_grammars.python.index import index_of

GUESSED_PATH = "a condition on the way"


def lacking(
    what: str, site: Site, values: Iterable[Value], known: bool, outside: Mapping[str, Value]
) -> list[str]:
    """For some values that `site` needs. `outside` is what its function closes over."""
    own = tuple(values)
    if known and not is_guessed(*own):
        return []
    names = [*unknown_names(*own), *(each.name for each in literals(*own) if each.guessed)]
    unsure = {
        name
        for name, value in outside.items()
        if type(value) is Unknown or (isinstance(value, Const) and value.guessed)
    }
    written = sorted(unsure & index_of(site.node).variables)
    return [name for name in names if name] or written or [what]


def grade(fact: Fact, site: Site, missing: Iterable[str], *, has_sizes: bool) -> Grade:
    names = list(dict.fromkeys(missing))
    return Grade(site.node, names or [GUESSED_PATH] * fact.trail.guessed, has_sizes, fact)
