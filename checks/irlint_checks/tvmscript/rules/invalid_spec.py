"""A spec that does not fit the `nn.Module` that it exports.

## What it finds
A method that the module lacks, a parameter of the method that the spec does not describe, and a
method that returns nothing.

## What the toolchain says
```text
'Block' object has no attribute 'prefill'
forward() missing 1 required positional argument: 'x'
```

## Example
```python
model.export_tvm({"forward": {"input": nn.spec.Tensor([1, 8], "float32")}})  # `forward(self, x)`
```

## Fix
Name the methods and their parameters as the class does.
"""

from irlint_checks.core.rule import refusals_only

check = refusals_only("tvmscript/invalid-spec", __name__)
