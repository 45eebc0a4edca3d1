"""A call with arguments that this release's function does not take.

## What it finds
A call of a function of `T`, `R`, `I` or a `Schedule`, or of a build, with a keyword that the
release does not know, an argument missing, or too many. Keywords changed often: `out_sinfo=` became
`out_ty=` in 0.26, which also dropped `is_size_var=`, and `s_tir=` came in 0.25.

From 0.25 the same holds for `relax.frontend.nn`, `relax.op`, TOPI and dlight.

Also a schedule that is built in place of its `mod`, a module that is given to the constructor of a
pass, as in `LegalizeOps(mod)`, and the class of a dlight rule in place of a rule.

## What the toolchain says
```text
call_tir() got an unexpected keyword argument 'out_sinfo'
```

## Example
```python
y = R.call_tir(cls.scale, (x,), out_sinfo=R.Tensor((8,), "float32"))
```

## Fix
A keyword that was only renamed or dropped has a safe fix. A misspelt one, or torch's spelling,
has an unsafe fix.
"""

import ast
from collections.abc import Iterator, Sequence
from functools import partial

from irlint_checks.api.signature import Objection
from irlint_checks.core.finding import Fix
from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.core.toolchains import Release
from irlint_checks.core.wording import nearest_name
from irlint_checks.evaluator.site import Site
from irlint_checks.python.edits import renamed, without_keyword
from irlint_checks.python.faults import fault
from irlint_checks.tvmscript import names, renames
from irlint_checks.tvmscript.usage import ArgumentUse

_FROM_TORCH = {
    "dim": "axis", "dims": "axes", "keepdim": "keepdims", "eps": "epsilon", "stride": "strides",
    "num_embeddings": "num", "embedding_dim": "dim", "kernel_size": "pool_size", "axis": "dim",
}  # fmt: skip


@rule("tvmscript/call-arguments", ArgumentUse)
def check(use: ArgumentUse, setup: Setup) -> Iterator[Fault]:
    objections, accepted = setup.ask(partial(_objections, use))
    site = use.call.site
    assert isinstance(site.node, ast.Call)
    for objection in objections:
        keyword = next(
            (k for k in site.node.keywords if k.arg and k.arg == objection.keyword), None
        )
        message = f"`{use.member}` {objection.text}"
        if (habit := _FROM_TORCH.get(objection.keyword or "")) in accepted:
            message += f" (TVM calls it `{habit}`)"
        if keyword is None:
            yield fault(site, message)
        else:
            yield fault(site.at(keyword), message, fixes=partial(_fixes, site, keyword, accepted))


def _objections(use: ArgumentUse, release: Release) -> tuple[Sequence[Objection], Sequence[str]]:
    """A development build may have the arguments of the release before."""
    number = names.number(release)
    if release.stands_in or (release.is_dev and number - 1 not in use.objections):
        return (), ()
    found = use.objections.get(number, ())
    return found, use.member.parameters(number) if found else ()


def _fixes(site: Site, keyword: ast.keyword, accepted: Sequence[str]) -> Iterator[Fix]:
    source, name = site.module.source, keyword.arg or ""
    assert isinstance(site.node, ast.Call)
    if (other := renames.other_keyword(name)) in accepted and other:
        yield Fix(f"Write `{other}=`", True, (renamed(source, keyword, other),))
    elif name in (*renames.DROPPED_KEYWORDS, "s_tir"):
        yield Fix(f"Remove `{name}=`", True, (without_keyword(source, site.node, keyword),))
    elif (habit := _FROM_TORCH.get(name)) and habit in accepted:
        yield Fix(f"Write `{habit}=`", False, (renamed(source, keyword, habit),))
    elif (nearest := nearest_name(name, accepted)) and nearest != name:
        yield Fix(f"Write `{nearest}=`", False, (renamed(source, keyword, nearest),))
