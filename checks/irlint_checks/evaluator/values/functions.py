"""The user's functions, and calling them."""

from __future__ import annotations

import ast
from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple
from weakref import WeakKeyDictionary

from irlint_checks.api.signature import Signature
from irlint_checks.evaluator.flow import Exit
from irlint_checks.evaluator.scope import Frame, Scope
from irlint_checks.evaluator.site import Call, Site
from irlint_checks.evaluator.values import NONE, UNKNOWN, Const, Role, Unknown, Value
from irlint_checks.evaluator.values.containers import List, tuple_of
from irlint_checks.evaluator.values.dicts import Dict
from irlint_grammars.python.index import Index, index_of

if TYPE_CHECKING:
    from irlint_checks.evaluator.library import Dialect
    from irlint_checks.evaluator.values.classes import Class

FunctionNode = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda


class Binding(NamedTuple):
    """The parameters' values for a call, and what Python would object to, if anything."""

    values: dict[str, Value]
    problem: str | None = None


class Function(Value):
    def __init__(self, site: Site, scope: Scope, defaults: Mapping[str, Value]) -> None:
        assert isinstance(site.node, FunctionNode)
        self.site = site
        self.node: FunctionNode = site.node
        self.name: str = getattr(site.node, "name", "<lambda>")
        self.scope = scope
        """Where it was defined."""
        self.defaults = defaults
        self.owner: Class | None = None
        self.decorated: Value = self
        """What its name is bound to."""
        self.marks: list[Value] = []
        """What decorators have attached to it, such as pytest's marks."""
        self.yields_once = False
        """Set for a fixture or context manager: a call gives its first yield and stops there."""

    @property
    def parameters(self) -> list[ast.arg]:
        """Those with a name of their own: not `*args` and `**kwargs`."""
        arguments = self.node.args
        return [*arguments.posonlyargs, *arguments.args, *arguments.kwonlyargs]

    @cached_property
    def index(self) -> Index:
        return index_of(self.node)

    @cached_property
    def is_generator(self) -> bool:
        if self.index.constructs.isdisjoint((ast.Yield, ast.YieldFrom)):
            return False
        pending = list(ast.iter_child_nodes(self.node))
        while pending:
            node = pending.pop()
            if isinstance(node, (ast.Yield, ast.YieldFrom)):
                return True
            if not isinstance(node, FunctionNode):
                pending += ast.iter_child_nodes(node)
        return False

    def attribute(self, name: str, site: Site) -> Value:
        return Const(self.name) if name == "__name__" else UNKNOWN

    def truth(self) -> bool:
        return True

    def call(self, call: Call) -> Value:
        values, problem = self.bind(call)
        if problem:
            call.site.evaluator.called.add(self.node)
            return call.escape()
        return self.run(values, call.site)

    def escape(self, site: Site) -> None:
        """Code out of sight may call it, and so change the variables around it."""
        for name, rebinds in self._side_effects:
            scope = self.scope.find(name)
            if scope and rebinds:
                site.evaluator.flow.state.write(scope.variables, name, UNKNOWN)
            elif scope and not isinstance(scope.variables[name], (Function, Bound)):
                scope.variables[name].escape(site)

    def bind(self, call: Call) -> Binding:
        signature, arguments = _signature_of(self.node.args), self.node.args
        bound = signature.bind(
            call.args, call.keywords, more_args=call.more_args, more_keywords=call.more_keywords
        )
        values = {name: value.named(name, Role.ARGUMENT) for name, value in bound.values.items()}
        for name in signature.parameters if len(values) < len(signature.parameters) else ():
            if name not in values:
                hidden = call.more_keywords or (call.more_args and name in signature.positional)
                values[name] = (not hidden and self.defaults.get(name)) or Unknown(name)
        if arguments.vararg:
            values[arguments.vararg.arg] = tuple_of(None if call.more_args else bound.other_args)
        if arguments.kwarg:
            complete = not call.more_keywords
            values[arguments.kwarg.arg] = Dict.of(bound.other_keywords, complete=complete)
        return Binding(values, bound.objections[0].text if bound.objections else None)

    def run(self, values: Mapping[str, Value], site: Site, dialect: Dialect | None = None) -> Value:
        """Runs the body with the parameters bound. `site` is the call."""
        evaluator = site.evaluator
        evaluator.called.add(self.node)
        evaluator.spend(1)
        if not evaluator.follows(self, values.values(), traced=dialect is not None):
            return Call(site, list(values.values())).escape()
        frame = Frame(self.site.module, Scope(self.scope), self, dialect, Exit(evaluator.flow))
        if evaluator.stated.values and frame.module is evaluator.main:
            values = {k: evaluator.stated.in_place_of(k, v, self) for k, v in values.items()}
        frame.scope.variables.update(values)
        if evaluator.steps_for and not dialect:
            frame.scope.steps = evaluator.steps_for(self, values)
        collects = self.is_generator and not self.yields_once
        frame.yields = List((), is_lazy=True) if collects else None
        assert frame.returns is not None
        mark = evaluator.flow.state.mark()
        outer = evaluator.enter(frame, site)
        try:
            result = frame.returns.run(self._body)
        finally:
            evaluator.leave(outer, site)
        if not (dialect or frame.scope.captured):
            evaluator.flow.state.drop(mark, frame.scope.variables)
        return frame.yields or result

    def evaluate(self, node: ast.expr, names: Mapping[str, Value] | None = None) -> Value:
        """Evaluates part of the signature, such as an annotation, where the function stands."""
        frame = Frame(self.site.module, Scope(self.scope))
        frame.scope.variables.update(names or {})
        with self.site.evaluator.running(frame, None):
            return self.site.evaluator.evaluate(node)

    @cached_property
    def _side_effects(self) -> list[tuple[str, bool]]:
        """The outer names that it may change, and whether it rebinds each."""
        rebound = self.index.global_names | self.index.nonlocal_names
        own = {parameter.arg for parameter in self.parameters}
        return [(name, name in rebound) for name in sorted((rebound | self.index.changed) - own)]

    def _body(self) -> Value:
        evaluator = self.site.evaluator
        if isinstance(self.node, ast.Lambda):
            return evaluator.evaluate(self.node.body)
        evaluator.execute(self.node.body)
        return NONE


