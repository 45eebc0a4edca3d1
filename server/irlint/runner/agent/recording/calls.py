"""The calls of the project's functions that are in progress, and those that led to a kernel."""

from __future__ import annotations

import ast
import builtins
import json
import os
import sys
import threading
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from importlib.machinery import SourceFileLoader
from itertools import count
from pathlib import Path
from types import FrameType
from typing import Any
from weakref import finalize

from .describing import UNKNOWN, Describer
from .instrumenting import HOOK, Function, Instrumenter

MAX_INSTANCES = 16
"""For each function that holds a kernel. The client keeps fewer."""
_MAX_LOOKS_PER_TEST = 12
_MAX_FILES = 3
"""How many files back the calls that lead to a kernel are written down."""
_MAX_IDLE_OPERATIONS = 20_000
_RECEIVERS = ("self", "cls")
_CODE = (".py", ".pyc")
NOT_GIVEN = object()
"""For a parameter that a DSL lets the caller leave out."""


class Probe(BaseException):
    """Ends a function at its entry, which was all that was wanted of it."""


class TooLong(Exception):
    pass


@dataclass
class _Call:
    function: Function
    values: Sequence[Any]
    outer: _Call | None
    start: int
    """Its place in the log."""
    log: list[int]
    end: int = sys.maxsize
    number: int = 0
    described: tuple[list[dict[str, Any]], list[_Call]] | None = None
    """The steps that make it again, and the earlier calls among them."""
    attributes: dict[str, Any] = field(default_factory=dict)
    """For a constructor, those that it left."""
    found: dict[str, Any] | None = None
    tuned: Collection[str] | None = None
    """For a call in an autotuner's trial, the arguments that the tuner supplies."""
    frame: FrameType | None = None
    keywords: Mapping[str, Any] = field(default_factory=dict)
    """Those that a DSL takes besides the function's own parameters."""


