"""Applies as many fixes as go together, round after round, until none is left."""

from __future__ import annotations

from bisect import bisect_left, insort
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from irlint.engine import Engine
from irlint.project.checking import Checked
from irlint_checks.core.finding import Finding, Fix, Severity
from irlint_checks.core.seed import Seed
from irlint_checks.verify import context_after
from irlint_grammars.edits import ByteEdit, Edit, apply_edits, extent, line_after
from irlint_grammars.source import Source

MAX_ROUNDS = 50


@dataclass
class Fixed:
    checked: Checked
    """The file as it is after the fixes."""
    count: int = 0
    changed: dict[str, Source] = field(default_factory=dict)
    """The new content of each file that a fix touched, which may be an imported module."""
    originals: dict[str, Source] = field(default_factory=dict)
    """What that content was computed from."""
    binary: bool = False
    held_back: str | None = None
    """Why none of the fixes was made, although each is sound."""


def fix(
    engine: Engine,
    source: Source,
    seeds: Sequence[Seed] | None = None,
    *,
    unsafe: bool,
    this_file_only: bool = False,
    is_cancelled: Callable[[], bool] = lambda: False,
) -> Fixed:
    """Works in memory and writes nothing."""
    unfixed = engine.check(source, seeds, is_cancelled)
    context = unfixed.report.context if unfixed.report else None
    result = Fixed(unfixed)
    sources = {**engine.files.unsaved, source.path: source}
    trial = engine.with_unsaved(sources)
    for _ in range(MAX_ROUNDS):
        findings = map(result.checked.with_fixes, result.checked.findings)
        count, edits = _compatible(
            found
            for finding in findings
            if (found := best_fix(finding, unsafe=unsafe))
            if not this_file_only or all(edit.path == source.path for edit in found.edits)
        )
        if not edits:
            break
        paths = dict.fromkeys(edit.path for edit in edits)
        if loose := paths.keys() - sources.keys():
            # Another file may have been saved since it was read. Hold it still, and look again.
            sources |= {path: held for path in loose if (held := trial.files.read(path))}
        else:
            for path in paths:
                result.originals.setdefault(path, sources[path])
                sources[path] = result.changed[path] = apply_edits(sources[path], edits)
            result.count += count
            result.binary |= isinstance(edits[0], ByteEdit)
            context = context and context_after(context, edits)
        seeds = context.seeds if context else None
        result.checked = trial.check(sources[source.path], seeds, is_cancelled)
    if result.changed and (harm := _harm(unfixed, result.checked)):
        return Fixed(unfixed, held_back=harm)
    return result


def best_fix(finding: Finding, *, unsafe: bool) -> Fix | None:
    safe = next((fix for fix in finding.fixes if fix.safe), None)
    return safe or (finding.fixes[0] if unsafe and finding.fixes else None)


def clears_for_all(engine: Engine, checked: Checked, finding: Finding, found: Fix) -> bool:
    """Whether a fix that edits other files ends the fault for every caller, and harms none."""
    assert checked.report is not None
    is_cancelled, own = checked.report.context.is_cancelled, checked.source.path
    others = filter(None, map(engine.files.read, {edit.path for edit in found.edits} - {own}))
    before = [checked, *(engine.check(each, None, is_cancelled) for each in others)]
    edited = {each.source.path: apply_edits(each.source, found.edits) for each in before}
    trial = engine.with_unsaved({**engine.files.unsaved, **edited})
    places = (finding.location, *(each.location for each in finding.related))
    lines = {(at.path, line_after(found.edits, at.path, at.span.line)) for at in places if at.span}
    for old in before:
        context = context_after(old.report.context, found.edits) if old.report else None
        seeds = context.seeds if context else None
        new = trial.check(edited[old.source.path], seeds, is_cancelled)
        left = (each.location for each in new.findings if each.rule == finding.rule)
        if _errors(new) > _errors(old) or any(
            at.span and (at.path, at.span.line) in lines for at in left
        ):
            return False
    return True


def _errors(checked: Checked) -> int:
    return sum(finding.severity is Severity.ERROR for finding in checked.findings)


def _harm(before: Checked, after: Checked) -> str | None:
    """Each fix was verified alone. This is what they may do to the file as a whole."""
    if not after.report:
        return "irlint could not check the result"
    if before.report and before.report.analysis.spoilt_by:
        return before.report.analysis.spoilt_by(after.source)
    return None


def _compatible(fixes: Iterable[Fix]) -> tuple[int, list[Edit]]:
    """How many findings one round fixes, and its edits: a fix that touches another's must wait."""
    count = 0
    taken: set[tuple[Edit, ...]] = set()
    edits: list[Edit] = []
    for fix in fixes:
        if fix.edits not in taken:
            if any(_collides(edit, edits) for edit in fix.edits):
                continue
            taken.add(fix.edits)
            for edit in fix.edits:
                insort(edits, edit, key=_order)
        count += 1
    return count, edits


def _order(edit: Edit) -> tuple[str, object]:
    return edit.path, extent(edit)


def _collides(edit: Edit, ordered: list[Edit]) -> bool:
    start, end = extent(edit)
    index = bisect_left(ordered, _order(edit), key=_order)
    return any(
        other.path == edit.path and extent(other)[0] <= end and start <= extent(other)[1]
        for other in ordered[max(index - 1, 0) : index + 1]
    )
