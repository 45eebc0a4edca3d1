"""A result is unpacked into another number of variables than it has.

## What it finds
`conv2d` gives one tensor, and adds the output size and the weights only with `return_output_dim`
and `return_weights_and_bias`. `split` and `chunk` give as many parts as the per-chip size allows.
A tensor itself unpacks along its first dim.

## What the toolchain says
```text
ValueError: not enough values to unpack (expected 3, got 2)
```

## Example
```python
gate, up = ttnn.split(ttnn.ones([32, 256], device=device), 2, dim=1)
```

## Fix
Ask `conv2d` for what is unpacked. Give `split` the size of a part, or `chunk` their number.
"""

from __future__ import annotations

from collections.abc import Iterator

from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.core.wording import counted
from irlint_checks.ttnn.values.unpacking import Unpacking


@rule("ttnn/unpack-count", Unpacking)
def check(fact: Unpacking, setup: Setup) -> Iterator[Fault]:
    if fact.values != fact.targets:
        given = f"this is one tensor, whose first dim is {fact.values}"
        if fact.source:
            given = f"{fact.source} gives {counted(fact.values, 'value')}"
        message = f"{counted(fact.targets, 'value is', 'values are')} unpacked, but {given}"
        yield Fault(fact.site.location, message, guessed=fact.guessed)
