"""A Python file or a notebook that uses a DSL cannot be read.

## What it finds
A file in UTF-16 or UTF-32, a byte that is not valid in the file's encoding, a null byte, or a
`coding` line that names no encoding for Python source. A stray byte counts in a comment too, since
TVM and TileLang decode the whole file to find a function's text. Also a file past irlint's
[limits](../../limits.md) of size and nesting, and a notebook without a list of cells.

`select` does not switch this rule off, since no other rule may see the file; `ignore` does.

## What the toolchain says
```text
SyntaxError: Non-UTF-8 code starting with '\\xff' in file kernel.py on line 1
SyntaxError: source code cannot contain null bytes
```

## Example
```python
# coding: utf-9
import tilelang
```

## Fix
Save the file as UTF-8. Put a generated file that is too large under `exclude`.
"""

from collections.abc import Iterator

from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.python.reading import Unreadable


@rule("irlint/unreadable-file", Unreadable)
def check(file: Unreadable, setup: Setup) -> Iterator[Fault]:
    yield Fault(file.location, f"the file cannot be read: {file.cause}")
