"""What kernels and their factories return."""

from __future__ import annotations

import ast

from irlint_checks.evaluator.site import Site
from irlint_checks.evaluator.values import Value
from irlint_checks.evaluator.values.containers import List, Tuple
from irlint_checks.evaluator.values.functions import Function
from irlint_checks.tilelang.ir.buffers import Buffer, Region
from irlint_checks.tilelang.ir.scalars import Expr
from irlint_checks.tilelang.tracing.misuses import KERNEL_RETURN
from irlint_checks.tilelang.tracing.trace import Trace


def check_result(trace: Trace, result: Value) -> None:
    """A kernel returns each of its `T.empty` tensors, and nothing else."""
    function = trace.function
    if not trace.kernels:
        expect_prim_func(result, _last_line(function))
        return
    items = () if result.is_none() else result.items() if isinstance(result, Tuple) else (result,)
    for item in items or ():
        if isinstance(item, (List, Expr, Region)) or (
            isinstance(item, Buffer) and not item.is_output
        ):
            name = item.label if isinstance(item, Buffer) else "this"
            message = f"a kernel can return only what `T.empty` made, not {name}"
            KERNEL_RETURN.note(_last_line(function), message, since="0.1.8")
            return
    if trace.constants and items is not None and all(isinstance(i, Buffer) for i in items):
        for output in trace.constants.outputs:
            if output.name and output not in items:
                message = f"{output.label} is made by `T.empty`, so the kernel must return it"
                KERNEL_RETURN.note(output.site, message, since="0.1.8")


def check_factory(factory: Function, result: Value) -> None:
    if result.is_none() and "prim_func" in factory.index.words:
        message = f"`{factory.name}` must return its `T.prim_func`, but returns nothing"
        KERNEL_RETURN.note(factory.site, message)
    expect_prim_func(result, _last_line(factory))


def expect_prim_func(value: Value, site: Site) -> None:
    if not isinstance(value, Function) or getattr(value.node, "decorator_list", True):
        return
    words = value.index.words
    if words & {"Kernel", "prim_func"}:
        kind = (
            "builds a kernel: call it, and compile the result"
            if "prim_func" in words
            else "needs `@T.prim_func` to be compiled"
        )
        KERNEL_RETURN.note(site, f"`{value.name}` {kind}")


def _last_line(function: Function) -> Site:
    node = function.node
    last = None if isinstance(node, ast.Lambda) else node.body[-1]
    return function.site.at(last) if isinstance(last, ast.Return) else function.site