class Recorder:
    def __init__(
        self, root: Path, holders: Mapping[str, Sequence[str]], send: Callable[[Any], None]
    ) -> None:
        """`holders` are the functions that hold a kernel or an operation, by their files."""
        self.instances: Counter[tuple[str, str]] = Counter()
        self.made_up = False
        """The present test has used a value that only a device could have given."""
        self.probing: Mapping[str, Any] | None = None
        """Set to end the next call at its entry. It holds that call's further keywords."""
        self.tuned: Collection[str] | None = None
        """While an autotuner runs, the names in its configurations."""
        self._root, self._send = root.resolve(), send
        self._holders = {(file, name) for file, names in holders.items() for name in names}
        self._instrumenter = Instrumenter()
        self._threads = threading.local()
        self._log: list[int] = []
        self._origin = ""
        self._numbers = count(1)
        self._outers: dict[int, _Call] = {}
        self._constructors: dict[int, _Call] = {}
        self._modules: list[tuple[Function, str]] = []
        self._files: dict[str | None, str | None] = {}
        self._looks: Counter[tuple[str, str]] = Counter()
        self._seen: set[str] = set()
        self._data: dict[str, set[str]] = {}
        self._idle_operations = 0

    @property
    def has_reached(self) -> bool:
        """Whether the present test has come to a kernel."""
        return bool(self._looks)

    def install(self) -> None:
        setattr(builtins, HOOK, self)
        sys.addaudithook(self._note_read)
        plain, run = SourceFileLoader.get_code, SourceFileLoader.exec_module

        def get_code(loader: Any, name: str) -> Any:
            own = self._file(loader.path)
            return self.compile(loader.path, name) if own else plain(loader, name)

        def exec_module(loader: Any, module: Any) -> None:
            first = len(self._log)
            try:
                run(loader, module)
            finally:
                del self._log[first:]  # what an import runs is no part of any one call

        SourceFileLoader.get_code = get_code  # type: ignore[method-assign, assignment]
        SourceFileLoader.exec_module = exec_module  # type: ignore[method-assign, assignment]

    def compile(self, path: str, module: str) -> Any:
        tree = ast.parse(Path(path).read_bytes(), path)
        top = self._instrumenter.instrumented(tree, self._file(path) or "")
        if (top.file, "") in self._holders:
            self._modules.append((top, module))
        return compile(tree, path, "exec", dont_inherit=True)

    def begin(self, origin: str) -> None:
        """Of a test or a script."""
        self._origin, self._log, self.made_up = origin, [], False
        self._looks.clear()
        self._idle_operations = 0

    def note_operation(self, made_up: bool) -> None:
        """On a tensor with no data. A test whose reference is a long loop would take minutes."""
        self.made_up |= made_up
        self._idle_operations += 1
        if self._idle_operations > _MAX_IDLE_OPERATIONS and "::" in self._origin:
            raise TooLong(f"{_MAX_IDLE_OPERATIONS:,} tensor operations led to no further kernel")

    def finish(self) -> None:
        """Writes down the variables of the modules that have a kernel at their top level."""
        while self._modules:
            top, name = self._modules.pop()
            variables = self._variables(top, vars(sys.modules[name]) if name in sys.modules else {})
            after = [[top.file, ""], *self._names(set(self._log))]
            self._emit(top, [{"file": top.file, "steps": [], "after": after}], variables)

    def ran(self, number: int) -> None:
        self._log.append(number)

    def enter(self, number: int, outer: int, *values: Any) -> int:
        function, log = self._instrumenter.functions[number], self._log
        # The function may change a dict or a list that it is given.
        kept = [
            each.copy() if type(each) in (dict, list) and len(each) < 99 else each
            for each in values
        ]
        call = _Call(function, kept, self._outers.get(outer), len(log), log, tuned=self.tuned)
        call.frame, call.keywords = sys._getframe(1), self.probing or {}
        log.append(number)
        stack = self._stack()
        stack.append(call)
        if function.has_inner:
            call.number = next(self._numbers)
            self._outers[call.number] = call
        holder = function.file, function.name
        if holder in self._holders and self._wants(holder) and not self._is_guarded(call):
            # One trial that fails is no fault, so the calls within a trial are of no use.
            last = next((i for i, each in enumerate(stack) if each.tuned is not None), len(stack))
            call.found = {"calls": list(self._candidates(stack[: last + 1]))}
        if self.probing is not None:
            self.probing = None
            self._end(stack.pop(), {})
            raise Probe
        return call.number

    def leave(self) -> None:
        call = self._stack().pop()
        self._end(call, sys._getframe(1).f_locals if call.found and call.tuned is None else {})

    def _end(self, call: _Call, variables: Mapping[str, Any]) -> None:
        call.end = len(call.log)
        if call.found:
            self._emit(
                call.function, call.found["calls"], self._variables(call.function, variables)
            )
        constructs = _is_constructor(call) and not any(
            _is_constructor(each) and each.values[0] is call.values[0] for each in self._stack()
        )
        if call.number or constructs:
            self._steps(call)
        if constructs:
            with suppress(TypeError):  # not every object can be watched for its end
                finalize(call.values[0], self._constructors.pop, id(call.values[0]), None)
                call.attributes = self._describer().attributes(call.values[0], 3)
                self._constructors[id(call.values[0])] = call
        call.values, call.frame = (), None

    def _callers(self, frame: FrameType | None) -> Iterator[tuple[str, int]]:
        """The project's files and lines on the stack, innermost first."""
        while frame:
            file = self._file(frame.f_code.co_filename)
            if file in self._instrumenter.surroundings:
                yield file or "", frame.f_lineno
            frame = frame.f_back

    def _is_guarded(self, call: _Call) -> bool:
        """With nothing compiled, a call that is meant to fail would look like one that works."""
        files = self._instrumenter.surroundings
        return any(line in files[file].guarded for file, line in self._callers(call.frame))

    def _is_passed(self, call: _Call, parameter: str) -> bool | None:
        function = call.function
        if not (caller := next(self._callers(call.frame and call.frame.f_back), None)):
            return None
        *_, owner, name = ["", *function.name.split(".")]
        position = function.parameters.index(parameter) - (function.parameters[0] in _RECEIVERS)
        around = self._instrumenter.surroundings[caller[0]]
        return around.passes(caller[1], owner if name == "__init__" else name, parameter, position)

    def _note_read(self, event: str, arguments: tuple[Any, ...]) -> None:
        """A data file counts among the code of each module that is on the stack as it is opened."""
        if event == "open" and isinstance(arguments[0], (str, os.PathLike)):
            path = os.fspath(arguments[0])
            if "r" in str(arguments[1]) and (data := not path.endswith(_CODE) and self._file(path)):
                for file, _ in self._callers(sys._getframe()):
                    self._data.setdefault(file, set()).add(data)

    def _stack(self) -> list[_Call]:
        stack: list[_Call] = vars(self._threads).setdefault("stack", [])
        return stack

    def _wants(self, holder: tuple[str, str]) -> bool:
        self._looks[holder] += 1
        return self.instances[holder] < MAX_INSTANCES and self._looks[holder] <= _MAX_LOOKS_PER_TEST

    def _emit(self, holder: Function, calls: list[Any], variables: dict[str, Any]) -> None:
        key = json.dumps([holder.file, calls[-1]["steps"], variables, self.made_up])
        if key not in self._seen:
            self._seen.add(key)
            self._idle_operations = 0
            self.instances[holder.file, holder.name] += not self.made_up
            found: dict[str, Any] = {
                "for": [holder.file, holder.name],
                "from": self._origin,
                "calls": calls,
            }
            files = {holder.file, *(file for each in calls for file, _ in each["after"])}
            found["data"] = {file: sorted(self._data[file]) for file in files & self._data.keys()}
            found["environment"] = sorted(os.environ.keys() & self._instrumenter.literals)
            self._send({**found, "variables": variables, "guessed": self.made_up})

    def _variables(self, function: Function, values: Mapping[str, Any]) -> dict[str, Any]:
        """A list or a dict may have changed since it was assigned."""
        names = (name for name in function.variables if name in values)
        described = {
            name: self._describer()(values[name], 2)
            for name in names
            if not isinstance(values[name], (list, dict))
        }
        return {name: value for name, value in described.items() if value != UNKNOWN}

    def _candidates(self, stack: Sequence[_Call]) -> Iterator[dict[str, Any]]:
        """Outermost first: the first call in each file, back to an object's, and then the last."""
        chosen: dict[str, _Call] = {}
        for call in reversed(stack):
            home = self._home(call)
            reached_object = any(self._receiver(each) is not None for each in chosen.values())
            is_test = chosen and self._origin.partition("::")[0] == home
            if home not in chosen and (reached_object or is_test or len(chosen) == _MAX_FILES):
                break
            chosen[home] = call
        for call in reversed(list(chosen.values())):
            if call is not stack[-1] or self._receiver(call) is not None:
                yield self._candidate(call, *self._steps(call))
        last = stack[-1]
        if self._receiver(last) is not None and not _is_constructor(last):
            yield self._candidate(last, [self._step(last, self._describer())], [])
        elif self._receiver(last) is None:
            yield self._candidate(last, *self._steps(last))

    def _candidate(self, call: _Call, steps: list[Any], repeated: list[_Call]) -> dict[str, Any]:
        """What the steps do again is not among the code that computed their arguments."""
        ran: set[int] = set()
        position = 0
        for each in sorted((c for c in repeated if c.log is call.log), key=lambda c: c.start):
            ran.update(call.log[position : min(each.start, call.start)])
            position = max(position, each.end)
        ran.update(call.log[position : call.start])
        return {"file": self._home(call), "steps": steps, "after": self._names(ran)}

    def _names(self, numbers: set[int]) -> list[list[str]]:
        functions = (self._instrumenter.functions[number] for number in sorted(numbers))
        return [[function.file, function.name] for function in functions]

    def _steps(self, call: _Call) -> tuple[list[dict[str, Any]], list[_Call]]:
        if call.described is None:
            steps, repeated = self._steps(call.outer) if call.outer else ([], [])
            repeated = [*repeated, *filter(None, [call.outer])]

            def made(thing: Any) -> dict[str, Any] | None:
                if not (constructor := self._constructors.get(id(thing))):
                    return None
                repeated.append(constructor)
                return self._construction(thing, constructor)

            call.described = [*steps, self._step(call, self._describer(made))], repeated
        return call.described

    def _construction(self, thing: Any, constructor: _Call) -> dict[str, Any]:
        """With what has changed since. What was None and cannot be written down is a lazy cache."""
        before, now = constructor.attributes, self._describer().attributes(thing, 3)
        changed = {name: value for name, value in now.items() if before.get(name) != value}
        changed = {k: v for k, v in changed.items() if before.get(k) or v != UNKNOWN}
        return {"made": self._steps(constructor)[0], **({"then": changed} if changed else {})}

    def _step(self, call: _Call, describe: Describer) -> dict[str, Any]:
        function = call.function
        step: dict[str, Any] = {"call": [function.file, function.name]}
        pairs = list(zip(function.parameters, call.values))
        if _is_constructor(call):
            step["new"] = self._place_of(type(pairs.pop(0)[1]))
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

    def _describer(
        self, made: Callable[[Any], dict[str, Any] | None] = lambda _: None
    ) -> Describer:
        return Describer(self._instrumenter.literals, self._place_of, made)

    def _receiver(self, call: _Call) -> Any:
        first = call.values[0] if call.function.is_method and call.values else None
        return first if call.function.parameters[:1] == ["self"] else None

    def _home(self, call: _Call) -> str:
        """An inherited method counts for the file of its object's class."""
        receiver = self._receiver(call)
        place = None if receiver is None else self._place_of(type(receiver))
        return place[0] if place else call.function.file

    def _place_of(self, thing: Any) -> list[str] | None:
        """For a class or a function of the project's that has a name of its own."""
        is_definition = isinstance(thing, type) or type(thing).__name__ == "function"
        if not is_definition or "<" in thing.__qualname__:
            return None
        file = self._file(getattr(sys.modules.get(thing.__module__), "__file__", None))
        return [file, thing.__qualname__] if file else None

    def _file(self, path: str | None) -> str | None:
        """From the project's root. None for a file outside it, or in an environment inside it."""
        if path not in self._files:
            self._files[path] = None  # `resolve` may open files, and so lead here again
            real = Path(path or "/").resolve()
            parts = real.relative_to(self._root).parts if self._root in real.parents else ()
            is_own = parts and not {"site-packages", "dist-packages"} & set(parts)
            self._files[path] = "/".join(parts) if is_own else None
        return self._files[path]


def _is_constructor(call: _Call) -> bool:
    return (
        call.function.is_method and call.function.name.endswith(".__init__") and bool(call.values)
    )
