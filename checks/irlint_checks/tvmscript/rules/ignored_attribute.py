"""A function attribute that this release does not read as it is meant.

## What it finds
In 0.24 the keys `tir.noalias`, `tir.is_scheduled`, `tir.is_host_func`, `tir.is_entry_func` and
`tir.is_global_func` took the prefix `tirx.`. TVM accepts any key, so the other spelling is ignored
without a word. That is a warning, except for `noalias`, which only costs speed.

From 0.25 `tirx.noalias` must also be a plain `True`. With the `T.bool(True)` of older dumps the
build fails, which is an error.

## What the toolchain says
```text
Cannot convert from type `ir.IntImm` to `int`
```

## Example
```python
T.func_attr({"tir.is_scheduled": True})  # a later pass schedules the function again
```

## Fix
Use the release's prefix. The fix is unsafe, since the attribute then takes effect.
"""

from collections.abc import Iterator

from irlint_checks.core.finding import Fix, Severity
from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.python.faults import fault
from irlint_checks.tvmscript import renames
from irlint_checks.tvmscript.edits import changed_to, offer
from irlint_checks.tvmscript.primfunc.declarations import Attribute
from irlint_checks.tvmscript.primfunc.expressions import Typed
from irlint_grammars.edits import TextEdit


@rule("tvmscript/ignored-attribute", Attribute, Severity.WARNING)
def check(attribute: Attribute, setup: Setup) -> Iterator[Fault]:
    key = attribute.key
    prefix, _, name = key.value.partition(".")
    if prefix not in ("tir", "tirx") or name not in renames.ATTRIBUTES or key.site is None:
        return
    if prefix != (read := "tirx" if setup.since("0.24") else "tir"):
        yield fault(
            key.site,
            f"`{key.value}` is ignored: the key is `{read}.{name}`",
            severity=Severity.INFO if name == "noalias" else None,
            fixes=lambda: _renamed(attribute, f"{read}.{name}"),
        )
    elif name == "noalias" and isinstance(attribute.value, Typed) and setup.since("0.25"):
        fixes = offer("Write a plain bool", lambda: _plain(attribute), suits=attribute.site)
        message = f"`{key.value}` must be a Python bool, not TVM's,"
        yield fault(key.site, message, severity=Severity.ERROR, fixes=fixes)


def _renamed(attribute: Attribute, key: str) -> Iterator[Fix]:
    for fix in changed_to(attribute.key, key):
        yield fix._replace(edits=(*fix.edits, *_plain(attribute)))


def _plain(attribute: Attribute) -> Iterator[TextEdit]:
    """`True` for a `T.bool(True)` that stands beside the key."""
    site, key = attribute.site, attribute.key.site
    for given in getattr(site.node, "args", ()) if isinstance(attribute.value, Typed) else ():
        for written, value in zip(
            getattr(given, "keys", ()), getattr(given, "values", ()), strict=True
        ):
            if key and written is key.node:
                yield site.at(value).replaced_by(str(attribute.value.truth()))
