"""A name that this release of TVM does not have.

## What it finds
An import, or an attribute of `T`, `R`, `I` or a `Schedule`, that the release has removed, has not
yet added, or never had. The same holds for the passes in a `transform` package, and from 0.25 for
`relax.frontend.nn`, `relax.op`, `BlockBuilder`, TOPI, dlight, `T.cuda` and the tile
operations. In TVM's other packages only names that some
other release has are reported.
Imports under `try` and the commented imports of a printed dump are left alone.

The names of 0.25 and later come from the installed wheels, and those of 0.12 to 0.24 from their
source. A development build lies between two releases, so a name that only one of them lacks is a
warning there.

## What the toolchain says
```text
cannot import name 'tir' from 'tvm.script'
module 'tvm.tirx.script' has no attribute 'block'
'Schedule' object has no attribute 'get_block'
```

## Example
```python
with T.block("scale"):  # `T.sblock` from 0.24
```

## Fix
A renamed or moved name has a safe fix, and a misspelt one an unsafe fix. `irlint migrate` makes all
the renames of a file at once.
"""

import ast
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from irlint_checks.core.finding import Fix, Severity
from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.core.toolchains import Release
from irlint_checks.core.wording import nearest_name
from irlint_checks.python.edits import renamed
from irlint_checks.python.faults import fault
from irlint_checks.tvmscript import names, renames
from irlint_checks.tvmscript.names import Member
from irlint_checks.tvmscript.usage import NameUse


@rule("tvmscript/unknown-name", NameUse)
def check(use: NameUse, setup: Setup) -> Iterator[Fault]:
    verdict = None if use.is_printed else setup.ask(partial(_verdict, use))
    if verdict and not use.site.evaluator.is_replaced(verdict.member.name):
        yield fault(
            use.site,
            verdict.message,
            severity=verdict.severity,
            fixes=partial(_fixes, use, verdict),
        )


_FROM_TORCH = {
    "cat": "concat", "transpose": "permute_dims", "view": "reshape", "bmm": "matmul",
    "Sequential": "ModuleList",
}  # fmt: skip


class _Verdict(NamedTuple):
    member: Member
    message: str
    severity: Severity | None
    spelling: str | None
    """Another name in the same space."""
    moved: str | None
    """Or another dotted name altogether."""


def _verdict(use: NameUse, release: Release) -> _Verdict | None:
    number = names.number(release)
    member = use.missing(number)
    if member is None or (release.stands_in and not any(n < number for n in member.releases)):
        return None
    having, severity = member.releases, None
    if release.is_dev and number - 1 in having:
        severity = Severity.WARNING
    elif release.is_dev and member.name == "relax":
        return None  # it lived on a branch whose builds had these numbers
    if not having:
        present, habit = list(names.names_in(member.space, number)), _FROM_TORCH.get(member.name)
        nearest = habit if habit in present else nearest_name(member.name, present)
        hint = f" (did you mean `{nearest}`?)" if nearest else ""
        return _Verdict(member, f"`{member}`{hint} does not exist", None, nearest, None)
    if spelling := renames.respelling(member, number):
        return _Verdict(
            member, f"`{member}` is `{member.space}.{spelling}`", severity, spelling, None
        )
    if moved := renames.successor(use.whole[0], number):
        return _Verdict(member, f"`{use.whole[0]}` is `{moved}`", severity, None, moved)
    return _Verdict(
        member, f"`{member}` {_history(member, number)}, so it is missing", severity, None, None
    )


def _history(member: Member, number: int) -> str:
    if later := [each for each in member.releases if each > number]:
        return f"came in 0.{min(later)}"
    advice = renames.ADVICE.get(str(member))
    return f"ended with 0.{max(member.releases)}" + (f" ({advice})" if advice else "")


def _fixes(use: NameUse, verdict: _Verdict) -> Iterator[Fix]:
    site, (whole, whole_site) = use.site, use.whole
    node, spelling, safe = site.node, verdict.spelling, bool(verdict.member.releases)
    if spelling and isinstance(node, ast.Attribute):
        yield Fix(f"Write `{spelling}`", safe, (renamed(site.module.source, node, spelling),))
    elif spelling and isinstance(node, ast.alias) and node.name == verdict.member.name:
        text = f"{spelling} as {node.asname or node.name}"
        yield Fix(f"Import `{spelling}`", safe, (site.replaced_by(text),))
    elif verdict.moved and whole_site.text == whole and isinstance(node, ast.Attribute):
        yield Fix(f"Write `{verdict.moved}`", safe, (whole_site.replaced_by(verdict.moved),))
