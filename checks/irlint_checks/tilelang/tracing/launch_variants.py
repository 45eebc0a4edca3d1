"""Spares the tracing of a kernel that differs from another only in its threads and stages.

They make up most of an autotuner's list, and a function usually does nothing but hand them on.
"""

from __future__ import annotations

import ast
from collections.abc import Collection, Mapping, Sequence
from copy import copy
from dataclasses import replace
from typing import Any, TypeVar

from irlint_checks.evaluator.values import Value
from irlint_checks.evaluator.values.functions import Function
from irlint_checks.tilelang.ir.kernel import Kernel
from irlint_checks.tilelang.ir.program import Block, Operation

_T = TypeVar("_T", bound=Block | Operation)


def uses_of(function: Function, names: Collection[str]) -> dict[str, set[ast.AST]]:
    """Where its body mentions those of the names that are parameters, and are never bound again."""
    own = function.parameters
    uses: dict[str, set[ast.AST]] = {each.arg: set() for each in own if each.arg in names}
    for node in ast.walk(function.node):
        if isinstance(node, ast.Name) and node.id in uses:
            uses[node.id].add(node)
        elif node not in own:
            uses.pop(getattr(node, "arg" if isinstance(node, ast.arg) else "name", ""), None)
    return uses


def handed_on(uses: Mapping[str, set[ast.AST]], kernels: Sequence[Kernel]) -> set[str]:
    """The names that stand only after `threads=` and `num_stages=` in these kernels."""
    places = {_argument(loop.site.node, "num_stages") for each in kernels for loop in each.loops}
    if not any(kernel.reads_threads for kernel in kernels):
        places |= {_argument(kernel.site.node, "threads") for kernel in kernels}
    return {name for name, nodes in uses.items() if nodes <= places}


def relaunched(kernel: Kernel, values: Mapping[ast.AST, Value]) -> Kernel:
    """With other values after `threads=` and `num_stages=`, by the nodes that stand there.

    Its expressions are shared, and still lead to the original's loops, which have the same extents.
    """
    threads = values.get(_argument(kernel.site.node, "threads"), kernel.threads[0])
    copies: dict[Block | Operation, Any] = {}

    def copy_of(part: _T) -> _T:
        if part not in copies:
            made = copies[part] = copy(part)
            if made.threads is kernel.threads[0]:
                made.threads = threads
            if isinstance(made, Operation):
                made.block = copy_of(made.block)
            else:
                made.parent = made.parent and copy_of(made.parent)
                made.nest = made.nest and copy_of(made.nest)
        found: _T = copies[part]
        return found

    loops = [copy_of(loop) for loop in kernel.loops]
    for loop in loops:
        if stages := values.get(_argument(loop.site.node, "num_stages")):
            loop.options = {**loop.options, "num_stages": stages}
    return replace(
        kernel,
        threads=(threads, *kernel.threads[1:]),
        loops=loops,
        operations=[copy_of(operation) for operation in kernel.operations],
        derived={},
    )


def _argument(call: ast.AST, name: str) -> ast.AST:
    """What stands after a keyword, or else the call itself."""
    keywords: Sequence[ast.keyword] = getattr(call, "keywords", ())
    return next((keyword.value for keyword in keywords if keyword.arg == name), call)
