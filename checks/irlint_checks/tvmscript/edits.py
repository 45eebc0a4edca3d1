"""Small changes to source text that fixes and the migration share."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable, Iterator

from irlint_checks.core.finding import Fix, Proposals
from irlint_checks.evaluator.library import External
from irlint_checks.evaluator.site import Site
from irlint_checks.evaluator.values import Const, Value
from irlint_checks.evaluator.values.provenance import rewrites
from irlint_checks.python.edits import after, before, between
from irlint_checks.python.sharing.names import Argument
from irlint_checks.python.sharing.origins import is_settled
from irlint_checks.python.sharing.uses import feeds_only
from irlint_checks.tvmscript.names import canonical
from irlint_grammars.edits import TextEdit
from irlint_grammars.python.tree import span_of
from irlint_grammars.source import Source


def offer(
    title: str, make: Callable[[], Iterable[TextEdit]], *, suits: Site | None = None
) -> Proposals:
    """One fix, unless `make` finds nothing to edit.

    If it `suits` the values that an expression has now, it is safe only if that has no others.
    """

    def fixes() -> Iterator[Fix]:
        if edits := tuple(make()):
            yield Fix(title, suits is None or is_settled(suits), edits)

    return fixes


def changed_to(value: Value, wanted: object, *, safe: bool = False) -> Iterator[Fix]:
    """Fixes that edit a value where it was written."""
    while isinstance(value, Const) and not (value.site or value.op) and len(value.operands) == 1:
        value = value.operands[0]  # what `T.int64(...)` was given
    for literal, edit in rewrites(value, wanted):
        title = f"Set `{literal.name}` to {edit.text}" if literal.name else f"Use {edit.text}"
        assert literal.site is not None
        yield Fix(title, safe and feeds_only(literal.site, _goes_to_tvm), (edit,))


def _goes_to_tvm(argument: Argument) -> bool:
    return argument.callee.startswith("tvm.")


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
