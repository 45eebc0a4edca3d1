"""A part of a Python file or a notebook does not parse, so it was not checked.

## What it finds
A statement that Python's parser refuses, in a file that uses a DSL: the markers of a merge
conflict, an unclosed bracket, or syntax that is newer than the Python which runs irlint. In a
notebook, also JSON that does not parse. The other statements are still checked.

`select` does not switch this rule off, since no other rule sees the statement; `ignore` does. The
language server does not show it, because code that is being typed seldom parses.

## What the toolchain says
```text
SyntaxError: '(' was never closed
```

## Example
```python
with T.Kernel(T.ceildiv(n, 64), threads=128 as bx:
    ...
```

## Fix
Mend the statement. If it is valid in a later Python, install irlint with that Python.
"""

from collections.abc import Iterator

from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.python.reading import Unparsed


@rule("irlint/syntax-error", Unparsed)
def check(part: Unparsed, setup: Setup) -> Iterator[Fault]:
    yield Fault(part.location, part.cause)
