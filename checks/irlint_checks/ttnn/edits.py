"""Changes to calls in the user's code."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import TypeGuard

from irlint_checks.core.finding import Fix
from irlint_checks.evaluator.site import Call, Site
from irlint_checks.python.edits import set_argument
from irlint_checks.python.sharing.origins import is_settled
from irlint_checks.ttnn.facts import Operand, Operation
from irlint_checks.ttnn.values.constants import Member, member_name
from irlint_checks.ttnn.values.tensor import Trait
from irlint_grammars.edits import TextEdit
from irlint_grammars.source import Span

_KINDS = {"dtype": "DataType", "layout": "Layout"}


def spelling(site: Site, name: str) -> tuple[str, tuple[TextEdit, ...]]:
    """How a module can write one of ttnn's names, and the import that this needs, if any."""
    imports = [
        node
        for node in ast.walk(ast.Module(list(site.module.tree.body), []))
        if _imports_ttnn(node)
    ]
    for node in imports:
        for alias in node.names if isinstance(node, ast.Import) else ():
            if alias.name == "ttnn":
                return f"{alias.asname or 'ttnn'}.{name}", ()
    top = next((node for node in imports if not node.col_offset), None)
    if top is None:
        return f"ttnn.{name}", ()
    start = Span(top.lineno, 0, top.lineno, 0)
    return f"ttnn.{name}", (TextEdit(site.module.source.path, start, "import ttnn\n"),)


def with_keyword(call: Call, name: str, text: str) -> TextEdit | None:
    """Sets a keyword argument, unless a dtype or a layout is passed by position instead."""
    if any(member_name(value, _KINDS.get(name, "")) for value in call.args):
        return None
    return (
        set_argument(call.site, None, name, text)
        if call.complete or name in call.keywords
        else None
    )


def without_statement(site: Site) -> TextEdit | None:
    """Deletes the statement that is just a call, given the call or its function."""
    source = site.module.source
    for node in ast.walk(ast.Module(list(site.module.tree.body), [])):
        for block in (getattr(node, field, None) for field in ("body", "orelse", "finalbody")):
            for each in block if isinstance(block, list) else ():
                call = each.value if isinstance(each, ast.Expr) else None
                if isinstance(call, ast.Call) and site.node in (call, call.func):
                    at = site.at(each)
                    line = at.span.line
                    alone = source.lines[line - 1].strip() == at.text and line < len(source.lines)
                    if alone and block != [each]:
                        return TextEdit(source.path, Span(line, 0, line + 1, 0), "")
                    return at.replaced_by("pass")
    return None


def converted(
    operand: Operand, trait: Trait, keyword: str, function: str, wanted: Member
) -> Iterator[tuple[bool, tuple[TextEdit, ...]]]:
    """Ways to give an operand another layout or dtype: where it is made, or else where it is used.

    Each comes with whether it is the first kind.
    """
    if trait.call and trait.settable:
        value, imports = spelling(trait.call.site, wanted.spelling)
        if edit := with_keyword(trait.call, keyword, value):
            yield True, (*imports, edit)
    site = operand.site
    if isinstance(site.node, (ast.Name, ast.Attribute, ast.Subscript, ast.Call)):
        (name, imports), (value, _) = spelling(site, function), spelling(site, wanted.spelling)
        yield False, (*imports, site.replaced_by(f"{name}({site.text}, {value})"))


def view_as_reshape(op: Operation) -> Iterator[Fix]:
    if isinstance(op.site.node, ast.Call):
        name, imports = spelling(op.site, "reshape")
        yield Fix(
            "Use `reshape`", True, (*imports, op.site.at(op.site.node.func).replaced_by(name))
        )


def is_always_alike(operand: Site) -> bool:
    """Whether a tensor is made in the same way on every run, if not on the same device."""
    return is_settled(operand, lambda argument: argument.keyword == "device")


def is_plain(site: Site) -> bool:
    """Whether an expression can be written twice: a name, or attributes of one."""
    node = site.node
    while isinstance(node, ast.Attribute):
        node = node.value
    return isinstance(node, ast.Name)


def _imports_ttnn(node: ast.AST) -> TypeGuard[ast.Import | ast.ImportFrom]:
    if isinstance(node, ast.Import):
        return any(alias.name == "ttnn" for alias in node.names)
    return isinstance(node, ast.ImportFrom) and node.module == "ttnn"
