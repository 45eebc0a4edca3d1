"""Runs a file: its top level, the calls from other files, then each function that nothing calls."""

from __future__ import annotations

import ast
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Protocol

from irlint_checks.core.facts import Reach
from irlint_checks.core.finding import Level, Location, Notice
from irlint_checks.core.seed import Seed
from irlint_checks.evaluator.interpreter import Evaluator
from irlint_checks.evaluator.limits import MAX_STEPS_FOR_SEEDS
from irlint_checks.evaluator.relevance import may_give_facts
from irlint_checks.evaluator.scope import Frame
from irlint_checks.evaluator.seeds.replay import Replay
from irlint_checks.evaluator.site import Call
from irlint_checks.evaluator.stated import Stated, idle_comments, stated_values, value_comments
from irlint_checks.evaluator.stdlib.pytest import Case, cases_of, fixture_value, is_test
from irlint_checks.evaluator.values import NONE, UNKNOWN, Unknown, Value
from irlint_checks.evaluator.values.classes import Class, Descriptor, Instance
from irlint_checks.evaluator.values.functions import Function
from irlint_checks.evaluator.values.modules import Module, Pending
from irlint_checks.evaluator.values.provenance import as_guess
from irlint_grammars.python.index import index_of, index_of_file
from irlint_grammars.source import Source

_ENTRY_METHODS = ("forward", "__call__")


class Recording(Protocol):
    """The calls into a file that `irlint record` saw."""

    def top_level(self) -> Stated: ...

    def run(self) -> None: ...


def run_file(
    evaluator: Evaluator,
    module: Module,
    seeds: Sequence[Seed] = (),
    recorded: Recording | None = None,
) -> None:
    evaluator.main = module
    with evaluator.running(Frame(module, module.scope), None):
        variables = recorded.top_level() if recorded else evaluator.stated
    with evaluator.stating(variables):
        evaluator.run_module(module)
    with evaluator.running(Frame(module, module.scope), None):
        # Which of the functions that set these ran first is out of sight.
        for name in sorted(index_of_file(module.source).global_names):
            evaluator.store(name, UNKNOWN)
        functions = list(evaluator.defined)
        if seeds:
            _replay_all(module, seeds)
        if recorded:
            recorded.run()
        _explore_all(module, functions)
        _explore_classes(module)
    if not evaluator.is_exhausted:
        evaluator.facts += idle_comments(module, module.stated)


def _replay_all(module: Module, seeds: Sequence[Seed]) -> None:
    evaluator, replay = module.evaluator, Replay(module)

    def run(seed: Seed) -> None:
        first = len(evaluator.defined)
        with evaluator.flow.isolated():
            replay.run(seed)
            _explore_all(module, evaluator.defined[first:])

    with evaluator.extra_budget(MAX_STEPS_FOR_SEEDS):
        for done, seed in enumerate(seeds):
            if evaluator.is_exhausted:
                message = f"only {done:,} of {len(seeds):,} calls from other files were checked"
                evaluator.emit(Notice(Level.NOTICE, message, Location(module.source.path)))
                break
            evaluator.attempt(module.start, partial(run, seed))


def _explore_all(module: Module, functions: Sequence[Function]) -> None:
    """Callers go first, so that defaults stand in only for a function that nothing calls."""
    evaluator = module.evaluator
    own = {f.node: f for f in functions if f.site.module is module}.values()
    pending = {function: function.index.words for function in own if _needs_exploring(function)}
    while pending:
        names = set(map(_name, pending))
        mentions = Counter(word for words in pending.values() for word in names & words)
        roots = [f for f, words in pending.items() if mentions[_name(f)] <= (_name(f) in words)]
        for function in roots or list(pending)[:1]:
            if _needs_exploring(function) and (
                may_give_facts(function) or value_comments(function)
            ):
                evaluator.explored.add(function.node)
                evaluator.attempt(function.site, partial(_explore, function))
            del pending[function]
        pending = {f: words for f, words in pending.items() if _needs_exploring(f)}


def _name(function: Function) -> str:
    """The word by which other code would call it."""
    return (
        function.owner.node.name
        if function.owner and function.name == "__init__"
        else function.name
    )


