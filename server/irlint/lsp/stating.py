"""The command `irlint.stateValues`: inserts a comment with which a kernel is checked."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from lsprotocol import types

from irlint.lsp.checking import Result
from irlint.lsp.edits import apply
from irlint.lsp.session import Session
from irlint_checks.core.coverage import UNCHECKED, Outlined
from irlint_checks.core.finding import Severity
from irlint_checks.core.wording import UsageError, listing
from irlint_checks.python.placeholders import VARIANTS
from irlint_grammars.edits import TextEdit, apply_edits

STATE_VALUES = "irlint.stateValues"
_MAX_ROUNDS = 3


class _Trial(NamedTuple):
    """The best is the least."""

    lacking: int
    errors: int
    edit: TextEdit
    missing: tuple[str, ...]


def can_state(outlined: Outlined) -> bool:
    """ttnn's calls lack tensors, for which there is no likely value."""
    unit = outlined.units[0]
    return unit.kind != "ttnn" and bool(outlined.stating and unit.to_state)


async def state_values(session: Session, uri: str, index: str) -> None:
    connection = session.connection
    async with connection.working("Looking for values"):
        found = await session.answer(uri, lambda result: (result, _best(result, index)))
    result, best = found or (None, None)
    if not (result and best):
        connection.say("no comment gives this kernel more values; use Record")
        return
    try:
        await apply([best.edit], "State values", result.places, connection)
    except UsageError as error:
        connection.say(str(error), types.MessageType.Error)
        return
    left = f" It still lacks {listing(best.missing)}, which Record can find." * bool(best.missing)
    connection.say(f"the comment has likely values; put in your own.{left}")


def _best(result: Result, index: str) -> _Trial | None:
    """None if no comment does better than the kernel does without."""
    outlined = {str(n): each.outlined for n, each in enumerate(result.overviews)}.get(index)
    if not (outlined and can_state(outlined)):
        return None
    trials: list[_Trial] = []
    for trial in chain.from_iterable(
        _trials(result, outlined, int(index), n) for n in range(len(VARIANTS))
    ):
        trials.append(trial)
        if not (trial.lacking or trial.errors):
            break
    best = min(trials, key=lambda each: each[:2], default=None)
    return best if best and best.lacking < len(outlined.units[0].missing) else None


def _trials(result: Result, outlined: Outlined, index: int, variant: int) -> Iterator[_Trial]:
    """Some names turn out to be needed only once the others have values."""
    assert outlined.stating is not None and result.checked.report is not None
    names, context = outlined.units[0].to_state, result.checked.report.context
    for _ in range(_MAX_ROUNDS):
        edit = outlined.stating(names, variant)
        edited = apply_edits(result.checked.source, [edit])
        checked = result.engine.check(edited, context.seeds, context.is_cancelled)
        if not checked.report:
            return
        unit = checked.report.analysis.outlined()[index].units[0]
        if unit.status == UNCHECKED:
            return
        errors = sum(finding.severity is Severity.ERROR for finding in checked.findings)
        yield _Trial(len(unit.missing), errors, edit, unit.missing)
        more = [name for name in unit.to_state if name not in names]
        if not (more := more or [name for name in outlined.parameters if name not in names]):
            return
        names = (*names, *more)
