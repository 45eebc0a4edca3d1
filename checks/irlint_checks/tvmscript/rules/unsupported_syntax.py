"""Python that TVMScript's parser has no meaning for.

## What it finds
- Anywhere: `raise`, `import`, `del`, `try`, `a = b = c`, one name twice among the targets, a
  parameter with no annotation, a decorator flag that is not a literal.
- In a PrimFunc: a bare `return`, `assert` with no message, `for` over a list, a parameter annotated
  `int`, a Python condition that is not a bool, and from 0.25 a string assigned to a name. Before
  0.22, also `break`, `continue`, and conditional expressions and chained comparisons on run-time
  values; before 0.23, a loop with a step.
- In a Relax function: `for`, `while`, `assert`, `+=`, `@`, a result that is not bound, no `return`
  or two, an `if` whose arms do not end by binding the same name, and an `if` or a second block
  inside a dataflow block.
- Several stores in one assignment, and `T.thread_binding` with no thread.
- Methods that values have only in other libraries, such as `x.reshape(...)` and `a[i].to(...)`;
  from 0.26 `struct_info`, and in 0.27 `shape` and `dtype`, which are under `ty`.
- In `te.compute`, arithmetic around a reduction.

## What the toolchain says
```text
Visitor of AST node is not implemented: Raise
Expect the for loop to be one of the following: range, T.serial, T.grid, ...
```

## Example
```python
for tap in [0, 2, 4]:
    y[0] += x[tap]
```

## Fix
Compute it in Python outside the function, or use the form that the message names. A string has a
safe fix: `T.meta_var`.
"""

from irlint_checks.core.rule import refusals_only

check = refusals_only("tvmscript/unsupported-syntax", __name__)
