"""pytest: parametrised tests, fixtures, and marks that expect a failure."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from irlint_checks.core.facts import Reach
from irlint_checks.evaluator.flow import PathEnded
from irlint_checks.evaluator.library import Library, Native
from irlint_checks.evaluator.limits import MAX_TEST_CASES
from irlint_checks.evaluator.site import Call, Site
from irlint_checks.evaluator.stdlib.namespace import Namespace
from irlint_checks.evaluator.stdlib.patching import MonkeyPatch
from irlint_checks.evaluator.syntax.guards import Expecting
from irlint_checks.evaluator.values import UNKNOWN, Const, Unknown, Value, as_str
from irlint_checks.evaluator.values.classes import Class
from irlint_checks.evaluator.values.containers import List, Tuple
from irlint_checks.evaluator.values.dicts import Entry
from irlint_checks.evaluator.values.functions import Function


@dataclass(frozen=True)
class Case:
    """One way to call a function that nothing in sight calls."""

    values: Mapping[str, Value] = field(default_factory=dict)
    indirect: Mapping[str, Value] = field(default_factory=dict)
    """What is handed to fixtures, by their names."""
    reach: Reach = Reach.SURE


class Mark(Value):
    """A mark, which is a decorator. A test runs once for each of its cases."""

    def __init__(self, name: str, cases: Sequence[Case] = (Case(),)) -> None:
        self.name = name
        self.cases = cases

    def call(self, call: Call) -> Value:
        target = call.get(0)
        if isinstance(target, (Function, Class)):
            target.marks.append(self)
            return target
        if self.name == "parametrize":
            return Mark("", _parametrized(call))
        if self.name == "skipif":
            skipped = call.require(0, "condition").truth()
            reach = Reach.MAYBE if skipped is None else Reach.GUARDED if skipped else Reach.SURE
            return Mark("", [Case(reach=reach)])
        # The last decorator's result is unknown, or these are the mark's own arguments.
        return UNKNOWN if isinstance(target, Unknown) and not self.name else self


class _Param(Value):
    def __init__(self, call: Call) -> None:
        marks = call.get(None, "marks") or Tuple(())
        self.values = call.args if not call.more_args else ()
        self.reach = max(map(_reach_of, _listed(marks)), default=Reach.SURE)


class _Fixture(Value):
    def __init__(self, function: Function, params: Value | None) -> None:
        function.yields_once = True
        function.site.evaluator.explored.add(function.node)
        self.function = function
        self.params = params


class Pytest(Library):
    gives_facts = False

    def resolve(self, name: str, site: Site) -> Value | None:
        mark = name.removeprefix("pytest.mark.")
        if mark == name:
            return None
        return Mark(mark, [Case(reach=Reach.GUARDED if mark in ("skip", "xfail") else Reach.SURE)])

    def call(self, name: str, call: Call) -> Value:
        match name.removeprefix("pytest."):
            case "raises":
                return Expecting()
            case "param":
                return _Param(call)
            case "fixture":
                return _fixture(call, None) if call.args else Native(lambda c: _fixture(c, call))
            case "importorskip":
                module = as_str(call.get(0, "modname"))
                return self.evaluator.external(module, call.site) if module else UNKNOWN
            case "skip" | "xfail":
                # The test goes on only for the values that its author knows to work.
                self.evaluator.flow.assumed = True
                raise PathEnded
            case "fail":
                raise PathEnded
        return UNKNOWN


def is_test(function: Function) -> bool:
    return function.name.startswith("test")


def cases_of(function: Function) -> Iterator[Case]:
    """Every combination of a function's marks, or past the limit each value at least once."""
    everywhere = _listed(function.site.module.scope.variables.get("pytestmark", Tuple(())))
    marks = [*function.marks, *(function.owner.marks if function.owner else ())]
    marks += everywhere if is_test(function) else ()
    axes = [mark.cases for mark in marks if isinstance(mark, Mark)] + _fixture_axes(function)
    combinations: Iterator[Sequence[Case]] = itertools.product(*axes)
    if math.prod(map(len, axes)) > MAX_TEST_CASES:
        longest = max(map(len, axes))
        combinations = ([axis[turn % len(axis)] for axis in axes] for turn in range(longest))
    for parts in combinations:
        yield Case(
            {name: value for part in parts for name, value in part.values.items()},
            {name: value for part in parts for name, value in part.indirect.items()},
            max((part.reach for part in parts), default=Reach.SURE),
        )


