"""A target that TVM cannot read, such as one written as a command line.

## What it finds
From 0.24, a string with options given to `Target`, `T.target` or a build. A bare kind (`"llvm"`), a
tag and a dict all work. Only the build of a Relax module takes no dict, in any release: it needs a
`Target` made of it.

Also a kind of target that does not exist, a CUDA `arch` that is no `sm_` name, and something else
in the place of a target or a device.

## What the toolchain says
```text
Cannot parse target string "llvm -mcpu=x86-64". CLI target string form is no longer supported
argument of type 'builtin_function_or_method' is not iterable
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
from irlint_checks.evaluator.values import Const
from irlint_checks.python.edits import wrapped
from irlint_checks.python.faults import fault
from irlint_checks.tvmscript.edits import alias_of, offer
from irlint_checks.tvmscript.targets import TARGET, TargetString, dict_source


@rule("tvmscript/target-string", TargetString)
def check(target: TargetString, setup: Setup) -> Iterator[Fault]:
    value, site = target.value, target.call.site
    has_tvm = alias_of(site, "tvm") == "tvm"
    if not isinstance(value, Const):
        given = target.call.site_of(1, "target")
        wrap = offer(
            "Make a `Target` of it",
            lambda: wrapped(given, f"{TARGET}(") if has_tvm and given is not site else (),
        )
        yield fault(given, "a Relax module is built for a `Target`, not for a dict", fixes=wrap)
    elif setup.since("0.24"):
        inline = value.site if value.site and not value.name else None
        can_fix = target.takes_dict or has_tvm
        source = can_fix and dict_source(value.value, as_target=not target.takes_dict)
        fixes = offer(
            "Write it as a dict", lambda: [inline.replaced_by(source)] if inline and source else []
        )
        message = "a target with options must be a dict, not a string,"
        yield fault(inline or site, message, [value], fixes=fixes)
