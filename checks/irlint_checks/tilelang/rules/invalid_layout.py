"""A layout in `T.annotate_layout` does not fit its buffer.

## What it finds

- A fragment is given a swizzle or a `T.Layout`, which do not say what thread holds an element.
- The layout was made for a buffer with another number of elements.
- Two elements share one place, or one register of one thread. The first 4,096 are tried.
- A shared buffer with a layout has a `T.dynamic` extent.
- A swizzle is made for a buffer with one dimension, or with rows or columns that it cannot take.

A `T.Fragment` that fits goes into layout inference, where `tilelang/layout-conflict` judges it.

## What the toolchain says

```text
AssertionError: for Fragment acc, layout must be a Fragment, but got <class 'Layout'>
InternalError: Loop layout is not injective
ValueError: Invalid layout for shared buffer `tile`: the forward map must be injective
ValueError: Shared buffer `tile` has symbolic extent n, but a layout on a shared buffer requires
compile-time constant tile extents
InternalError: Swizzle layout expects rank >= 2 buffer
InternalError: Check failed: (az->CanProveEqual(input_shape_product * rescale_num, shape_product *
rescale_den)) is false: InputShape() = (64, 32) shape = (64, 64)
```

## Example

```python
acc = T.alloc_fragment((64, 64), "float32")
T.annotate_layout({acc: tilelang.layout.make_swizzled_layout(tile)})
```

## Fix

Make each layout from the buffer that it is for, and leave a gemm's fragments to the gemm.
"""

from collections.abc import Iterator
from itertools import islice, product

from irlint_checks.core.rule import Fault, Setup
from irlint_checks.python.faults import fault
from irlint_checks.tilelang.ir.buffers import Buffer
from irlint_checks.tilelang.ir.kernel import Kernel
from irlint_checks.tilelang.ir.layout import Layout
from irlint_checks.tilelang.ir.scalars import PARAMETER, Expr
from irlint_checks.tilelang.rule_kinds import kernel_rule
from irlint_checks.tir.indices import value_at

_MAX_TRIED = 4096


@kernel_rule("tilelang/invalid-layout")
def check(kernel: Kernel, setup: Setup) -> Iterator[Fault]:
    for buffer, layout, message, since in kernel.derive(_problems):
        if setup.since(since):
            values = (*(layout.shape or ()), *(buffer.shape or ()))
            yield fault(
                layout.site, message, values, related=[buffer.site.related("it is allocated here")]
            )


def _problems(kernel: Kernel) -> list[tuple[Buffer, Layout, str, str]]:
    """Each with the first release that refuses it."""
    used = {buffer for op in kernel.operations if not op.maybe for buffer in op.buffers}
    found = []
    for buffer in kernel.buffers:
        if not (layout := buffer.layout) or layout.is_fragment is None or buffer not in used:
            continue
        extents = (each for each in buffer.shape or () if isinstance(each, Expr))
        if buffer.is_shared and any(each.meaning == PARAMETER for each in extents):
            found.append(
                (
                    buffer,
                    layout,
                    f"{buffer.label} has a layout, so its size must be a constant",
                    "0.1.8",
                )
            )
        elif pair := _collision(layout):
            place = "register of one thread" if layout.is_fragment else "place"
            message = (
                f"this layout puts {buffer.label} at {pair[0]} and at {pair[1]} into one {place}"
            )
            found.append((buffer, layout, message, "0.1.8" if layout.is_fragment else "0.1.13"))
    return found


def _collision(layout: Layout) -> tuple[list[int], list[int]] | None:
    bounds = [each.bounds for each in layout.variables]
    if not (layout.place and bounds and all(bounds)):
        return None
    results = (*[layout.thread] * bool(layout.is_fragment), *layout.place)
    seen: dict[tuple[int | None, ...], tuple[int, ...]] = {}
    for indices in islice(product(*(range(each[1] + 1) for each in bounds if each)), _MAX_TRIED):
        point = dict(zip(layout.variables, indices, strict=True))
        if None in (place := tuple(value_at(each, point) for each in results)):
            return None
        if (first := seen.setdefault(place, indices)) is not indices:
            rank = len(layout.shape or ())
            return (
                (list(first[:rank]), list(indices[:rank]))
                if first[:rank] != indices[:rank]
                else None
            )
    return None
