"""What an editor shows for a kernel."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence

from irlint_checks.core.facts import Note, NoteKind
from irlint_checks.core.hardware import Target, parse_target
from irlint_checks.core.wording import by, size
from irlint_checks.evaluator.site import Site
from irlint_checks.evaluator.values import Const, Value, as_int, as_ints
from irlint_checks.evaluator.values.provenance import is_guessed, literals
from irlint_checks.tilelang.ir.buffers import Buffer
from irlint_checks.tilelang.ir.kernel import Kernel
from irlint_checks.tilelang.ir.program import Gemm
from irlint_checks.tilelang.passes.memory import dynamic_shares, total
from irlint_checks.tilelang.passes.unresolved import advice
from irlint_checks.tilelang.passes.warps import grid_of, tiling_of
from irlint_checks.tilelang.rule_kinds import is_meant_for

_MAX_IN_LENS = 6
_ANY_TARGET = parse_target("sm_80")


def notes_of(kernel: Kernel, targets: Sequence[Target]) -> Iterator[Note]:
    targets = [target for target in targets if is_meant_for(kernel, target)]
    yield Note(NoteKind.LENS, kernel.site.location, _lens(kernel, targets))
    yield from _resolved(kernel.site, "threads", kernel.threads)
    for loop in kernel.loops:
        if loop.stages:
            yield from _resolved(loop.site, "num_stages", (loop.options["num_stages"],))
    for buffer in kernel.buffers:
        if any(as_int(extent) is not None for extent in buffer.shape or ()):
            yield Note(NoteKind.HINT, buffer.site.location, buffer.describe())
    for gemm in kernel.all(Gemm):
        yield Note(NoteKind.HINT, gemm.site.location, _gemm(gemm, kernel, targets))
    for site, value in kernel.names:
        if text := _hover(site, value):
            yield Note(NoteKind.HOVER, site.location, text)


def _lens(kernel: Kernel, targets: Sequence[Target]) -> str:
    parts = [_instance(kernel)]
    if threads := as_ints(kernel.threads):
        parts.append(f"{by(threads)} threads")
    if needed := max(total(dynamic_shares(kernel, t)) for t in targets or (_ANY_TARGET,)):
        limits = ", ".join(f"{size(t.shared_bytes)} on {t.name}" for t in targets if t.shared_bytes)
        whole = all(buffer.bytes for buffer in kernel.buffers if buffer.is_shared)
        amount = size(needed) if whole else f"at least {size(needed)}"
        parts.append(f"{amount} shared" + (f" of {limits}" if limits else ""))
    parts.append(advice(kernel) or "")
    if kernel.on_trial:
        parts.append("the first autotune configuration")
    elif is_guessed(*kernel.threads, *_extents(kernel)):
        parts.append("from defaults, as no call is in sight")
    return " · ".join(filter(None, parts))


def _extents(kernel: Kernel) -> list[Value]:
    return [extent for buffer in kernel.buffers for extent in buffer.shape or ()]


def _instance(kernel: Kernel) -> str:
    """The values from outside that its tiles and stages are made of."""
    stages = [loop.options["num_stages"] for loop in kernel.loops if loop.stages]
    used = {literal.site for literal in literals(*_extents(kernel), *stages)}
    named = [
        f"{name}={value.value}"
        for name, value in kernel.instance.items()
        if isinstance(value, Const) and as_int(value) is not None
        if any(literal.site in used for literal in literals(value))
    ]
    return ", ".join(named[:_MAX_IN_LENS] + ["…"] * (len(named) > _MAX_IN_LENS))


def _resolved(call: Site, name: str, values: Sequence[Value]) -> Iterator[Note]:
    numbers = as_ints(values)
    for keyword in getattr(call.node, "keywords", ()):
        if keyword.arg == name and numbers and not isinstance(keyword.value, ast.Constant):
            yield Note(NoteKind.HINT, call.at(keyword.value).location, f"= {by(numbers)}")


def _gemm(gemm: Gemm, kernel: Kernel, targets: Sequence[Target]) -> str:
    """The warp grid is that of the newest release."""
    extents = zip("MNK", (gemm.m, gemm.n, gemm.k), strict=True)
    text = " ".join(f"{name}={as_int(extent) or '?'}" for name, extent in extents)
    grids: dict[str, list[str]] = {}
    for target in targets or (_ANY_TARGET,):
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
