"""A store of a scalar to a slice, or of a vector to one element.

## What it finds
TVM converts between all scalar dtypes in a store, but never between numbers of lanes.

## What the toolchain says
```text
Incompatible types in BufferStore: LHS is `T.float32x4`, RHS is `T.float32`
```

## Example
```python
y[i, 0:4] = 0.0
```

## Fix
Use `T.broadcast(value, lanes)`, or a `T.vectorized` loop.
"""

from collections.abc import Iterator

from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.core.wording import counted
from irlint_checks.python.faults import fault
from irlint_checks.tvmscript.primfunc.builder import VectorStore


@rule("tvmscript/lane-mismatch", VectorStore)
def check(store: VectorStore, setup: Setup) -> Iterator[Fault]:
    takes, gets = counted(store.lanes, "lane"), store.value_lanes
    yield fault(
        store.site, f"this store to {store.buffer.label} takes {takes}, and the value has {gets}"
    )
