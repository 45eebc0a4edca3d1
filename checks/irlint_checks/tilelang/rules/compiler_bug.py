"""Valid code meets a known fault of this release of TileLang.

## What it finds

The faults in `tilelang/data/bugs.tsv`, each with its releases and its report. Among them: a scan
down the columns of a tile that is not square, up to 0.1.10, and `T.Select` in a vectorised loop, up
to 0.1.13. Only CUDA is judged. Wrong results were read from TileLang's source, and not launched.

## What the toolchain says

Some compile and give wrong numbers. Others stop in nvcc:

```text
error: expression must have bool type (or be convertible to bool)
error: identifier "htan" is undefined
```

## Example

```python
tile = T.alloc_shared((32, 64), "float32")
T.cumsum(tile, dim=0)  # on 0.1.10
```

## Fix

Move to the release that the message names, or write it in the other way that it gives.
"""

from collections.abc import Iterator

from irlint_checks.core.data import read_rows
from irlint_checks.core.rule import Fault, Setup
from irlint_checks.core.toolchains import version
from irlint_checks.python.faults import fault
from irlint_checks.tilelang.ir.kernel import Kernel
from irlint_checks.tilelang.passes.traits import pieces
from irlint_checks.tilelang.rule_kinds import gpu, kernel_rule

_BUGS = read_rows("irlint_checks.tilelang", "bugs.tsv")


@kernel_rule("tilelang/compiler-bug")
def check(kernel: Kernel, setup: Setup) -> Iterator[Fault]:
    choice = setup.selection.choice
    # With no release named, the newest is likely, and old faults would only be noise.
    oldest = (choice.oldest if choice.named else choice.newest).version
    if not (bugs := [row for row in _BUGS if oldest < version(row[2])]):
        return
    for site, traits in pieces(kernel):
        for wanted, since, before, report, what, remedy in bugs:
            if set(wanted.split()) <= traits and setup.since(since) and setup.before(before):
                is_cuda = not setup.selection.targets or (
                    (target := gpu(kernel, setup)) and target.family == "cuda"
                )
                if is_cuda and kernel.family in (None, "cuda"):
                    yield fault(site, f"{what} (TileLang #{report}, mended in {before}; {remedy})")
