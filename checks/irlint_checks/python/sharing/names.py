"""What the names of a file refer to, by its syntax alone, so also in code that never runs."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import NamedTuple
from weakref import WeakKeyDictionary

from irlint_grammars.python.tree import parse
from irlint_grammars.source import Source

Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
_Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
_REFLECTION = ("locals", "globals", "vars", "eval", "exec")
_LOADERS = ("import_module", "__import__", "importorskip")


class Variable(NamedTuple):
    scope: ast.AST
    name: str


class Argument(NamedTuple):
    """An expression's place in a call. After a `*args`, it has neither position nor keyword."""

    call: ast.Call
    callee: str
    """The dotted name of what is called, through imports; empty for anything else."""
    position: int | None
    keyword: str | None


class Names:
    def __init__(self, source: Source) -> None:
        tree = parse(source)
        self.path = source.path
        self.module = ast.Module(tree.body, [])
        self.parents: dict[ast.AST, ast.AST] = {}
        self.imports: list[ast.alias] = []
        self.loads: dict[ast.Call, str] = {}
        """The calls that import a module by its name."""
        self.complete = not (tree.damaged or tree.abandoned)
        self._mentions: dict[str, list[ast.AST]] = {}
        self._declared: dict[Variable, ast.Global | ast.Nonlocal] = {}
        for node in ast.walk(self.module):
            self.parents |= dict.fromkeys(ast.iter_child_nodes(node), node)
            if name := name_of(node):
                self._mentions.setdefault(name, []).append(node)
            if isinstance(node, ast.alias):
                self.imports.append(node)
            elif isinstance(node, (ast.Global, ast.Nonlocal)):
                self._declared |= {Variable(self.scope_of(node), n): node for n in node.names}
            elif isinstance(node, ast.Call) and (module := _loaded_by(node)):
                self.loads[node] = module
        self._local: dict[str, set[ast.AST]] = {}

    def outwards(self, node: ast.AST) -> Iterator[ast.AST]:
        """The nodes around one, innermost first."""
        while node in self.parents:
            node = self.parents[node]
            yield node

    def scope_of(self, node: ast.AST) -> ast.AST:
        """Decorators, defaults and annotations belong to the scope around their function."""
        inner = node
        binds_outside = isinstance(self.parents.get(node), ast.NamedExpr) and _binds(node)
        for outer in self.outwards(node):
            if isinstance(outer, Function | ast.ClassDef):
                body = outer.body if isinstance(outer.body, list) else [outer.body]
                if inner in body or isinstance(node, ast.arg):
                    return outer
            elif isinstance(outer, _Comprehension) and not binds_outside:
                first = outer.generators[0]
                if inner is not first or node not in ast.walk(first.iter):
                    return outer
            inner = outer
        return self.module

    def variable(self, node: ast.AST) -> Variable:
        """The one that a node reads or binds."""
        name = name_of(node)
        if name not in self._local:
            self._local[name] = {self.scope_of(n) for n in self._mentions[name] if _binds(n)}
        scope = own = self.scope_of(node)
        while scope is not self.module:
            declared = self._declared.get(Variable(scope, name))
            if isinstance(declared, ast.Global):
                return Variable(self.module, name)
            # A class body reads the name from outside until it has bound its own.
            visible = not isinstance(scope, ast.ClassDef) or (scope is own and _binds(node))
            if visible and not declared and scope in self._local[name]:
                break
            scope = self.scope_of(scope)
        return Variable(scope, name)

    def bindings(self, variable: Variable) -> list[ast.AST]:
        mentions = filter(_binds, self._mentions.get(variable.name, ()))
        return [node for node in mentions if self.variable(node) == variable]

    def reads(self, variable: Variable) -> list[ast.AST] | None:
        """None if it can also be read without being named."""
        if not self.complete or isinstance(variable.scope, ast.ClassDef):
            return None
        for node in (node for name in _REFLECTION for node in self._mentions.get(name, ())):
            call = self.parents[node]
            of_object = name_of(node) == "vars" and isinstance(call, ast.Call) and call.args
            is_builtin = self.dotted(node).startswith("builtins.")
            if is_builtin and not of_object and variable.scope in self.outwards(node):
                return None
        return [
            node
            for node in self._mentions.get(variable.name, ())
            if not _binds(node) or isinstance(self.parents[node], ast.AugAssign)
            if self.variable(node) == variable
        ]

    def dotted(self, node: ast.AST) -> str:
        """The full name of an imported or built-in thing. Empty for anything else."""
        if isinstance(node, ast.Attribute):
            return (owner := self.dotted(node.value)) and f"{owner}.{node.attr}"
        if not isinstance(node, ast.Name):
            return ""
        bindings = self.bindings(self.variable(node))
        if not bindings:
            return "" if "*" in self._mentions else f"builtins.{node.id}"
        found = {self.imported(each) if isinstance(each, ast.alias) else "" for each in bindings}
        return found.pop() if len(found) == 1 else ""

    def imported(self, alias: ast.alias) -> str:
        """The dotted name that an import binds. A relative one starts with its dots."""
        statement = self.parents[alias]
        if isinstance(statement, ast.ImportFrom):
            return "." * statement.level + ".".join(filter(None, (statement.module, alias.name)))
        return alias.name if alias.asname else name_of(alias)

    def argument(self, node: ast.AST) -> Argument | None:
        call = self.parents.get(node)
        if isinstance(call, ast.keyword):
            keyword, call = call.arg, self.parents[call]
            if isinstance(call, ast.Call):
                return Argument(call, self.dotted(call.func), None, keyword)
        if not (isinstance(call, ast.Call) and isinstance(node, ast.expr) and node in call.args):
            return None
        position = call.args.index(node)
        spread = any(isinstance(each, ast.Starred) for each in call.args[: position + 1])
        return Argument(call, self.dotted(call.func), None if spread else position, None)

    def decorators(self, function: ast.AST) -> list[str]:
        written = getattr(function, "decorator_list", ())
        return [self.dotted(each.func if isinstance(each, ast.Call) else each) for each in written]


