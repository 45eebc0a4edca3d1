"""A `T.match_buffer` that does not fit the region that it matches.

## What it finds
The dtype must be the same, and each extent must equal the region's. Leading dimensions of the
region may be left out if their extent is 1.

In a low-level kernel, the same for the two sides of `Tx.copy`. Extents of 1 do not count there.

## What the toolchain says
```text
MatchBuffer data type mismatch
The dimension mismatched between source region and target buffer shape
```

## Example
```python
tile = T.match_buffer(a[0:16, 0:16], (16, 8), "float32")
```

## Fix
Give the region's shape and dtype. With no dtype, `T.match_buffer` means float32.
"""

from collections.abc import Iterator, Sequence

from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.core.wording import by
from irlint_checks.evaluator.values import Value, as_int
from irlint_checks.python.faults import fault
from irlint_checks.tvmscript.primfunc.buffers import shown
from irlint_checks.tvmscript.primfunc.declarations import Match


@rule("tvmscript/region-mismatch", Match)
def check(match: Match, setup: Setup) -> Iterator[Fault]:
    buffer, source = match.buffer, match.source
    if buffer.dtype and source.dtype and buffer.dtype != source.dtype:
        yield fault(
            buffer.site, f"this buffer is {buffer.dtype}, but {source.label} is {source.dtype}"
        )
    elif buffer.shape is not None and _differs(buffer.shape, match.extents):
        region = by("?" if extent is None else extent for extent in match.extents)
        message = f"this buffer is {by(map(shown, buffer.shape))}, but the region is {region}"
        yield fault(buffer.site, message, buffer.shape)


def _differs(shape: Sequence[Value], extents: Sequence[int | None]) -> bool:
    if len(shape) > len(extents):
        return True
    wanted = [1] * (len(extents) - len(shape)) + [as_int(extent) for extent in shape]
    return any(
        None not in pair and pair[0] != pair[1] for pair in zip(wanted, extents, strict=True)
    )
