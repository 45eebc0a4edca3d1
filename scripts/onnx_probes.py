"""Reads the files of small models that back ends are tried on."""

import re
from pathlib import Path

import numpy
import onnx


def probes(file):
    """Each probe's model, and whether to simulate it, by name."""
    found = {}
    for line in Path(__file__).with_name(file).read_text().splitlines():
        if line and not line.startswith("#"):
            name, _, text = line.partition(": ")
            found[name.rstrip("!")] = model(text or f"y = {name.rstrip('!')}(x)"), name[-1] == "!"
    return found


def model(text):
    opset, text = re.fullmatch(r"\s*(?:@(\d+))?(.*)", text).groups()
    inputs, constants, nodes = ["", "", *map(str.strip, text.split("|"))][-3:]
    inputs = inputs or ", ".join(
        f"float[1,4,8,8] {n}" for n in "xz" if re.search(rf"\b{n}\b", nodes)
    )

    def weights(match):
        count = numpy.prod([int(size) for size in match[2].split(",")])
        is_float = match[1].startswith("float")
        numbers = (f"{0.1 + i % 7 / 10:.1f}" if is_float else str(i % 7) for i in range(count))
        return f"{match[1]}{{{', '.join(numbers)}}}"

    constants = re.sub(r"(\w+\[([\d,]+)\] \w+ = )\*", weights, constants)
    inputs, _, output = inputs.partition("=>")
    own = ', "com.microsoft" : 1' * ("com.microsoft" in nodes)
    ir_version = 10 if int(opset or 0) > 21 else 8
    header = f'<ir_version: {ir_version}, opset_import: ["" : {opset or 13}{own}]>'
    text = (
        f"{header} probe ({inputs}) => ({output} y) <{constants}> {{ {nodes.replace(';', ' ')} }}"
    )
    typed = onnx.shape_inference.infer_shapes(onnx.parser.parse_model(text), strict_mode=not output)
    del typed.graph.value_info[:]
    return typed


def feed(proto):
    """Positive numbers that BF16 holds exactly. As integers, they are 1 or 2."""
    random = numpy.random.default_rng(0)
    found = {}
    for value in proto.graph.input:
        kind = value.type.tensor_type
        dtype = onnx.helper.tensor_dtype_to_np_dtype(kind.elem_type)
        shape = [dim.dim_value or 2 for dim in kind.shape.dim]
        numbers = random.integers(3 if dtype.kind == "f" else 8, 24, shape) / 8
        found[value.name] = numpy.asarray(numbers).astype(dtype)
    return found
