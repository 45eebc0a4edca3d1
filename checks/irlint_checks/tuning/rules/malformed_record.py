"""A line of the record file does not have the shape of a record.

## What it finds
A record is `[workload_index, [[instructions, decisions], run_secs, target, args_info]]`. An
instruction is `[name, inputs, attributes, outputs]` and a decision is `[instruction_index, value]`.
`run_secs` is `null` or a list of numbers. `args_info` is `null` or a list of `["TENSOR", dtype,
shape]`; TVM does not compare it with the workload.

## What the toolchain says
```text
Check failed: (json_array && json_array->size() == 4) is false
Each entry of a json instruction should be a tuple [inst_name, inputs, attrs, outputs]
Expect an array of float or int
ValueError: Unable to parse the JSON object
```

## Example
```json
[0,[[[],[]],2.5e-05,null,[["tensor","fp16",[128]]]]]
```

## Fix
Restore the shape. Putting a lone time in a list, correcting the tag and renaming a type are safe.
"""

from collections.abc import Iterator

from irlint_checks.core.finding import Fix
from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.tensors.dtypes import FIRST_WITH_NEW_NAMES, current_name, may_be_dtype
from irlint_checks.tuning.lines import (
    code,
    offering,
    quoted,
)
from irlint_checks.tuning.operands import fits
from irlint_checks.tuning.records import ARGUMENTS, RUN_SECS, Record
from irlint_checks.tuning.steps import (
    Keys,
)


@rule("tuning/malformed-record", Record)
def check(record: Record, setup: Setup) -> Iterator[Fault]:
    for keys, expected in record.flaws:
        yield Fault(record.at(*keys), f"TVM expects {expected}")
    yield from _times(record)
    if isinstance(record.arguments, list):
        for position, argument in enumerate(record.arguments):
            yield from _argument(record, (*ARGUMENTS, position), argument, setup)
    elif record.arguments is not None:
        yield Fault(record.at(*ARGUMENTS), "`args_info` must be a list or `null`")


def _times(record: Record) -> Iterator[Fault]:
    times = record.run_secs
    if isinstance(times, list):
        for position, time in enumerate(times):
            if not isinstance(time, (int, float)):
                message = f"a time must be a number, not {quoted(time)}"
                yield Fault(record.at(*RUN_SECS, position), message)
    elif times is not None:
        fix = Fix("Put the time in a list", True, (record.set(RUN_SECS, [times]),))
        message = f"`run_secs` must be a list of times or `null`, not {quoted(times)}"
        yield Fault(record.at(*RUN_SECS), message, fixes=offering(fix))


def _argument(record: Record, keys: Keys, argument: object, setup: Setup) -> Iterator[Fault]:
    match argument:
        case ["TENSOR", str(dtype), shape]:
            if not may_be_dtype(dtype):
                yield Fault(record.at(*keys, 1), f"{code(dtype)} is not a data type of TVM")
            elif (name := current_name(dtype)) != dtype and setup.since(FIRST_WITH_NEW_NAMES):
                fix = Fix(f"Use {code(name)}", True, (record.set((*keys, 1), name),))
                message = f"{code(dtype)} is called {code(name)}"
                yield Fault(record.at(*keys, 1), message, fixes=offering(fix))
            if not fits(shape, "list[int]"):
                yield Fault(record.at(*keys, 2), "a shape must be a list of integers")
        case [str(tag), str(), _]:
            fix = Fix("Use `TENSOR`", True, (record.set((*keys, 0), "TENSOR"),))
            message = f"an argument's tag must be `TENSOR`, not {code(tag)}"
            yield Fault(record.at(*keys, 0), message, fixes=offering(fix))
        case _:
            yield Fault(record.at(*keys), 'TVM expects an argument, `["TENSOR", dtype, shape]`')
