"""A name that is bound twice in one scope of a PrimFunc.

## What it finds
A parameter, a loop variable in its own loop, an axis, a buffer or a `T.let` value that is assigned
again. A plain variable can be assigned again from 0.25. Binding the name anew in an inner scope is
fine.

## What the toolchain says
```text
Variable a already defined in current scope
```

## Example
```python
def scale(a: T.handle):
    a = T.match_buffer(a, (8,), "float32")
```

## Fix
Use another name. Before 0.25, accumulate in a buffer of one element.
"""

from irlint_checks.core.rule import refusals_only

check = refusals_only("tvmscript/redefined-name", __name__)
