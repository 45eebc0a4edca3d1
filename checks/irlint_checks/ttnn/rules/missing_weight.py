"""A `state_dict()` or a checkpoint has no weight of this name.

## What it finds

A subscript or `pop` with a key that is certain to be absent, in the `state_dict()` of a torch
module or of a model from `from_pretrained`, or in what `safetensors.torch.load_file` gives. Code
behind an unknown condition is left alone.

## What the toolchain says

```text
KeyError: 'out_proj.weight'
```

## Example

```python
weights = torch.nn.Linear(64, 64, bias=False).state_dict()
ttnn.from_torch(weights["bias"])
```

## Fix

Use the checkpoint's own name. Where the key is written out, the nearest in the same layer is
offered, which is unsafe. A file with tied weights holds the embedding only, and no
`lm_head.weight`.
"""

from __future__ import annotations

import ast
import json
from collections.abc import Iterator
from functools import partial

from irlint_checks.core.finding import Fix
from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.core.wording import nearest_name
from irlint_checks.evaluator.values import as_str
from irlint_checks.python.faults import fault
from irlint_checks.tensors.torch.weights import MissingWeight


@rule("ttnn/missing-weight", MissingWeight)
def check(fact: MissingWeight, setup: Setup) -> Iterator[Fault]:
    key = as_str(fact.key) or ""
    same_layer = (each for each in fact.keys if _numbers(each) == _numbers(key))
    nearest = nearest_name(key, same_layer)
    message = f"there is no weight `{key}`" + (f" (did you mean `{nearest}`?)" if nearest else "")
    yield fault(fact.site, message, [fact.key], fixes=partial(_fixes, fact, nearest))


def _numbers(key: str) -> list[str]:
    return [part for part in key.split(".") if part.isdigit()]


def _fixes(fact: MissingWeight, nearest: str | None) -> Iterator[Fix]:
    node = fact.site.node
    if nearest and isinstance(node, ast.Subscript) and isinstance(node.slice, ast.Constant):
        edit = fact.site.at(node.slice).replaced_by(json.dumps(nearest))
        yield Fix(f"Use `{nearest}`", False, (edit,))
