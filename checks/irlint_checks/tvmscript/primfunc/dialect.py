"""What Python's syntax means in a PrimFunc."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext

from irlint_checks.core.facts import Reach
from irlint_checks.core.finding import Related
from irlint_checks.evaluator.flow import PathEnded
from irlint_checks.evaluator.library import External
from irlint_checks.evaluator.scope import Scope
from irlint_checks.evaluator.site import Call, Site
from irlint_checks.evaluator.values import UNKNOWN, Const, Unknown, Value
from irlint_checks.evaluator.values.functions import Function
from irlint_checks.tvmscript.parser import Parser
from irlint_checks.tvmscript.primfunc import frames, misuse
from irlint_checks.tvmscript.primfunc.buffers import TirBuffer
from irlint_checks.tvmscript.primfunc.builder import Builder
from irlint_checks.tvmscript.primfunc.expressions import Axis, Expr, Var, is_tir
from irlint_checks.tvmscript.primfunc.frames import Opening
from irlint_checks.tvmscript.primfunc.intrinsics import choice
from irlint_checks.tvmscript.primfunc.nodes import Branch, Guard, Node, PrimFunc
from irlint_checks.tvmscript.primfunc.variables import Variables
from irlint_checks.tvmscript.refusals import (
    BLOCK_AXIS,
    UNDEFINED_NAME,
    UNPACK_COUNT,
    UNSUPPORTED_SYNTAX,
)
from irlint_grammars.python.index import bound_names
from irlint_grammars.python.recovery import Damaged


class TirParser(Parser):
    title = "a PrimFunc"

    def __init__(self, function: Function, result: PrimFunc) -> None:
        super().__init__(function, result.verified)
        self.builder = Builder(result)
        self.variables = Variables(self.builder)
        self._from_arms: dict[str, tuple[Value, Site]] = {}
        """What the live arm of an `if` on a Python value has bound."""

    def parse(self, outer: Scope, constants: Call | None) -> None:
        """`constants` is the call that specialises a `T.jit` function."""
        node, result = self.function.node, self.builder.function
        assert isinstance(node, ast.FunctionDef)
        with self.running(self.function, outer, None):
            try:
                fixed = self._specialise(constants) if constants else ()
                for parameter in (each for each in node.args.args if each.arg not in fixed):
                    site = self.evaluator.site(parameter)
                    self.variables.parameter(parameter.arg, self.annotation(parameter), site)
                self.evaluator.execute(node.body)
            except PathEnded:
                result.hidden = True

    def _specialise(self, call: Call) -> set[str]:
        fixed = set()
        for parameter in self.function.parameters:
            name, kind = parameter.arg, ast.unparse(parameter.annotation or ast.Pass())
            if name in call.keywords or kind.endswith("constexpr"):
                value = call.get(None, name) or self.function.defaults.get(name, UNKNOWN)
                self.evaluator.store(name, value)
                fixed.add(name)
        return fixed

    def macro_body(self, macro: Function) -> Value:
        assert isinstance(macro.node, ast.FunctionDef)
        self.evaluator.execute(macro.node.body)
        return Const(None)

    @contextmanager
    def nested(self, site: Site, place: str) -> Iterator[Scope]:
        with self.builder.scope(), self.scope(site, place) as scope:
            yield scope

    def statement(self, site: Site) -> bool:
        self.variables.statement = site
        if isinstance(site.node, Damaged):
            self.builder.function.hidden = self.builder.function.jumps = True
            self.variables.may_change(site.node.bound)
        return super().statement(site)

    def bind(self, name: str, value: Value, site: Site) -> Value:
        return self.variables.bind(name, value, site) if self.direct else value

    def annotate(self, annotation: Value, value: Value | None, site: Site) -> Value | None:
        return self.variables.annotated(annotation, value, site)

    def read(self, name: str, value: Value | None, site: Site) -> Value:
        if isinstance(value, TirBuffer):
            value.mentions.append(site)
        if value and (arm := self._from_arms.get(name)) and arm[0] is value:
            message = f"`{name}` is not defined here: it was bound inside an `if`"
            related = [Related(arm[1].location, f"`{name}` ends with this")]
            UNDEFINED_NAME.note(site, message, related=related, before="0.26")
        return super().read(name, value, site)

    def discard(self, value: Value, site: Site) -> None:
        if isinstance(value, Opening):
            value.enter()
        elif isinstance(value, Expr):
            self.builder.evaluate((value,), site)
        elif isinstance(value, Unknown):
            self.builder.function.hidden = True
            self.builder.evaluate((), site).is_opaque = True

    def call(self, callee: Value, call: Call) -> Value | None:
        if isinstance(callee, External):
            return misuse.of_call(callee.name, call)
        return None

    def subscript(self, owner: Value, index: Value, site: Site) -> Value | None:
        return misuse.of_subscript(owner, index, site)

    def operate(self, op: str, operands: Sequence[Value], site: Site) -> Value | None:
        return misuse.of_operator(op, operands, site)

    def branch(
        self,
        condition: Value,
        then: Callable[[], Value],
        otherwise: Callable[[], Value],
        site: Site,
    ) -> Value | None:
        """Only a conditional expression comes here."""
        if isinstance(condition, Unknown):
            with self.evaluator.flow.under(Reach.MAYBE):
                return Call(site, (then(), otherwise())).escape()
        if not (isinstance(condition, Expr) and self.direct):
            return None
        message = "a conditional expression cannot test a run-time value: use `T.if_then_else`"
        UNSUPPORTED_SYNTAX.note(site, message, before="0.22")
        return choice("if_then_else", (condition, then(), otherwise()), site)

    def _for(self, site: Site, node: ast.For) -> None:
        iterable = self._iterable(node.iter)
        with self.nested(site.at(node.iter), "a loop"):
            if isinstance(iterable, Opening) and iterable.is_loop:
                self.assign(node.target, iterable.enter(), site)
            else:
                misuse.of_iterable(iterable, site.at(node.iter))
                self._enter_unknown(site)
                self.assign(node.target, UNKNOWN, site)
            self.evaluator.execute(node.body)

    def _iterable(self, node: ast.expr) -> Value:
        if not (isinstance(node, ast.Call) and getattr(node.func, "id", None) == "range"):
            return self.evaluator.evaluate(node)
        evaluate = self.evaluator.evaluate
        starred = any(isinstance(each, ast.Starred) for each in node.args)
        keywords = {each.arg or "": evaluate(each.value) for each in node.keywords}
        call = Call(self.evaluator.site(node), list(map(evaluate, node.args)), keywords, starred)
        return frames.loop("range", self.builder, call)

    def assign(self, target: ast.expr, value: Value, site: Site) -> None:
        if isinstance(target, (ast.Tuple, ast.List)) and isinstance(value, (Var, Axis)):
            UNPACK_COUNT.note(
                site.at(target), "there is one variable here, which takes a plain name"
            )
        elif isinstance(target, ast.Name) and isinstance(value, frames.Axes):
            BLOCK_AXIS.note(site.at(target), f"{len(value.values)} axes need as many names")
        elif isinstance(target, (ast.Tuple, ast.List)) and any(
            isinstance(each, ast.Subscript) for each in target.elts
        ):
            UNSUPPORTED_SYNTAX.note(site.at(target), "each store needs a statement of its own")
        super().assign(target, value, site)

    def _with(self, site: Site, node: ast.With) -> None:
        with self.nested(site.at(node.items[0].context_expr), "a `with` block"):
            for item in node.items:
                value = self.evaluator.evaluate(item.context_expr)
                value = value.enter() if isinstance(value, Opening) else self._enter_unknown(site)
                if item.optional_vars:
                    self.assign(item.optional_vars, value, site)
            self.evaluator.execute(node.body)

    def _enter_unknown(self, site: Site) -> Value:
        self.builder.function.hidden = True
        self.builder.enter(Branch(site, Guard(UNKNOWN, True)))
        self.builder.enter(Node(site))
        return UNKNOWN

    def _if(self, site: Site, node: ast.If) -> None:
        condition, test = self.evaluator.evaluate(node.test), site.at(node.test)
        truth = None if is_tir(condition) else self.evaluator.flow.decide(condition)
        misuse.of_condition(condition, test)
        if truth is not None:
            return self._static_arm(node.body if truth else node.orelse, test)
        run_time = is_tir(condition)
        with nullcontext() if run_time else self.evaluator.flow.under(Reach.MAYBE):
            self._arm(node.body, Guard(condition, True), test)
            self._arm(node.orelse, Guard(condition, False), test)
        if not run_time:
            self.builder.function.hidden = True
            self.variables.may_change(bound_names([node]))
        return None

    def _arm(self, body: Sequence[ast.stmt], guard: Guard, test: Site) -> None:
        if body:
            with self.nested(test, "an `if`"):
                if guard.holds:
                    self.builder.evaluate((guard.condition,), test)
                self.builder.enter(Branch(test, guard))
                self.evaluator.execute(body)

    def _static_arm(self, body: Sequence[ast.stmt], test: Site) -> None:
        """Its names last from 0.26, and end with it before."""
        outer = self.evaluator.frame.scope
        with self.scope(test, "an `if`") as scope:
            self.evaluator.execute(body)
        for name, value in scope.variables.items():
            if outer.find(name) is None:
                self._from_arms[name] = (value, test)
            self.evaluator.store(name, value)

    def _while(self, site: Site, node: ast.While) -> None:
        condition, test = self.evaluator.evaluate(node.test), site.at(node.test)
        self._arm(node.body, Guard(Expr("call", test, (condition,)), True), test)

    def _jump(self, site: Site, node: ast.Break | ast.Continue) -> None:
        keyword = type(node).__name__.lower()
        UNSUPPORTED_SYNTAX.note(site, f"a PrimFunc cannot hold `{keyword}`", before="0.22")
        self.builder.function.jumps = True

    def _return(self, site: Site, node: ast.Return) -> None:
        self.builder.function.jumps = True
        if node.value is None:
            UNSUPPORTED_SYNTAX.note(site, "`return` needs a value in a PrimFunc")
        else:
            self.builder.evaluate((self.evaluator.evaluate(node.value),), site)

    def _assert(self, site: Site, node: ast.Assert) -> None:
        condition = self.evaluator.evaluate(node.test)
        self.builder.evaluate((condition,), site)
        self.builder.function.jumps |= not isinstance(condition, Const)
        if node.msg is None:
            UNSUPPORTED_SYNTAX.note(site, "`assert` needs a message in a PrimFunc")

    handlers = {  # noqa: RUF012
        ast.Assign: Parser.assignment,
        ast.For: _for,
        ast.With: _with,
        ast.If: _if,
        ast.While: _while,
        ast.Break: _jump,
        ast.Continue: _jump,
        ast.Return: _return,
        ast.Assert: _assert,
    }
