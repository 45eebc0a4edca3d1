"""Small changes to source text that fixes and the migration share."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable, Iterator

from irlint_checks.core.finding import Fix, Proposals
from irlint_checks.evaluator.library import External
from irlint_checks.evaluator.provenance import rewrites
from irlint_checks.evaluator.site import Site
from irlint_checks.evaluator.values import Const, Value
from irlint_checks.tvmscript.names import canonical
from irlint_grammars.edits import TextEdit
from irlint_grammars.python.tree import span_of
from irlint_grammars.source import Source, Span


def offer(title: str, make: Callable[[], Iterable[TextEdit]], *, safe: bool = True) -> Proposals:
    """One fix, unless `make` finds nothing to edit."""
    return lambda: [Fix(title, safe, edits)] if (edits := tuple(make())) else []


def changed_to(value: Value, wanted: object, *, safe: bool = False) -> Iterator[Fix]:
    """Fixes that edit a value where it was written."""
    while isinstance(value, Const) and not (value.site or value.op) and len(value.operands) == 1:
        value = value.operands[0]  # what `T.int64(...)` was given
    for literal, edit in rewrites(value, wanted):
        title = f"Set `{literal.name}` to {edit.text}" if literal.name else f"Use {edit.text}"
        yield Fix(title, safe, (edit,))


def between(source: Source, start: tuple[int, int], end: tuple[int, int], text: str) -> TextEdit:
    return TextEdit(source.path, Span(*start, *end), text)


def before(source: Source, node: ast.AST, text: str) -> TextEdit:
    start = span_of(source, node).start
    return between(source, start, start, text)


def after(source: Source, node: ast.AST, text: str) -> TextEdit:
    end = span_of(source, node).end
    return between(source, end, end, text)


def wrapped(site: Site, opening: str, closing: str = ")") -> list[TextEdit]:
    source = site.module.source
    return [before(source, site.node, opening), after(source, site.node, closing)]


def renamed(source: Source, node: ast.Attribute | ast.keyword, name: str) -> TextEdit:
    """Changes the last step of a dotted name, or a keyword."""
    line, column, end_line, end_column = span_of(source, node)
    if isinstance(node, ast.keyword):
        return between(source, (line, column), (line, column + len(node.arg or "")), name)
    return between(source, (end_line, end_column - len(node.attr)), (end_line, end_column), name)


def with_keyword(source: Source, decorator: ast.expr, text: str) -> TextEdit:
    """Adds a keyword argument to a decorator, which may have no brackets yet."""
    if not isinstance(decorator, ast.Call):
        return after(source, decorator, f"({text})")
    if decorator.keywords:
        return after(source, decorator.keywords[-1], f", {text}")
    line, column = span_of(source, decorator).end
    comma = ", " if decorator.args else ""
    return between(source, (line, column - 1), (line, column - 1), comma + text)


def without_keyword(source: Source, call: ast.Call, keyword: ast.keyword) -> TextEdit:
    span, closing = span_of(source, keyword), span_of(source, call).end
    following = call.keywords[call.keywords.index(keyword) + 1 :]
    if following:
        return between(source, span.start, span_of(source, following[0]).start, "")
    line = source.lines[span.line - 1][: span.column].rstrip()
    start = (span.line, len(line) - 1) if line.endswith(",") else span.start
    return between(source, start, (closing[0], closing[1] - 1), "")


def alias_of(site: Site, space: str) -> str | None:
    """The name under which the code's module has imported `T` or `R`."""
    variables = site.module.scope.variables.items()
    return next(
        (n for n, v in variables if isinstance(v, External) and canonical(v.name) == space), None
    )


def as_let(source: Source, statement: ast.AST, t: str) -> Iterator[TextEdit]:
    """Makes an assignment to one name an immutable binding."""
    match statement:
        case ast.Assign(targets=[ast.Name() as target]):
            yield after(source, target, f": {t}.let")
        case ast.AnnAssign(target=ast.Name(), annotation=annotation):
            yield before(source, annotation, f"{t}.let[")
            yield after(source, annotation, "]")


def called_buffer(source: Source, node: ast.AST) -> Iterator[TextEdit]:
    """`T.Buffer[...]` as `T.Buffer(...)`, if it plainly gives a shape and a dtype."""
    match node:
        case ast.Subscript(
            slice=ast.Tuple(elts=[ast.Tuple() | ast.List(), _] | [_, ast.Constant(value=str())])
        ):
            (line, column), end = span_of(source, node.value).end, span_of(source, node).end
            inner = source.excerpt(span_of(source, node.slice))
            if source.lines[line - 1][column:].startswith("[") and _is_bare(inner):
                yield between(source, (line, column), (line, column + 1), "(")
                yield between(source, (end[0], end[1] - 1), end, ")")


def _is_bare(text: str) -> bool:
    """Whether a tuple has no brackets of its own."""
    call = ast.parse(f"f({text})", mode="eval").body
    return isinstance(call, ast.Call) and len(call.args) > 1


def through_name(site: Site, target: ast.expr) -> Proposals:
    """Turns `a, b = call()` into two statements. `site` is the assignment."""

    def edits() -> Iterator[TextEdit]:
        source, span, targets = site.module.source, site.span, site.at(target)
        name = next(
            n for n in (f"parts{'_' * i}" for i in range(len(source.text))) if n not in source.text
        )
        indent = source.lines[span.line - 1][: span.column]
        end = (span.end_line, len(source.lines[span.end_line - 1]))
        if indent.isspace():
            yield targets.replaced_by(name)
            yield between(source, end, end, f"\n{indent}{targets.text} = {name}")

    return offer("Bind the result to a name first", edits)
