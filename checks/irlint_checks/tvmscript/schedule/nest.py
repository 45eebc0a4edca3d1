"""One function under a schedule, and the handles to its loops and blocks."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace

from irlint_checks.core.wording import listing
from irlint_checks.evaluator.site import Site
from irlint_checks.evaluator.values import UNKNOWN, Value, as_int
from irlint_checks.tvmscript.primfunc.buffers import TirBuffer
from irlint_checks.tvmscript.primfunc.expressions import Axis, Expr, Local, Var
from irlint_checks.tvmscript.primfunc.nodes import ZERO, Access, Block, Init, Loop, Node, Statement
from irlint_checks.tvmscript.primfunc.ranges import Resolver, value_at, variables
from irlint_checks.tvmscript.programs import Program
from irlint_checks.tvmscript.refusals import BLOCK_MOVE


class Unmodelled(Exception):
    """What a primitive does to the function is unknown."""


class Nest:
    """Works on its own copy of the tree."""

    def __init__(self, program: Program) -> None:
        self.program = copied(program)
        self.root = self.program.root
        self.replaced = self.program.replaced
        self.gone: dict[Node, Site] = {}
        """The loops and blocks that a primitive has removed, with its call."""
        self.vague: set[Block] = set()
        """The blocks that TVM may have given fewer loops of one iteration."""

    @property
    def blocks(self) -> list[Block]:
        return self.root.below(Block)

    def resolver(self) -> Resolver:
        return Resolver(self.replaced)

    def feeds(self, loop: Loop, axis: Axis) -> bool | None:
        """Whether an axis changes with a loop. After a fuse and a split it may only seem to."""
        binding = self.resolver()(axis)
        found = variables((binding,))
        if value_at(binding, dict.fromkeys(found, 1)) is None:
            return None
        if loop.var not in found:
            return False
        count = as_int(loop.extent)
        if count == 1:
            return None
        points: list[dict[Value, int]] = [
            {**dict.fromkeys(found, 0), loop.var: value} for value in (0, 1, (count or 2) - 1)
        ]
        if len({value_at(binding, point) for point in points}) > 1:
            return True
        return None if count is None or self._is_uneven(binding, loop, found) else False

    def _is_uneven(self, binding: Value, loop: Loop, found: Sequence[Var]) -> bool:
        """Whether the loop matters once the other loops are at their ends."""
        ends: dict[Value, int] = {var: var.bounds[1] if var.bounds else 1 for var in found}
        values = range(min(as_int(loop.extent) or 2, 64))
        return len({value_at(binding, {**ends, loop.var: value}) for value in values}) > 1

    def substitute(self, old: Node, new: Node, site: Site) -> None:
        """Puts one node in the place of another."""
        assert old.parent is not None
        position = old.parent.body.index(old)
        del old.parent.body[position]
        old.parent.add(new, position)
        self.gone[old] = site

    def detach(self, block: Block, site: Site) -> None:
        """Takes a block out, and with it the loops that hold nothing else."""
        top: Node = block
        while isinstance(top.parent, Loop) and len(top.parent.body) == 1:
            top = top.parent
            self.gone[top] = site
        assert top.parent is not None
        top.parent.body.remove(top)

    def writers(self, buffer: TirBuffer) -> list[Block]:
        return [b for b in self.stages() if any(a.buffer is buffer for a in writes_of(b))]

    def readers(self, buffer: TirBuffer) -> list[Block]:
        return [b for b in self.stages() if any(a.buffer is buffer for a in reads_of(b))]

    def need_one_writer(self, buffer: TirBuffer, verb: str, site: Site) -> None:
        if len(writers := self.writers(buffer)) > 1:
            blocks = listing(map(label, writers[:4]))
            message = f"{blocks} write {buffer.label}, so {verb}"
            raise BLOCK_MOVE.error(site, message + decompose_hint(writers[-1]))

    def stages(self) -> list[Block]:
        """The blocks, if they all lie in one scope and their accesses are known."""
        blocks = self.blocks
        if blocks and self.root.body == blocks[:1] and not blocks[0].axes:
            blocks = blocks[1:]
        if self.program.function.blurred or any(len(block.below(Block)) > 1 for block in blocks):
            raise Unmodelled
        return blocks


def copied(program: Program) -> Program:
    return replace(
        program, root=_copy(program.root), replaced=dict(program.replaced), is_taken=False
    )


def _copy(node: Node) -> Node:
    twin = copy.copy(node)
    twin.body = []
    for child in node.body:
        twin.add(_copy(child))
    return twin


def new_loop(site: Site, extent: Value) -> Loop:
    var, count = Var(site, None), as_int(extent)
    var.bounds = (0, count - 1) if count else None
    var.owner = Loop(site, var, ZERO, extent)
    return var.owner


def nested(loops: Sequence[Loop], body: Iterable[Node]) -> Node:
    """Loops one inside the other, around some nodes. With no loops there must be one node."""
    inner = list(body)
    for loop in reversed(loops):
        loop.body = []
        for node in inner:
            loop.add(node)
        inner = [loop]
    return inner[0]


def fill(block: Block, store: Access, loads: Sequence[Access]) -> None:
    """Makes one store the whole of a block, with a `T.init` if the block reduces."""
    block.body, block.accesses, block.reads, block.writes = [], [], None, None
    if block.reduces:
        block.add(Init(block.site)).add(Statement(block.site, accesses=[store]))
        loads = [store._replace(is_write=False), *loads]
    block.add(Statement(block.site, accesses=[*loads, store], chooses=True))


def loops_of(node: Node) -> list[Loop]:
    """Those around a node within the block that holds it, outermost first."""
    loops = []
    for outer in node.ancestors():
        if isinstance(outer, Block):
            break
        if isinstance(outer, Loop):
            loops.append(outer)
    return loops[::-1]


def blocks_under(loop: Loop) -> list[Block]:
    return [block for block in loop.below(Block) if loop in loops_of(block)]


def child_blocks(node: Node) -> list[Block]:
    return [
        block
        for child in node.body
        for block in ([child] if isinstance(child, Block) else child_blocks(child))
    ]


def writes_of(block: Block) -> list[Access]:
    if block.writes is not None:
        return block.writes
    return [access for node in block.walk() for access in node.accesses if access.is_write]


def reads_of(block: Block) -> list[Access]:
    """The inferred reads of a reduction leave out what it accumulates into."""
    if block.reads is not None:
        return block.reads
    own = {access.buffer for access in writes_of(block)} if block.has_init else set()
    accesses = (access for node in block.walk() for access in node.accesses)
    return [access for access in accesses if not access.is_write and access.buffer not in own]


def read_by(block: Block) -> set[TirBuffer]:
    return {access.buffer for access in reads_of(block)}


def written_by(block: Block) -> set[TirBuffer]:
    return {access.buffer for access in writes_of(block)}


def irregularity(block: Block) -> str | None:
    """Why TVM takes a block neither for a complete one nor for a reduction, by the block alone."""
    if len(block.below(Block)) > 1:
        return None
    written = [access for access in writes_of(block) if _is_outside(access.buffer, block)]
    if block.has_init:
        reducing = {axis for axis in block.axes if axis.kind == "reduce"}
        indexed = any(index in reducing for access in written for index in access.indices)
        return f"{label(block)} indexes its output by a reduction axis" if indexed else None
    if block.reduces:
        return f"{label(block)} reduces with no `T.init`"
    read = {access.buffer for access in reads_of(block)}
    both = next((access.buffer for access in written if access.buffer in read), None)
    return f"{label(block)} reads and writes {both.label} with no `T.init`" if both else None


def _is_outside(buffer: TirBuffer, block: Block) -> bool:
    """Whether the block's regions name it."""
    owner = buffer.owner
    is_inside = owner is not None and block.site in (n.site for n in (owner, *owner.ancestors()))
    return not is_inside and buffer.origin in ("parameter", "sblock_alloc_buffer")


