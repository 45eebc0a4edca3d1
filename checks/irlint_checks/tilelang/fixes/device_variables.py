"""The fix that turns a plain name into a variable of the device."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from irlint_checks.core.finding import Fix
from irlint_checks.python.edits import line_before
from irlint_checks.tilelang.tracing.bindings import Binding
from irlint_checks.tir.expressions import type_of


def declarations(name: str, binding: Binding, prefix: str) -> Iterator[Fix]:
    title = f"Declare `{name}` with `{prefix}.alloc_var`"
    outer = binding.outer()
    dtypes = [dtype for each in (binding, outer) if each and (dtype := type_of(each.value))]
    if not dtypes or not type_of(binding.value) or isinstance(binding.statement.node, ast.For):
        return
    dtype = max(dtypes, key=lambda each: (each.is_float, each.bits))
    declaration = f'{name} = {prefix}.alloc_var("{dtype}")'
    if outer and isinstance(outer.statement.node, ast.Assign):
        yield Fix(title, False, (line_before(outer.statement, declaration),))
    elif not outer and binding.top:
        yield Fix(title, False, (line_before(binding.top, declaration),))
