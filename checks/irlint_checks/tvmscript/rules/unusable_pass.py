"""A pass or pipeline that does not exist, or cannot run as it is given.

## What it finds
- A pipeline's name that TVM does not have. If the file imports a package that may register more,
  only a near miss is reported, as a warning.
- A low-level TIRx kernel that is built with the default pipeline.
- dlight's `ApplyDefaultSchedule` with a list, or a rule's class, in place of rules. `Fallback`
  before another rule is a warning.
- That pass outside `with target:`, when the file's top level leads there.

## What the toolchain says
```text
Unknown pre-built pipeline zero_pipeline
Target context required. Please set it by constructing a TargetContext
In PrimFunc main variables (t, b) are used, but are not passed in as API arguments
```

## Example
```python
mod = dl.ApplyDefaultSchedule(dl.gpu.Matmul(), dl.gpu.Fallback())(mod)  # no target
```

## Fix
Call dlight under `with target:`. For a low-level kernel add `tir_pipeline="tirx"`, which is a safe
fix.
"""

from irlint_checks.core.rule import refusals_only

check = refusals_only("tvmscript/unusable-pass", __name__)
