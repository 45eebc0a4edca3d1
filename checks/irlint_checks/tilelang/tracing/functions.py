"""`@T.prim_func` and `@T.macro`, and tracing an eager kernel."""

from __future__ import annotations

import ast
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import TYPE_CHECKING

from irlint_checks.core.facts import Reach, Trail
from irlint_checks.core.hardware import Target
from irlint_checks.evaluator.library import External
from irlint_checks.evaluator.site import Call, Site
from irlint_checks.evaluator.values import UNKNOWN, Const, Unknown, Value
from irlint_checks.evaluator.values.choices import MAX_BRANCHES, Choice, each_way
from irlint_checks.evaluator.values.functions import Function
from irlint_checks.tilelang.ir.buffers import Annotation, TensorType, Variable
from irlint_checks.tilelang.ir.dtypes import Type, dtype_of
from irlint_checks.tilelang.ir.kernel import Kernel
from irlint_checks.tilelang.ir.program import Access
from irlint_checks.tilelang.ir.scalars import PARAMETER, Expr
from irlint_checks.tilelang.tracing.dialect import Tracer
from irlint_checks.tilelang.tracing.eager import Constants, ReachedLaunch, Undeclared
from irlint_checks.tilelang.tracing.instances import Surroundings, Wrapper
from irlint_checks.tilelang.tracing.misuses import (
    AnnotationName,
    MacroCall,
    PlainHelper,
    UnsupportedSyntax,
)
from irlint_checks.tilelang.tracing.returns import check_result
from irlint_checks.tilelang.tracing.trace import Trace, report, trace_of
from irlint_grammars.python.index import dotted_name, index_of, index_of_block

if TYPE_CHECKING:
    from irlint_checks.tilelang.model import Model


@dataclass(eq=False)
class Recording:
    """What one trace of a function gave."""

    kernels: list[Kernel]
    parameters: int | None
    options: list[Value]
    constants: list[Const] = field(default_factory=list)
    twins: list[tuple[Const, Const]] = field(default_factory=list)


class PrimFunc(Value):
    """Its kernels become facts when it is compiled, or at the end if that is out of sight."""

    def __init__(self, function: Function, recording: Recording, trail: Trail) -> None:
        self.function = function
        self.recording = recording
        self.trail = trail
        self.handled = False
        """It was compiled, or is taken apart as IR."""
        self.escaped = False
        self.conditions: Sequence[Callable[[Target], bool]] = ()

    def attribute(self, name: str, site: Site) -> Value:
        self.handled = True
        return UNKNOWN

    def escape(self, site: Site) -> None:
        self.escaped = True
        self.handled |= site.evaluator.flow.reach is Reach.GUARDED

    def truth(self) -> bool:
        return True


class Macro(Wrapper):
    def __init__(self, model: Model, function: Function) -> None:
        self.model = model
        self.function = function
        self._meant_to_fail = function.site.evaluator.flow.reach is Reach.GUARDED
        _check_annotations(function)

    def call(self, call: Call) -> Value:
        values = self._bind(call)
        trace = trace_of(call.site)
        if values is None or (self._meant_to_fail and not trace):
            call.site.evaluator.called.add(self.function.node)
            return call.escape()
        if not trace:
            trace = Trace(self.function, values)
            _run(trace, self.function, values, call.site)
            self.model.note(
                PrimFunc(self.function, _result(trace, None), call.site.evaluator.trail)
            )
            return UNKNOWN
        if trace.conditions:
            report(UnsupportedSyntax(call.site, kind="macro in condition"))
        for parameter in self.function.parameters:
            values[parameter.arg] = self._argument(parameter, values[parameter.arg])
        return _run(trace, self.function, values, call.site)

    def _bind(self, call: Call) -> dict[str, Value] | None:
        function = self.function
        values, problem = function.bind(call)
        if not problem:
            return values
        names = {parameter.arg for parameter in function.parameters}
        known = {name: value for name, value in call.keywords.items() if name in names}
        values, otherwise = function.bind(replace(call, keywords=known))
        # Whether a macro in a class gets `self` depends on the release.
        if not function.owner:
            surplus = otherwise is None
            report(
                MacroCall(call.site, macro=function, problem=problem, only_surplus_keyword=surplus)
            )
        return None if otherwise else values

    def _argument(self, parameter: ast.arg, value: Value) -> Value:
        by_reference = dotted_name(parameter.annotation or parameter).endswith(("Ref", "Var"))
        if by_reference and isinstance(value, Expr) and isinstance(value.meaning, Access):
            return Variable(value.meaning.buffer, value.operands)
        return value


def prim_func(model: Model, function: Function) -> PrimFunc:
    """If its sizes depend on one unknown condition, it is traced for each branch."""
    evaluator = function.site.evaluator
    outer = {name: function.scope.find(name) for name in sorted(function.index.variables)}
    choices = [(scope.variables, name) for name, scope in outer.items() if scope]
    choices = [(store, name) for store, name in choices if type(store[name]) is Choice]
    ways = list(islice(each_way([store[name] for store, name in choices]), MAX_BRANCHES))
    if len(ways) == 1:
        return model.note(PrimFunc(function, _traced(model, function), evaluator.trail))
    recordings = []
    for way in ways:
        with evaluator.flow.isolated(), evaluator.flow.under(Reach.MAYBE):
            for (store, name), value in zip(choices, way, strict=True):
                evaluator.flow.state.write(store, name, value)
            recordings.append(_traced(model, function))
    kernels = [kernel for each in recordings for kernel in each.kernels]
    joined = replace(recordings[0], kernels=kernels) if recordings else Recording([], None, [])
    return model.note(PrimFunc(function, joined, evaluator.trail))


