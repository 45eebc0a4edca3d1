"""A function, method or constant is not in this release of ttnn.

## What it finds
A name under `ttnn`, `ttnn.experimental`, `ttnn.transformer` or one of the common enumerations, or
an attribute of a tensor, that the release lacks. For a device, only attributes that some release
had. The names are those of the wheels from 0.59 on; nothing is reported for releases before those
or after the newest. Code under `hasattr` or `try` is left alone.

## What the toolchain says
```text
AttributeError: module 'ttnn' has no attribute 'aggregate_as_tensor'
AttributeError: 'MeshDevice' object has no attribute 'get_devices'
```

## Example
```python
ttnn.synchronize_devices(mesh)
```

## Fix
Use the name that replaced it. Renaming to a successor with the same arguments is safe; renaming to
the nearest spelling is not. A call of `enable_async`, which had stopped doing anything, is deleted.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import partial

from irlint_checks.core.finding import Fix
from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.core.wording import nearest_name
from irlint_checks.python.edits import renamed
from irlint_checks.ttnn import api
from irlint_checks.ttnn.edits import without_statement
from irlint_checks.ttnn.facts import NameUse
from irlint_checks.ttnn.retired import RETIRED
from irlint_grammars.python.index import index_of_file


@rule("ttnn/unknown-name", NameUse)
def check(use: NameUse, setup: Setup) -> Iterator[Fault]:
    having = api.TABLE.having(use.name) or frozenset()
    lacking, labels = api.RELEASES.every - having, api.RELEASES.labels
    owner, _, member = use.name.rpartition(".")
    ever = bool(having) or use.name in RETIRED
    if owner == "MeshDevice" and not ever:
        return
    severity = api.RELEASES.severity(lacking, setup)
    if not severity or (not ever and setup.stands_in):
        return
    if _is_assigned(use, member) or use.site.evaluator.is_replaced(member):
        return
    successor, nearest = RETIRED.get(use.name), None
    if successor:
        note = successor.advice
    elif labels[-1] in having:
        note = f"it is there from {labels[max(map(labels.index, lacking)) + 1]}"
    elif ever:
        note = f"{max(having, key=labels.index)} was the last with it"
    else:
        nearest = nearest_name(member, api.TABLE.members_in(owner, labels[-1]), 0.8)
        note = f"did you mean `{nearest}`?" if nearest else ""
    message = f"`ttnn.{use.name}` does not exist" + (f" ({note})" if note else "")
    fixes = partial(_fixes, use, successor.name if successor else nearest, safe=bool(successor))
    yield Fault(use.site.location, message, severity=severity, fixes=fixes)


def _is_assigned(use: NameUse, member: str) -> bool:
    """Programs add attributes of their own to tensors and devices."""
    return any(name == member for _, name in index_of_file(use.site.module.source).stores)


def _fixes(use: NameUse, name: str | None, *, safe: bool) -> Iterator[Fix]:
    if name and isinstance(node := use.site.node, ast.Attribute):
        yield Fix(f"Use `{name}`", safe, (renamed(use.site.module.source, node, name),))
    elif use.name == "MeshDevice.enable_async" and (edit := without_statement(use.site)):
        yield Fix("Delete the call", True, (edit,))
