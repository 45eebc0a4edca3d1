"""Whether the buffers and tensors of a function have known shapes and dtypes."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator

from irlint_checks.core.coverage import Grade
from irlint_checks.evaluator.values import Unknown
from irlint_checks.evaluator.values.provenance import parts_of
from irlint_checks.python.grading import grade, lacking
from irlint_checks.tvmscript.primfunc.buffers import TirBuffer
from irlint_checks.tvmscript.primfunc.nodes import PrimFunc
from irlint_checks.tvmscript.relax.results import Result
from irlint_checks.tvmscript.relax.types import Bindings, Tensor


def grade_of_prim_func(function: PrimFunc) -> Grade:
    """A symbolic size is known: the rules take it as it is."""
    sizes, dtypes = list[str](), list[str]()
    for buffer in (*function.parameters, *function.buffers):
        if isinstance(buffer, TirBuffer):
            shape = buffer.shape or ()
            known = buffer.shape is not None and not any(
                isinstance(e, Unknown) for e in parts_of(*shape)
            )
            sizes += lacking(f"the shape of {buffer.label}", buffer.site, shape, known, {})
            dtypes += [] if buffer.dtype else [f"the dtype of {buffer.label}"]
    hidden = ["what its helpers do"] * function.hidden
    return grade(function, function.root.site, (*sizes, *dtypes, *hidden), has_sizes=not sizes)


def grade_of_relax(bindings: Bindings) -> Grade:
    missing = []
    for site, value in bindings.mentions:
        if isinstance(site.node, ast.arg) and isinstance(value, (Tensor, Unknown)):
            shape = (value.shape if isinstance(value, Tensor) else None) or ()
            known = isinstance(value, Tensor) and value.shape is not None
            known &= not any(isinstance(each, Unknown) for each in parts_of(*shape))
            missing += lacking(f"the shape of `{site.node.arg}`", site, shape, known, {})
    return grade(bindings, bindings.function, missing, has_sizes=not missing)


def grades_of_methods(results: Iterable[Result]) -> Iterator[Grade]:
    """One for each run of a method, which is known by the calls that lead to it."""
    runs: dict[object, list[Result]] = {}
    own = [each for each in results if each.within and each.within.owner]
    # What an export returns speaks only for a method that has no operation of its own.
    operating = {each.within for each in own if not isinstance(each.site.node, ast.FunctionDef)}
    for result in own:
        if result.within not in operating or not isinstance(result.site.node, ast.FunctionDef):
            runs.setdefault((result.within, result.trail.calls), []).append(result)
    for first, *others in runs.values():
        assert first.within is not None
        missing = [
            name
            for each in (first, *others)
            for name in lacking(
                "the shapes", each.site, each.sizes or (), each.sizes is not None, {}
            )
        ]
        yield grade(first, first.within.site, missing, has_sizes=not missing)
