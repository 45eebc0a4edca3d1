"""Makes the calls of one instance again, from steps in the form of docs/recording.md."""

from __future__ import annotations

import ast
import inspect
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import reduce
from importlib import import_module
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any

from .attempt import Attempt, Unable

_IMPORTS = (ast.Import, ast.ImportFrom)


class NotKnown:
    """Stands for a value that was not written down. Code that only hands it on still runs."""


class Modules:
    """The files that were sent. A statement of the main one that fails does not stop the rest."""

    def __init__(self, attempt: Attempt) -> None:
        self._attempt = attempt
        self._roots = [attempt.files / each for each in attempt.task.options["import_roots"]]
        self._tree = ast.parse(attempt.path.read_bytes(), str(attempt.path))
        self._main: ModuleType | None = None
        sys.path[:0] = map(str, (*self._roots, *[attempt.path.parent] * (not self._package)))

    @property
    def _package(self) -> str | None:
        package: str | None = self._attempt.task.options.get("package")
        return package

    def import_others(self) -> None:
        """Those that the main file imports, so that each child process need not."""
        self._execute([node for node in self._tree.body if isinstance(node, _IMPORTS)])

    def load_main(self) -> None:
        name = self._name(self._attempt.path)
        self._main = sys.modules.get(name)
        if getattr(self._main, "__file__", None) != str(self._attempt.path):
            self._main = self._execute(self._tree.body, name)

    def get(self, file: str) -> Any:
        path = self._attempt.files / file
        return self._main if path == self._attempt.path else import_module(self._name(path))

    def _name(self, path: Path) -> str:
        parts = [] if path.stem == "__init__" else [path.stem]
        for folder in path.parents:
            if folder in self._roots or not (folder / "__init__.py").exists():
                break
            parts.append(folder.name)
        # A folder with no `__init__.py` is a package too, if an import root lies above it.
        root = next((each for each in folder.parents if each in self._roots), None)
        if folder not in self._roots and str(folder) not in sys.path and root:
            parts += reversed(folder.relative_to(root).parts)
        return ".".join(reversed(parts))

    def _execute(self, statements: Sequence[ast.stmt], name: str = "") -> ModuleType:
        module = ModuleType(name)
        module.__file__, module.__package__ = str(self._attempt.path), self._package
        if name:
            sys.modules.setdefault(name, module)
        future = [each for each in statements if getattr(each, "module", "") == "__future__"]
        for statement in (each for each in statements if each not in future):
            with suppress(Exception, SystemExit):  # running the file itself reports it
                tree = ast.Module([*future, statement], [])
                exec(compile(tree, module.__file__, "exec", dont_inherit=True), vars(module))
        return module


class Rebuilder:
    def __init__(
        self, modules: Modules, files: Mapping[str, str], make: Callable[[Any], Any]
    ) -> None:
        """`files` gives the name under which each was sent, and `make` a library's own value."""
        self.lacks_values = False
        self._modules, self._files, self._make = modules, files, make

    def call(self, steps: Sequence[Any]) -> Any:
        """A later step is made if the one before returns its function."""
        result = self._first(steps[0])
        for step in steps[1:]:
            function = _original(result)
            if getattr(function, "__name__", None) != step["call"][1].rpartition(".")[2]:
                break
            result = self._called(result, self._arguments(step))
        return result

    def _first(self, step: Any) -> Any:
        given = self._arguments(step)
        if step.get("new"):
            return self._called(self._definition(*step["new"]), given)
        file, name = step["call"]
        owner, _, member = name.rpartition(".")
        function = self._definition(file, name)
        if owner and inspect.ismethod(function):
            function = function.__func__
        elif owner and "self" in given and isinstance(function, property):
            return getattr(given["self"], member)
        return self._called(function, given)

    def _arguments(self, step: Any) -> dict[str, Any]:
        """An argument that may have been its default, or that a tuner supplied, is left out."""
        given = {**step.get("with", {}), **step.get("keywords", {})}.items()
        tuned = {name for name, each in given if isinstance(each, dict) and "tuned" in each}
        return {name: self._value(each) for name, each in given if name not in tuned}

    def _called(self, function: Any, given: dict[str, Any]) -> Any:
        rest = {name[:2].count("*"): given.pop(name) for name in list(given) if name[:1] == "*"}
        in_order = []
        for parameter in inspect.signature(_original(function)).parameters.values():
            by_place = parameter.kind == parameter.POSITIONAL_ONLY or (
                rest.get(1) and parameter.kind == parameter.POSITIONAL_OR_KEYWORD
            )
            if by_place:
                in_order.append(given.pop(parameter.name, parameter.default))
        # Compiling a kernel needs none of the tensors that calling it does.
        callee = function.compile if type(function).__name__.endswith("Impl") else function
        return callee(*in_order, *rest.get(1, ()), **given, **rest.get(2, {}))

    def _value(self, data: Any) -> Any:
        if isinstance(data, list):
            return list(map(self._value, data))
        if not isinstance(data, dict):
            return data
        if "tuple" in data:
            return tuple(self._value(data["tuple"]))
        if "dict" in data:
            return self._each(data["dict"])
        if "name" in data:
            return _named(data["name"])
        if "definition" in data:
            return self._definition(*data["definition"])
        if "library" in data:
            plain = {**data, "memory": self._value(data["memory"])} if "memory" in data else data
            return self._make(plain)
        if "made" in data:
            thing = self.call(data["made"])
            return _given(thing, self._each(data.get("then", {})))
        if "object" in data:
            return self._object(data["object"], self._each(data["attributes"]))
        self.lacks_values = True
        return NotKnown()

    def _each(self, table: Mapping[str, Any]) -> dict[str, Any]:
        return {name: self._value(each) for name, each in table.items()}

    def _object(self, place: Sequence[str] | None, attributes: dict[str, Any]) -> Any:
        kind = self._definition(*place) if place else SimpleNamespace
        if issubclass(kind, tuple):
            return kind(**attributes)
        thing = kind.__new__(kind)
        if (torch := sys.modules.get("torch")) and isinstance(thing, torch.nn.Module):
            torch.nn.Module.__init__(thing)
        return _given(thing, attributes)

    def _definition(self, file: str, name: str) -> Any:
        try:
            return reduce(getattr, name.split("."), self._modules.get(self._files[file]))
        except (AttributeError, KeyError):
            raise Unable(f"`{name}` is not defined once its file is imported") from None


def _given(thing: Any, attributes: Mapping[str, Any]) -> Any:
    for name, value in attributes.items():
        if not (isinstance(value, NotKnown) and name in getattr(thing, "__dict__", ())):
            with suppress(AttributeError):
                object.__setattr__(thing, name, value)
    return thing


def _named(dotted: str) -> Any:
    value: Any = import_module(dotted.partition(".")[0])
    for name in dotted.split(".")[1:]:
        has = hasattr(value, name) or not inspect.ismodule(value)
        value = getattr(value, name) if has else import_module(f"{value.__name__}.{name}")
    return value


def _original(function: Any) -> Any:
    """The user's own function under a cache's or a DSL's decorators."""
    for name in ("__wrapped__", "jit_impl", "func", "orig_func"):
        inner = None if isinstance(function, type) else getattr(function, name, None)
        if callable(inner):
            return _original(inner)
    return function
