"""A kernel's annotation uses a variable that is gone when the annotation is evaluated.

## What it finds
With `from __future__ import annotations`, TileLang evaluates annotations later, with the module's
names and those that the kernel's body captured. A variable of the factory that stands only in an
annotation is neither.

## What the toolchain says
```text
NameError: name 'rows' is not defined
```

## Example
```python
from __future__ import annotations

def make(rows):
    @T.prim_func
    def main(X: T.Tensor((rows, 128), "float32")):
        with T.Kernel(4): ...
```

## Fix
Remove the `__future__` import, or use the variable in the body. The fix adds `_ = rows` to the
body, which is safe.
"""

import ast
from collections.abc import Iterator
from functools import partial

from irlint_checks.core.finding import Fix
from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.python.edits import line_before
from irlint_checks.python.faults import fault
from irlint_checks.tilelang.tracing.misuses import AnnotationName


@rule("tilelang/annotation-name", AnnotationName)
def check(misuse: AnnotationName, setup: Setup) -> Iterator[Fault]:
    name = misuse.site.text
    message = (
        f"`{name}` is undefined when this postponed annotation is evaluated, as the body does not "
        "use it"
    )
    yield fault(misuse.site, message, fixes=partial(_mentioning, misuse, name))


def _mentioning(misuse: AnnotationName, name: str) -> Iterator[Fix]:
    node = misuse.function.node
    if isinstance(node, ast.FunctionDef):
        first = node.body[min(ast.get_docstring(node) is not None, len(node.body) - 1)]
        edit = line_before(misuse.site.at(first), f"_ = {name}")
        yield Fix(f"Use `{name}` in the body", True, (edit,))
