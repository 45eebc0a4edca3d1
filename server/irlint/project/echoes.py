"""A fault in one file also shows at the calls in other files that reach it."""

from __future__ import annotations

from collections.abc import Sequence

from irlint.project.result import Result
from irlint_checks.core.finding import CALLED_HERE, FAILS_HERE, Finding


def without_echoes(results: Sequence[Result]) -> list[Result]:
    """Leaves out a caller's finding if its cause is listed too, and owes nothing to the caller."""
    listed = {(f.rule, f.location): f for result in results for f in result.findings}

    def is_echo(finding: Finding) -> bool:
        places = (each.location for each in finding.related if each.message == FAILS_HERE)
        if (place := next(places, None)) is None or not (
            cause := listed.get((finding.rule, place))
        ):
            return False
        related = (
            each for each in (*finding.related, *cause.related) if each.message != CALLED_HERE
        )
        has_own_part = any(each.location.path == finding.location.path for each in related)
        return cause.severity >= finding.severity and not has_own_part

    return [_without(result, list(map(is_echo, result.findings))) for result in results]


def _without(result: Result, dropped: Sequence[bool]) -> Result:
    if not any(dropped):
        return result
    kept = [each for each, is_out in zip(result.findings, dropped, strict=True) if not is_out]
    return result._replace(
        findings=kept, verified=result.verified - sum(dropped[: result.verified])
    )
