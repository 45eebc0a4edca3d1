"""Compiles the project's modules so that each function reports its calls."""

from __future__ import annotations

import ast
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from .surroundings import Surroundings

HOOK = "__irlint__"
"""The built-in name under which the compiled code finds the recorder."""
_NOT_RUN_BY_PYTHON = ("prim_func", "macro", "inline", "function", "ir_module", "njit", "script")
_REFLECTION = ("locals", "vars")
_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Lambda)
_LOOPS = (ast.For, ast.While, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


@dataclass
class Function:
    file: str
    name: str
    """With the names of the definitions around it. Empty for a module's top level."""
    parameters: list[str]
    """`*args` and `**kwargs` have their stars."""
    defaults: dict[str, object]
    """Those that are literals."""
    variables: list[str]
    """Those that are assigned once, outside any loop."""
    is_method: bool = False
    has_inner: bool = False


class Instrumenter:
    def __init__(self) -> None:
        self.functions: list[Function] = []
        self.literals: set[str] = set()
        """The strings and the names of arguments that the project's own code has."""
        self.surroundings: dict[str, Surroundings] = {}

    def instrumented(self, tree: ast.Module, file: str) -> Function:
        """Changes the tree, and gives the record of its top level."""
        words = (getattr(node, key, None) for node in ast.walk(tree) for key in ("arg", "value"))
        self.literals.update(word for word in words if isinstance(word, str))
        self.surroundings[file] = Surroundings(tree)
        top = Function(file, "", [], {}, _assigned_once(tree))
        self._visit(tree, file, "", "0")
        return top

    def _visit(self, scope: Any, file: str, prefix: str, outer: str) -> bool:
        """`outer` is the expression that gives the call in which this scope runs."""
        definitions = [node for node in _own_nodes(scope) if isinstance(node, _SCOPES[:3])]
        definitions = [node for node in definitions if not _is_traced(node)]
        for node in definitions:
            name = f"{prefix}{node.name}"
            if isinstance(node, ast.ClassDef):
                self._visit(node, file, f"{name}.", outer)
            else:
                self._function(node, file, name, outer, isinstance(scope, ast.ClassDef))
        return bool(definitions)

    def _function(self, node: Any, file: str, name: str, outer: str, in_class: bool) -> None:
        number, signature = len(self.functions), node.args
        named = [each.arg for each in (*signature.posonlyargs, *signature.args)]
        pairs = [*zip(named[::-1], signature.defaults[::-1])]
        pairs += zip((each.arg for each in signature.kwonlyargs), signature.kw_defaults)
        defaults: dict[str, object] = {
            key: value.value for key, value in pairs if isinstance(value, ast.Constant)
        }
        named += [f"*{signature.vararg.arg}"] if signature.vararg else []
        named += [each.arg for each in signature.kwonlyargs]
        named += [f"**{signature.kwarg.arg}"] if signature.kwarg else []
        function = Function(file, name, named, defaults, _assigned_once(node), in_class)
        self.functions.append(function)
        own = list(_own_nodes(node))
        suspends = any(isinstance(each, (ast.Yield, ast.YieldFrom)) for each in own)
        suspends |= isinstance(node, ast.AsyncFunctionDef)
        reflects = any(isinstance(each, ast.Name) and each.id in _REFLECTION for each in own)
        # An inner function finds this call through a variable, which `locals()` would show.
        token = "-1" if suspends or reflects else f"_irlint_{number}"
        function.has_inner = self._visit(node, file, f"{name}.", token) and token != "-1"
        arguments = "".join(f"{each.lstrip('*')}, " for each in named)
        entry = f"{token} = " * function.has_inner + f"{HOOK}.enter({number}, {outer}, {arguments})"
        text = (
            f"{HOOK}.ran({number})" if suspends else f"{entry}\ntry: pass\nfinally: {HOOK}.leave()"
        )
        added: list[Any] = ast.parse(text).body
        for each in (inner for statement in added for inner in ast.walk(statement)):
            ast.copy_location(each, node.body[0])
        first = int(ast.get_docstring(node) is not None)
        if suspends:
            node.body[first:first] = added
        else:
            added[1].body = node.body[first:] or added[1].body
            node.body[first:] = added


def _own_nodes(scope: Any) -> Iterator[Any]:
    """Its nodes in the order of the text, without what is inside the scopes among them."""
    pending = list(reversed(scope.body))
    while pending:
        yield (node := pending.pop())
        if not isinstance(node, _SCOPES):
            pending += reversed(list(ast.iter_child_nodes(node)))


def _assigned_once(scope: Any) -> list[str]:
    nodes = list(_own_nodes(scope))
    repeated = (inner for node in nodes if isinstance(node, _LOOPS) for inner in ast.walk(node))
    stores = Counter(
        node.id
        for node in (*nodes, *repeated)
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load)
    )
    signature = ast.walk(scope.args) if hasattr(scope, "args") else ()
    parameters = {node.arg for node in signature if isinstance(node, ast.arg)}
    return [name for name, count in stores.items() if count == 1 and name not in parameters]


def _is_traced(node: Any) -> bool:
    """Whether a DSL, or another compiler, takes the definition over."""
    for decorator in node.decorator_list:
        callee = getattr(decorator, "func", decorator)
        name = getattr(callee, "attr", None) or getattr(callee, "id", "")
        if name in _NOT_RUN_BY_PYTHON or getattr(getattr(callee, "value", None), "id", "") in (
            "triton",
            "numba",
        ):
            return True
    return False