_known: WeakKeyDictionary[Source, Names] = WeakKeyDictionary()


def names_in(source: Source) -> Names:
    if source not in _known:
        _known[source] = Names(source)
    return _known[source]


def name_of(node: ast.AST) -> str:
    """The name that a node reads or binds; empty if it does neither."""
    match node:
        case ast.Name(id=name) | ast.arg(arg=name):
            return name
        case ast.alias():
            return node.asname or node.name.partition(".")[0]
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            return node.name
        case ast.ExceptHandler() | ast.MatchAs() | ast.MatchStar():
            return node.name or ""
    return ""


def parameter_for(function: Function, argument: Argument) -> ast.arg | None:
    """None if it goes to `*args` or `**kwargs`, or if that is unknown."""
    signature = function.args
    if argument.position is not None:
        return next(iter([*signature.posonlyargs, *signature.args][argument.position :]), None)
    named = (*signature.args, *signature.kwonlyargs)
    return next((each for each in named if each.arg == argument.keyword), None)


def defaults_of(signature: ast.arguments) -> dict[ast.arg, ast.expr]:
    positional = reversed([*signature.posonlyargs, *signature.args])
    named = zip(signature.kwonlyargs, signature.kw_defaults, strict=True)
    return dict(zip(positional, reversed(signature.defaults), strict=False)) | {
        parameter: default for parameter, default in named if default
    }


def _loaded_by(call: ast.Call) -> str:
    match call:
        case ast.Call(ast.Name(name) | ast.Attribute(_, name), [ast.Constant(str(module)), *_]):
            return module if name in _LOADERS else ""
    return ""


def _binds(node: ast.AST) -> bool:
    return not (isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load))
