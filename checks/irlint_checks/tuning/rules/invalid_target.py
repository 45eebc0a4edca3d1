"""A record's target is one that the release cannot build.

## What it finds
The target must be `null` or an object with a known `kind`, whose options that kind has in this
release, with values of the right type. So must its `host`. `link-params`, `system-lib`, `runtime`,
`executor`, `unpacked-api` and `interface-api` left in TVM 0.10. Keys that start with `feature.`
load from 0.24. An unknown `mcpu` or `arch` does no harm.

## What the toolchain says
```text
ValueError: Unknown config option 'link-params'. Known options: 'kind', 'keys', 'tag'
ValueError: Target kind "gpu" is not defined
TypeError: Option 'max_num_threads': expected type 'int' but got 'ffi.String'
```

## Example
```json
{"kind":"llvm","keys":["cpu"],"link-params":false}
```

## Fix
Remove the option. This is safe for one that another release has, since queries do not look at a
record's target.
"""

from collections.abc import Iterator
from functools import partial
from typing import Any

from irlint_checks.core.finding import Fix
from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.tuning import tables
from irlint_checks.tuning.lines import (
    code,
    offering,
    quoted,
)
from irlint_checks.tuning.records import TARGET, Record
from irlint_checks.tuning.steps import (
    Keys,
)
from irlint_checks.tuning.targets import RETIRED, option_types, unknown_options
from irlint_grammars.edits import TextEdit

_TYPES: dict[str, tuple[type | tuple[type, ...], str]] = {
    "": (object, "anything"),
    "int": (int, "an integer"),
    "bool": (int, "`true` or `false`"),
    "str": (str, "a string"),
    "list": (list, "a list"),
    "target": ((dict, str), "a target"),
}


@rule("tuning/invalid-target", Record)
def check(record: Record, setup: Setup) -> Iterator[Fault]:
    if isinstance(record.config, dict):
        yield from _faults(record, TARGET, record.config, setup)
    elif record.config is not None:
        message = f"a target must be an object with a `kind`, not {quoted(record.config)}"
        yield Fault(record.at(*TARGET), message)


def _faults(record: Record, keys: Keys, config: dict[str, Any], setup: Setup) -> Iterator[Fault]:
    kind = config.get("kind")
    if "kind" not in config:
        if not (config.get("tag") and setup.since("0.24")):
            yield Fault(record.at(*keys), "the target has no `kind`")
        return
    if not isinstance(kind, str) or kind not in tables.names("targets"):
        yield Fault(record.at(*keys, "kind"), f"{quoted(kind)} is not a kind of target")
        return
    unknown = setup.ask(partial(unknown_options, kind, tuple(config)))
    if unknown is None:
        yield Fault(record.at(*keys, "kind"), f"there is no kind of target {code(kind)}")
        return
    for name in unknown:
        location = record.between(*record.line.offsets(*keys, name, with_key=True))
        safe = name in RETIRED or name in option_types(kind) or name.startswith("feature.")
        fix = Fix(f"Remove {code(name)}", safe, (_removal(record, keys, config, name),))
        yield Fault(location, f"a `{kind}` target has no option {code(name)}", fixes=offering(fix))
    for name, value in config.items():
        accepted, wanted = _TYPES[option_types(kind).get(name, "")]
        if name in unknown or isinstance(value, accepted) or (name, value) == ("host", None):
            continue
        if value is not None or setup.before("0.21") or setup.since("0.24"):
            yield Fault(
                record.at(*keys, name), f"{code(name)} must be {wanted}, not {quoted(value)}"
            )
    if isinstance(config.get("host"), dict):
        yield from _faults(record, (*keys, "host"), config["host"], setup)


def _removal(record: Record, keys: Keys, config: dict[str, Any], name: str) -> TextEdit:
    """Takes a member away with the comma on one side of it."""
    offsets = sorted(record.line.offsets(*keys, member, with_key=True) for member in config)
    place = offsets.index(record.line.offsets(*keys, name, with_key=True))
    if place:
        return record.edit(offsets[place - 1][1], offsets[place][1], "")
    return record.edit(offsets[0][0], offsets[1][0], "")
