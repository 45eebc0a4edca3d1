"""A comparison or `T.Select` of values whose dtypes differ.

## What it finds
Arithmetic and stores convert, but these do not:

- `==` and `!=` on two dtypes, or on an integer and a float literal. A Python integer takes the
  other side's dtype.
- `<`, `<=`, `>` and `>=` likewise. From 0.26 they convert once anything in the process has imported
  `tvm.script.relax`, so there it is a warning, and nothing if the file itself imports it.
- The two arms of `T.Select`, where `0` is int32 and `0.0` is float32.

## What the toolchain says
```text
Check failed: (a_ty->dtype == b_ty->dtype) is false: mismatched types. int32 vs. int64
```

## Example
```python
for i in range(8):
    mask[i] = T.if_then_else(i == labels[0], 1.0, 0.0)  # `labels` is int64
```

## Fix
Convert the narrower side with `T.Cast`. The fix is safe.
"""

import ast
from collections.abc import Iterator
from functools import partial

from irlint_checks.core.finding import Fix, Severity
from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.evaluator.values import Value, as_int
from irlint_checks.evaluator.values.symbols import ORDERINGS
from irlint_checks.python.edits import wrapped
from irlint_checks.python.faults import fault
from irlint_checks.python.sharing.origins import is_settled
from irlint_checks.tensors.dtypes import DType
from irlint_checks.tir.expressions import COMPARISONS, promoted
from irlint_checks.tvmscript.edits import alias_of
from irlint_checks.tvmscript.primfunc.expressions import Operation, dtype_of, is_tir


@rule("tvmscript/dtype-mismatch", Operation)
def check(operation: Operation, setup: Setup) -> Iterator[Fault]:
    op = operation.op
    if op != "Select" and not (op in COMPARISONS and operation.direct):
        return
    left, right = operation.operands[-2:]
    ours, theirs = dtype_of(left), dtype_of(right)
    if not (ours and theirs and ours.is_plain and theirs.is_plain) or ours == theirs:
        return
    if op != "Select" and (_adapts(left, theirs) or _adapts(right, ours)):
        return
    severity = None
    if op in ORDERINGS and is_tir(left) and setup.since("0.26"):
        if operation.with_relax:
            return
        severity = Severity.WARNING
    what = "the arms of `T.Select` are" if op == "Select" else f"`{op}` compares"
    fixes = partial(_convert, operation, ours, theirs)
    yield fault(
        operation.site,
        f"{what} {ours} and {theirs}, and TVM converts neither",
        severity=severity,
        fixes=fixes,
    )


def _adapts(value: Value, other: DType) -> bool:
    """Whether it is a Python number that can take the other side's dtype."""
    return not is_tir(value) and (other.is_float or as_int(value) is not None)


def _convert(operation: Operation, left: DType, right: DType) -> Iterator[Fix]:
    site, wider = operation.site, promoted(left, right)
    node, t = site.node, alias_of(site, "T")
    nodes = (
        [node.left, *node.comparators]
        if isinstance(node, ast.Compare)
        else getattr(node, "args", [])[1:]
    )
    if t and len(nodes) == 2:
        narrower = site.at(nodes[left == wider])
        edits = tuple(wrapped(narrower, f'{t}.Cast("{wider}", '))
        yield Fix(f"Convert it to {wider}", is_settled(site), edits)
