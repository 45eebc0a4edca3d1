"""A spelling that TVM still takes, but has deprecated.

## What it finds
`T.Buffer[...]`, `T.var(...)`, `T.Ptr` and `T.buffer_decl`, all deprecated in 0.12.

## What the toolchain says
```text
T.Buffer[...] is deprecated, use T.Buffer(...) instead
```

## Example
```python
def scale(x: T.Buffer[(8,), "float32"]):
```

## Fix
Write `T.Buffer(...)`, `T.int32()` and `T.handle`. The fix for `T.Buffer[...]` is safe, and `irlint
migrate` also rewrites `T.var` and `T.buffer_decl`.
"""

from collections.abc import Iterator

from irlint_checks.core.finding import Severity
from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.python.faults import fault
from irlint_checks.tvmscript import names
from irlint_checks.tvmscript.edits import called_buffer, offer
from irlint_checks.tvmscript.names import OLDEST
from irlint_checks.tvmscript.usage import Deprecated

_SUCCESSORS = {
    "T.Buffer[...]": "T.Buffer(...)",
    "T.buffer_decl": "T.Buffer",
    "T.var": "T.int32()",
    "T.Ptr": "T.handle",
}


@rule("tvmscript/deprecated-name", Deprecated, Severity.INFO)
def check(use: Deprecated, setup: Setup) -> Iterator[Fault]:
    if names.number(setup.selection.choice.oldest) >= OLDEST:
        fixes = offer(
            "Use round brackets", lambda: called_buffer(use.site.module.source, use.site.node)
        )
        yield fault(
            use.site, f"`{use.form}` is deprecated: use `{_SUCCESSORS[use.form]}`", fixes=fixes
        )
