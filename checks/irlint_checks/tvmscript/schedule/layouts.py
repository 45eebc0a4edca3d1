"""`transform_layout`, which changes a buffer and leaves the loops alone."""

from __future__ import annotations

import math
from collections.abc import Sequence

from irlint_checks.core.wording import by, counted
from irlint_checks.evaluator.site import Call, Site
from irlint_checks.evaluator.values import UNKNOWN, Const, Value
from irlint_checks.evaluator.values.functions import Function
from irlint_checks.evaluator.values.symbols import bounds_of
from irlint_checks.tvmscript.primfunc.buffers import TirBuffer
from irlint_checks.tvmscript.primfunc.expressions import Expr
from irlint_checks.tvmscript.primfunc.nodes import Access
from irlint_checks.tvmscript.primfunc.ranges import Resolver
from irlint_checks.tvmscript.refusals import INDEX_COUNT, SPLIT_FACTORS
from irlint_checks.tvmscript.schedule.nest import Nest, Unmodelled, new_loop, rewrite, substituted


def transform_layout(nest: Nest, buffer: TirBuffer, call: Call) -> None:
    mapping, site = call.require(2, "index_map"), call.site_of(2, "index_map")
    if not isinstance(mapping, Function) or buffer.shape is None or mapping.defaults:
        raise Unmodelled
    rank, count = len(buffer.shape), len(mapping.parameters)
    if count != rank and not mapping.node.args.vararg:
        takes = counted(count, "index", "indices")
        message = f"{buffer.label} has {counted(rank, 'dimension')}, but this map takes {takes}"
        raise INDEX_COUNT.error(site, message)
    pad = call.get(3, "pad_value")
    if (pad and not pad.is_none()) or "assume_injective_transform" in call.keywords:
        raise Unmodelled
    old: list[Value] = [new_loop(site, extent).var for extent in buffer.shape]
    new = mapping.call(Call(site, old)).items()
    if new is None:
        raise Unmodelled
    shape = [Const(extent) for extent in _extents(buffer, new, site)]
    changed = TirBuffer(buffer.site, shape, buffer.dtype, buffer.scope, buffer.origin)
    changed.name, changed.scope_value = buffer.name, buffer.scope_value
    nest.program.keeps_layout &= buffer.origin != "parameter"

    def mapped(access: Access) -> Sequence[Access]:
        if access.buffer is not buffer:
            return (access,)
        scalars = [each if isinstance(each, (Expr, Const)) else UNKNOWN for each in access.indices]
        meanings = dict.fromkeys(old, UNKNOWN) | dict(zip(old, scalars, strict=False))
        return (access._replace(buffer=changed, indices=[substituted(i, meanings) for i in new]),)

    for block in nest.stages():
        rewrite(block, mapped)


def _extents(buffer: TirBuffer, indices: Sequence[Value], site: Site) -> list[int]:
    resolve = Resolver()
    bounds = [bounds_of(resolve(index)) for index in indices]
    extents = [each[1] + 1 for each in bounds if each and each[0] == 0]
    if buffer.extents is None or len(extents) < len(indices):
        raise Unmodelled
    if math.prod(extents) > math.prod(buffer.extents):
        grows = f"{buffer.label} would grow from {by(buffer.extents)} to {by(extents)}"
        raise SPLIT_FACTORS.error(site, f"{grows}, which needs a `pad_value`")
    if math.prod(extents) < math.prod(buffer.extents):
        raise Unmodelled
    return extents
