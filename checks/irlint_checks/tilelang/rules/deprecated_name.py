"""A name still works, but TileLang has replaced it.

## What it finds
`T.Buffer` gave way to `T.Tensor`, and `T.symbolic` to `T.dynamic`. The rule speaks only if every
release in force has the new name.

## What the toolchain says
```text
DeprecationWarning: T.Buffer(...) is deprecated, use T.Tensor(...) instead
```

## Example
```python
n = T.symbolic("n")
```

## Fix
Use the new name. For `T.dynamic` the fix is safe. `T.Tensor` takes fewer options, so that one is
not.
"""

import ast
from collections.abc import Iterator

from irlint_checks.core.finding import Severity
from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.python.faults import fault
from irlint_checks.tilelang import api
from irlint_checks.tilelang.fixes.edits import replacement
from irlint_checks.tilelang.ir.kernel import ApiName


@rule("tilelang/deprecated-name", ApiName, Severity.INFO)
def check(use: ApiName, setup: Setup) -> Iterator[Fault]:
    new = api.DEPRECATED.get(use.name)
    releases = api.TABLE.having(f"{api.LANGUAGE}.{new}") or frozenset()
    if new and all(release.known in releases for release in setup.selection.choice.releases):
        site, old = use.site, use.name.rpartition(".")[2]
        fixes = None
        if isinstance(site.node, ast.Attribute):
            text = site.text.removesuffix(old) + new
            fixes = replacement(f"Use `{text}`", site, text, safe=new == "dynamic")
        yield fault(site, f"`T.{old}` is deprecated in favour of `T.{new}`", fixes=fixes)
