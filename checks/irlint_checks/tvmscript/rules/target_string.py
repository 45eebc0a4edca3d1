"""A target written as a command line, which TVM no longer reads.

## What it finds
From 0.24, a string with options given to `Target`, `T.target` or a build. A bare kind (`"llvm"`), a
tag and a dict all work.

## What the toolchain says
```text
Cannot parse target string "llvm -mcpu=x86-64". CLI target string form is no longer supported
```

## Example
```python
tvm.compile(mod, target="llvm -mcpu=skylake")
```

## Fix
Write a dict: `{"kind": "llvm", "mcpu": "skylake"}`. The fix is safe, and is offered where the
string stands in the call.
"""

from collections.abc import Iterator

from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.tvmscript.edits import offer
from irlint_checks.tvmscript.faults import fault
from irlint_checks.tvmscript.targets import TargetString, dict_source


@rule("tvmscript/target-string", TargetString)
def check(target: TargetString, setup: Setup) -> Iterator[Fault]:
    if setup.before("0.24"):
        return
    text, site = target.text, target.call.site
    inline = text.site if text.site and not text.name else None
    source = dict_source(text.value)
    fixes = offer(
        "Write it as a dict", lambda: [inline.replaced_by(source)] if inline and source else []
    )
    yield fault(
        inline or site, "a target with options must be a dict, not a string,", text, fixes=fixes
    )
