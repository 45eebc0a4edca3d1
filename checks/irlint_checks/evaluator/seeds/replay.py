"""Makes the calls of a seed again, in the file that they are for."""

from __future__ import annotations

import ast
import json
from collections.abc import Callable, Sequence
from pathlib import PurePath
from typing import Any

from irlint_checks.core.facts import Premises, Reach
from irlint_checks.core.hardware import find_target
from irlint_checks.core.seed import Seed
from irlint_checks.evaluator.flow import PathEnded
from irlint_checks.evaluator.seeds.origins import Places
from irlint_checks.evaluator.seeds.terms import BUILDERS
from irlint_checks.evaluator.site import Call, Site
from irlint_checks.evaluator.values import UNKNOWN, Const, Role, Unknown, Value
from irlint_checks.evaluator.values.modules import Module


class _Unpassed(Unknown):
    """What the caller did not know. It is known here by the parameter that it is passed for."""

    __slots__ = ()

    def named(self, name: str, role: Role) -> Value:
        return Unknown(name) if role is Role.ARGUMENT else UNKNOWN


class Replay:
    def __init__(self, main: Module) -> None:
        self._evaluator = main.evaluator
        self._main = main
        self._places = Places(main.evaluator, main)
        self._top = main.start
        self._steps: dict[str, Callable[..., object]] = {
            "unknown": _Unpassed,
            "const": self._constant,
            "external": self._external,
            "global": self._global,
            "attribute": self._attribute,
            "item": lambda owner, index: owner.item(Const(index), self._top),
            "after": lambda value, call: value,
            "state": self._state,
            "store": lambda owner, name, value: owner.set_attribute(name, value, self._top),
            "call": self._call,
        }

    def run(self, seed: Seed) -> None:
        built: list[object] = []

        def field(part: Any) -> Any:
            if type(part) is list:
                return tuple(map(field, part))
            if type(part) is not dict:
                return part
            if "row" in part:
                return built[part["row"]]
            return self._places.site(seed.places[part["place"]])

        for kind, *fields in json.loads(seed.steps):
            if "." in kind:
                self._evaluator.library_for(kind)  # which makes its classes portable
            built.append((self._steps.get(kind) or BUILDERS[kind])(*map(field, fields)))

    def _constant(
        self,
        value: object,
        site: Site | None,
        op: str,
        operands: Sequence[Value],
        name: str | None,
        role: int,
        guessed: bool,
    ) -> Value:
        if site and site.location.path == self._main.source.path and _is_outdated(site, value):
            return UNKNOWN
        constant = Const.computed(value, operands, op)
        constant.site, constant.name, constant.role = site, name, Role(role)
        constant.guessed = guessed
        return constant

    def _external(self, name: str) -> Value:
        """The caller answers for its use of the name."""
        with self._evaluator.flow.under(Reach.GUARDED):
            return self._evaluator.external(name, self._top)

    def _global(self, path: str, name: str | None) -> Value:
        module = self._evaluator.modules.get(path)
        if module is None and (source := self._evaluator.workspace.read(path)):
            module = self._evaluator.import_source(source, PurePath(path).stem)
        if module is None:
            return UNKNOWN
        return module.attribute(name, self._top) if name else module

    def _attribute(self, owner: Value, name: str) -> tuple[Value, str]:
        """It is looked up when it is called, since the calls before may have set it."""
        return owner, name

    def _state(self, root: str, key: str, value: Value) -> None:
        if library := self._evaluator.library_for(root):
            self._evaluator.flow.state.write(library.state, key, value)

    def _call(
        self,
        done_first: object,
        callee: Value | tuple[Value, str],
        args: Sequence[Value],
        keywords: Sequence[tuple[str, Value]],
        more_args: bool,
        more_keywords: bool,
        site: Site,
        reach: int,
        guessed: bool,
        target: str | None,
        device: tuple[tuple[str, object], ...],
        ignored: tuple[str, ...],
        environment: tuple[str, ...] | None,
    ) -> Value:
        evaluator, call = (
            self._evaluator,
            Call(site, args, dict(keywords), more_args, more_keywords),
        )
        evaluator.flow.assumed |= guessed
        known = find_target(target) if target else None
        evaluator.flow.premises = Premises(known, device, ignored, environment)
        with evaluator.flow.under(Reach(reach)):
            try:
                if isinstance(callee, Value):
                    return evaluator.call(callee, call)
                return evaluator.call(callee[0].attribute(callee[1], site), call, callee)
            except PathEnded:
                if reach == Reach.SURE:
                    raise
        return UNKNOWN


def _is_outdated(site: Site, value: object) -> bool:
    """For a literal of this file's that came back through a caller, and was edited since."""
    node = site.node
    return isinstance(node, ast.Constant) and node.value != value