def _needs_exploring(function: Function) -> bool:
    evaluator = function.site.evaluator
    if function.node in evaluator.explored:
        return False
    return function.node not in evaluator.called or bool(function.marks or value_comments(function))


def _explore(function: Function) -> None:
    """What a comment states also holds for the functions inside."""
    evaluator = function.site.evaluator
    cases = [(Case({}), each) for each in stated_values(function)]
    for case, stated in cases or [(case, evaluator.stated) for case in cases_of(function)]:
        first = len(evaluator.defined)
        if stated is not evaluator.stated:  # what is inside has not had these values yet
            inner = set(ast.walk(function.node)) - {function.node}
            evaluator.explored -= inner
            evaluator.called -= inner
        with evaluator.stating(stated), evaluator.flow.isolated(), evaluator.flow.under(case.reach):
            _state_outer_variables(function)
            _invoke(function, case)
            _explore_all(function.site.module, evaluator.defined[first:])


def _state_outer_variables(function: Function) -> None:
    evaluator = function.site.evaluator
    for name in evaluator.stated.values:
        if (scope := function.scope.find(name)) and not isinstance(scope.variables[name], Pending):
            value = evaluator.stated.in_place_of(name, scope.variables[name], None)
            evaluator.flow.state.write(scope.variables, name, value)


def _explore_classes(module: Module) -> None:
    """A class that nothing makes may get its way to a kernel from a base class."""
    for kind in list(module.scope.variables.values()):
        if isinstance(kind, Class) and kind.site.module is module and not kind.is_made:
            owners = (each for each in kind.order if isinstance(each, Class))
            members = (each.members.get(name) for each in owners for name in _ENTRY_METHODS)
            entry = next((each for each in members if isinstance(each, Function)), None)
            if entry and entry.owner is not kind and any(map(_is_relevant, kind.members.values())):
                module.evaluator.attempt(kind.site, partial(_enter, kind, entry))


def _is_relevant(member: Value) -> bool:
    function = member.function if isinstance(member, Descriptor) else member
    return isinstance(function, Function) and may_give_facts(function)


def _enter(kind: Class, entry: Function) -> None:
    evaluator = kind.site.evaluator
    with evaluator.flow.isolated():
        instance = _some_instance(kind)
        values = dict(_arguments(entry, entry.parameters[1:], Case({})))
        method = instance.attribute(entry.name, kind.site)
        evaluator.call(method, Call(kind.site, (), values), (instance, entry.name))


def _invoke(function: Function, case: Case) -> None:
    callee, owner = function.decorated, function.owner
    kind = callee.kind if isinstance(callee, Descriptor) else "method" if owner else "function"
    if isinstance(callee, Descriptor):
        callee = callee.function
    receiver: list[Value] = []
    if owner and kind == "classmethod":
        receiver = [owner]
    elif owner and kind != "staticmethod" and function.parameters:
        receiver = [Instance(owner) if function.name == "__init__" else _some_instance(owner)]
    call = _call_for(function, case, skip=len(receiver)).with_first(*receiver)
    hidden = isinstance(callee, Unknown)
    # A decorator that is out of sight may skip the function, or expect it to fail.
    with function.site.evaluator.flow.under(Reach.MAYBE if hidden else Reach.SURE):
        (function if hidden else callee).call(call)


def _call_for(function: Function, case: Case, skip: int) -> Call:
    arguments = function.node.args
    values = dict(_arguments(function, function.parameters[skip:], case))
    args = [values.pop(each.arg) for each in arguments.posonlyargs if each.arg in values]
    return Call(function.site, args, values, bool(arguments.vararg), bool(arguments.kwarg))


def _arguments(
    function: Function, parameters: Sequence[ast.arg], case: Case
) -> Iterator[tuple[str, Value]]:
    # A half-typed call may be about to set any of them.
    mentioned = any(_name(function) in each.mentioned for each in function.site.module.tree.damaged)
    fixtures: dict[str, Value] = {}
    for parameter in parameters:
        name = parameter.arg
        value = case.values.get(name) or _stated(function, name)
        if value is None and is_test(function) and name not in function.defaults:
            value = fixture_value(function, name, case, fixtures)
        if value is None and name in function.defaults and not mentioned:
            default = function.defaults[name]
            value = default if is_test(function) else as_guess(default)
            # None usually stands for "work it out" or "not given": the real value is out of sight.
            value = None if default.is_none() and not is_test(function) else value
        indirect = case.indirect if is_test(function) else None
        yield name, value or _from_library(function, parameter, indirect) or Unknown(name)


