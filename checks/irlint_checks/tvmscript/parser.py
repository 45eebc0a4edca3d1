"""What TVM's parser does alike in a PrimFunc and in a Relax function: scopes and statements."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, ClassVar, NamedTuple

from irlint_checks.core.finding import Proposals, Related
from irlint_checks.core.wording import counted
from irlint_checks.evaluator.limits import MAX_CALL_DEPTH
from irlint_checks.evaluator.scope import Frame, Scope
from irlint_checks.evaluator.site import Call, Site
from irlint_checks.evaluator.syntax.assignment import forget_names
from irlint_checks.evaluator.values import UNKNOWN, Role, Value
from irlint_checks.evaluator.values.functions import Function
from irlint_checks.tvmscript.parsing import Parsing
from irlint_checks.tvmscript.refusals import UNDEFINED_NAME, UNPACK_COUNT, UNSUPPORTED_SYNTAX
from irlint_grammars.python.index import bound_names, index_of_file

KEYWORDS: Mapping[type[ast.AST], str] = {
    ast.Raise: "raise", ast.Import: "import", ast.ImportFrom: "import", ast.Delete: "del",
    ast.Try: "try", ast.Global: "global", ast.Match: "match",
}  # fmt: skip
"""The statements that no dialect has."""
_GIVEN_TO_DUMPS = {"tvm", "I", "ir", "T", "tir", "R", "relax", "Tx", "tirx", "Axis", "TypeVar"}


class Ended(NamedTuple):
    """A name whose scope is over."""

    site: Site
    """The statement that the scope belonged to."""
    place: str
    fixes: Proposals | None = None


class Meta(Value):
    """What `T.meta_var` gives: assigning it binds the plain Python value."""

    def __init__(self, value: Value) -> None:
        self.value = value

    def items(self) -> list[Value] | None:
        items = self.value.items()
        return None if items is None else [Meta(item) for item in items]

    def named(self, name: str, role: Role) -> Value:
        return Meta(self.value.named(name, role))

    def escape(self, site: Site) -> None:
        self.value.escape(site)


class Parser(Parsing):
    """Runs the body of one function. A subclass lists the statements that it takes over."""

    function: Function
    title: ClassVar[str]
    handlers: ClassVar[Mapping[type[ast.AST], Callable[[Any, Site, Any], None]]]

    def __init__(self, function: Function, verified: bool) -> None:
        self.function = function
        self.evaluator = function.site.evaluator
        self.verified = verified
        self.ended: dict[str, Ended] = {}
        self.in_signature = False
        self._scopes: list[Scope] = []

    @property
    def direct(self) -> bool:
        """Whether TVM's parser evaluates this code. Helpers and comprehensions are Python's."""
        return self.evaluator.frame.scope is self._scopes[-1]

    @contextmanager
    def running(self, function: Function, outer: Scope, call: Site | None) -> Iterator[Scope]:
        scope = Scope(outer)
        self.evaluator.called.add(function.node)
        self._scopes.append(scope)
        try:
            with self.evaluator.running(Frame(function.site.module, scope, function, self), call):
                for parameter in getattr(function.node, "type_params", ()):
                    scope.variables[parameter.name] = UNKNOWN
                yield scope
        finally:
            self._scopes.pop()

    @contextmanager
    def scope(self, site: Site, place: str) -> Iterator[Scope]:
        """Names that are bound in here are gone afterwards."""
        frame = self.evaluator.frame
        outer, scope = frame.scope, Scope(frame.scope)
        frame.scope = scope
        self._scopes.append(scope)
        try:
            yield scope
        finally:
            frame.scope = outer
            self._scopes.pop()
            self.ended.update(dict.fromkeys(scope.variables, Ended(site, place)))

    def expand(self, macro: Function, call: Call, hygienic: bool) -> Value:
        values, problem = macro.bind(call)
        if problem or len(self.evaluator.frames) > MAX_CALL_DEPTH:
            return call.escape()
        outer = macro.scope if hygienic else self.evaluator.frame.scope
        with self.running(macro, outer, call.site) as scope:
            scope.variables.update(values)
            return self.macro_body(macro)

    def macro_body(self, macro: Function) -> Value:
        raise NotImplementedError

    def statement(self, site: Site) -> bool:
        kind = type(site.node)
        if handler := self.handlers.get(kind):
            handler(self, site, site.node)
            return True
        if kind in KEYWORDS:
            self.refuse(site, site.node, KEYWORDS[kind])
            return True
        return False

    def refuse(self, site: Site, node: ast.AST, keyword: str) -> None:
        """Leaves a statement out. What it would have bound is unknown."""
        UNSUPPORTED_SYNTAX.note(site, f"{self.title} cannot hold `{keyword}`")
        forget_names(self.evaluator, [node])

    def assignment(self, site: Site, node: ast.Assign) -> None:
        if len(node.targets) > 1:
            UNSUPPORTED_SYNTAX.note(site, f"{self.title} cannot assign to several targets at once")
        value = self.evaluator.evaluate(node.value)
        for target in node.targets:
            self.assign(target, value, site)

    def assign(self, target: ast.expr, value: Value, site: Site) -> None:
        if isinstance(target, (ast.Tuple, ast.List)):
            items = value.items()
            starred = any(isinstance(each, ast.Starred) for each in target.elts)
            if items is not None and not starred:
                check_count(site.at(target), len(items), len(target.elts), "value")
            names = [each.id for each in target.elts if isinstance(each, ast.Name)]
            if twice := next((name for name in names if names.count(name) > 1), None):
                message = f"`{twice}` stands twice among the targets, which TVM does not allow"
                UNSUPPORTED_SYNTAX.note(site.at(target), message)
        self.evaluator.assign(target, value)

    def annotation(self, parameter: ast.arg) -> Value:
        site = self.evaluator.site(parameter)
        if parameter.annotation is None:
            UNSUPPORTED_SYNTAX.note(site, f"parameter `{parameter.arg}` needs a type annotation")
            return UNKNOWN
        return self.signature_part(parameter.annotation)

    def signature_part(self, node: ast.expr) -> Value:
        self.in_signature = True
        try:
            return self.evaluator.evaluate(node)
        finally:
            self.in_signature = False

    def read(self, name: str, value: Value | None, site: Site) -> Value:
        if value is None and not self.in_signature and self.direct:
            self._undefined(name, site)
        return value or UNKNOWN

    def _undefined(self, name: str, site: Site) -> None:
        if ended := self.ended.get(name):
            message = f"`{name}` is not defined here: it was bound inside {ended.place}"
            related = [Related(ended.site.location, f"`{name}` ends with this")]
            UNDEFINED_NAME.note(site, message, related=related, fixes=ended.fixes)
        elif not (name in _GIVEN_TO_DUMPS or name.startswith("__") or self._maybe_bound(name)):
            UNDEFINED_NAME.note(site, self.undefined(name), fixes=self.definitions(name, site))

    def undefined(self, name: str) -> str:
        if name == "metadata":
            return "`metadata` is not defined: print the module with `show_meta=True`"
        return f"`{name}` is not defined"

    def definitions(self, name: str, site: Site) -> Proposals | None:
        """Fixes for an undefined name."""
        return None

    def _maybe_bound(self, name: str) -> bool:
        """Whether code around the function binds it on a path that evaluation did not take."""
        frames = [frame for frame in self.evaluator.frames if frame.dialect is not self]
        module = self.evaluator.frame.module
        around = [each.function.node for each in frames if each.function]
        blocks = [module.tree.body, *(n.body for n in around if not isinstance(n, ast.Lambda))]
        return "globals" in index_of_file(module.source).variables or any(
            name in bound_names(b) for b in blocks
        )


def check_count(site: Site, count: int, targets: int, noun: str) -> None:
    if count != targets:
        message = f"{counted(count, noun)} cannot be unpacked into {counted(targets, 'name')}"
        UNPACK_COUNT.note(site, message)
