"""onnxruntime does not know an operator.

## What it finds
An operator that is neither in the release's list, with its own `com.microsoft` operators, nor a
function of the model: a plug-in of another back end, or a standard operator at an opset that lacks
it. If you register a library of custom operators, ignore this rule on those nodes. The domains of
onnxruntime-extensions give a warning.

## What the toolchain says
```text
Fatal error: vendor.vision:FastNMS(-1) is not a registered function/op
No Op registered for Gelu with domain_version of 17
Op registered for Upsample is deprecated in domain_version of 13
```

## Example
```onnx
<ir_version: 8, opset_import: ["" : 17, "vendor.vision" : 1]>
net (float[N,6] boxes) => (float[M,6] kept) {
  kept = vendor.vision.FastNMS(boxes)
}
```

## Fix
Export with standard operators only, at an opset that has them.
"""

from collections.abc import Iterator

from irlint_checks.core.finding import Severity
from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.core.toolchains import Release
from irlint_checks.onnx.back_ends.onnxruntime.tables import KNOWN, can_judge, opsets_of
from irlint_checks.onnx.graph import Node

_EXTENSIONS = ("ai.onnx.contrib", "com.microsoft.extensions")


@rule("onnxruntime/unknown-operator", Node)
def check(node: Node, setup: Setup) -> Iterator[Fault]:
    if node.function or not node.graph.opsets or _known(node, KNOWN[0], KNOWN[-1]):
        return

    def unknown(release: Release) -> bool:
        return can_judge(node, release) and not _known(node, release.known)

    if setup.ask(unknown):
        where = f" at opset {node.opset}" if opsets_of(node.op, KNOWN[-1]) else ""
        severity = Severity.WARNING if node.domain in _EXTENSIONS else None
        message = f"`{node.op}` is not a registered operator{where}"
        yield Fault(node.location, message, severity=severity)


def _known(node: Node, *releases: str) -> bool:
    """A domain that is not imported gets its newest opset."""
    found = [opsets_of(node.op, release) for release in releases]
    return all(opsets if node.opset is None else node.opset in opsets for opsets in found)
