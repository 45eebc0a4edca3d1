"""Whether the regions that TVM infers for a block mention something declared inside it."""

from irlint_checks.evaluator.values import UNKNOWN
from irlint_checks.tvmscript.primfunc.buffers import TirBuffer
from irlint_checks.tvmscript.primfunc.expressions import Local
from irlint_checks.tvmscript.primfunc.nodes import Block, Loop, Node, PrimFunc


def leaks(function: PrimFunc, declared: Local | TirBuffer) -> bool:
    block = _owner(function, declared.owner) if declared.owner else None
    return bool(block and _is_mentioned(block, declared))


def _owner(function: PrimFunc, node: Node) -> Block | None:
    """The innermost block around a declaration, unless that is the root."""
    block = node if isinstance(node, Block) else next(iter(node.above(Block)), None)
    allocates = any(
        b.owner is function.root and b.origin == "sblock_alloc_buffer" for b in function.buffers
    )
    is_root = block and function.root.body == [block] and not block.axes and not allocates
    is_inner = block and (block.axes or next(iter(block.above(Loop)), None))
    return None if is_root or (function.hidden and not is_inner) else block


def _is_mentioned(block: Block, declared: Local | TirBuffer) -> bool:
    """Whether a region that is left to be inferred would mention it."""
    read, written = False, isinstance(declared, Local) and declared.operands[0] is not UNKNOWN
    pending = list(block.body)
    while pending:
        node = pending.pop()
        read |= any(var is declared for var, _ in node.uses)
        for access in node.accesses:
            read |= access.buffer is declared and not access.is_write
            written |= access.buffer is declared and access.is_write
        if not (isinstance(node, Block) and node.clauses.keys() & {"reads", "writes"}):
            pending += node.body
    return (read and block.reads is None) or (written and block.writes is None)
