"""The front end for Jupyter notebooks. Findings and fixes are placed on the notebook's JSON."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import TypeGuard, TypeVar

from irlint_checks.core.analysis import Analysis, Context
from irlint_checks.core.coverage import Outlined, Unit
from irlint_checks.core.facts import Fact, Note
from irlint_checks.core.finding import Finding, Fix, Location, Notice, Proposals, Related
from irlint_checks.core.seed import Seed
from irlint_checks.python import frontend
from irlint_checks.python.outline import may_use_dsl
from irlint_checks.python.reading import Unparsed, Unreadable
from irlint_grammars.edits import Edit, TextEdit
from irlint_grammars.python.decoding import START, Flaw, as_meant, decoding_flaw
from irlint_grammars.python.notebook import Notebook, quoted_code
from irlint_grammars.source import Source, Span

_Placed = TypeVar("_Placed", Note, Notice, Related)


def analyze(source: Source, context: Context) -> Analysis | None:
    legible, flaw = as_meant(source)
    if flaw := flaw or decoding_flaw(source):
        return _unread(legible, context, Unreadable.of(source, flaw))
    try:
        notebook = Notebook(source)
    except json.JSONDecodeError as error:
        flaw = Flaw(source.span(error.pos, min(error.pos + 1, len(source.text))), error.msg)
        return _unread(source, context, Unparsed.of(source, flaw, "JSON"))
    except ValueError as error:
        return _unread(source, context, Unreadable.of(source, Flaw(START, str(error))))
    inner = frontend.analyze(notebook.code, context)
    if inner is None:
        return None
    return Analysis(
        domains=inner.domains,
        facts=lambda: (_moved(notebook, f) if isinstance(f, Notice) else f for f in inner.facts()),
        comments=[c._replace(span=notebook.outer_span(c.span)) for c in inner.comments],
        allows=inner.allows,
        forks=inner.forks,
        seeds=lambda: [_on_outer_text(notebook, seed) for seed in inner.seeds()],
        units=lambda: [_on_outer_line(notebook, unit) for unit in inner.units()],
        outlined=lambda: [_outlined(notebook, each) for each in inner.outlined()],
        figures=inner.figures,
        notes=lambda fact, on: (_moved(notebook, note) for note in inner.notes(fact, on)),
        embed=partial(_embed, notebook),
    )


def _unread(source: Source, context: Context, why: Fact) -> Analysis | None:
    is_ours = may_use_dsl(quoted_code(source), context.workspace)
    return Analysis((), lambda: [why]) if is_ours else None


def _embed(notebook: Notebook, finding: Finding) -> Finding:
    return replace(
        finding,
        location=_location(notebook, finding.location),
        related=tuple(_moved(notebook, related) for related in finding.related),
        proposals=partial(_fixes, notebook, finding.proposals) if finding.proposals else None,
    )


def _on_outer_text(notebook: Notebook, seed: Seed) -> Seed:
    return seed._replace(places=tuple(_location(notebook, place) for place in seed.places))


def _on_outer_line(notebook: Notebook, unit: Unit) -> Unit:
    return unit._replace(line=notebook.outer_span(Span(unit.line, 0, unit.line, 0)).line)


def _outlined(notebook: Notebook, inner: Outlined) -> Outlined:
    stating = inner.stating
    return inner._replace(
        location=_location(notebook, inner.location),
        extent=notebook.outer_span(inner.extent),
        units=[_on_outer_line(notebook, unit) for unit in inner.units],
        stating=stating and (lambda names, variant: notebook.outer_edit(stating(names, variant))),
    )


def _moved(notebook: Notebook, placed: _Placed) -> _Placed:
    return placed._replace(location=_location(notebook, placed.location))


def _location(notebook: Notebook, location: Location) -> Location:
    if location.span is None or location.path != notebook.code.path:
        return location
    return location._replace(span=notebook.outer_span(location.span))


def _fixes(notebook: Notebook, proposals: Proposals) -> Iterator[Fix]:
    for fix in proposals():
        if all(notebook.can_take(edit) for edit in fix.edits if _is_inside(edit, notebook)):
            yield fix._replace(edits=tuple(_edit(notebook, edit) for edit in fix.edits))


def _is_inside(edit: Edit, notebook: Notebook) -> TypeGuard[TextEdit]:
    return isinstance(edit, TextEdit) and edit.path == notebook.code.path


def _edit(notebook: Notebook, edit: Edit) -> Edit:
    return notebook.outer_edit(edit) if _is_inside(edit, notebook) else edit
