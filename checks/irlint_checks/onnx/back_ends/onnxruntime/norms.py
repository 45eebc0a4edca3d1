"""The graphs that `SimplifiedLayerNormFusion` takes, as found by varying small ones."""

from __future__ import annotations

from irlint_checks.onnx.graph import Node, Value

_CHAIN = ("ReduceMean", "Add", "Sqrt", "Div", "Mul")
_MAX_MERGED = 8
"""Equal constants of up to this many elements become one."""


def fused_as_rms_norm(power: Node) -> bool:
    chain = [power]
    for op in _CHAIN:
        reader = _only_reader(chain[-1])
        if reader is None or reader.op != op:
            return False
        chain.append(reader)
    _, mean, _, _, divide, scale = chain
    if divide.input(0) is not power.input(0) or not _over_last_axis(mean):
        return False
    if not any(value.shape is not None and len(value.shape) == 1 for value in scale.operands):
        return False
    # From opset 17, a whole layer norm is fused earlier, before any cast is put in.
    shift = _only_reader(scale)
    whole = _is_centred(power) and shift is not None and shift.op == "Add"
    exponent = power.input(1)
    return not whole or ((power.opset or 0) < 17 and bool(exponent and exponent.tensor))


def is_cast(exponent: Value) -> bool:
    """A float16 constant with one reader is widened in place. Any other value gets a `Cast`."""
    readers: dict[object, int] = {}
    for value in exponent.graph.values.values():
        if _is_half_constant(value):
            readers[_identity(value)] = readers.get(_identity(value), 0) + len(value.readers)
    # Widening some other constant is what starts the second round, in which the norm is fused.
    return readers.get(_identity(exponent)) != 1 and 1 in readers.values()


def _is_half_constant(value: Value) -> bool:
    return (
        bool(value.tensor) and value.type.element == "float16" and value not in value.graph.inputs
    )


def _identity(value: Value) -> object:
    numbers = value.numbers
    return (value.shape, *numbers) if numbers and len(numbers) <= _MAX_MERGED else value


def _only_reader(node: Node) -> Node | None:
    result = node.result
    if result is None or len(result.readers) != 1 or result in node.graph.outputs:
        return None
    reader = result.readers[0]
    unchanged = [value and value.type for value in reader.outputs] == [result.type]
    if reader.op == "Cast" and unchanged and reader.index > node.index:
        return _only_reader(reader)  # such a cast is dropped first
    return reader if reader.graph is node.graph else None


def _over_last_axis(mean: Node) -> bool:
    operand, shape = mean.input(1), mean.input_type(0).shape
    axes = operand.numbers if operand else mean.integers("axes")
    return list(axes or ()) in ([-1], [len(shape) - 1] if shape else [-1])


def _is_centred(power: Node) -> bool:
    centre = power.source(0, "Sub")
    mean = centre and centre.source(1, "ReduceMean")
    return bool(centre and mean and mean.input(0) is centre.input(0))
