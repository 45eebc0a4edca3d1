"""What Python's syntax means in a Relax function."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from contextlib import suppress

from irlint_checks.core.finding import Proposals, Severity
from irlint_checks.evaluator.flow import PathEnded
from irlint_checks.evaluator.scope import Scope
from irlint_checks.evaluator.site import Call, Site
from irlint_checks.evaluator.syntax.assignment import forget_names
from irlint_checks.evaluator.values import NONE, UNKNOWN, Const, Value
from irlint_checks.evaluator.values.containers import Tuple
from irlint_checks.evaluator.values.dicts import Dict
from irlint_checks.evaluator.values.functions import Function
from irlint_checks.python.edits import before, has_keyword, with_argument
from irlint_checks.python.faults import Refused
from irlint_checks.tvmscript.edits import offer, through_name
from irlint_checks.tvmscript.parser import Ended, Meta, Parser
from irlint_checks.tvmscript.primfunc.expressions import Typed, Var, dtype_of
from irlint_checks.tvmscript.refusals import (
    DATAFLOW_OUTPUT,
    IMPURE_CALL,
    INVALID_ANNOTATION,
    UNPACK_COUNT,
    UNSUPPORTED_SYNTAX,
)
from irlint_checks.tvmscript.relax.arguments import check_sizes
from irlint_checks.tvmscript.relax.calls import Callee, ModuleName
from irlint_checks.tvmscript.relax.dataflow import Dataflow
from irlint_checks.tvmscript.relax.signature import declared
from irlint_checks.tvmscript.relax.types import (
    Bindings,
    Fields,
    ShapeValue,
    Tensor,
    common_type,
    contradiction,
    extents_in,
)
from irlint_grammars.edits import TextEdit
from irlint_grammars.python.index import bound_names
from irlint_grammars.python.recovery import Damaged

_FOREIGN = {ast.For: "for", ast.While: "while", ast.Assert: "assert", ast.AugAssign: "+="}


class RelaxParser(Parser):
    title = "a Relax function"

    def __init__(
        self, function: Function, verified: bool, module: ModuleName | None = None
    ) -> None:
        super().__init__(function, verified)
        self.module = module
        self.computes = False
        """Whether it uses an operator that becomes a PrimFunc."""
        self.trusts_annotation = False
        """While it is set, TVM takes a variable's annotation in place of inferring its type."""
        self.annotated: ast.expr | None = None
        """The latest value whose variable has an annotation."""
        self._bindings = Bindings(
            trail=self.evaluator.trail, function=function.site, mentions=[], inferred=set()
        )
        self._dataflow: Dataflow | None = None
        self._stale: dict[str, tuple[Value, Proposals]] = {}
        """The old values that names fall back to after a dataflow block."""
        self._impure: list[tuple[str, Site]] = []
        self._results: list[Value] = []
        self._is_whole = True
        """Whether every statement and attribute is known."""

    def declare(self, outer: Scope, is_pure: bool | None) -> Callee:
        with self.running(self.function, outer, None):
            return self._signature(is_pure)

    def parse(self, outer: Scope, decorator: Site, is_pure: bool | None) -> Callee:
        assert isinstance(self.function.node, ast.FunctionDef)
        with self.running(self.function, outer, None) as scope, suppress(PathEnded):
            if scope.find(self.function.name) is None and self.module is None:
                scope.variables[self.function.name] = UNKNOWN  # it may call itself
            callee = self._signature(is_pure)
            self.evaluator.execute(self.function.node.body)
            if self._is_whole:
                self._check_result(callee)
            if is_pure and self._is_whole:
                self._check_purity(decorator)
            self.evaluator.emit(self._bindings)
            callee.computes = self.computes
            if self._is_whole and self._results and not self.function.node.returns:
                callee.result = self._results[0]
            return callee
        return Callee(self.function.name, {}, UNKNOWN, None)

    def _signature(self, is_pure: bool | None) -> Callee:
        node = self.function.node
        assert isinstance(node, ast.FunctionDef)
        parameters = {}
        for parameter in node.args.args:
            site = self.evaluator.site(parameter)
            parameters[parameter.arg] = declared(self.annotation(parameter), site)
            self._bindings.mentions.append((site, parameters[parameter.arg]))
        for name, value in parameters.items():
            self.evaluator.store(name, value)
        result = self.signature_part(node.returns) if node.returns else UNKNOWN
        return Callee(node.name, parameters, declared(result, self.function.site), is_pure)

    def macro_body(self, macro: Function) -> Value:
        assert isinstance(macro.node, ast.FunctionDef)
        *body, last = macro.node.body
        self.evaluator.execute(body)
        return (
            self.evaluator.evaluate(last.value)
            if isinstance(last, ast.Return) and last.value
            else UNKNOWN
        )

    def directive(self, name: str, call: Call) -> Value:
        if name == "dataflow":
            return Dataflow()
        if name == "func_attr":
            given = call.require(0, "attrs")
            known = given.keywords() if isinstance(given, Dict) and given.entries.complete else None
            self._is_whole &= known is not None and "relax.force_pure" not in known
        elif self._dataflow:
            self._dataflow.note_output(call)
        elif self._is_whole:
            DATAFLOW_OUTPUT.note(call.site, "`R.output` must stand in a `with R.dataflow()` block")
        return NONE

    def note_impure(self, what: str, site: Site) -> None:
        if self.verified and self._dataflow:
            message = f"{what} has side effects, so it cannot stand in a dataflow block"
            IMPURE_CALL.note(site, message, since="0.16")
        elif self.verified:
            self._impure.append((what, site))

    def _check_purity(self, decorator: Site) -> None:
        def edits() -> Iterator[TextEdit]:
            if isinstance(decorator.node, ast.expr) and not has_keyword(decorator.node, "pure"):
                yield with_argument(decorator.module.source, decorator.node, "pure=False")

        for what, site in self._impure:
            message = f"{what} has side effects, but `{self.function.name}` is declared pure"
            IMPURE_CALL.note(site, message, since="0.16", fixes=offer("Add `pure=False`", edits))

    def _check_result(self, callee: Callee) -> None:
        site, returns = self.function.site, getattr(self.function.node, "returns", None)
        if not self._results:
            UNSUPPORTED_SYNTAX.note(site, "a Relax function must end in `return`")
        elif returns and contradiction(callee.result, result := self._results[0]):
            message = f"`{callee.name}` returns {result}, but is annotated {callee.result}"
            INVALID_ANNOTATION.note(site.at(returns), message, severity=Severity.WARNING)

    def statement(self, site: Site) -> bool:
        if keyword := _FOREIGN.get(type(site.node)):
            self.refuse(site, site.node, keyword)
            self._is_whole = False
            return True
        if isinstance(site.node, Damaged):
            self._is_whole = False
            if self._dataflow:
                self._dataflow.exported = None
        return super().statement(site)

    def assign(self, target: ast.expr, value: Value, site: Site) -> None:
        if isinstance(target, (ast.Tuple, ast.List)):
            if isinstance(value, Tensor):
                UNPACK_COUNT.note(site.at(target), "a tensor cannot be unpacked")
            elif isinstance(value, Fields) and value.is_call:
                message = "the result of a Relax call can be unpacked only once a name holds it"
                UNPACK_COUNT.note(site.at(target), message, fixes=through_name(site, target))
                value = Fields(value.values) if len(value.values) == len(target.elts) else UNKNOWN
        self._bindings.inferred.update(ast.walk(target))
        super().assign(target, value, site)

    def bind(self, name: str, value: Value, site: Site) -> Value:
        if not self.direct:
            return value
        if isinstance(value, Var):
            old = self.evaluator.lookup(name, site)
            value.name = value.name or name
            value.bound |= old is not None
            return old if isinstance(old, Var) and old.dtype == value.dtype else value
        value = value.value if isinstance(value, Meta) else _as_variable(value)
        if isinstance(value, (Tensor, Fields)):
            self._bindings.mentions.append((site, value))
            if self._dataflow and self._dataflow.output:
                DATAFLOW_OUTPUT.note(
                    site, f"`{name}` is bound after `R.output`, which must come last"
                )
        return value

    def read(self, name: str, value: Value | None, site: Site) -> Value:
        if isinstance(value, (Tensor, Fields)):
            self._bindings.mentions.append((site, value))
            if (stale := self._stale.get(name)) and stale[0] is value:
                message = f"`{name}` has its value from before the dataflow block: not an output"
                DATAFLOW_OUTPUT.note(site, message, severity=Severity.WARNING, fixes=stale[1])
        return super().read(name, value, site)

    def definitions(self, name: str, site: Site) -> Proposals | None:
        if not (self.module and name in self.module.functions):
            return None
        prefix = f"{self.module.name}."
        return offer(
            f"Write `{prefix}{name}`", lambda: [before(site.module.source, site.node, prefix)]
        )

    def discard(self, value: Value, site: Site) -> None:
        if isinstance(value, Tensor):
            UNSUPPORTED_SYNTAX.note(site, "the result of a Relax call must be bound to a name")

    def _annotated(self, site: Site, node: ast.AnnAssign) -> None:
        self.trusts_annotation, self.annotated = not self.verified, node.value
        value = self.evaluator.evaluate(node.value) if node.value else UNKNOWN
        stated, where = self.evaluator.evaluate(node.annotation), site.at(node.annotation)
        self.trusts_annotation = False
        try:
            stated.escape(where)
            check_sizes(extents_in(stated), where)
        except Refused as refused:
            self.evaluator.emit(refused.refusal)
            stated = UNKNOWN
        if isinstance(value, Var):
            stated = value
        elif contradiction(stated, value) and isinstance(node.value, (ast.Call, ast.BinOp)):
            # TVM drops the annotation of a call whose arguments are calls themselves.
            is_dropped = _has_inner_call(node.value)
            if self.verified:
                message = f"the value is {value}, but is annotated {stated}"
                severity = Severity.WARNING if is_dropped else None
                INVALID_ANNOTATION.note(where, message, since="0.18", severity=severity)
            stated = UNKNOWN
        is_known = isinstance(stated, (Var, Tensor, Fields))
        self.evaluator.assign(node.target, stated if is_known else UNKNOWN)

    def _with(self, site: Site, node: ast.With) -> None:
        block, opening = (
            self.evaluator.evaluate(node.items[0].context_expr),
            site.at(node.items[0].context_expr),
        )
        if self._dataflow or not isinstance(block, Dataflow):
            if isinstance(block, Dataflow):
                UNSUPPORTED_SYNTAX.note(opening, "a dataflow block cannot hold another")
            self._is_whole = False
            return forget_names(self.evaluator, [node])
        with self.scope(opening, "a dataflow block") as block.scope:
            self._dataflow = block
            try:
                self.evaluator.execute(node.body)
            finally:
                self._dataflow = None
        for name, value in block.scope.variables.items():
            old = self.evaluator.lookup(name, site)
            if block.exported is None or name in block.exported:
                self.evaluator.store(name, value)
            elif old is None:
                place = "a dataflow block whose `R.output` lacks it"
                self.ended[name] = Ended(opening, place, block.exporting(name, site))
            elif isinstance(old, (Tensor, Fields)):
                self._stale[name] = (old, block.exporting(name, site))
        return None

    def _if(self, site: Site, node: ast.If) -> None:
        test = site.at(node.test)
        self.evaluator.evaluate(node.test)
        arms = []
        for arm in (node.body, node.orelse):
            with self.scope(test, "an `if`") as scope:
                self.evaluator.execute(arm)
            arms.append(scope.variables)
        lasts = [bound_names(arm[-1:]) for arm in (node.body, node.orelse)]
        plain = all(
            isinstance(a[-1], (ast.Assign, ast.AnnAssign, ast.Return))
            for a in (node.body, node.orelse)
            if a
        )
        if self._dataflow:
            UNSUPPORTED_SYNTAX.note(test, "a dataflow block cannot hold `if`")
        elif not node.orelse or (plain and not lasts[0] & lasts[1]):
            UNSUPPORTED_SYNTAX.note(
                test, "a Relax `if` needs two arms that end by binding the same name"
            )
            self._is_whole = False
        for name in lasts[0] | lasts[1]:
            self.evaluator.store(name, common_type(*(arm.get(name, UNKNOWN) for arm in arms)))

    def _return(self, site: Site, node: ast.Return) -> None:
        value = self.evaluator.evaluate(node.value) if node.value else UNKNOWN
        if self._results and node in getattr(self.function.node, "body", ()):
            UNSUPPORTED_SYNTAX.note(site, "a Relax function can have only one `return`")
        self._results.append(Fields(value.values) if isinstance(value, Tuple) else value)

    handlers = {  # noqa: RUF012
        ast.Assign: Parser.assignment,
        ast.AnnAssign: _annotated,
        ast.With: _with,
        ast.If: _if,
        ast.Return: _return,
    }


def _as_variable(value: Value) -> Value:
    """Binding a name makes a tensor of a number, and a Relax tuple of a tuple."""
    if isinstance(value, (Fields, Tuple)):
        return Fields(
            [each if isinstance(each, (Tensor, Fields)) else UNKNOWN for each in value.values]
        )
    if isinstance(value, Const) and not isinstance(value, Typed) and (dtype := dtype_of(value)):
        return Tensor((), dtype)
    return UNKNOWN if isinstance(value, ShapeValue) else value


def _has_inner_call(node: ast.expr) -> bool:
    computed = (ast.Call, ast.BinOp, ast.UnaryOp, ast.Compare, ast.Subscript)
    operands = node.args if isinstance(node, ast.Call) else list(ast.iter_child_nodes(node))
    flat = [each for operand in operands for each in getattr(operand, "elts", [operand])]
    return any(isinstance(each, computed) and not _is_leaf(each) for each in flat)


def _is_leaf(node: ast.AST) -> bool:
    callee = getattr(node, "func", None)
    return getattr(callee, "attr", "") in ("const", "shape", "Tensor")
