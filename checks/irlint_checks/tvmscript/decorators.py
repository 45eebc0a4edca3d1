"""`@T.prim_func`, `@R.function`, `@I.ir_module` and macros: where TVM's parser takes over."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from irlint_checks.evaluator.library import Native
from irlint_checks.evaluator.scope import Scope
from irlint_checks.evaluator.site import Call
from irlint_checks.evaluator.stdlib.namespace import Namespace
from irlint_checks.evaluator.values import UNKNOWN, Const, Value, as_str
from irlint_checks.evaluator.values.classes import Class
from irlint_checks.evaluator.values.functions import Function
from irlint_checks.evaluator.values.modules import Module
from irlint_checks.tvmscript.parser import Parser
from irlint_checks.tvmscript.primfunc.dialect import TirParser
from irlint_checks.tvmscript.primfunc.expressions import Var
from irlint_checks.tvmscript.primfunc.folding import mark_folded
from irlint_checks.tvmscript.primfunc.nodes import Node, PrimFunc
from irlint_checks.tvmscript.programs import IRModule, Program
from irlint_checks.tvmscript.refusals import UNBOUND_SIZE, UNSUPPORTED_SYNTAX
from irlint_checks.tvmscript.relax.calls import Callee, ModuleName
from irlint_checks.tvmscript.relax.dialect import RelaxParser


@dataclass(eq=False)
class Decorated(Value):
    """A function with its decorator's keywords. In a module it waits for the whole class."""

    kind: str
    function: Function
    decorator: Call

    def flag(self, name: str, default: bool) -> bool | None:
        return _flag(self.decorator, name, default)


class Macro(Value):
    def __init__(self, function: Function, hygienic: bool) -> None:
        self.function = function
        self.hygienic = hygienic

    def call(self, call: Call) -> Value:
        parser = call.site.evaluator.dialect
        if not isinstance(parser, Parser):
            return UNKNOWN
        return parser.expand(self.function, call, self.hygienic)


class Decorators:
    def __init__(self) -> None:
        self.programs: list[Program] = []
        self._members: dict[Module, set[ast.AST]] = {}

    def handlers(self) -> Mapping[str, Callable[[Call], Value]]:
        return {
            "T.prim_func": partial(_decorator, partial(self._function, "prim_func")),
            "R.function": partial(_decorator, partial(self._function, "function")),
            "T.jit": partial(_decorator, self._jit),
            "I.ir_module": partial(_decorator, self._module),
            **dict.fromkeys(("T.macro", "T.inline", "R.macro"), partial(_decorator, _macro)),
        }

    def _function(self, kind: str, function: Value, decorator: Call) -> Value:
        if not (isinstance(function, Function) and isinstance(function.node, ast.FunctionDef)):
            return UNKNOWN
        function.site.evaluator.called.add(function.node)
        decorated = Decorated(kind, function, decorator)
        _check_keywords(decorator)
        if function.scope.is_class and function.node in self._module_members(function.site.module):
            return decorated
        verified = bool(decorated.flag("check_well_formed", True))
        if kind == "prim_func":
            return self._parse_prim_func(decorated, function.scope, verified, False)
        return _parse_relax(decorated, function.scope, verified, None)

    def _jit(self, function: Value, decorator: Call) -> Value:
        """It is parsed once for each call of `specialize`, which gives the constants."""
        if not (isinstance(function, Function) and isinstance(function.node, ast.FunctionDef)):
            return UNKNOWN
        function.site.evaluator.called.add(function.node)
        decorated = Decorated("prim_func", function, decorator)
        verified = bool(decorated.flag("check_well_formed", True))

        def specialize(call: Call) -> Value:
            if decorated.flag("is_stir", False) is not False:
                return call.escape()
            return self._parse_prim_func(decorated, function.scope, verified, False, call)

        return Namespace({"specialize": Native(specialize)})

    def _module_members(self, module: Module) -> set[ast.AST]:
        """Like TVM, this tells a module's class by the text of its decorator."""
        if module not in self._members:
            self._members[module] = {
                member
                for node in _classes(module.tree.body)
                for text in map(ast.unparse, node.decorator_list)
                if "ir_module" in text or "rewriter" in text
                for member in node.body
            }
        return self._members[module]

    def _module(self, kind: Value, decorator: Call) -> Value:
        if not isinstance(kind, Class):
            return UNKNOWN
        verified = bool(_flag(decorator, "check_well_formed", True))
        members = {name: each for name, each in kind.members.items() if isinstance(each, Decorated)}
        own = ModuleName(kind.node.name, dict.fromkeys(kind.members, UNKNOWN))
        scope = Scope(kind.site.evaluator.frame.scope)
        scope.variables[kind.node.name] = own
        relax = {name: each for name, each in members.items() if each.kind == "function"}
        for name, each in members.items():
            if name not in relax:
                s_tir = _flag(decorator, "s_tir", False)
                program = self._parse_prim_func(each, scope, verified, s_tir)
                program.has_pipeline, own.functions[name] = bool(relax), program
        for name, each in relax.items():
            own.functions[name] = RelaxParser(each.function, False).declare(
                scope, each.flag("pure", True)
            )
        for name, each in relax.items():
            callee = _parse_relax(each, scope, verified, own)
            if callee.result is not UNKNOWN:
                own.functions[name] = callee  # the functions after it see what it returns
            if isinstance(declared := own.functions[name], Callee):
                declared.computes = callee.computes
        return UNKNOWN if kind.node.bases else IRModule(own.functions)

    def _parse_prim_func(
        self,
        decorated: Decorated,
        scope: Scope,
        verified: bool,
        module_s_tir: bool | None,
        constants: Call | None = None,
    ) -> Program:
        function = decorated.function
        evaluator = function.site.evaluator
        result = PrimFunc(
            trail=evaluator.trail,
            name=function.name,
            root=Node(function.site),
            decorator=decorated.decorator.site,
            verified=verified,
            s_tir=decorated.flag("s_tir", False),
            module_s_tir=module_s_tir,
        )
        TirParser(function, result).parse(scope, constants)
        mark_folded(result.root)
        _check_sizes(result)
        evaluator.emit(result)
        own = Const(function.name) if decorated.flag("private", False) is False else UNKNOWN
        symbol = None if result.hidden else as_str(result.attributes.get("global_symbol", own))
        self.programs.append(Program(result, result.root, result.trail, symbol=symbol))
        return self.programs[-1]


