"""Tells whether an expression is the same each time that its code runs.

A fix knows the values of one run. If it writes them into code that other callers share, it must
know that theirs are no different. This follows the syntax backwards, through assignments, the
conditions around them, and the calls of a function. Whatever is not understood may vary.
"""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator
from itertools import takewhile

from irlint_checks.evaluator.site import Site
from irlint_checks.python.outline import DSL_ROOTS
from irlint_checks.python.sharing.names import (
    Argument,
    Function,
    Names,
    defaults_of,
    names_in,
    parameter_for,
)
from irlint_checks.python.sharing.uses import MAX_STEPS, Tracer, is_plain

_STEADY_MODULES = (*DSL_ROOTS, "torch", "numpy", "math", "builtins")
_UNSTEADY = ("builtins.input", "builtins.open", "builtins.eval")
_TRACED = ("prim_func", "function")
"""The parameters of a function with such a decorator are what their annotations say."""

_Place = tuple[Names, ast.AST]


def is_settled(site: Site, ignores: Callable[[Argument], bool] = lambda argument: False) -> bool:
    """Whether it has one value only. `ignores` names the arguments that do not matter."""
    tracer = Tracer.at(site)

    def earlier(names: Names, node: ast.AST) -> list[_Place] | None:
        if (argument := names.argument(node)) and ignores(argument):
            return []
        dotted = names.dotted(node)
        if dotted.partition(".")[0] in _STEADY_MODULES:
            return None if dotted in _UNSTEADY else []
        if not (dotted or isinstance(node, ast.Name)):
            return [(names, child) for child in ast.iter_child_nodes(node)]
        return _sources(tracer, names, node)

    return _holds(site, earlier)


def is_written_as(site: Site, *kinds: type[ast.expr]) -> bool:
    """Whether every value that it can have is written as one of these, such as a tuple."""
    tracer = Tracer.at(site)

    def earlier(names: Names, node: ast.AST) -> list[_Place] | None:
        if isinstance(node, ast.IfExp):
            return [(names, node.body), (names, node.orelse)]
        return [] if isinstance(node, kinds) else _sources(tracer, names, node, whole=True)

    return _holds(site, earlier) or is_settled(site)


def _holds(site: Site, earlier: Callable[[Names, ast.AST], list[_Place] | None]) -> bool:
    """Whether the walk backwards from an expression never meets a None."""
    pending: list[_Place] = [(names_in(site.module.source), site.node)]
    seen = set()
    if site.node not in pending[0][0].parents:
        return False
    while pending:
        if (place := pending.pop()) not in seen:
            seen.add(place)
            found = earlier(*place)
            if found is None or len(seen) > MAX_STEPS:
                return False
            pending += found
    return True


def _sources(
    tracer: Tracer, names: Names, node: ast.AST, *, whole: bool = False
) -> list[_Place] | None:
    """The expressions that a name gets its values from; with `whole`, that are its values."""
    if names.dotted(node):
        definition = tracer.definition(names, node)
        bindings = [definition] if definition else []
    elif isinstance(node, ast.Name):
        bindings = [(names, each) for each in names.bindings(names.variable(node))]
    else:
        return None
    found: list[_Place] = []
    for home, binding in bindings:
        if len(bindings) > 1 and not whole and _is_reassigned_unevenly(home, binding):
            return None
        if isinstance(binding, ast.arg):
            values = _arguments(tracer, home, binding)
            if values and not whole and len({_sameness(value) for _, value in values}) > 1:
                return None
        elif isinstance(binding, ast.FunctionDef) and not whole and is_plain(home, binding):
            values = [(home, each) for each in _free_names(home, binding)]
        else:
            values = _assigned(home, binding, whole=whole)
        if values is None:
            return None
        found += values
        if len(bindings) > 1 and not whole:
            found += ((home, test) for test in _tests(home, binding))
    return found if bindings else None


def _free_names(names: Names, function: ast.FunctionDef) -> Iterator[ast.AST]:
    """All that a function's result depends on besides its arguments."""
    for node in ast.walk(function):
        if isinstance(node, ast.Name):
            scope = names.variable(node).scope
            if function not in (scope, *names.outwards(scope)):
                yield node


def _sameness(node: ast.AST) -> object:
    return ast.dump(node) if isinstance(node, ast.Constant) else node


def _assigned(names: Names, target: ast.AST, *, whole: bool) -> list[_Place] | None:
    parent = names.parents[target]
    if isinstance(parent, (ast.Assign, ast.AnnAssign)) and isinstance(target, ast.Name):
        return [(names, parent.value)] if parent.value else []
    if whole or not isinstance(target, ast.Name):
        return None
    while isinstance(parent, (ast.Tuple, ast.List)):
        parent = names.parents[parent]
    match parent:
        case ast.Assign(value=value) | ast.withitem(context_expr=value):
            return [(names, value)]
        case ast.For() if _is_traced(names, names.scope_of(target)):
            return []  # a variable on the device
    return None


def _arguments(tracer: Tracer, names: Names, parameter: ast.arg) -> list[_Place] | None:
    """What each call passes. None unless there are calls, and all of them are in sight."""
    function = names.scope_of(parameter)
    if _is_traced(names, function):
        return [(names, parameter.annotation)] if parameter.annotation else None
    if not (isinstance(function, ast.FunctionDef) and is_plain(names, function)):
        return None
    found: list[_Place] = []
    for use in tracer.uses(names, names.variable(function)):
        call = use.names.parents.get(use.node)
        if not (use.exact and isinstance(call, ast.Call) and call.func is use.node):
            return None
        given = (*call.args, *(keyword.value for keyword in call.keywords))
        places = {each: use.names.argument(each) for each in given}
        if not all(a and (a.keyword or a.position is not None) for a in places.values()):
            return None
        passed = [e for e, a in places.items() if a and parameter_for(function, a) is parameter]
        if passed:
            found.append((use.names, passed[0]))
        elif default := defaults_of(function.args).get(parameter):
            found.append((names, default))
        else:
            return None
    return found or None


def _is_traced(names: Names, function: ast.AST) -> bool:
    return any(name.rpartition(".")[2] in _TRACED for name in names.decorators(function))


def _tests(names: Names, node: ast.AST) -> Iterator[ast.AST]:
    """The conditions that decide whether an assignment is made."""
    for outer in names.outwards(node):
        if isinstance(outer, Function):
            return
        if isinstance(outer, ast.If):
            yield outer.test
        elif isinstance(outer, ast.Match):
            yield outer.subject


def _is_reassigned_unevenly(names: Names, binding: ast.AST) -> bool:
    """Whether it depends on the pass of a loop, an exception or a call which binding holds."""
    scope = names.scope_of(binding)
    if _is_traced(names, scope):
        return False
    around = takewhile(lambda outer: outer is not scope, names.outwards(binding))
    elsewhere = names.variable(binding).scope is not scope
    return elsewhere or any(isinstance(outer, (ast.For, ast.While, ast.Try)) for outer in around)
