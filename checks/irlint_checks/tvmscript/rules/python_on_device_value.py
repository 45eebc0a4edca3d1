"""One of Python's own operations on a value that exists only at run time.

## What it finds
`max`, `min`, `abs`, `round`, `float`, `int`, the functions of `math` and `**` on a load, a loop
variable or an axis; and a Python list or tuple indexed by one. They are all fine on Python's own
numbers.

## What the toolchain says
```text
Cannot use and / or / not operator to Expr, hint: use tvm.tirx.all / tvm.tirx.any instead
```

## Example
```python
y[i] = max(x[i], 0.0)
```

## Fix
Use the function of `T`: `T.max`, `T.abs`, `T.pow`. These fixes are safe. Put a table in a buffer.
"""

from irlint_checks.core.rule import refusals_only

check = refusals_only("tvmscript/python-on-device-value", __name__)