def _decorator(apply: Callable[[Value, Call], Value], call: Call) -> Value:
    """One that may be used with keywords, or with no brackets."""
    if call.args:
        return apply(call.args[0], call)
    return Native(lambda inner: apply(inner.require(0), call))


def _macro(function: Value, decorator: Call) -> Value:
    if not isinstance(function, Function):
        return UNKNOWN
    function.site.evaluator.called.add(function.node)
    return Macro(function, bool(_flag(decorator, "hygienic", True)))


def _parse_relax(
    decorated: Decorated, scope: Scope, verified: bool, module: ModuleName | None
) -> Callee:
    outer = decorated.function.site.evaluator.dialect
    if isinstance(outer, RelaxParser):
        verified, module = outer.verified, outer.module
    parser = RelaxParser(decorated.function, verified, module)
    return parser.parse(scope, decorated.decorator.site, decorated.flag("pure", True))


def _flag(decorator: Call, name: str, default: bool) -> bool | None:
    return (decorator.get(None, name) or Const(default)).truth()


def _check_keywords(decorator: Call) -> None:
    """The parser reads these from the syntax tree."""
    node, site = decorator.site.node, decorator.site
    if not isinstance(node, ast.Call) or decorator.args:
        return
    if isinstance(node.func, ast.Name):
        message = f"with brackets, `{node.func.id}` must be written through its module"
        UNSUPPORTED_SYNTAX.note(site, message, since="0.14")
    for keyword in node.keywords:
        if keyword.arg in ("s_tir", "private", "pure") and isinstance(keyword.value, ast.Name):
            UNSUPPORTED_SYNTAX.note(site.at(keyword), f"`{keyword.arg}` must be a literal")


def _check_sizes(function: PrimFunc) -> None:
    if function.verified and not function.hidden:
        used = dict.fromkeys(var for node in function.root.walk() for var, _ in node.uses)
        for var in (v for v in used if isinstance(v, Var) and v.name and not v.bound):
            message = (
                f"`{var.name}` is used, but is no parameter and stands alone in no matched shape"
            )
            UNBOUND_SIZE.note(var.site, message, since="0.16")


def _classes(block: Sequence[ast.AST]) -> Iterator[ast.ClassDef]:
    for node in block:
        if isinstance(node, ast.ClassDef):
            yield node
        for part in ("body", "orelse", "finalbody", "handlers", "cases"):
            yield from _classes(getattr(node, part, ()))