def _stated(function: Function, name: str) -> Value | None:
    stated = function.site.evaluator.stated
    return None if stated.within else stated.take(name)


def _from_library(
    function: Function, parameter: ast.arg, indirect: Mapping[str, Value] | None
) -> Value | None:
    plain = isinstance(parameter.annotation, (ast.Name, ast.Attribute))
    annotation = (
        function.evaluate(parameter.annotation) if parameter.annotation and plain else UNKNOWN
    )
    site = function.site.at(parameter)
    for library in list(site.evaluator.libraries.values()):
        if value := library.parameter(parameter.arg, annotation, indirect, site):
            return value
    return None


def _some_instance(owner: Class) -> Value:
    """An object as its constructor leaves it. What its other methods may change is a guess."""
    site = owner.site
    classes = [each for each in owner.order if isinstance(each, Class)]
    maker = next((c.members["__init__"] for c in classes if "__init__" in c.members), None)
    stated = site.evaluator.stated
    if isinstance(maker, Function):
        stated = stated if stated.values else next(iter(stated_values(maker)), stated)
        with site.evaluator.stating(stated):
            call = _call_for(maker, Case(_left_out(maker)), skip=1)
    else:
        call = Call(site, more_keywords=True)
    made: list[Value] = []
    was_made = owner.is_made
    site.evaluator.flow.survives(lambda: made.append(owner.call(call)), Reach.SURE)
    owner.is_made = was_made
    instance = made[0] if made and isinstance(made[0], Instance) else Instance(owner)
    # Whoever else makes it may not have had the values that a comment states.
    if (stated.line or not was_made) and (owner.node, stated.line) not in site.evaluator.entered:
        site.evaluator.entered.add((owner.node, stated.line))
        for library in list(site.evaluator.libraries.values()):
            with site.evaluator.flow.isolated():
                library.explore(instance, site)
    asked_for = {word for kind in classes for word in index_of(kind.node).quoted}
    for name in _set_by_methods(classes):
        if name in asked_for and name not in instance.attributes:
            continue  # as by `hasattr`, so that it is set on first use
        # None, or nothing, is most likely there until another method has done its part.
        value = instance.attributes.get(name, UNKNOWN)
        instance.set_attribute(
            name, as_guess(value) if value.is_data and value.truth() else UNKNOWN, site
        )
    for name, value in list(instance.attributes.items()):
        instance.set_attribute(name, site.evaluator.stated.in_place_of(name, value, None), site)
    # A subclass may have other values for the class's own constants, but pytest runs this one.
    collected = owner.node.name.startswith("Test") and maker is None
    for kind in classes:
        for name, member in kind.members.items():
            if collected and not _set_from_outside(name, site.module.source):
                continue
            if name not in instance.attributes and (guess := as_guess(member)) is not member:
                instance.attributes[name] = guess
    return instance


def _left_out(constructor: Function) -> dict[str, Value]:
    """Most objects are made without their optional arguments, such as a table of overrides."""
    stated = constructor.site.evaluator.stated.values
    optional = (name for name, default in constructor.defaults.items() if default.is_none())
    return {name: as_guess(NONE) for name in optional if name not in stated}


def _set_from_outside(name: str, source: Source) -> bool:
    """As by `cls.name = ...` in a fixture."""
    return any(stored in (name, "*") for _, stored in index_of_file(source).stores)


def _set_by_methods(classes: Sequence[Class]) -> list[str]:
    stores = (
        store
        for kind in classes
        for node in kind.node.body
        if isinstance(node, ast.FunctionDef) and node.name not in ("__init__", "__post_init__")
        for store in index_of(node).stores
    )
    return sorted({name for owner, name in stores if owner == "self" and name != "*"})
