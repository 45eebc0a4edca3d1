"""An `irlint: ignore` comment that silences nothing.

## What it finds
A rule or domain in an `ignore` or `file-ignore` comment that has no finding there, on the releases
and targets in force. Rules that are switched off are not judged.

## What the toolchain says
Nothing. The comment would hide the next real fault on its line.

## Example
```python
T.copy(a, b)  # irlint: ignore[tilelang/thread-divisibility]
```

## Fix
Remove the name, or the whole comment. No fix is offered, since the comment may be needed on a
release that this run did not check.
"""

from collections.abc import Iterator

from irlint_checks.core.directives import UnusedSuppression
from irlint_checks.core.finding import Severity
from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.core.wording import listing


@rule("irlint/unused-suppression", UnusedSuppression, Severity.INFO)
def check(unused: UnusedSuppression, setup: Setup) -> Iterator[Fault]:
    names = listing((f"`{name}`" for name in unused.selectors), "or")
    yield Fault(
        unused.location,
        f"there is no {names} finding to ignore here"
        if names
        else "there is nothing to ignore here",
    )
