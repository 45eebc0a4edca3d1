"""A function attribute under a key that this release does not read.

## What it finds
In 0.24 the keys `tir.noalias`, `tir.is_scheduled`, `tir.is_host_func`, `tir.is_entry_func` and
`tir.is_global_func` took the prefix `tirx.`. TVM accepts any key, so the other spelling is ignored
without a word. That is a warning, except for `noalias`, which only costs speed.

## What the toolchain says
```text
(nothing)
```

## Example
```python
T.func_attr({"tir.is_scheduled": True})  # a later pass schedules the function again
```

## Fix
Use the release's prefix. The fix is unsafe, since the attribute then takes effect.
"""

from collections.abc import Iterator

from irlint_checks.core.finding import Severity
from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.tvmscript import renames
from irlint_checks.tvmscript.edits import changed_to
from irlint_checks.tvmscript.faults import fault
from irlint_checks.tvmscript.primfunc.declarations import Attribute


@rule("tvmscript/ignored-attribute", Attribute, Severity.WARNING)
def check(attribute: Attribute, setup: Setup) -> Iterator[Fault]:
    key = attribute.key
    prefix, _, name = key.value.partition(".")
    if prefix not in ("tir", "tirx") or name not in renames.ATTRIBUTES or key.site is None:
        return
    if prefix != (read := "tirx" if setup.since("0.24") else "tir"):
        yield fault(
            key.site,
            f"`{key.value}` is ignored: the key is `{read}.{name}`",
            severity=Severity.INFO if name == "noalias" else None,
            fixes=lambda: changed_to(key, f"{read}.{name}"),
        )
