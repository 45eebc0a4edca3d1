"""The front end for Jupyter notebooks. Findings and fixes are placed on the notebook's JSON."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import TypeVar

from irlint_checks.core.analysis import Analysis, Context
from irlint_checks.core.finding import Finding, Fix, Level, Location, Notice, Proposals, Related
from irlint_checks.python import frontend
from irlint_checks.python.recognition import imports_dsl
from irlint_grammars.edits import Edit, TextEdit
from irlint_grammars.python.notebook import Notebook
from irlint_grammars.source import Source

_Placed = TypeVar("_Placed", Notice, Related)


def analyze(source: Source, context: Context) -> Analysis | None:
    try:
        notebook = Notebook(source)
    except ValueError as error:
        message = f"not checked: it cannot be read as a notebook ({error})"
        notice = Notice(Level.NOTICE, message, Location(source.path))
        return Analysis((), lambda: [notice]) if imports_dsl(source) else None
    inner = frontend.analyze(notebook.code, context)
    if inner is None:
        return None
    return Analysis(
        domains=inner.domains,
        facts=lambda: (_moved(notebook, f) if isinstance(f, Notice) else f for f in inner.facts()),
        comments=[c._replace(span=notebook.outer_span(c.span)) for c in inner.comments],
        allows=inner.allows,
        embed=partial(_embed, notebook),
    )


def _embed(notebook: Notebook, finding: Finding) -> Finding:
    return replace(
        finding,
        location=_location(notebook, finding.location),
        related=tuple(_moved(notebook, related) for related in finding.related),
        proposals=partial(_fixes, notebook, finding.proposals) if finding.proposals else None,
    )


def _moved(notebook: Notebook, placed: _Placed) -> _Placed:
    return placed._replace(location=_location(notebook, placed.location))


def _location(notebook: Notebook, location: Location) -> Location:
    if location.span is None or location.path != notebook.code.path:
        return location
    return location._replace(span=notebook.outer_span(location.span))


def _fixes(notebook: Notebook, proposals: Proposals) -> Iterator[Fix]:
    for fix in proposals():
        yield fix._replace(edits=tuple(_edit(notebook, edit) for edit in fix.edits))


def _edit(notebook: Notebook, edit: Edit) -> Edit:
    if not isinstance(edit, TextEdit) or edit.path != notebook.code.path:
        return edit
    return TextEdit(edit.path, notebook.outer_span(edit.span), notebook.outer_text(edit.text))
