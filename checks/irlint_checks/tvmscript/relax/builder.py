"""A `BlockBuilder`, which makes a Relax function by running ordinary Python."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

from irlint_checks.core.finding import Related, Severity
from irlint_checks.core.rule import Refusal
from irlint_checks.evaluator.flow import PathEnded
from irlint_checks.evaluator.site import Call, Site
from irlint_checks.evaluator.values import NONE, UNKNOWN, Body, Unknown, Value, as_str
from irlint_checks.evaluator.values.containers import List, Tuple
from irlint_checks.tvmscript.computes import computed
from irlint_checks.tvmscript.programs import RelaxModule
from irlint_checks.tvmscript.refusals import (
    BUILDER_STEP,
    DATAFLOW_OUTPUT,
    NOT_A_TENSOR,
    UNDEFINED_NAME,
)
from irlint_checks.tvmscript.relax.dispatch import build_operator, call_operator
from irlint_checks.tvmscript.relax.results import noted
from irlint_checks.tvmscript.relax.types import Fields, Tensor
from irlint_checks.tvmscript.usage import method

_OPEN = "open function"
"""The key of the library's state for the function that is being made."""
_FOR_THE_BUILDER = ("name_hint", "primfunc_name_hint", "primfunc_attrs")


class Variable(Tensor):
    """A `relax.Var`, or what `emit` gives."""

    def __init__(self, kind: Tensor, name: str | None, block: Dataflow | None = None) -> None:
        super().__init__(kind.shape, kind.dtype)
        self.name = name
        """For one that has no value until it is a parameter, or code out of sight binds it."""
        self.block = block

    def escape(self, site: Site) -> None:
        self.name = None


class Dataflow(Value):
    def __init__(self, function: Building, site: Site) -> None:
        self.function, self.site = function, site

    def within(self, site: Site, body: Body) -> None:
        outer, self.function.block = self.function.block, self
        try:
            body(NONE)
        except PathEnded:  # as at a `yield`, behind which the block is still open
            self.escape(site)
            raise
        finally:
            self.function.block = outer

    def escape(self, site: Site) -> None:
        self.function.escape(site)


class Building(Value):
    """A function from `with bb.function(...)`."""

    def __init__(self, builder: BlockBuilder, call: Call) -> None:
        self.builder, self.site = builder, call.site
        self.parameters = call.get(1, "params")
        """TVM keeps the caller's list, which may still grow."""
        _check_parameters(self.parameters, call.site_of(1, "params"))
        self.block: Dataflow | None = None
        self.has_output = False
        self._unbound: list[tuple[Variable, Refusal]] = []
        """Uses that are faults unless something binds the variable before the function ends."""

    def within(self, site: Site, body: Body) -> None:
        state, journal = site.library("tvm").state, site.evaluator.flow.state
        if outer := building(site):
            self.parameters = None  # an inner function sees the variables around it
        journal.write(state, _OPEN, self)
        try:
            body(NONE)
        finally:
            journal.write(state, _OPEN, outer or NONE)
        if not self.has_output and self.builder.names is not None:
            BUILDER_STEP.note(self.site, "this function ends without `emit_func_output`")
        for variable, refusal in self._unbound:
            if self._lacks(variable):
                site.evaluator.emit(refusal)

    def escape(self, site: Site) -> None:
        self.builder.escape(site)

    def check_uses(self, values: Sequence[Value], site: Site) -> None:
        for value in values:
            if isinstance(value, (Tuple, List)):
                self.check_uses(value.items() or (), site)
            elif not isinstance(value, Variable) or self.builder.names is None:
                continue
            elif value.block and value.block is not self.block:
                related = [Related(value.block.site.location, "it ends with this block")]
                message = "this uses a value of a dataflow block that is not from `emit_output`"
                DATAFLOW_OUTPUT.note(site, message, related=related, severity=Severity.WARNING)
            elif self._lacks(value):
                related = [Related(self.site.location, "the function")]
                message = f"`{value.name}` is not among the parameters of the function"
                refused = UNDEFINED_NAME.error(site, message, related=related)
                self._unbound.append((value, refused.refusal))

    def _lacks(self, variable: Variable) -> bool:
        listed = _listed(self.parameters)
        is_known = listed is not None and all(isinstance(each, Variable) for each in listed)
        is_free = bool(variable.name) and self.builder.names is not None
        return is_known and is_free and variable not in (listed or ())