def _traced(model: Model, function: Function) -> Recording:
    surroundings = Surroundings(function, {})
    recording = model.traced_before(surroundings)
    if recording is None:
        _check_annotations(function)
        trace = Trace(function, surroundings.values)
        values = {each.arg: _parameter(function, each) for each in function.parameters}
        trace.parameters += values.values()
        counted = not any(isinstance(value, Unknown) for value in values.values())
        check_result(trace, _run(trace, function, values, function.site))
        recording = model.keep(surroundings, _result(trace, len(values) if counted else None))
    return recording


def eager_func(model: Model, function: Function, call: Call) -> PrimFunc:
    evaluator = function.site.evaluator
    visible = call.site.node is not function.node
    names = [parameter.arg for parameter in function.parameters]
    given = dict(zip(names, call.args, strict=False)) | call.keywords
    if not visible:
        stated = {name: evaluator.stated.take(name) for name in sorted(function.index.words)}
        given = {**{name: value for name, value in stated.items() if value}, **given}
    own = {name: value for name, value in call.keywords.items() if name in names}
    values, _ = function.bind(call if function.node.args.kwarg else replace(call, keywords=own))
    surroundings = Surroundings(function, given | values)
    recording = model.traced_before(surroundings)
    if recording is None:
        constants: dict[str, Value] = {}
        if "const" in _names_in(function):
            first = _start_eager(function, surroundings, None)
            with suppress(ReachedLaunch), evaluator.flow.isolated():
                _run(first, function, _declared(first, values), call.site)
            assert first.constants
            constants = first.constants.resolve(given, call if visible else None)
        trace = _start_eager(function, surroundings, constants)
        if evaluator.steps_for:
            # A comment gives the sizes by name, and then the tensors can be left out.
            taken = ((n, v) for n, v in given.items() if n in names or n in constants)
            passed = given if visible else {n: v for n, v in taken if not isinstance(v, Unknown)}
            trace.steps = evaluator.steps_for(function, passed) if call.complete else ()
        check_result(trace, _run(trace, function, _declared(trace, values), call.site))
        recording = model.keep(surroundings, _result(trace, None))
    return model.note(PrimFunc(function, recording, evaluator.trail))


def is_eager(function: Function) -> bool:
    words = _names_in(function)
    builds = words & {"Kernel", "ClusterKernel", "const", "Tensor", "StridedTensor"}
    return bool(builds) and "prim_func" not in words


def _names_in(function: Function) -> frozenset[str]:
    return function.index.variables | function.index.attributes


def _start_eager(
    function: Function, surroundings: Surroundings, values: Mapping[str, Value] | None
) -> Trace:
    trace = Trace(function, surroundings.values)
    trace.constants = Constants(trace, values)
    return trace


def _declared(trace: Trace, values: Mapping[str, Value]) -> dict[str, Value]:
    """An eager kernel's arguments, with those that its signature declares as they are inside."""
    assert trace.constants
    result = dict(values)
    for line in getattr(trace.function.node, "body", ()):
        if isinstance(line, ast.AnnAssign) and isinstance(line.target, ast.Name) and not line.value:
            is_tensor = any("Tensor" in word for word in index_of(line.annotation).words)
            if is_tensor and line.target.id in result:
                result[line.target.id] = Undeclared()
    for parameter in trace.function.parameters:
        if parameter.annotation:
            annotation = trace.function.evaluate(parameter.annotation)
            if isinstance(annotation, (Annotation, Type, TensorType)):
                site = trace.function.site.at(parameter)
                declared = trace.constants.declare(parameter.arg, annotation, site)
                result[parameter.arg] = declared or UNKNOWN
    return result


def _run(trace: Trace, function: Function, values: Mapping[str, Value], site: Site) -> Value:
    tracer = Tracer(trace)
    result = function.run(values, site, tracer)
    tracer.bindings.finish()
    return result


def _result(trace: Trace, parameters: int | None) -> Recording:
    for operation, helper in trace.pending.items():
        what = "a tile operation"
        report(PlainHelper(operation.site, trace.prefix, function=helper, what=what, fails=False))
    return Recording(trace.kernels, parameters, trace.options)


def _parameter(function: Function, parameter: ast.arg) -> Value:
    site = function.site.at(parameter)
    annotation = function.evaluate(parameter.annotation) if parameter.annotation else UNKNOWN
    if not parameter.annotation and _is_never_declared(function, parameter.arg):
        report(UnsupportedSyntax(site, kind="no annotation"))
    if isinstance(annotation, Annotation):
        return annotation.declare(parameter.arg, site)
    pointer = isinstance(annotation, External) and annotation.name.endswith((".ptr", ".handle"))
    if pointer or isinstance(annotation, Type):
        return Expr("var", site, dtype=dtype_of(annotation), meaning=PARAMETER)
    return UNKNOWN


def _is_never_declared(function: Function, name: str) -> bool:
    targets = (each.target for each in ast.walk(function.node) if isinstance(each, ast.AnnAssign))
    declared = {getattr(target, "id", None) for target in targets}
    return not function.owner and name not in {*declared, *function.defaults}


def _check_annotations(function: Function) -> None:
    """Postponed annotations are evaluated later, with only the variables that the body captured."""
    module, node = function.site.module, function.node
    if function.scope is module.scope or isinstance(node, ast.Lambda):
        return
    future = module.scope.variables.get("annotations")
    if not (isinstance(future, External) and future.name == "__future__.annotations"):
        return
    used = set(index_of_block(node.body).variables)
    for parameter in function.parameters:
        for name in ast.walk(parameter.annotation) if parameter.annotation else ():
            if not isinstance(name, ast.Name) or name.id in used:
                continue
            if function.scope.find(name.id) and name.id not in module.scope.variables:
                used.add(name.id)
                report(AnnotationName(function.site.at(name), function=function))
