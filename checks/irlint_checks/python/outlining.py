"""Groups a file's units as an editor shows them: one by one, but ttnn's calls by function."""

from __future__ import annotations

import ast
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial

from irlint_checks.core.coverage import Grade, Outlined
from irlint_checks.core.finding import Location
from irlint_checks.python.placeholders import parameters_of, values_comment
from irlint_checks.python.units import Written, by_node, unit_of, written_units
from irlint_grammars.python.tree import first_line, parse, span_of
from irlint_grammars.source import Source, Span


def outlined(source: Source, grades: Iterable[Grade]) -> Iterator[Outlined]:
    own, written = by_node(grades), sorted(written_units(source), key=lambda each: each.node.lineno)
    sharing = Counter(each.around[-1] for each in written if each.statement and each.around)
    groups: dict[ast.AST | None, list[Written]] = {}
    for each in written:
        groups.setdefault(each.statement or next(reversed(each.around), None), []).append(each)
    for node, group in groups.items():
        first = group[0]
        inner = first.around[-1] if first.around else None
        # A fault in its function's signature is a kernel's too, if it is the only one there.
        is_alone = first.kind == "tilelang" and inner and sharing[inner] == 1
        outermost = first.around[0] if first.around else node
        damaged = (each.lineno for each in parse(source).damaged)
        yield Outlined(
            Location(
                source.path, _head(source, node if first.kind == "ttnn" and node else first.node)
            ),
            _lines(source, inner if is_alone else node),
            [unit_of(source, each, own.get(each.node, ())) for each in group],
            [grade for each in group for grade in own.get(each.node, ())],
            not any(_holds(_lines(source, outermost), line) for line in damaged),
            partial(values_comment, source, first.around[0]) if first.around else None,
            parameters_of(first.around),
        )


def _head(source: Source, node: ast.AST) -> Span:
    span = span_of(source, node)
    return span if isinstance(node, ast.expr) else Span(*span.start, span.line, span.column + 1)


def _lines(source: Source, node: ast.AST | None) -> Span:
    """No node means the whole file."""
    first, last = 1, len(source.lines)
    if isinstance(node, ast.stmt):
        first, last = first_line(node), node.end_lineno or last
    return Span(first, 0, last, len(source.lines[last - 1]))


def _holds(span: Span, line: int) -> bool:
    return span.line <= line <= span.end_line
