"""TVM has a converter for an operator, but fails on this form of it.

## What it finds
A type, rank, opset, attribute or computed operand on which `from_onnx`, or the build for a CPU,
stopped when it was tried on a small model. The message is often a bare `KeyError`. `Attention` of
opset 23 fails this way, because the importer takes it for onnxruntime's operator of that name. A
node with constant operands is left alone, since the importer works many of those out itself.

## What the toolchain says
```text
KeyError: 'num_heads'
'Var' object has no attribute 'value'
```

## Example
```onnx
<ir_version: 10, opset_import: ["" : 23]>
net (float[1,2,4,8] q) => (float[1,2,4,8] y) {
  y = Attention(q, q, q)
}
```

## Fix
Export at opset 20 or lower, and simplify the model first so that shapes and axes are constants.
"""

from collections.abc import Iterator

from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.onnx.back_ends.probed import Form
from irlint_checks.onnx.back_ends.tvm.tables import FORMS
from irlint_checks.onnx.fixes.formulas import spelt_out
from irlint_checks.onnx.fixes.rewrite import rewriting
from irlint_checks.onnx.graph import Node

_EVEN_IF_CONSTANT = {"type=int4", "type=uint4"}


@rule("tvm/unsupported-form", Node)
def check(node: Node, setup: Setup) -> Iterator[Fault]:
    if not node.live or node.graph.is_function:
        return

    def applies(form: Form) -> bool:
        return node.computed or not _EVEN_IF_CONSTANT.isdisjoint(form)

    fixes = rewriting(node, spelt_out)
    yield from FORMS.faults(
        node, setup, "cannot be imported", sure=node.certain, fixes=fixes, only=applies
    )
