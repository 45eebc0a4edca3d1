"""What an editor shows for a kernel."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence

from irlint_checks.core.facts import Note, NoteKind
from irlint_checks.core.hardware import Target
from irlint_checks.core.wording import by
from irlint_checks.evaluator.site import Site
from irlint_checks.evaluator.values import Const, Value, as_ints
from irlint_checks.tilelang.figures import ANY_TARGET
from irlint_checks.tilelang.ir.buffers import Buffer
from irlint_checks.tilelang.ir.kernel import Kernel
from irlint_checks.tilelang.ir.program import Gemm
from irlint_checks.tilelang.passes.warps import grid_of, tiling_of
from irlint_checks.tilelang.rule_kinds import is_meant_for


def notes_of(kernel: Kernel, targets: Sequence[Target]) -> Iterator[Note]:
    targets = [target for target in targets if is_meant_for(kernel, target)]
    yield from _resolved(kernel.site, "threads", kernel.threads)
    for loop in kernel.loops:
        if loop.stages:
            yield from _resolved(loop.site, "num_stages", (loop.options["num_stages"],))
    for buffer in kernel.buffers:
        if buffer.shape and as_ints(buffer.shape):
            yield Note(NoteKind.HINT, buffer.site.location, buffer.describe())
    for gemm in kernel.all(Gemm):
        if sizes := as_ints((gemm.m, gemm.n, gemm.k)):
            hint = "M={} N={} K={}".format(*sizes) + _warps(gemm, kernel, targets)
            yield Note(NoteKind.HINT, gemm.site.location, hint)
    for site, value in kernel.names:
        if text := _hover(site, value):
            yield Note(NoteKind.HOVER, site.location, text)


def _resolved(call: Site, name: str, values: Sequence[Value]) -> Iterator[Note]:
    numbers = as_ints(values)
    for keyword in getattr(call.node, "keywords", ()):
        if keyword.arg == name and numbers and not isinstance(keyword.value, ast.Constant):
            yield Note(NoteKind.HINT, call.at(keyword.value).location, f"= {by(numbers)}")


def _warps(gemm: Gemm, kernel: Kernel, targets: Sequence[Target]) -> str:
    """Their grid is that of the newest release."""
    text = ""
    grids: dict[str, list[str]] = {}
    for target in targets or (ANY_TARGET,):
        tiling = tiling_of(gemm, kernel, target)
        if tiling and (grid := grid_of(tiling, target, searches=True)):
            grids.setdefault(by(grid), []).append(target.name)
    for shape, names in grids.items():
        everywhere = len(names) == len(targets)
        text += f", {shape} warps" + ("" if everywhere else f" on {', '.join(names)}")
    return text


def _hover(site: Site, value: Value) -> str | None:
    if isinstance(value, Buffer):
        return f"{site.text}: {value.describe()}"
    if not isinstance(value, Const) or not isinstance(value.value, (int, float, str)):
        return None
    text = f"{site.text} = {ascii(value.value)[:80]}"
    if value.site and value.site.module is site.module:
        text += f"\nset on line {value.site.span.line}"
    return text + ("\na default, as no call is in sight" if value.guessed else "")
