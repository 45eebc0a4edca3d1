"""Something that is not the name of a dtype, where one is needed.

## What it finds
Another framework's name (`fp16`, `half`, `double`), `T.float32` in place of `"float32"`, a number
as in `T.Buffer(8, 8)`, or swapped arguments of a buffer, `T.Cast` or `T.cast`. The 8-bit floats
were renamed in 0.20. Whether `f16`, `f32` and `bf16` work depends on the installed
`apache-tvm-ffi`, which before 0.26 is too old for them.

## What the toolchain says
```text
unknown dtype `fp16`
```

## Example
```python
def scale(x: T.Buffer((8,), "fp16")):
```

## Fix
Use TVM's name, in quotes. The fix for a well-known other name is safe.
"""

import re
from collections.abc import Iterator

from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.evaluator.library import External
from irlint_checks.evaluator.values import as_str
from irlint_checks.evaluator.values.containers import List, Tuple
from irlint_checks.python.faults import fault
from irlint_checks.tensors.dtypes import parse_dtype
from irlint_checks.tvmscript import names, renames
from irlint_checks.tvmscript.edits import changed_to, offer
from irlint_checks.tvmscript.primfunc.expressions import DtypeUse, Expr, dtype_of

_OTHER_NAMES = {
    **{f"{prefix}{bits}": f"float{bits}" for prefix in ("fp", "f") for bits in (16, 32, 64)},
    "half": "float16", "double": "float64", "bf16": "bfloat16", "long": "int64", "boolean": "bool",
}  # fmt: skip
_SHORT = re.compile(r"(b?f|i|u)\d+(x\d+)?")
_MAY_EXIST = re.compile(r"|void|custom.*|.*(vscale|\d_e\d).*|torch\..*|(u?int|b?float|bool)\d*x.*")


@rule("tvmscript/unknown-dtype", DtypeUse)
def check(use: DtypeUse, setup: Setup) -> Iterator[Fault]:
    value, name = use.value, as_str(use.value)
    if name is None:
        yield from _not_a_string(use)
        return
    wanted = _OTHER_NAMES.get(name) or renames.new_dtype(name)
    if renames.new_dtype(name):
        known = setup.before("0.20")
    else:
        known = bool(_MAY_EXIST.fullmatch(name) or (_SHORT.fullmatch(name) and setup.since("0.26")))
    if not known:
        message = f"`{name}` is not a dtype" + (f": write `{wanted}`" if wanted else "")
        yield fault(
            use.site,
            message,
            [value],
            fixes=lambda: changed_to(value, wanted, safe=True) if wanted else (),
        )


def _not_a_string(use: DtypeUse) -> Iterator[Fault]:
    value, site = use.value, use.site
    if isinstance(value, External):
        space, _, name = names.canonical(value.name).partition(".")
        if space == "T" and parse_dtype(name):
            fixes = offer(
                f'Write "{name}"',
                lambda: [site.replaced_by(f'"{name}"')] if site.text.endswith(f".{name}") else [],
            )
            yield fault(site, f'`T.{name}` makes a value; the dtype is "{name}"', fixes=fixes)
    elif isinstance(value, Expr) or dtype_of(value):
        yield fault(site, "a dtype in quotes is needed here, and this is a value")
    elif isinstance(value, (Tuple, List)):
        yield fault(site, "a dtype is needed here, and this is a shape, which comes before it")
