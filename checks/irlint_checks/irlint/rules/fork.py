"""The code is for a fork of its compiler, or for hardware that irlint has no model of.

## What it finds
Forks of TileLang for Ascend, Moore Threads, MetaX and other hardware import under the same name,
but have other operations and other limits. TileLang's rules would be wrong for them, so none runs.

A file is taken to be for a fork if it uses an operation, a keyword, a module or a target that only
the fork has, such as `is_npu=True`, or if the project's environment or pins hold the fork's
package. Naming a release with `--toolchain` outranks the package. TileLang's own dialect for Ascend
is treated alike.

## What the toolchain says
Nothing. `irlint validate` asks the fork itself.

## Example
```python
with T.Kernel(blocks, is_npu=True) as (cid, vid):
    ...
```

## Fix
There is nothing to mend. `ignore = ["irlint/fork"]` hides the note.
"""

from collections.abc import Iterator

from irlint_checks.core.facts import Fork
from irlint_checks.core.finding import Severity
from irlint_checks.core.rule import Fault, Setup, rule


@rule("irlint/fork", Fork, Severity.INFO)
def check(fork: Fork, setup: Setup) -> Iterator[Fault]:
    yield Fault(fork.location, f"this file is for {fork.name}, so it is not checked")
