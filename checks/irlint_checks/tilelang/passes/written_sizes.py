"""Compares unknown tile sizes by how they are written: `2 * block` is never `block`.

Each size is read as a sum of names with factors. Sizes are positive, so two of them differ if the
terms of their difference all have one sign. That holds only while a name means the same in both
places, so both must be in the kernel, which must not assign to it.
"""

from __future__ import annotations

import ast
from collections import Counter

from irlint_checks.tilelang.ir.buffers import Region
from irlint_checks.tilelang.ir.kernel import Kernel
from irlint_grammars.python.index import bound_names, index_of

Terms = Counter[str]
"""The factor of each name; that of the empty name is the constant."""


def unequal(kernel: Kernel, one: Region, axis: int, other: Region, other_axis: int) -> str | None:
    """How two extents are written, if that shows that they differ. Axes count from the end."""
    first, second = _written(kernel, one, axis), _written(kernel, other, other_axis)
    if not (first and second and (left := _terms(first)) and (right := _terms(second))):
        return None
    # A name may be a padding of 0, but not where it is a whole extent.
    is_size = any(isinstance(each, ast.Name) for each in (first, second))
    names = left.keys() - {""}
    if names != right.keys() - {""}:
        return None
    left.subtract(right)
    signs = {factor > 0 for factor in left.values() if factor}
    if not is_size or len(names) != 1 or len(signs) != 1:
        return None
    block = kernel.statement.node
    if names & bound_names([block]) or ast.FunctionDef in index_of(block).constructs:
        return None
    return f"`{ast.unparse(first)}` and `{ast.unparse(second)}`"


def names_of(kernel: Kernel, region: Region) -> list[str] | None:
    """A buffer's extents as they are written, if it has any."""
    rank = len(region.buffer.shape or ())
    written = [_written(kernel, region, axis) for axis in range(-rank, 0)]
    return [ast.unparse(each) for each in written if each] if written and all(written) else None


def _written(kernel: Kernel, region: Region, axis: int) -> ast.expr | None:
    """For a whole buffer that the kernel allocates in its own text."""
    site, block = region.buffer.site, kernel.statement
    if region.indices is not None or region.buffer not in kernel.buffers:
        return None
    match site.node:
        case ast.Call(args=[ast.Tuple(sizes) | ast.List(sizes), *_]) if site.module is block.module:
            inside = block.span.start <= site.span.start <= block.span.end
            whole = len(sizes) == len(region.buffer.shape or ()) >= -axis
            return sizes[axis] if inside and whole else None
    return None


def _terms(node: ast.expr) -> Terms | None:
    match node:
        case ast.Name(name):
            return Counter({name: 1})
        case ast.Constant(int(number)):
            return Counter({"": number})
        case ast.BinOp(ast.Constant(int(factor)), ast.Mult(), rest) | ast.BinOp(
            rest, ast.Mult(), ast.Constant(int(factor))
        ):
            return Counter({name: factor * n for name, n in (_terms(rest) or {}).items()}) or None
        case ast.BinOp(left, ast.Add(), right) if (a := _terms(left)) and (b := _terms(right)):
            return a + b
    return None
