"""MIGraphX has a parser for an operator, but not for this form of it.

## What it finds
`Resize` in `cubic` mode before 2.16, and with `tf_crop_and_resize` in every release. This was read
in the source and never run, so it is a warning.

## What the toolchain says
```text
PARSE_RESIZE: only nearest and linear modes are supported!
PARSE_RESIZE: "tf_crop_and_resize" mode is not supported!
```

## Example
```onnx
y = Resize<mode = "cubic">(x, "", scales)
```

## Fix
Resize in `linear` mode, or on the host.
"""

from collections.abc import Iterator

from irlint_checks.core.finding import Severity
from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.onnx.graph import Node


@rule("migraphx/unsupported-form", Node, Severity.WARNING)
def check(node: Node, setup: Setup) -> Iterator[Fault]:
    if node.op != "Resize":
        return
    if node.text("mode") == "cubic" and setup.before("2.16"):
        yield Fault(node.location, "`Resize` in `cubic` mode cannot be parsed")
    elif node.text("coordinate_transformation_mode") == "tf_crop_and_resize":
        yield Fault(node.location, "`Resize` with `tf_crop_and_resize` cannot be parsed")
