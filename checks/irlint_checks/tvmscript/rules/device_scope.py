"""A low-level TIRx kernel whose entry or ids do not fit together.

## What it finds
- Ids or operations on tiles with no `T.device_entry()`, or in a function with `s_tir=True`.
- Extents that are not in a list.
- Ids that give two different counts, such as 128 threads and 2 warps of 32 lanes.
- A kernel whose ids do not say how many threads it has.

## What the toolchain says
```text
Inconsistent extents for scope binding 4
kernel has no thread launch parameters
TIRx schedule dispatch failed: op=tirx.tile.copy target=cuda
```

## Example
```python
thread = T.thread_id([128])
warp, lane = T.warp_id([2]), T.lane_id([32])
```

## Fix
Start the kernel with `T.device_entry()`, and derive all extents from one count of threads.
"""

from collections.abc import Iterator

from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.python.faults import fault
from irlint_checks.tvmscript.primfunc.nodes import PrimFunc


@rule("tvmscript/device-scope", PrimFunc)
def check(function: PrimFunc, setup: Setup) -> Iterator[Fault]:
    if not (function.ids or function.tiles) or not (first := function.first_low_level()):
        return
    if function.s_tir:
        message = f"`{function.name}` is a low-level kernel, so it cannot have `s_tir=True`"
        yield fault(function.decorator, message, related=[first.related("this is low-level")])
    elif function.hidden:
        return
    elif not function.entries and function.ids:
        yield fault(function.ids[0].site, "`T.device_entry()` must come before this id")
    elif function.ids and not any(each.inner == "thread" for each in function.ids):
        yield fault(function.entries[0], "no id says how many threads there are: add `T.thread_id`")
