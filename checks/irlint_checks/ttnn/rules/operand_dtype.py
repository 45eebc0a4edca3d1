"""An operand has a dtype that the operation does not take.

## What it finds
As measured for each release: int32 indices or float32 weights in `embedding`, positions that are
not int32 in `paged_update_cache`, float32 in attention or pooling, integers in `matmul` and the
norms, and pairs that a binary operation or `scatter` cannot mix. Grouped decode attention needs
bfloat16 queries. `from_torch` with no `dtype` keeps float32, and
turns int64 into uint32.

## What the toolchain says
```text
RuntimeError: Expected update_idxs to have datatype INT32
RuntimeError: Mixed dtype is not supported for binary operation
```

## Example
```python
ids = ttnn.from_torch(torch.zeros(1, 32), dtype=ttnn.int32, device=device)
ttnn.embedding(ids, table)
```

## Fix
Make the tensor with a dtype that works, or `typecast` it. The fixes are unsafe, since values may be
rounded.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial

from irlint_checks.core.finding import Fix
from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.core.wording import listing
from irlint_checks.ttnn.edits import converted
from irlint_checks.ttnn.explain import decided, fault, named
from irlint_checks.ttnn.facts import Elementwise, Operand, Operation
from irlint_checks.ttnn.operators.arithmetic import inputs_of
from irlint_checks.ttnn.operators.attention import DECODE, PAGED_DECODE
from irlint_checks.ttnn.support import refusal, severity_of, support
from irlint_checks.ttnn.values.constants import BLOCK_FLOATS, Member
from irlint_checks.ttnn.values.tensor import Tensor


@rule("ttnn/operand-dtype", Operation)
def check(op: Operation, setup: Setup) -> Iterator[Fault]:
    for operand in op.operands:
        dtype = operand.tensor.dtype
        if dtype.name and (
            severity := severity_of(refusal(op.name, operand.parameter, dtype.name), setup)
        ):
            usable = [
                name for name in _order(dtype.name) if not refusal(op.name, operand.parameter, name)
            ]
            takes = f" (it takes {listing(map(str.lower, usable), 'or')})" if usable else ""
            yield fault(
                op,
                f"{named(operand)} is {dtype.name.lower()}, which {op.title} refuses here{takes}",
                at=operand.site,
                related=decided(dtype, f"it becomes {dtype.name.lower()} here"),
                severity=severity,
                fixes=partial(_fixes, op, operand, usable[:1]),
            )
            return
    if isinstance(op, Elementwise):
        yield from _mixed(op, setup)
    elif op.name == "scatter":
        held, given = (op.tensor(name).dtype.name for name in ("input", "src"))
        if held and given and held != given and not {held, given} & set(BLOCK_FLOATS):
            message = f"`scatter` cannot write {given.lower()} into {held.lower()}"
            yield fault(op, message, at=op.where("src"))
    elif op.name in (DECODE, PAGED_DECODE):
        dtype, keys = op.tensor("input_tensor_q").dtype, op.tensor("input_tensor_k").sizes or ()
        if dtype.name in BLOCK_FLOATS and len(keys) == 4 and (keys[1] or 0) > 1:
            message = f"with {keys[1]} key heads, {op.title} needs bfloat16 queries"
            related = decided(dtype, f"they become {dtype.name.lower()} here")
            yield fault(op, message, at=op.where("input_tensor_q"), related=related)


def _mixed(op: Elementwise, setup: Setup) -> Iterator[Fault]:
    dtypes = [each.dtype for each in inputs_of(op) if isinstance(each, Tensor)]
    failing = support(op.name).unmixable.get("+".join(str(each.name) for each in dtypes), ())
    if severity := severity_of(failing, setup):
        names = [str(each.name).lower() for each in dtypes]
        related = [
            r
            for each, name in zip(dtypes, names, strict=True)
            for r in decided(each, f"{name} is chosen here")
        ]
        yield fault(
            op, f"{op.title} cannot mix {listing(names)}", related=related, severity=severity
        )


def _order(dtype: str) -> Sequence[str]:
    """The measured dtypes, those of the same kind first."""
    floats, integers = ("BFLOAT16", "FLOAT32", "BFLOAT8_B"), ("UINT32", "INT32")
    return (*integers, *floats) if "INT" in dtype else (*floats, *integers)


def _fixes(op: Operation, operand: Operand, usable: Sequence[str]) -> Iterator[Fix]:
    for wanted in (Member("DataType", name) for name in usable if operand.site is not op.site):
        for at_source, edits in converted(
            operand, operand.tensor.dtype, "dtype", "typecast", wanted
        ):
            yield Fix(
                f"{'Make it as' if at_source else 'Cast it to'} `{wanted.spelling}`", False, edits
            )
