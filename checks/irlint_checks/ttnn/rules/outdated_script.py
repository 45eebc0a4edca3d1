"""The file uses a name that only older releases of ttnn have.

## What it finds
With no release named, irlint checks a file against the releases that have every name it uses. If
that leaves out the newest, this says so, once.

## What the toolchain says
```text
AttributeError: module 'ttnn' has no attribute 'aggregate_as_tensor'
```

## Example
```python
from ttnn import aggregate_as_tensor
```

## Fix
Name your release with `--toolchain ttnn=VERSION`. On a newer one, `ttnn/unknown-name` then lists
what to change.
"""

from __future__ import annotations

from collections.abc import Iterator

from irlint_checks.core.finding import Severity
from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.ttnn.facts import OldName
from irlint_checks.ttnn.retired import RETIRED


@rule("ttnn/outdated-script", OldName, Severity.INFO)
def check(use: OldName, setup: Setup) -> Iterator[Fault]:
    selection = setup.selection
    last = selection.choice.newest
    if not selection.requested and last != selection.toolchain.releases[-1]:
        advice = f"; {RETIRED[use.name].advice}" if use.name in RETIRED else ""
        message = f"`ttnn.{use.name}` is gone, so the file is checked for ttnn up to {last.label}"
        yield Fault(use.site.location, message + advice)