class Bound(Value):
    """A callable with its first arguments given: a method, or `functools.partial`."""

    def __init__(
        self, callee: Value, *args: Value, keywords: Mapping[str, Value] | None = None
    ) -> None:
        self.callee = callee
        self.args = args
        self.keywords = keywords or {}

    def truth(self) -> bool:
        return True

    def call(self, call: Call) -> Value:
        full = call.with_first(*self.args)
        if self.keywords:
            # An unknown `**kwargs` may replace any of them.
            ours = dict.fromkeys(self.keywords, UNKNOWN) if call.more_keywords else self.keywords
            full.keywords = {**ours, **call.keywords}
        return call.site.evaluator.call(self.callee, full)

    def escape(self, site: Site) -> None:
        for value in self.args:
            value.escape(site)


_signatures: WeakKeyDictionary[ast.arguments, Signature] = WeakKeyDictionary()


def _signature_of(node: ast.arguments) -> Signature:
    signature = _signatures.get(node)
    if signature is None:
        signature = _signatures[node] = Signature.of(node)
    return signature


def define_function(site: Site) -> Function:
    """The function that a `def` or a `lambda` makes, before its decorators."""
    assert isinstance(site.node, FunctionNode)
    evaluator, arguments = site.evaluator, site.node.args
    evaluator.frame.scope.capture()
    if not (arguments.defaults or arguments.kw_defaults):
        return Function(site, evaluator.frame.scope, {})
    positional = [*arguments.posonlyargs, *arguments.args]
    pairs: list[tuple[ast.arg, ast.expr | None]] = [
        *zip(
            positional[len(positional) - len(arguments.defaults) :], arguments.defaults, strict=True
        ),
        *zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True),
    ]
    defaults = {
        parameter.arg: evaluator.evaluate(node).named(parameter.arg, Role.VARIABLE)
        for parameter, node in pairs
        if node is not None
    }
    return Function(site, evaluator.frame.scope, defaults)
