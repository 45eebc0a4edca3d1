"""The calls of the project's functions that are in progress, and those that led to a kernel."""

from __future__ import annotations

import ast
import builtins
import json
import os
import sys
import threading
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from importlib.machinery import SourceFileLoader
from itertools import count
from pathlib import Path
from typing import Any
from weakref import finalize

from .describing import UNKNOWN
from .instrumenting import HOOK, Function
from .project import Project
from .steps import Call, Writer, is_constructor

MAX_INSTANCES = 16
"""For each function that holds a kernel. The client keeps fewer."""
_MAX_LOOKS_PER_TEST = 12
_MAX_IDLE_OPERATIONS = 20_000
_CODE = (".py", ".pyc")


class Probe(BaseException):
    """Ends a function at its entry, which was all that was wanted of it."""


class TooLong(Exception):
    pass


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
        self._project, self._send = Project(root), send
        self._writer = Writer(self._project)
        self._holders = {(file, name) for file, names in holders.items() for name in names}
        self._instrumenter = self._project.instrumenter
        self._threads = threading.local()
        self._log: list[int] = []
        self._origin = ""
        self._numbers = count(1)
        self._outers: dict[int, Call] = {}
        self._modules: list[tuple[Function, str]] = []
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
            own = self._project.file(loader.path)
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
        top = self._instrumenter.instrumented(tree, self._project.file(path) or "")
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
            after = [[top.file, ""], *self._writer.names(set(self._log))]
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
        call = Call(function, kept, self._outers.get(outer), len(log), log, tuned=self.tuned)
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
            call.found = {"calls": list(self._writer.candidates(stack[: last + 1], self._origin))}
        if self.probing is not None:
            self.probing = None
            self._end(stack.pop(), {})
            raise Probe
        return call.number

    def leave(self) -> None:
        call = self._stack().pop()
        self._end(call, sys._getframe(1).f_locals if call.found and call.tuned is None else {})

    def _end(self, call: Call, variables: Mapping[str, Any]) -> None:
        call.end = len(call.log)
        if call.found:
            self._emit(
                call.function, call.found["calls"], self._variables(call.function, variables)
            )
        constructs = is_constructor(call) and not any(
            is_constructor(each) and each.values[0] is call.values[0] for each in self._stack()
        )
        if call.number or constructs:
            self._writer.steps(call)
        if constructs:
            with suppress(TypeError):  # not every object can be watched for its end
                finalize(call.values[0], self._writer.constructors.pop, id(call.values[0]), None)
                call.attributes = self._writer.describer().attributes(call.values[0], 3)
                self._writer.constructors[id(call.values[0])] = call
        call.values, call.frame = (), None

    def _is_guarded(self, call: Call) -> bool:
        """With nothing compiled, a call that is meant to fail would look like one that works."""
        files = self._instrumenter.surroundings
        return any(line in files[file].guarded for file, line in self._project.callers(call.frame))

    def _note_read(self, event: str, arguments: tuple[Any, ...]) -> None:
        """A data file counts among the code of each module that is on the stack as it is opened."""
        if event == "open" and isinstance(arguments[0], (str, os.PathLike)):
            path = os.fspath(arguments[0])
            if "r" in str(arguments[1]) and (
                data := not path.endswith(_CODE) and self._project.file(path)
            ):
                for file, _ in self._project.callers(sys._getframe()):
                    self._data.setdefault(file, set()).add(data)

    def _stack(self) -> list[Call]:
        stack: list[Call] = vars(self._threads).setdefault("stack", [])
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
            name: self._writer.describer()(values[name], 2)
            for name in names
            if not isinstance(values[name], (list, dict))
        }
        return {name: value for name, value in described.items() if value != UNKNOWN}
