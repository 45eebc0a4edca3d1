"""A value is not one of TileLang's dtypes.

## What it finds
Dtypes are spelt out: `float16`, `bfloat16`, `int8`, `float8_e4m3fn`. Short forms such as `fp16`,
and `str(torch.float16)`, are unknown. A number or a shape in a dtype's place means that the
arguments are in the wrong order, as in `T.cast("float32", x)`, or that a shape lacks its brackets.

## What the toolchain says
```text
ValueError: unknown dtype `fp16`
```

## Example
```python
tile = T.alloc_shared((64, 64), "fp16")
```

## Fix
Spell it out. The fix does so where the string was written. It is unsafe, since other code may
compare with that string.
"""

from collections.abc import Iterator
from functools import partial

from irlint_checks.core.finding import Fix
from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.evaluator.values import Const, Value, as_str
from irlint_checks.evaluator.values.containers import List, Tuple
from irlint_checks.evaluator.values.provenance import rewrites
from irlint_checks.python.faults import fault
from irlint_checks.tilelang.tracing.misuses import UnknownDType

_SPELLINGS = {
    "fp16": "float16", "f16": "float16", "half": "float16", "bf16": "bfloat16", "fp32": "float32",
    "f32": "float32", "fp64": "float64", "f64": "float64", "fp8": "float8_e4m3fn", "i8": "int8",
    "i32": "int32", "i64": "int64", "u8": "uint8", "u32": "uint32",
}  # fmt: skip


@rule("tilelang/unknown-dtype", UnknownDType)
def check(misuse: UnknownDType, setup: Setup) -> Iterator[Fault]:
    value, name = misuse.value, as_str(misuse.value) or ""
    if as_str(value) is None:
        what = "a shape" if isinstance(value, (Tuple, List)) else "a number"
        yield fault(misuse.site, f"{what} stands where the dtype must", (value,))
        return
    # One string often types many buffers, so it is marked once, where it was written.
    own = value.site if isinstance(value, Const) and value.site else misuse.site
    site = (
        own
        if own.module is misuse.site.module and not own.module.in_comment(own.node)
        else misuse.site
    )
    yield fault(
        site, f"{ascii(name)[:40]} is not a dtype", (value,), fixes=partial(_spelt_out, value, name)
    )


def _spelt_out(value: Value, name: str) -> Iterator[Fix]:
    wanted = _SPELLINGS.get(name.lower(), name.lower().removeprefix("torch."))
    for _, edit in rewrites(value, wanted):
        yield Fix(f"Use `{wanted}`", False, (edit,))
