"""BitBLAS 0.1.0's scheduler, whose kernel sits in the library."""

from __future__ import annotations

from functools import reduce

from irlint_checks.evaluator.library import Native
from irlint_checks.evaluator.site import Call, Site
from irlint_checks.evaluator.syntax.operators import operate
from irlint_checks.evaluator.values import UNKNOWN, Const, Value
from irlint_checks.tensors.dtypes import INT32
from irlint_checks.tilelang.ir.buffers import Buffer
from irlint_checks.tilelang.ir.kernel import Kernel
from irlint_checks.tilelang.ir.program import Access, Block, Loop
from irlint_checks.tilelang.ir.scalars import Expr

SCHEDULER = "MatmulFineGrainScheduler"
_CONFIG = ("block_row_warps", "block_col_warps", "warp_row_tiles", "warp_col_tiles", "chunk")
_WARP = Const(32)


class Scheduler(Value):
    def __init__(self, call: Call) -> None:
        self._dtype = call.get(5, "in_dtype") or Const("float16")

    def attribute(self, name: str, site: Site) -> Value:
        return Native(self._apply_config) if name == "apply_config" else UNKNOWN

    def set_attribute(self, name: str, value: Value, site: Site) -> None:
        if name == "in_dtype":
            self._dtype = UNKNOWN

    def _apply_config(self, call: Call) -> Value:
        """The kernel copies a tile of A and one of B to shared memory, each in a parallel loop."""
        site = call.site
        config = {name: call.require(position, name) for position, name in enumerate(_CONFIG)}
        row_warps, column_warps, rows, columns, chunk = config.values()

        def product(*factors: Value) -> Value:
            return reduce(lambda left, right: operate("*", (left, right), site), factors)

        threads = product(_WARP, row_warps, column_warps)
        kernel = Kernel(site=site, statement=site, name=SCHEDULER, threads=(threads,))
        kernel.instance = config
        root = Block(site, threads=threads)
        for name, height in (
            ("A", product(row_warps, rows)),
            ("B", product(column_warps, columns)),
        ):
            self._add_copy(kernel, root, name, (height, chunk))
        kernel.finish(site.evaluator.trail)
        site.evaluator.emit(kernel)
        return UNKNOWN

    def _add_copy(self, kernel: Kernel, root: Block, name: str, shape: tuple[Value, Value]) -> None:
        site = kernel.site
        loop = Loop(site, root, root.threads, kind="parallel", extents=shape)
        loop.nest = loop
        loop.variables = [Expr("var", site, dtype=INT32, meaning=loop) for _ in shape]
        tile = Buffer(site, shape, self._dtype, "shared.dyn")
        tile.name = f"{name}_shared"
        element = Expr("load", site, loop.variables, tile.dtype)
        store = Access(site, tile, loop.variables, element, live=True)
        store.block, store.threads = loop, root.threads
        kernel.buffers.append(tile)
        kernel.loops.append(loop)
        kernel.operations.append(store)