class BlockBuilder(Value):
    def __init__(self, call: Call) -> None:
        self.names: list[str] | None = None if call.args or call.keywords else []
        """Of its functions. None once code out of sight may have used the builder."""
        call.escape()

    def attribute(self, name: str, site: Site) -> Value:
        if name.startswith("_"):
            return Call(site, (self,)).escape()
        return method("tvm.relax.BlockBuilder", name, site, partial(self._apply, name))

    def _apply(self, name: str, call: Call) -> Value:
        if name in ("get", "finalize"):
            return RelaxModule(self.names)
        if name in ("function", "add_func"):
            return self._define(name, call)
        return self._step(name, call) if name in _STEPS else call.with_first(self).escape()

    def escape(self, site: Site) -> None:
        self.names = None

    def _define(self, step: str, call: Call) -> Value:
        name = as_str(call.get(0, "name") if step == "function" else call.get(1, "func_name"))
        self.names = None if self.names is None or not name else [*self.names, name]
        if step == "function":
            return Building(self, call)
        call.escape()
        return call.require(0, "func")

    def _step(self, name: str, call: Call) -> Value:
        function = building(call.site)
        if not (function and function.builder is self and call.complete):
            return call.with_first(self).escape()
        function.check_uses([*call.args, *call.keywords.values()], call.site)
        return noted(call.site, _STEPS[name](function, call))


def building(site: Site) -> Building | None:
    function = site.library("tvm").state.get(_OPEN)
    return function if isinstance(function, Building) else None


def call_relax(name: str, call: Call) -> Value | None:
    """`name` is without its `tvm.relax.`. An operator is only checked once a builder takes it."""
    match name:
        case "BlockBuilder":
            return BlockBuilder(call)
        case "BlockBuilder.current" if function := building(call.site):
            return function.builder
        case "TensorType" | "TensorStructInfo" if len(call.args) <= 2:
            given = (call.require(0, "shape"), call.require(1, "dtype"))
            is_listed = isinstance(given[0], (Tuple, List))
            return call_operator("Tensor", Call(call.site, given)) if is_listed else None
        case "Var" if isinstance(kind := call.get(1, "ty", "struct_info"), Tensor):
            kind.escape(call.site)
            return Variable(kind, as_str(call.get(0, "name", "name_hint")))
    if function := building(call.site):
        function.check_uses([*call.args, *call.keywords.values()], call.site)
        return build_operator(name.removeprefix("op."), call)
    return None


def _listed(parameters: Value | None) -> Sequence[Value] | None:
    if isinstance(parameters, Variable):
        return (parameters,)
    return parameters.items() if parameters else None


def _check_parameters(given: Value | None, site: Site) -> None:
    if not all(isinstance(each, (Tensor, Unknown)) for each in _listed(given) or ()):
        NOT_A_TENSOR.note(site, "each parameter of a function must be a `relax.Var`")


def _bound(value: Value, block: Dataflow | None) -> Value:
    if isinstance(value, Fields):
        return Fields(value.values)
    return Variable(value, None, block) if isinstance(value, Tensor) else UNKNOWN


def _compute(function: Building, call: Call) -> Value:
    keywords = {name: each for name, each in call.keywords.items() if name not in _FOR_THE_BUILDER}
    return computed(call.require(0), Call(call.site, call.args[1:], keywords))


def _output(function: Building, call: Call) -> Value:
    if function.block is None and function.builder.names is not None:
        DATAFLOW_OUTPUT.note(call.site, "`emit_output` must stand in a `with bb.dataflow()` block")
    if isinstance(value := call.require(0, "output"), Variable):
        value.block = None  # TVM's own tutorials go on to use it in place of the result
    return _bound(value, None)


def _finish(function: Building, call: Call) -> Value:
    function.has_output = True
    return UNKNOWN


_STEPS: dict[str, Callable[[Building, Call], Value]] = {
    "dataflow": lambda function, call: Dataflow(function, call.site),
    "emit": lambda function, call: _bound(call.require(0, "expr"), function.block),
    "emit_te": lambda function, call: _bound(_compute(function, call), function.block),
    "call_te": _compute,
    "emit_output": _output,
    "emit_func_output": _finish,
}
