"""The tensor cores have no instruction for the dtypes of a `T.gemm`.

## What it finds
On sm_80 and later, A and B must have one dtype, unless both are floats of 8 bits or fewer.

| A and B | Accumulator |
|---|---|
| `float16`, 8-bit floats | `float16` or `float32` |
| `bfloat16`, `float32` | `float32` |
| `float64` | `float64` |
| `int8`, `uint8` | `int32` |

8-bit floats need sm_89; up to 0.1.15 they compile for sm_80 and trap at launch. On sm_90, and up to
0.1.15, a wrong accumulator gets as far as nvcc.

## What the toolchain says
```text
InternalError: T.gemm requires native mma.sync lowering on Ampere/Ada, but the operand dtype
configuration is not supported
ValueError: Mixed-dtype GEMM operands are not supported
InternalError: T.gemm() with fp8 operands requires a CUDA target with fp8 mma.sync atoms (SM89+)
```

## Example
```python
a = T.alloc_shared((64, 32), "bfloat16")
acc = T.alloc_fragment((64, 64), "bfloat16")
T.gemm(a, b, acc)
```

## Fix
Accumulate in a wider type, or copy an operand into a tile of the other's dtype. The fix changes the
accumulator's dtype, which is unsafe.
"""

from collections.abc import Iterator, Sequence
from functools import partial

from irlint_checks.core.finding import Fix
from irlint_checks.core.rule import Fault, Setup
from irlint_checks.core.wording import listing
from irlint_checks.python.edits import set_argument
from irlint_checks.python.faults import fault
from irlint_checks.tensors.dtypes import DType
from irlint_checks.tilelang.ir.buffers import Buffer
from irlint_checks.tilelang.ir.dtypes import is_float8
from irlint_checks.tilelang.ir.kernel import Kernel
from irlint_checks.tilelang.ir.program import Gemm
from irlint_checks.tilelang.rule_kinds import gpu, size_rule

_ACCUMULATORS = {
    "float16": ("float32", "float16"), "bfloat16": ("float32",), "float32": ("float32",),
    "float64": ("float64",), "int8": ("int32",), "uint8": ("int32",), "int16": (), "int32": (),
    "int64": (),
}  # fmt: skip


@size_rule("tilelang/gemm-dtype")
def check(kernel: Kernel, setup: Setup) -> Iterator[Fault]:
    for gemm in kernel.all(Gemm):
        a, b, c = (region.buffer.dtype for region in (gemm.a, gemm.b, gemm.c))
        if not (a and b):
            continue
        wanted = ("float32", "float16") if is_float8(a) else _ACCUMULATORS.get(a.name)
        problem = _operands(a, b, wanted)
        wide = not problem and c and wanted and c.name not in wanted
        if not (problem or wide or is_float8(a)) or not (target := gpu(kernel, setup)):
            continue
        if (capability := target.capability or 0) < 80:
            continue
        fixes = None
        if is_float8(a) and capability < 89:
            problem = f"`{a}` operands need sm_89 or later, so this fails"
        elif wide and wanted:
            problem = (
                f"`{a}` operands accumulate in {listing((f'`{w}`' for w in wanted), 'or')}, not "
                f"in `{c}`"
            )
            fixes = partial(_accumulators, gemm.c.buffer, wanted[0])
        if problem:
            values = [region.buffer.written_dtype for region in (gemm.a, gemm.b, gemm.c)]
            yield fault(gemm.site, problem, values, maybe=gemm.maybe, fixes=fixes)


def _operands(a: DType, b: DType, accumulators: Sequence[str] | None) -> str | None:
    if a != b and (max(a.bits, b.bits) > 8 or a.is_integer) and "tfloat" not in (a.kind, b.kind):
        return f"A is `{a}` and B is `{b}`; they must have one dtype"
    return f"there is no instruction for `{a}` operands" if accumulators == () else None


def _accumulators(buffer: Buffer, wanted: str) -> Iterator[Fix]:
    if edit := set_argument(buffer.site, 1, "dtype", f'"{wanted}"'):
        yield Fix(f"Accumulate in `{wanted}`", False, (edit,))
