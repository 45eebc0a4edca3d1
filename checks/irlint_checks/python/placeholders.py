"""Writes an `irlint: values` comment with likely values, for the user to correct."""

from __future__ import annotations

import ast
import re
from collections.abc import Sequence

from irlint_checks.python.sharing.names import defaults_of
from irlint_checks.python.units import is_traced
from irlint_grammars.edits import TextEdit
from irlint_grammars.python.index import index_of
from irlint_grammars.python.tree import first_line
from irlint_grammars.source import Source, Span

_USUAL = {
    r"(?i)acc\w*type": '"float32"',
    r"(?i)(idx|ind|int)\w*type": '"int32"',
    r"(?i)dtype": '"float16"',
    r"(?i)thread": "128",
    r"(?i)stage|warps": "2",
    r"^(is|has|use|enable|with)_|\bbool$": "False",
    r"\bfloat$": "1.0",
}
"""By a name, which is followed by its annotation."""
VARIANTS = ((64, False), (128, True), (128, False), (32, False))
"""The number for any size, and whether flags are turned round, which may lead to another kernel."""


def parameters_of(around: Sequence[ast.AST]) -> list[str]:
    """Of those definitions that Python runs. Any of them may decide a condition on the way."""
    plain = (each for each in around if isinstance(each, ast.FunctionDef) and not is_traced(each))
    arguments = (
        each for function in plain for each in (*function.args.args, *function.args.kwonlyargs)
    )
    return [a.arg for a in arguments if a.arg != "self" and "Tensor" not in index_of(a).words]


def values_comment(
    source: Source, definition: ast.stmt, names: Sequence[str], variant: int
) -> TextEdit:
    line = first_line(definition)
    indent = source.lines[line - 1][: definition.col_offset]
    size, turns = VARIANTS[variant]
    usual = {name: _value(definition, name, size) for name in names}
    turned = {"True": "False", "False": "True"} if turns else {}
    values = ", ".join(f"{name}={turned.get(each, each)}" for name, each in usual.items())
    return TextEdit(source.path, Span(line, 0, line, 0), f"{indent}# irlint: values {values}\n")


def _value(definition: ast.stmt, name: str, size: int) -> str:
    described = name
    for node in ast.walk(definition):
        if isinstance(node, ast.arguments):
            for parameter, default in defaults_of(node).items():
                if parameter.arg == name and ast.unparse(default) != "None":
                    return ast.unparse(default)
        elif isinstance(node, ast.arg) and node.arg == name and node.annotation:
            described += " " + " ".join(sorted(index_of(node.annotation).words))
    usual = (value for pattern, value in _USUAL.items() if re.search(pattern, described))
    return next(usual, str(size))
