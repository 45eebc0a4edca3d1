"""`repeat`, `expand` or `view` of a tensor on several chips, in the releases that refuse it.

## What it finds
Up to ttnn 0.57, a tensor on more than one chip had a storage type of its own, which `view` refuses
unless the shape stays the same. `view` came with 0.54. From 0.56, `repeat` and `expand` are built
on it: they view their input as 2-D to repeat the last dim, and as 4-D to repeat any other. So they
fail too, except on the last dim of a matrix and on dim 1 of a 4-D tensor.

0.58 gave every device tensor the same storage type, which ended the fault. No affected release is
on PyPI: the condition is read from the source, and the range from the dates of the changes.

A parameter annotated `ttnn.MeshDevice`, or the `mesh_device` fixture with no shape, counts as
several chips. In these releases a single chip was a `ttnn.Device`.

## What the toolchain says
```text
RuntimeError: View requires the tensor be stored on device, use reshape instead
```

## Example
```python
mesh = ttnn.open_mesh_device(ttnn.MeshShape(1, 2))
block = ttnn.ones([64, 32], device=mesh)
ttnn.repeat(block, [3, 1])
```

## Fix
Upgrade to 0.58 or later. Otherwise write `view` as `reshape`, and `repeat` as one `concat` for each
repeated dim. The `concat` form is unsafe for a block-float tensor, which it may turn into bfloat16,
and for one that is not known to be in DRAM, where `concat` puts its result.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import partial

from irlint_checks.core.finding import Fix
from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.evaluator.values import as_int, as_ints
from irlint_checks.tensors.shapes import differ, sizes_of
from irlint_checks.ttnn.edits import is_always_alike, spelling, view_as_reshape
from irlint_checks.ttnn.explain import fault
from irlint_checks.ttnn.facts import Operation, Repeat, Reshape
from irlint_checks.ttnn.operators.movement import repeat_counts
from irlint_checks.ttnn.operators.reshaping import asked_shape
from irlint_checks.ttnn.values.constants import BLOCK_FLOATS
from irlint_checks.ttnn.values.memory import DRAM


@rule("ttnn/mesh-view", Operation)
def check(op: Operation, setup: Setup) -> Iterator[Fault]:
    if op.name not in ("view", "repeat", "expand"):
        return
    tensor = op.tensor()
    mesh, shards = tensor.device, tensor.spread.shards
    if not mesh or not ((shards or 0) > 1 or (shards is None and mesh.meant_as_mesh)):
        return
    if isinstance(op, Repeat):
        fails, first, fixes = _repeat_views(op), "0.56", partial(_as_concat, op)
    else:
        assert isinstance(op, Reshape)
        fails, first, fixes = _changes_shape(op), "0.54", partial(view_as_reshape, op)
    if fails and setup.since(first) and setup.before("0.58"):
        chips = f"{shards} chips" if shards else "more than one chip"
        message = f"{op.title} fails for a tensor that is spread over {chips}"
        yield fault(op, message, related=[mesh.related], fixes=fixes)


def _changes_shape(op: Reshape) -> bool:
    old, new = op.tensor().sizes, sizes_of(asked_shape(op))
    if old is None or new is None:
        return False
    changed = (
        differ(before, after) for before, after in zip(old, new, strict=False) if after != -1
    )
    return len(old) != len(new) or any(changed)


def _repeat_views(op: Repeat) -> bool:
    """Whether it needs a view of another shape than the input's."""
    rank, counts = op.tensor().rank, sizes_of(repeat_counts(op))
    if counts is None or 0 in counts:
        return False
    if rank is None:
        from_end = {dim for dim, count in enumerate(counts, -len(counts)) if (count or 1) > 1}
        return from_end not in (set(), {-1}, {-3})
    repeated = {dim for dim, count in enumerate(counts, rank - len(counts)) if (count or 1) > 1}
    return len(counts) > rank or bool(repeated - ({1} if rank in (2, 4) else set()))


def _as_concat(op: Repeat) -> Iterator[Fix]:
    tensor, counts, node = op.tensor(), repeat_counts(op), op.site.node
    rank, operand = tensor.rank or 0, op.operands[0].site
    if not counts or not isinstance(node, ast.Call) or operand is op.site:
        return
    if as_ints(counts) is None or not rank or op.get("optional_output_tensor"):
        return
    concat, imports = spelling(op.site, "concat")
    text = operand.text
    for _ in range(len(counts) - rank):
        text = f"{spelling(op.site, 'unsqueeze')[0]}({text}, 0)"
    written = op.where("repeat_dims")
    terms = written.node.elts if isinstance(written.node, (ast.List, ast.Tuple)) else []
    memory = f", memory_config={op.where('memory_config').text}" if op.get("memory_config") else ""
    literal = len(terms) == len(counts)
    for index, count in enumerate(counts):
        times = written.at(terms[index]).text if literal else str(as_int(count))
        if times != "1":
            times = times if times.replace(".", "").replace("_", "").isalnum() else f"({times})"
            dim = index + max(rank - len(counts), 0)
            text = f"{concat}([{text}] * {times}, dim={dim}{memory})"
    same = tensor.dtype.name not in (None, *BLOCK_FLOATS) and (
        tensor.memory is DRAM or bool(memory)
    )
    # The counts, the rank and the dtype may be others on another run.
    safe = same and literal and is_always_alike(operand)
    yield Fix("Use `concat`", safe, (*imports, op.site.replaced_by(text)))
