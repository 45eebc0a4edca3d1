"""A record launches more threads in a block than its device allows.

## What it finds
The product of the loops that one kernel binds to `threadIdx.x`, `.y` and `.z`, worked out from the
trace's own decisions, against `max_threads_per_block` in the record's target (`max_num_threads` if
it has none), and against the limit of a target named with `--target`. Only the tuner checks this; a
database does not. Records that no query returns are left alone.

## What the toolchain says
Nothing: the record loads and the code builds. The device refuses to launch the kernel.

## Example
```json
["Split",["l1","None",2048],[1,0],["l2","l3"]],["Bind",["l3"],["threadIdx.x"],[]]
```

## Fix
Tune again for the real device, or remove the record.
"""

from collections.abc import Iterator
from math import prod

from irlint_checks.core.finding import Severity
from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.core.wording import by
from irlint_checks.tuning.events import Binding
from irlint_checks.tuning.records import Record

WEBGPU_THREADS = 256
"""What every WebGPU device allows."""


@rule("tuning/too-many-threads", Record, Severity.WARNING)
def check(record: Record, setup: Setup) -> Iterator[Fault]:
    kernels: dict[object, dict[str, Binding]] = {}
    for binding in record.replay.bindings:
        axes = kernels.setdefault(binding.nest, {})
        axes[binding.axis] = max(axes.get(binding.axis, binding), binding, key=lambda b: b.extent)
    for axes in kernels.values():
        threads = prod(binding.extent for binding in axes.values())
        if (excess := _excess(record, threads, setup)) and not record.unusable:
            extents = f" ({by(axes[axis].extent for axis in sorted(axes))})" * (len(axes) > 1)
            step = max(axes.values(), key=lambda binding: binding.extent).step
            yield Fault(record.at(*step.keys()), f"{threads:,} threads{extents} are over {excess}")


def _excess(record: Record, threads: int, setup: Setup) -> str | None:
    config = record.config if isinstance(record.config, dict) else {}
    key = "max_threads_per_block" if "max_threads_per_block" in config else "max_num_threads"
    if isinstance(limit := config.get(key), int) and 0 < limit < threads:
        return f"the target's `{key}` of {limit:,}"
    if threads > WEBGPU_THREADS and setup.selection.targets:
        limit = WEBGPU_THREADS if setup.target.family == "webgpu" else setup.target.max_threads
        if limit and limit < threads:
            return f"the limit of {limit:,}"
    return None
