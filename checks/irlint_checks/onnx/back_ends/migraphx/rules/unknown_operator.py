"""MIGraphX has no parser for an operator.

## What it finds
An operator that is not in the release's table of parsers, such as `Mish`, `RMSNormalization`, `DFT`
or the sequence operators. Parsers go by name alone, and every node is parsed, even a constant or
unused one. Under onnxruntime's MIGraphX provider such a node falls back to the CPU instead. The
table was read in MIGraphX's source and never run, so this is always a warning.

## What the toolchain says
```text
parse_graph: Unknown operator: RMSNormalization
```

## Example
```onnx
y = Mish(x)
```

## Fix
Export at an older opset, which spells the operator out. The fix for `Mish` does that, and is safe.
"""

from collections.abc import Iterator
from functools import cache

from irlint_checks.core.data import read_rows
from irlint_checks.core.finding import Severity
from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.onnx.fixes.formulas import spelt_out
from irlint_checks.onnx.fixes.rewrite import rewriting
from irlint_checks.onnx.graph import Node

_OLDEST = "2.10"


@rule("migraphx/unknown-operator", Node, Severity.WARNING)
def check(node: Node, setup: Setup) -> Iterator[Fault]:
    first = _parsers().get(node.op.rpartition(".")[2])
    if first == _OLDEST or node.graph.is_function:
        return
    if first is None and not setup.ask(lambda r: r.stands_in and r.known != "2.9"):
        message = f"there is no parser for `{node.op}`"
    elif first and setup.before(first):
        message = f"`{node.op}`, which can be parsed from {first} on, has no parser"
    else:
        return
    yield Fault(node.location, message, fixes=rewriting(node, spelt_out))


@cache
def _parsers() -> dict[str, str]:
    return dict(read_rows("irlint_checks.onnx.back_ends.migraphx", "parsers.tsv"))
