"""A Python number or a tuple where Relax needs a tensor.

## What it finds
- `x * 2`, and any other operator on a tensor and a Python number. From 0.26 the functions, as in
  `R.add(x, 1.0)`, take a number if it has the tensor's dtype.
- A number given to any other operator in place of a tensor, as in `R.where(mask, x, 0.0)`, and a
  tensor as a bound of `R.clip`.
- The tuple that `R.split`, `R.nn.dropout` or `R.nn.batch_norm` gives, used as a tensor; an index
  beyond a tuple's end; and a subscript on a tensor.

## What the toolchain says
```text
Please convert 2 with `const` first
```

## Example
```python
y = x * 0.5
```

## Fix
Write `R.const(0.5, "float32")`. The fix takes the tensor's dtype, and is safe.
"""

from irlint_checks.core.rule import refusals_only

check = refusals_only("tvmscript/not-a-tensor", __name__)
