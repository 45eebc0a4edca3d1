"""A tensor is used after its memory was freed.

## What it finds
An operand that `ttnn.deallocate` freed on every path, under this name or another. The method
`deallocate()` does not force, so it counts only if no other tensor can share the memory.

A `conv2d` with `deallocate_activation=True` frees a sharded input.

A conversion with nothing to do, and a `reshape` that needs no copy, share their input's memory.
Freeing such a result frees the input too. Freeing the input kills a conversion's result, and before
ttnn 0.69 a reshape's as well. Reading `shape` or `dtype`, and a second `deallocate`, are fine.

Older releases may read memory that was freed through a reshape without a complaint, so before 0.72
that is a warning.

## What the toolchain says
```text
RuntimeError: Input Tensor is not allocated
RuntimeError: Buffer is not allocated
```

## Example
```python
hidden = ttnn.matmul(x, w)
ttnn.deallocate(x)
ttnn.add(hidden, x)
```

## Fix
Free the tensor after its last use. A safe fix deletes the `deallocate`, which leaves the memory to
be freed with the last reference.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from irlint_checks.core.finding import Fix, Severity
from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.evaluator.values.containers import Tuple
from irlint_checks.ttnn.api import overloads
from irlint_checks.ttnn.edits import without_statement
from irlint_checks.ttnn.explain import named
from irlint_checks.ttnn.facts import Collective, Elementwise, Operation, Readback
from irlint_checks.ttnn.operators.results import may_do_nothing
from irlint_checks.ttnn.support import support
from irlint_checks.ttnn.values.buffers import Freed
from irlint_checks.ttnn.values.tensor import Tensor
from irlint_grammars.python.index import index_of

_CONVERSIONS = ("to_layout", "to_memory_config", "to_device", "Tensor.to", "to_dtype")


@rule("ttnn/use-after-deallocate", Operation)
def check(op: Operation, setup: Setup) -> Iterator[Fault]:
    for operand in op.operands:
        freed = operand.freed
        if not freed or not _reads(op) or (freed.as_view and setup.since("0.69.0")):
            continue
        how = "through a tensor that shares its memory" if freed.by_alias else "earlier"
        unnoticed = _may_pass(op, operand.tensor) or (freed.across_view and setup.before("0.72.0"))
        yield Fault(
            operand.site.location,
            f"{op.title} uses {named(operand)}, which was deallocated {how}",
            severity=Severity.WARNING if unnoticed else None,
            related=freed.event.related("the memory is freed here", op.trail.calls),
            guessed=freed.by_alias and operand.tensor.guessed,
            fixes=partial(_fixes, freed),
        )
        return


def _reads(op: Operation) -> bool:
    gives_tensor = any(overload.gives == "Tensor" for overload in overloads(op.name))
    return gives_tensor or isinstance(op, Readback) or isinstance(op.result, (Tensor, Tuple))


def _may_pass(op: Operation, tensor: Tensor) -> bool:
    """A call with nothing to do hands back the dead tensor, and one on the host never dies."""
    if op.made.buffer is tensor.buffer and not isinstance(op, Elementwise):
        return True
    if op.name in _CONVERSIONS:
        return None in (tensor.layout.name, op.made.layout.name, tensor.memory, op.made.memory)
    runs = support(op.name).fresh or isinstance(op, (Readback, Elementwise, Collective))
    return may_do_nothing(op, op.made.shape) or not (runs or tensor.place.name)


def _fixes(freed: Freed) -> Iterator[Fix]:
    site = freed.event.site
    if index_of(site.node).mentions("deallocate") and (edit := without_statement(site)):
        yield Fix("Delete the `deallocate`", True, (edit,))
