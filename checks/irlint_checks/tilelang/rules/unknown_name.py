"""A name is not in this release of TileLang.

## What it finds
The names in `tilelang`, `tilelang.language`, `PassConfigKey` and a few other modules were read from
every known release. A name that the named release lacks is an error. With no release named, the
file is judged only on the releases that have its names; if the newest is not among them, one note
says so. A name that no release has is then a warning, since forks for other hardware import under
the same name. Code under `hasattr` or `try` is left alone.

## What the toolchain says
```text
AttributeError: module 'tilelang.language' has no attribute 'relu'
AttributeError: TL_DISABLE_FAST_MATH
ModuleNotFoundError: No module named 'tilelang.intrinsics'
```

## Example
```python
@tilelang.jit(pass_configs={tilelang.PassConfigKey.TL_DISABLE_FAST_MATH: True})
def kernel(): ...
```

## Fix
Use the name that the release has. The fixes offer a known successor or the nearest spelling, and
are unsafe.
"""

import ast
from collections.abc import Iterator
from functools import partial

from irlint_checks.core.finding import Fix, Severity
from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.core.wording import nearest_name
from irlint_checks.python.faults import fault
from irlint_checks.tilelang import api
from irlint_checks.tilelang.ir.kernel import ApiName

_SUCCESSORS = {
    "gemm_v1": "gemm", "gemm_v2": "gemm", "lazy_jit": "jit", "Tensor": "Buffer",
    "dynamic": "symbolic", "sync": "sync_threads", "syncthreads": "sync_threads",
    "maximum": "max", "minimum": "min", "where": "if_then_else",
}  # fmt: skip


@rule("tilelang/unknown-name", ApiName)
def check(use: ApiName, setup: Setup) -> Iterator[Fault]:
    releases, choice = api.TABLE.having(use.name) or frozenset(), setup.selection.choice
    name, having = api.shown(use.name), api.RELEASES.in_order(releases)
    fixes = partial(_renamings, use, choice.newest.known)
    if not choice.named and not having:
        yield fault(
            use.site, f"no known release has `{name}`", severity=Severity.WARNING, fixes=fixes
        )
    elif not choice.named and all(each.known in releases for each in choice.releases):
        if use.first_old:
            message = (
                f"`{name}` ends with TileLang {having[-1]}, so this file needs an older release"
            )
            yield fault(use.site, message, severity=Severity.INFO)
    elif setup.ask(lambda release: release.known not in releases and not release.stands_in):
        span = f" (it is in {having[0]}{f' to {having[-1]}' * (len(having) > 1)})" if having else ""
        severity = None if setup.ask(api.is_measured) else Severity.WARNING
        yield fault(use.site, f"`{name}`{span} does not exist", severity=severity, fixes=fixes)


def _renamings(use: ApiName, release: str) -> Iterator[Fix]:
    owner, _, member = use.name.rpartition(".")
    present = api.TABLE.members_in(owner, release)
    # A name that was removed on purpose is no misspelling, and its neighbour may mean the opposite.
    near = None if api.TABLE.having(use.name) else nearest_name(member, present, 0.8)
    other = _SUCCESSORS.get(member, near)
    if other in present and isinstance(use.site.node, ast.Attribute):
        edit = use.site.replaced_by(f"{use.site.text.removesuffix(member)}{other}")
        yield Fix(f"Use `{other}`", False, (edit,))