def fixture_value(user: Function, name: str, case: Case, made: dict[str, Value]) -> Value | None:
    """The value of a fixture of the test's own file, or of a library. `made` holds this test's."""
    fixture = _own_fixture(user, name)
    if fixture is None and name == "monkeypatch":
        return MonkeyPatch()
    if fixture is None and name not in made:
        site = user.site.at(next(each for each in user.parameters if each.arg == name))
        for library in list(site.evaluator.libraries.values()):
            if value := library.parameter(name, UNKNOWN, case.indirect, site):
                made[name] = value
    if fixture is None or name in made:
        return made.get(name)
    made[name] = UNKNOWN
    function = fixture.function
    values: dict[str, Value] = {}
    for parameter in function.parameters:
        needed = parameter.arg
        if needed == "request":
            values[needed] = Namespace({"param": case.indirect.get(name, UNKNOWN)})
        else:
            found = case.values.get(needed) or fixture_value(function, needed, case, made)
            values[needed] = found or Unknown(needed)
    made[name] = function.run(values, function.site)
    return made[name]


def _own_fixture(function: Function, name: str) -> _Fixture | None:
    members = function.owner.members if function.owner else {}
    found = members.get(name) or function.site.module.scope.variables.get(name)
    return found if isinstance(found, _Fixture) else None


def _fixture_axes(function: Function) -> list[Sequence[Case]]:
    """A fixture with `params` multiplies the tests that use it, unless they give their own."""
    given = {name for m in function.marks if isinstance(m, Mark) for name in m.cases[0].indirect}
    return [
        _rows([parameter.arg], fixture.params, {parameter.arg})
        for parameter in function.parameters
        if is_test(function) and parameter.arg not in given
        if (fixture := _own_fixture(function, parameter.arg)) and fixture.params
    ]


def _fixture(call: Call, options: Call | None) -> Value:
    function = call.require(0)
    params = options.get(None, "params") if options else None
    return _Fixture(function, params) if isinstance(function, Function) else UNKNOWN


def _parametrized(call: Call) -> Sequence[Case]:
    written = call.require(0, "argnames")
    text = as_str(written) or ",".join(as_str(name) or "" for name in _listed(written))
    names = text.replace(",", " ").split()
    indirect = call.get(2, "indirect") or Const(False)
    if isinstance(indirect, Const):
        routed = set(names if indirect.value else ())
    else:
        routed = {as_str(name) or "" for name in _listed(indirect)}
    return _rows(names, call.require(1, "argvalues"), routed, isinstance(written, (Tuple, List)))


def _rows(names: Sequence[str], rows: Value, routed: set[str], wrapped: bool = False) -> list[Case]:
    cases = []
    listed = rows.items() or (UNKNOWN,)
    if routed:
        listed = [each for row in listed for each in _candidates(row)]
    for row in listed:
        values = [row] if len(names) == 1 and not wrapped else row.items()
        values = row.values if isinstance(row, _Param) else values
        if values is None or len(values) != len(names):
            values = [Unknown(name) for name in names]
        pairs = list(zip(names, values, strict=True))
        cases.append(
            Case(
                {name: value for name, value in pairs if name not in routed},
                {name: value for name, value in pairs if name in routed},
                row.reach if isinstance(row, _Param) else Reach.SURE,
            )
        )
    return cases


def _candidates(row: Value) -> Sequence[Value]:
    """A fixture's value that is looked up by the environment is meant to work with each entry."""
    return (isinstance(row, Entry) and row.entries) or (row,)


def _listed(value: Value) -> Sequence[Value]:
    items = value.items() if isinstance(value, (Tuple, List)) else None
    return (value,) if items is None else items


def _reach_of(mark: Value) -> Reach:
    return mark.cases[0].reach if isinstance(mark, Mark) else Reach.MAYBE
