"""Low-level TIRx kernels: the device entry, the ids of their scopes, and operations on tiles."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from irlint_checks.core.finding import Related
from irlint_checks.core.wording import by, counted
from irlint_checks.evaluator.site import Call, Site
from irlint_checks.evaluator.values import NONE, UNKNOWN, Value, as_ints
from irlint_checks.evaluator.values.containers import Tuple
from irlint_checks.python.edits import wrapped
from irlint_checks.tensors.dtypes import INT32
from irlint_checks.tvmscript.edits import offer
from irlint_checks.tvmscript.primfunc import frames
from irlint_checks.tvmscript.primfunc.buffers import Region, TirBuffer
from irlint_checks.tvmscript.primfunc.builder import Builder
from irlint_checks.tvmscript.primfunc.expressions import Expr, Var, dtype_of
from irlint_checks.tvmscript.primfunc.nodes import ScopeId
from irlint_checks.tvmscript.refusals import DEVICE_SCOPE, REGION_MISMATCH

_SCOPES = {
    "cluster_id": ("kernel", "cluster"),
    "cta_id": ("kernel", "CTA"),
    "cta_id_in_cluster": ("cluster", "CTA"),
    "warpgroup_id": ("CTA", "warpgroup"),
    "warp_id": ("CTA", "warp"),
    "thread_id": ("CTA", "thread"),
    "warp_id_in_wg": ("warpgroup", "warp"),
    "thread_id_in_wg": ("warpgroup", "thread"),
    "lane_id": ("warp", "thread"),
}
"""What each counts: the inner scopes in one outer scope."""
_LAUNCHED = {"cta_id": "blockIdx", "thread_id": "threadIdx"}
_LEAVING = ("trap", "exit", "ret", "brkpt")


def counts_in(ids: Sequence[ScopeId], outer: str, inner: str) -> Iterator[int]:
    """How many of one scope another holds, by each chain of ids that leads from it to the other."""
    for each in (each for each in ids if each.outer == outer and each.extent):
        assert each.extent is not None
        rest = [1] if each.inner == inner else counts_in(ids, each.inner, inner)
        yield from (each.extent * count for count in rest)


def intrinsic(name: str, builder: Builder, call: Call) -> Value:
    """One under `T.cuda` or `T.ptx`, which opens no loop or block."""
    builder.function.jumps |= any(word in _LEAVING for word in name.replace("_", ".").split("."))
    call.escape()
    return Expr("call", call.site, (UNKNOWN,))


def tile_operation(name: str, builder: Builder, call: Call) -> Value:
    builder.function.tiles.append(call.site)
    if name in ("copy", "copy_async") and not call.keywords.keys() - {"dst", "src"}:
        _check_copy(call.require(0, "dst"), call.require(1, "src"), name == "copy", call.site)
    call.escape()
    builder.evaluate((), call.site).is_opaque = True
    return NONE


def _entry(builder: Builder, call: Call) -> Value:
    builder.function.entries.append(call.site)
    return NONE


def _scope_id(name: str, builder: Builder, call: Call) -> Value:
    given, site = call.get(0, "extents"), call.site_of(0, "extents")
    if given and dtype_of(given):
        fixes = offer("Put it in a list", lambda: wrapped(site, "[", "]"))
        DEVICE_SCOPE.note(site, f"`T.{name}` takes its extents in a list", fixes=fixes)
    extents = given.items() if given else None
    numbers, function = as_ints(extents), builder.function
    around = (builder.node, *builder.node.ancestors())
    entry = len(function.entries)
    earlier = [each for each in function.ids if each.owner in around and each.entry == entry]
    count = math.prod(numbers) if numbers else None
    made = ScopeId(*_SCOPES[name], count, call.site, builder.node, entry, [])
    if problem := _contradiction(earlier, made):
        related = [Related(each.site.location, "an earlier id") for each in earlier]
        DEVICE_SCOPE.note(call.site, problem, *(extents or ()), related=related)
        made = made._replace(extent=None)
    function.ids.append(made)
    if not extents or len(extents) > 3:
        return UNKNOWN
    # Ids of one thread depend on each other, so only the first of a kind may range freely.
    is_free = name in _LAUNCHED and not any(each[:2] == made[:2] for each in earlier)
    made.variables.extend(
        frames.launched(builder, call.site, f"{_LAUNCHED[name]}.{axis}", extent)
        if is_free and len(call.args) == 1 and not call.keywords
        else _opaque(call)
        for axis, extent in zip("xyz", extents, strict=False)
    )
    return made.variables[0] if len(extents) == 1 else Tuple(made.variables)


def _other_id(builder: Builder, call: Call) -> Value:
    builder.function.hidden = True
    return call.escape()


def _opaque(call: Call) -> Var:
    var = Var(call.site, None if len(call.args) > 1 or call.keywords else INT32)
    var.bound = True
    return var


def _contradiction(earlier: Sequence[ScopeId], made: ScopeId) -> str | None:
    ids = [*earlier, made]
    for outer, inner in _SCOPES.values():
        first, *others = sorted(set(counts_in(ids, outer, inner))) or [0]
        if others:
            return f"these ids give a {outer} both {counted(first, inner)} and {others[0]}"
    threads = next(counts_in(ids, "CTA", "thread"), None)
    for inner in ("warpgroup", "warp"):
        if threads and (groups := next(counts_in(ids, "CTA", inner), None)) and threads % groups:
            return f"{threads} threads cannot be shared among {counted(groups, inner)}"
    return None


class _Tile(NamedTuple):
    buffer: TirBuffer
    extents: Sequence[int | None]


def _tile(value: Value) -> _Tile | None:
    region = Region(value, (), value.site) if isinstance(value, TirBuffer) else value
    if not isinstance(region, Region) or region.buffer.shape is None:
        return None
    return _Tile(region.buffer, [extent for extent in region.extents if extent != 1])


def _check_copy(target: Value, source: Value, keeps_dtype: bool, site: Site) -> None:
    """Dimensions of extent 1 do not count."""
    ours, theirs = _tile(target), _tile(source)
    if not (ours and theirs):
        return
    dtypes = theirs.buffer.dtype, ours.buffer.dtype
    if None not in (*ours.extents, *theirs.extents) and ours.extents != theirs.extents:
        shapes = [by(each.extents or [1]) for each in (theirs, ours)]
        message = f"this copies {shapes[0]} elements into {shapes[1]}"
        REGION_MISMATCH.note(site, message, since="0.27")
    elif keeps_dtype and all(dtypes) and dtypes[0] != dtypes[1]:
        REGION_MISMATCH.note(site, f"a copy cannot turn {dtypes[0]} into {dtypes[1]}: use `cast`")


HANDLERS: dict[str, Callable[[Builder, Call], Value]] = {
    "device_entry": _entry,
    **dict.fromkeys(("scope_id", "cta_id_in_pair"), _other_id),
    **{name: partial(_scope_id, name) for name in _SCOPES},
}
