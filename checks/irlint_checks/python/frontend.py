"""Evaluates a Python file with the models of the DSLs that it uses."""

from __future__ import annotations

from irlint_checks.core.analysis import Analysis, Context
from irlint_checks.python.outline import may_use_dsl
from irlint_checks.python.reading import Unreadable
from irlint_grammars.python.decoding import as_meant
from irlint_grammars.source import Source


def analyze(source: Source, context: Context) -> Analysis | None:
    legible, flaw = as_meant(source)
    if not may_use_dsl(legible, context.workspace):
        return None
    if flaw:
        return Analysis((), lambda: [Unreadable.of(source, flaw)])
    from irlint_checks.python.evaluation import evaluate

    return evaluate(source, context)
