"""Writes down the calls that lead to a file's units, for the real toolchain to make again.

They get the form of a recording's steps (docs/recording.md), so a runner has one way to make a call
whether it came from a recording, a caller or a comment.
"""

from __future__ import annotations

import ast
import json
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from irlint_checks.core.coverage import Grade
from irlint_checks.core.facts import Reach
from irlint_checks.core.seed import Invocation
from irlint_checks.evaluator.library import External
from irlint_checks.evaluator.stdlib.namespace import Namespace
from irlint_checks.evaluator.values import Const, Value
from irlint_checks.evaluator.values.classes import Class, Instance, Member
from irlint_checks.evaluator.values.containers import List, Tuple
from irlint_checks.evaluator.values.dicts import Dict
from irlint_checks.evaluator.values.functions import Function
from irlint_checks.evaluator.values.modules import Module
from irlint_checks.python.units import Written, written_units

_MAX_DEPTH = 6
_MAX_VALUES = 2000


class Invocations:
    def __init__(self, main: Module) -> None:
        self._units = {unit.node: unit for unit in written_units(main.source)}
        self._names: dict[ast.AST, str] = {
            each: ".".join(outer.name for outer in unit.around[: depth + 1])
            for unit in self._units.values()
            for depth, each in enumerate(unit.around)
        }
        plain = (node for node in main.tree.body if isinstance(node, ast.FunctionDef))
        self._names |= {n: n.name for n in plain if n.args.args and not n.name.startswith("test")}
        self._path, self._evaluator = main.source.path, main.evaluator

    def steps_for(self, function: Function, values: Mapping[str, Value]) -> tuple[str, ...]:
        """If a value is unknown, the real Python can still work it out from a call further out."""
        if function.node not in self._names:
            return ()
        signature, describer = function.node.args, _Describer()
        starred = ((signature.vararg, "*"), (signature.kwarg, "**"))
        stars = {each.arg: mark for each, mark in starred if each}
        given = {
            stars.get(name, "") + name: describer(value)
            for name, value in values.items()
            if value is not function.defaults.get(name)
        }
        step = {"call": [self._path, self._names[function.node]], "with": given}
        is_sure = self._evaluator.flow.reach is Reach.SURE
        marks = _Marks(describer.guessed, describer.unknown, is_sure, ())
        if marks.guessed or marks.unknown:
            outer = (frame.scope.steps for frame in reversed(self._evaluator.frames))
            marks = marks._replace(outer=next(filter(_is_known, outer), ()))
        return *function.scope.steps, json.dumps([step, marks])

    def found(self, grades: Iterable[Grade]) -> list[Invocation]:
        """Each once, as certain as it is anywhere."""
        best: dict[tuple[str, str], Invocation] = {}
        for grade in grades:
            if grade.node in self._units and (each := _invocation(self._units[grade.node], grade)):
                key = each.steps, json.dumps(each.settings)
                best[key] = min(best.get(key, each), each, key=lambda one: one.guessed)
        return list(best.values())


class _Marks(NamedTuple):
    guessed: bool
    unknown: bool
    is_sure: bool
    outer: Sequence[str]
    """The steps of the nearest call in progress whose values are all known."""


def _marks(steps: Sequence[str]) -> list[_Marks]:
    return [_Marks(*json.loads(step)[1]) for step in steps]


def _is_known(steps: Sequence[str]) -> bool:
    return bool(steps) and not any(each.guessed or each.unknown for each in _marks(steps))


def _invocation(unit: Written, grade: Grade) -> Invocation | None:
    trail, settings = grade.fact.trail, grade.fact.compiled_with()
    if not trail.steps or settings is None or trail.premises.environment is not None:
        return None  # the last is a recorded call, which is made as it was recorded
    steps: Sequence[str] = trail.steps
    marks, is_sure = _marks(steps), trail.reach is Reach.SURE
    if outer := next((each.outer for each in marks if each.outer), None):
        steps, is_sure = outer, _marks(outer)[-1].is_sure
    # An argument that the rules do without may be one that the toolchain does without.
    elif trail.guessed or any(each.guessed or (each.unknown and grade.missing) for each in marks):
        return None
    plain = json.dumps([json.loads(step)[0] for step in steps])
    return Invocation(plain, unit.holder, settings, not is_sure, grade.fact.is_for)


class _Describer:
    def __init__(self) -> None:
        self.guessed = self.unknown = False
        self._depth, self._left = 0, _MAX_VALUES

    def __call__(self, value: Value) -> object:
        self._depth, self._left = self._depth + 1, self._left - 1
        self.guessed |= isinstance(value, Const) and value.guessed
        fits = self._depth <= _MAX_DEPTH and self._left > 0
        form = (value.described(self) or self._form(value)) if fits else {}
        self.unknown |= form == {}
        self._depth -= 1
        return form

    def _form(self, value: Value) -> object:
        match value:
            case Const() if value.value is None or type(value.value) in (bool, int, float, str):
                return value.value
            case Tuple() | List() if (items := value.items()) is not None:
                forms = list(map(self, items))
                return forms if isinstance(value, List) else {"tuple": forms}
            case Dict() if (pairs := value.pairs()) is not None:
                plain = len(pairs) == len(value.keywords())
                return {"dict": self._each(value.keywords())} if plain else {}
            case External():
                return {"name": value.name}
            case Class() | Function() if place := _place(value):
                return {"definition": place}
            case Member() if place := _place(value.owner):
                return {"definition": [place[0], f"{place[1]}.{value.name}"]}
            case Instance() if place := _place(value.kind):
                return {"object": place, "attributes": self._each(value.attributes)}
            case Namespace():
                return {"object": None, "attributes": self._each(value.attributes)}
        return {}

    def _each(self, values: Mapping[str, Value]) -> dict[str, object]:
        return {name: self(each) for name, each in values.items()}


def _place(value: Class | Function) -> list[str] | None:
    """For a definition at the top of its module, or a method of such a class."""
    module, name = value.site.module, getattr(value.node, "name", "")
    if isinstance(value, Function) and value.owner and (outer := _place(value.owner)):
        return [outer[0], f"{outer[1]}.{name}"]
    return [module.source.path, name] if value.node in module.tree.body else None
