"""A file that only older releases of TVM can run.

## What it finds
With no release named or installed, irlint checks a file against the releases that its own imports
and keywords allow. If the newest is not among them, this says so once, at the first thing that is
gone.

## What the toolchain says
```text
ImportError: cannot import name 'tir' from 'tvm.script'
```

## Example
```python
from tvm.script import tir as T  # gone since 0.24
```

## Fix
Run `irlint migrate FILE --to tvm=0.27`, or choose Migrate in the editor. To stay on an old release,
name it with `toolchain` in the configuration.
"""

from collections.abc import Iterator

from irlint_checks.core.finding import Severity
from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.python.faults import fault
from irlint_checks.tvmscript import names
from irlint_checks.tvmscript.names import NEWEST
from irlint_checks.tvmscript.usage import Era


@rule("tvmscript/outdated-script", Era, Severity.INFO)
def check(era: Era, setup: Setup) -> Iterator[Fault]:
    choice = setup.selection.choice
    if not choice.named and names.number(choice.newest) <= era.last:
        message = f"{era.what} ties this file to TVM 0.{era.last} or older"
        yield fault(
            era.site, f"{message}; `irlint migrate --to tvm=0.{NEWEST}` brings it up to date"
        )
