"""A macro or one of TileLang's functions is called with arguments that it does not take.

## What it finds
Too many or too few arguments, or an unknown keyword. TileLang's own signatures are those of each
release: `T.gemm(wg_wait=)` ends with 0.1.8, `T.Kernel(is_cpu=)` with 0.1.11, and `T.gemm(k_pack=)`
with 0.1.14. Recent releases ignore an unknown keyword to a macro, which is a warning.

It also finds a name that stands for a buffer but no longer holds one, as after `acc = 0.0` or
`acc = T.gemm(a, b, acc)`. Tile operations work in place. A fragment cannot be reduced into
one element, or a `T.alloc_var`. `T.empty` takes its shape as a tuple or a list.

## What the toolchain says
```text
TypeError: load_tile() missing 1 required positional argument: 'col'
TypeError: gemm() got an unexpected keyword argument 'k_pack'
```

## Example
```python
T.gemm(a, b, acc, trans_B=True)
```

## Fix
Match the signature. If a keyword is near to a real one, the fix renames it, which is unsafe.
"""

from collections.abc import Iterator, Sequence
from functools import partial

from irlint_checks.core.finding import Fix, Severity
from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.core.wording import nearest_name
from irlint_checks.evaluator.site import Site
from irlint_checks.python.faults import fault
from irlint_checks.tilelang import api
from irlint_checks.tilelang.ir.program import Operation
from irlint_checks.tilelang.tracing.misuses import (
    ApiCall,
    BadCall,
    MacroCall,
    NotABuffer,
    OutputShape,
)


@rule("tilelang/call-arguments", BadCall)
def check(call: BadCall, setup: Setup) -> Iterator[Fault]:
    if isinstance(call, MacroCall):
        ignored = ", and ignores it" if call.only_surplus_keyword else ""
        names = [parameter.arg for parameter in call.macro.parameters]
        yield fault(
            call.site,
            f"macro `{call.macro.name}` {call.problem}{ignored}",
            severity=Severity.WARNING if ignored else None,
            related=[call.macro.site.related("it is defined here")],
            fixes=partial(_renamings, call.site, names),
        )
    elif isinstance(call, NotABuffer):
        held = "a tile operation's result" if isinstance(call.value, Operation) else "a number"
        yield fault(call.site, f"a buffer is needed here, but this is {held}", (call.value,))
    elif isinstance(call, OutputShape):
        yield fault(call.site, "`T.empty` needs this shape as a tuple or a list")
    elif isinstance(call, ApiCall):
        objections = api.TABLE.objections(call.name, call.positional, call.keywords)
        found = setup.ask(lambda release: objections.get(release.known))
        if found:
            names = api.TABLE.parameters(call.name, setup.selection.choice.newest.known)
            certain = setup.ask(api.is_measured)
            yield fault(
                call.site,
                f"`{api.shown(call.name)}` {found[0].text}",
                severity=None if certain else Severity.WARNING,
                fixes=partial(_renamings, call.site, names),
            )


def _renamings(site: Site, names: Sequence[str]) -> Iterator[Fix]:
    for keyword in getattr(site.node, "keywords", ()):
        if (
            keyword.arg
            and keyword.arg not in names
            and (near := nearest_name(keyword.arg, names, 0.6))
        ):
            written = site.at(keyword)
            edit = written.replaced_by(near + written.text[len(keyword.arg) :])
            yield Fix(f"Rename `{keyword.arg}` to `{near}`", False, (edit,))
