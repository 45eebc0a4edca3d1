"""TensorRT's parser has no importer for an operator.

## What it finds
An operator that the parser's source lacks or refuses outright, such as those of dynamically
quantised models, `STFT` and onnxruntime's own. **The parser was read, and never run.** A plug-in of
the operator's name may supply it, so this is a warning. Releases after 10.1 were not read, and get
no finding.

## What the toolchain says
```text
No importer registered for op: DynamicQuantizeLinear. Attempting to import as plugin.
Plugin not found, are the plugin name, version, and namespace correct?
```

## Example
```onnx
y, scale, zero = DynamicQuantizeLinear(x)
```

## Fix
Give TensorRT the float model, or one with symmetric `QuantizeLinear` and `DequantizeLinear` pairs.
"""

from collections.abc import Iterator

from irlint_checks.core.finding import Severity
from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.onnx.back_ends.probed import Names
from irlint_checks.onnx.fixes.formulas import spelt_out
from irlint_checks.onnx.fixes.rewrite import rewriting
from irlint_checks.onnx.graph import Node

_IMPORTERS = Names("irlint_checks.onnx.back_ends.tensorrt")


@rule("tensorrt/unknown-operator", Node, Severity.WARNING)
def check(node: Node, setup: Setup) -> Iterator[Fault]:
    if not node.function and _IMPORTERS.missing(node.op.rpartition(".")[2], setup) is not None:
        message = f"there is no importer for `{node.op}`"
        yield Fault(node.location, message, fixes=rewriting(node, spelt_out))
