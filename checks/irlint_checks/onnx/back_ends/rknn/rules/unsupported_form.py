"""RKNN cannot build an operator, or this form of it.

## What it finds
What stopped or crashed the toolkit when it was tried on a small model: operators whose result has a
size that depends on the data (`NonZero`, `DynamicQuantizeLinear`), computed shapes and weights,
random numbers, a uint8 input, cubic `Resize`, and more. The models were built for rk3588 without
quantisation, so other chips give warnings. A node with constant operands is folded first.

## What the toolchain says
```text
The DynamicQuantizeLinear will cause the graph to be a dynamic graph
Segmentation fault
```

## Example
```onnx
y = Resize<mode = "cubic">(x, "", scales)
```

## Fix
Give RKNN the float model, and let it quantise. Move post-processing such as `NonMaxSuppression` to
the host.
"""

from collections.abc import Iterator

from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.onnx.back_ends.probed import Form
from irlint_checks.onnx.back_ends.rknn.tables import FORMS
from irlint_checks.onnx.fixes.formulas import spelt_out
from irlint_checks.onnx.fixes.rewrite import rewriting
from irlint_checks.onnx.graph import Node


@rule("rknn/unsupported-form", Node)
def check(node: Node, setup: Setup) -> Iterator[Fault]:
    if not node.computed or node.graph.is_function:
        return

    def applies(form: Form) -> bool:
        """Inside the graph, the toolkit chooses the types itself."""
        is_about_type = any(trait.startswith("type=") for trait in form)
        return not is_about_type or any(each in node.model.main.inputs for each in node.operands)

    if any(applies(form) for form, _ in FORMS.refusing(node)):
        sure, fixes = node.certain and setup.target.name == "rk3588", rewriting(node, spelt_out)
        yield from FORMS.faults(
            node, setup, "cannot be built", sure=sure, fixes=fixes, only=applies
        )
