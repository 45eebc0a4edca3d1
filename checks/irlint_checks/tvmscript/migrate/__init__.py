"""Rewrites a script for a newer TVM. `core/migration.py` has the contract.

Renames follow the syntax, so that they also reach code that evaluation does not.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from irlint_checks.core.analysis import Context
from irlint_checks.core.finding import Location, Severity
from irlint_checks.core.migration import Leftover, MigrationError, Rewrite
from irlint_checks.core.selection import Choice, Request
from irlint_checks.core.toolchains import Release
from irlint_checks.formats import analyze
from irlint_checks.report import Options, check
from irlint_checks.tvmscript import names
from irlint_checks.tvmscript.migrate.bodies import rewrite_bodies
from irlint_checks.tvmscript.migrate.calls import rewrite_calls
from irlint_checks.tvmscript.migrate.imports import rewrite_names
from irlint_checks.tvmscript.migrate.script import Script
from irlint_checks.tvmscript.usage import uses_fork
from irlint_grammars.edits import apply_edits, line_after
from irlint_grammars.python.imports import imports_in
from irlint_grammars.python.tree import parse
from irlint_grammars.source import Source, Span

RULES = frozenset(
    f"tvmscript/{name}"
    for name in (
        "outdated-script", "unknown-name", "call-arguments", "deprecated-name",
        "ignored-attribute", "target-string", "missing-s-tir", "scalar-in-block",
        "undeclared-buffer",
    )
)  # fmt: skip
_STRICTER = frozenset(
    f"tvmscript/{name}"
    for name in ("index-count", "non-constant-extent", "unsupported-syntax", "unbound-size")
) | {"tvmscript/loop-variable-in-block"}
"""Further rules whose faults an older release may have let pass."""


def migrate(source: Source, context: Context, release: Release) -> Sequence[Rewrite]:
    if uses_fork(source) or not any(each.root == "tvm" for each in imports_in(source)):
        return ()
    tree = parse(source)
    script = Script(source, tree.body, names.number(release))
    if not (script.imports or tree.abandoned):
        return ()
    if tree.abandoned or tree.damaged:
        place = script.location(tree.damaged[0]) if tree.damaged else Location(source.path)
        raise MigrationError(place, "this does not parse as Python, so nothing was changed")
    analysis = analyze(source, context)
    rewrite_bodies(script, list(analysis.facts()) if analysis else [])
    rewrite_calls(script)
    rewrite_names(script)
    leftovers = {each.location.span.line: each for each in script.leftovers if each.location.span}
    for each in _remaining(script, context, release):
        assert each.location.span is not None
        leftovers.setdefault(each.location.span.line, each)
    return [Rewrite.from_edits(source, script.edits, [leftovers[n] for n in sorted(leftovers)])]


def _remaining(script: Script, context: Context, release: Release) -> Iterator[Leftover]:
    """The errors that the release still finds, each on its line of the original."""
    source, edits = script.source, script.edits
    request = Request("the migration", {"tvm": Choice((release,), "the migration")})
    options = Options(request, lambda: (), (RULES | _STRICTER).__contains__)
    report = check(apply_edits(source, edits), context, options)
    shifting = [e for e in edits if e.text.count("\n") != e.span.end_line - e.span.line]
    for finding in report.findings if report else ():
        if finding.severity > Severity.INFO and (span := finding.location.span):
            numbers = range(len(source.lines), 0, -1)
            line = next(
                (n for n in numbers if line_after(shifting, source.path, n) <= span.line), 1
            )
            text = source.lines[line - 1]
            whole = Span(line, len(text) - len(text.lstrip()), line, len(text))
            yield Leftover(Location(source.path, whole), finding.message)
