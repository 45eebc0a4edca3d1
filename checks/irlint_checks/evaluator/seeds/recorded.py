"""Makes a call that `irlint record` saw again. docs/recording.md describes the forms."""

from __future__ import annotations

import ast
import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import PurePath, PurePosixPath
from typing import Any

from irlint_checks.core.facts import Premises, Reach
from irlint_checks.core.finding import Related
from irlint_checks.core.hardware import Target
from irlint_checks.core.seed import Recorded
from irlint_checks.evaluator.seeds.origins import Places
from irlint_checks.evaluator.site import Call
from irlint_checks.evaluator.stated import Stated
from irlint_checks.evaluator.stdlib.namespace import Namespace
from irlint_checks.evaluator.values import UNKNOWN, Const, Tuned, Unknown, Value
from irlint_checks.evaluator.values.classes import Class, Descriptor, Instance
from irlint_checks.evaluator.values.containers import List, Tuple
from irlint_checks.evaluator.values.dicts import Dict
from irlint_checks.evaluator.values.functions import Bound, Function
from irlint_checks.evaluator.values.modules import Module
from irlint_checks.evaluator.values.provenance import as_guess

_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
Row = Mapping[str, Any]


class Outdated(Exception):
    """The code no longer has what a recorded call needs."""


class Rerun:
    def __init__(self, main: Module, recorded: Recorded) -> None:
        self.row: Row = json.loads(recorded.entry)
        self.stale = recorded.stale or bool(self.row.get("guessed"))
        self.variables = Stated({})
        self._main, self._evaluator = main, main.evaluator
        self._root = PurePath(recorded.root)
        self._site = Places(main.evaluator, main).site(recorded.place)
        self._origin = Related(recorded.place, f"recorded from {self.row.get('from', 'a run')}")

    @property
    def holder(self) -> tuple[str, str]:
        """The path and the name of the function that holds the kernel."""
        return self._path(self.row["for"][0]), self.row["for"][1]

    def state_variables(self) -> Stated:
        """For the function that holds the kernel, or for the top level."""
        path, name = self.holder
        given = self.row.get("variables", {}) if path == self._main.source.path else {}
        nodes = tuple(definitions_in(self._main.tree.body, name)) if name else (None,)
        values = {name: self._decode(each) for name, each in given.items()}
        self.variables = Stated(values if nodes else {}, within=nodes, origin=self._origin)
        return self.variables

    def run(self, target: Target | None, *, elsewhere: bool) -> None:
        """`elsewhere` says that the target is not the one that it was recorded on."""
        flow = self._evaluator.flow
        self.stale |= elsewhere
        device = () if elsewhere else tuple(self.row.get("device", {}).items())
        environment = tuple(self.row.get("environment", ()))
        flow.assumed = self.stale
        flow.premises = Premises(target, device, (), environment)
        with self._evaluator.stating(self.state_variables()):
            # What becomes of the result, such as how it is compiled, is out of sight.
            self._steps(self.row["steps"]).escape(self._site)

    def _steps(self, steps: Sequence[Row]) -> Value:
        """Each step after the first calls a function that the one before has defined."""
        result: Value = UNKNOWN
        first = len(self._evaluator.defined)
        for step in steps:
            file, name = step["call"]
            nodes = list(definitions_in(self._module(file).tree.body, name))
            if not nodes:
                raise Outdated(f"`{name}` is gone from {file or self.row['file']}")
            earlier = self._evaluator.defined[first if step is not steps[0] else 0 :]
            function = next((each for each in reversed(earlier) if each.node in nodes), None)
            result = self._call(function, step) if function else UNKNOWN
        return result

    def _call(self, function: Function, step: Row) -> Value:
        given = {name: self._decode(each) for name, each in step.get("with", {}).items()}
        for name, then in step.get("defaults", {}).items():
            given[name] = self._default(function.defaults.get(name), self._decode(then))
        if "new" in step:
            kind = self._definition(*step["new"]) if step["new"] else UNKNOWN
            return self._evaluator.call(kind, self._arguments(function, given, skip=1))
        call = self._arguments(function, given)
        call.keywords |= self._each(step.get("keywords", {}))
        receiver = call.args[0] if function.owner and call.args else None
        if isinstance(receiver, Instance) and function.decorated is function:
            method = receiver.attribute(function.name, self._site)
            if isinstance(method, Bound) and method.callee is function:
                return self._evaluator.call(method, call.without_first(), (receiver, function.name))
        # These are the arguments of the function itself. Only a DSL's decorator adds to that.
        plain = isinstance(function.decorated, (Unknown, Descriptor, Function, Bound))
        return self._evaluator.call(function if plain else function.decorated, call)

    def _default(self, now: Value | None, then: Value) -> Value:
        """The argument was equal to its default, which does not tell whether it was passed."""
        if now is None:
            return then
        same = isinstance(now, Const) and isinstance(then, Const) and now.value == then.value
        return now if same and not self.stale else as_guess(now)

    def _arguments(self, function: Function, given: dict[str, Value], skip: int = 0) -> Call:
        """A parameter that has been added since has its default, or is unknown."""
        signature = function.node.args
        rest = {name[:2].count("*"): given.pop(name) for name in list(given) if name[:1] == "*"}
        if gone := given.keys() - {each.arg for each in function.parameters}:
            raise Outdated(f"`{function.name}` no longer has a parameter `{min(gone)}`")
        for each in function.parameters[skip:]:
            given.setdefault(each.arg, function.defaults.get(each.arg) or Unknown(each.arg))
        in_order = (*signature.posonlyargs, *signature.args)[skip:]
        call = Call(self._site, [given.pop(each.arg) for each in in_order], given)
        if 1 in rest:
            call.args = [*call.args, *(rest[1].items() or ())]
            call.more_args = rest[1].items() is None
        if 2 in rest:
            call.keywords |= rest[2].keywords() if isinstance(rest[2], Dict) else {}
            call.more_keywords = not isinstance(rest[2], Dict)
        return call

    def _decode(self, data: Any) -> Value:
        match data:
            case list():
                return List(map(self._decode, data))
            case {"tuple": items}:
                return Tuple(map(self._decode, items))
            case {"dict": pairs}:
                return Dict.of(self._each(pairs))
            case {"tuned": str(name)}:
                return Tuned(name)
            case {"name": str(name)}:
                with self._evaluator.flow.under(Reach.GUARDED):
                    value = self._evaluator.external(name, self._site)
                return as_guess(value) if self.stale else value
            case {"definition": [file, name]}:
                return self._definition(file, name)
            case {"library": str(name)} if library := self._evaluator.library_for(name):
                return library.recorded(data, self._decode)
            case {"made": steps}:
                thing = self._steps(steps)
                for name, value in self._each(data.get("then", {})).items():
                    thing.set_attribute(name, value, self._site)
                return thing
            case {"object": place, "attributes": attributes}:
                return self._object(self._definition(*place) if place else None, attributes)
            case dict():
                return UNKNOWN
        return as_guess(Const(data)) if self.stale else Const(data)

    def _each(self, table: Row) -> dict[str, Value]:
        return {name: self._decode(each) for name, each in table.items()}

    def _object(self, kind: Value | None, attributes: Row) -> Value:
        if not isinstance(kind, Class):
            return Namespace(self._each(attributes))
        instance = Instance(kind)
        instance.attributes |= self._each(attributes)
        return instance

    def _definition(self, file: str, name: str) -> Value:
        value: Value = self._module(file)
        for step in name.split("."):
            value = value.attribute(step, self._site)
        return value

    def _module(self, file: str) -> Module:
        evaluator, path = self._evaluator, self._path(file)
        module = evaluator.modules.get(path)
        if module is None and (source := evaluator.workspace.read(path)):
            module = evaluator.import_source(source, PurePath(path).stem)
        if module is None:
            raise Outdated(f"{file} is gone")
        return module

    def _path(self, file: str) -> str:
        path = PurePosixPath(file or self.row["file"])
        if path.is_absolute() or ".." in path.parts or path.suffix != ".py":
            raise ValueError(file)
        return str(self._root / path)


def definitions_in(block: Sequence[ast.AST], dotted: str) -> Iterator[ast.AST]:
    """There may be one on each branch of an `if`."""
    name, _, rest = dotted.partition(".")
    for node in block:
        if not isinstance(node, _DEFINITIONS):
            inner = [each for each in ast.iter_child_nodes(node) if not isinstance(each, ast.expr)]
            yield from definitions_in(inner, dotted)
        elif node.name == name:
            yield from definitions_in(node.body, rest) if rest else (node,)
