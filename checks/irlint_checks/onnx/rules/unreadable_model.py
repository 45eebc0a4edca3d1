"""The file cannot be read as a model.

## What it finds
A model that is empty, cut short or corrupt, a syntax error in one of the text forms, and a file
that is something else under a model's name: a Git LFS pointer, a web page from a failed download, a
PyTorch checkpoint, or one form of ONNX under the suffix of another.

## What the toolchain says
```text
google.protobuf.message.DecodeError: Error parsing message with type 'onnx.ModelProto'
INVALID_PROTOBUF : Load model from model.onnx failed:Protobuf parsing failed.
[ParseError at position (line: 3 column: 14)] Expected character ) not found.
```

## Example
```onnx
<ir_version: 8, opset_import: ["" : 17]>
net (float[4] x) => (float[4] y) {
  y = Relu(x
}
```

## Fix
Fetch or export the model again, or correct the syntax. The parser stops at its first error, and
nothing else is checked until the file can be read.
"""

from collections.abc import Iterator

from irlint_checks.core.rule import Fault, Setup, rule
from irlint_checks.onnx.graph import Unreadable


@rule("onnx/unreadable-model", Unreadable)
def check(file: Unreadable, setup: Setup) -> Iterator[Fault]:
    yield Fault(file.location, file.cause)
