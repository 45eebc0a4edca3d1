"""Writes calls down as the steps that make them again."""

from __future__ import annotations

import sys
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from types import FrameType
from typing import Any

from .describing import UNKNOWN, Describer
from .instrumenting import Function
from .project import Project

_MAX_FILES = 3
"""How many files back the calls that lead to a kernel are written down."""
_RECEIVERS = ("self", "cls")
NOT_GIVEN = object()
"""For a parameter that a DSL lets the caller leave out."""


@dataclass
class Call:
    function: Function
    values: Sequence[Any]
    outer: Call | None
    start: int
    """Its place in the log."""
    log: list[int]
    end: int = sys.maxsize
    number: int = 0
    described: tuple[list[dict[str, Any]], list[Call]] | None = None
    """The steps that make it again, and the earlier calls among them."""
    attributes: dict[str, Any] = field(default_factory=dict)
    """For a constructor, those that it left."""
    found: dict[str, Any] | None = None
    tuned: Collection[str] | None = None
    """For a call in an autotuner's trial, the arguments that the tuner supplies."""
    frame: FrameType | None = None
    keywords: Mapping[str, Any] = field(default_factory=dict)
    """Those that a DSL takes besides the function's own parameters."""


def is_constructor(call: Call) -> bool:
    return (
        call.function.is_method and call.function.name.endswith(".__init__") and bool(call.values)
    )


class Writer:
    def __init__(self, project: Project) -> None:
        self.constructors: dict[int, Call] = {}
        """By the `id` of the object that each has made."""
        self._project = project

    def candidates(self, stack: Sequence[Call], origin: str) -> Iterator[dict[str, Any]]:
        """Outermost first: the first call in each file, back to an object's, and then the last."""
        chosen: dict[str, Call] = {}
        for call in reversed(stack):
            home = self._home(call)
            reached_object = any(self._receiver(each) is not None for each in chosen.values())
            is_test = chosen and origin.partition("::")[0] == home
            if home not in chosen and (reached_object or is_test or len(chosen) == _MAX_FILES):
                break
            chosen[home] = call
        for call in reversed(list(chosen.values())):
            if call is not stack[-1] or self._receiver(call) is not None:
                yield self._candidate(call, *self.steps(call))
        last = stack[-1]
        if self._receiver(last) is not None and not is_constructor(last):
            yield self._candidate(last, [self._step(last, self.describer())], [])
        elif self._receiver(last) is None:
            yield self._candidate(last, *self.steps(last))

    def _candidate(self, call: Call, steps: list[Any], repeated: list[Call]) -> dict[str, Any]:
        """What the steps do again is not among the code that computed their arguments."""
        ran: set[int] = set()
        position = 0
        for each in sorted((c for c in repeated if c.log is call.log), key=lambda c: c.start):
            ran.update(call.log[position : min(each.start, call.start)])
            position = max(position, each.end)
        ran.update(call.log[position : call.start])
        return {"file": self._home(call), "steps": steps, "after": self.names(ran)}

    def names(self, numbers: set[int]) -> list[list[str]]:
        functions = (self._project.instrumenter.functions[number] for number in sorted(numbers))
        return [[function.file, function.name] for function in functions]

    def steps(self, call: Call) -> tuple[list[dict[str, Any]], list[Call]]:
        if call.described is None:
            steps, repeated = self.steps(call.outer) if call.outer else ([], [])
            repeated = [*repeated, *filter(None, [call.outer])]

            def made(thing: Any) -> dict[str, Any] | None:
                if not (constructor := self.constructors.get(id(thing))):
                    return None
                repeated.append(constructor)
                return self._construction(thing, constructor)

            call.described = [*steps, self._step(call, self.describer(made))], repeated
        return call.described

    def _construction(self, thing: Any, constructor: Call) -> dict[str, Any]:
        """With what has changed since. What was None and cannot be written down is a lazy cache."""
        before, now = constructor.attributes, self.describer().attributes(thing, 3)
        changed = {name: value for name, value in now.items() if before.get(name) != value}
        changed = {k: v for k, v in changed.items() if before.get(k) or v != UNKNOWN}
        return {"made": self.steps(constructor)[0], **({"then": changed} if changed else {})}

    def _step(self, call: Call, describe: Describer) -> dict[str, Any]:
        function = call.function
        step: dict[str, Any] = {"call": [function.file, function.name]}
        pairs = list(zip(function.parameters, call.values))
        if is_constructor(call):
            step["new"] = self._project.place_of(type(pairs.pop(0)[1]))
        for name, value in pairs:
            default = function.defaults.get(name, self)
            is_default = type(default) is type(value) and default == value
            if name in (call.tuned or ()) or (call.tuned and name.startswith("*") and value):
                step.setdefault("with", {})[name] = {"tuned": name}
                continue
            passed = self._is_passed(call, name) if is_default else value is not NOT_GIVEN
            if passed is not False and (value if name.startswith("*") else True):
                step.setdefault("with" if passed else "defaults", {})[name] = describe(value)
        if call.keywords:
            step["keywords"] = {name: describe(each) for name, each in call.keywords.items()}
        return step

    def _is_passed(self, call: Call, parameter: str) -> bool | None:
        function = call.function
        if not (caller := next(self._project.callers(call.frame and call.frame.f_back), None)):
            return None
        *_, owner, name = ["", *function.name.split(".")]
        position = function.parameters.index(parameter) - (function.parameters[0] in _RECEIVERS)
        around = self._project.instrumenter.surroundings[caller[0]]
        return around.passes(caller[1], owner if name == "__init__" else name, parameter, position)

    def describer(self, made: Callable[[Any], dict[str, Any] | None] = lambda _: None) -> Describer:
        return Describer(self._project.instrumenter.literals, self._project.place_of, made)

    def _receiver(self, call: Call) -> Any:
        first = call.values[0] if call.function.is_method and call.values else None
        return first if call.function.parameters[:1] == ["self"] else None

    def _home(self, call: Call) -> str:
        """An inherited method counts for the file of its object's class."""
        receiver = self._receiver(call)
        place = None if receiver is None else self._project.place_of(type(receiver))
        return place[0] if place else call.function.file
