"""Whether a function can have anything to do with a DSL, judged by the names in it."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from irlint_checks.evaluator.library import External
from irlint_checks.evaluator.stdlib.pytest import is_test
from irlint_checks.evaluator.values import Const, Unknown, Value
from irlint_checks.evaluator.values.functions import Function
from irlint_checks.evaluator.values.modules import Pending


def may_give_facts(function: Function) -> bool:
    """False for one that names nothing but plain data and libraries that are no DSL."""
    imports = function.index.constructs & {ast.Import, ast.ImportFrom}
    if function.owner or is_test(function) or function.site.module.star_imports or imports:
        return True
    return not all(map(_is_inert, _named_by(function)))


def names_dsl(function: Function) -> bool:
    """Whether it uses a DSL itself, or by way of the functions of its own module."""
    functions = [function]
    for each in functions:
        for value in _named_by(each):
            if isinstance(value, External) and not _is_inert(value):
                return True
            if isinstance(value, Function) and value not in functions:
                functions += [value] if value.site.module is function.site.module else []
    return False


def _named_by(function: Function) -> Iterator[Value]:
    for name in sorted(function.index.variables - {function.name}):
        if scope := function.scope.find(name):
            yield scope.variables[name]


def _is_inert(value: Value) -> bool:
    if isinstance(value, Pending):
        return isinstance(value.force(), Unknown)
    if isinstance(value, External):
        return not (value.library and value.library.gives_facts)
    return isinstance(value, (Const, Unknown))
