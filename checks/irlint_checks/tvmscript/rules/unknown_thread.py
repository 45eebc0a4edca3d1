"""A thread tag that TVM does not know.

## What it finds
The tags are `blockIdx` and `threadIdx` with `.x`, `.y` or `.z`, and the `vthread` forms. Case
matters.

## What the toolchain says
```text
Unknown threadscope threadidx.x
```

## Example
```python
for t in T.thread_binding(64, thread="threadidx.x"):
```

## Fix
Correct the tag. The fix to the nearest one is unsafe.
"""

from collections.abc import Iterator
from functools import partial

from irlint_checks.core.finding import Fix
from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.core.wording import nearest_name
from irlint_checks.evaluator.values import Value, as_str
from irlint_checks.python.faults import fault
from irlint_checks.tvmscript.edits import changed_to
from irlint_checks.tvmscript.programs import Kernel

_TAGS = [f"{level}.{axis}" for level in ("blockIdx", "threadIdx") for axis in "xyz"]
_OTHER_PREFIXES = ("vthread", "cthread", "clusterCtaIdx.", "preferredClusterCtaIdx.")


@rule("tvmscript/unknown-thread", Kernel)
def check(kernel: Kernel, setup: Setup) -> Iterator[Fault]:
    for loop in kernel.loops:
        tag = as_str(loop.thread)
        if (
            loop.thread
            and tag is not None
            and tag not in _TAGS
            and not tag.startswith(_OTHER_PREFIXES)
        ):
            fixes = partial(_nearest, loop.thread, tag)
            yield fault(loop.site, f"`{tag}` is not a thread tag", [loop.thread], fixes=fixes)


def _nearest(thread: Value, tag: str) -> Iterator[Fix]:
    if nearest := nearest_name(tag, _TAGS):
        yield from changed_to(thread, nearest)