def buffers_of(block: Block, *, written: bool) -> list[TirBuffer]:
    """In the order in which `cache_read` and `cache_write` count them."""
    buffers = [access.buffer for access in (writes_of if written else reads_of)(block)]
    return buffers if (block.writes if written else block.reads) else list(dict.fromkeys(buffers))


def rewrite(block: Block, change: Callable[[Access], Sequence[Access]]) -> None:
    """Replaces each access of a block, stated or made."""

    def changed(accesses: Sequence[Access]) -> list[Access]:
        return [new for access in accesses for new in change(access)]

    for node in block.walk():
        node.accesses = changed(node.accesses)
    block.reads = block.reads and changed(block.reads)
    block.writes = block.writes and changed(block.writes)


def substituted(index: Value, meanings: Mapping[Value, Value]) -> Value:
    """An index with some of its axes and variables replaced."""
    if isinstance(index, (Axis, Var, Local)):
        return meanings.get(index, UNKNOWN if isinstance(index, Local) else index)
    if not isinstance(index, Expr):
        return index if as_int(index) is not None else UNKNOWN
    return Expr(index.op, index.site, [substituted(each, meanings) for each in index.operands])


def decompose_hint(block: Block) -> str:
    return "; call `decompose_reduction` last" if (block.name or "").endswith("_update") else ""


def label(block: Block) -> str:
    return f"block `{block.name}`" if block.name else "the block"
