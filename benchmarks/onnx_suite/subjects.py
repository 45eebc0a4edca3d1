"""The models on which back ends are compared, as an export would give them."""

import re
from collections import Counter

import numpy
import onnx
from onnx import numpy_helper
from onnx_corpus import corpus

PER_OPERATOR = 2
LEFT_OUT = re.compile("expanded|training|FLOAT8|e4m3|e5m2|STRING|BFLOAT|strnorm|sequence|optional")
WEIGHTS = ("w", "W", "R", "B", "P", "b", "slope", "weight")
LENGTH = 16
"""Of each dynamic dimension but the first, which is 1."""


def operator_tests(folder, skip=0):
    """Single nodes on tensors. Shapes, scalars and weights after the first input are constants."""
    taken = Counter()
    for path in corpus():
        model = onnx.load(path) if path.parts[-3] == "node" else None
        if not model or LEFT_OUT.search(path.parent.name) or len(model.graph.node) != 1:
            continue
        graph, op = model.graph, model.graph.node[0].op_type
        kinds = [each.type.tensor_type.elem_type for each in (*graph.input, *graph.output)]
        is_plain = all(0 < kind < 16 and kind != onnx.TensorProto.STRING for kind in kinds)
        if not (is_plain and graph.input) or graph.node[0].domain:
            continue
        taken[op] += 1
        if not skip < taken[op] <= skip + PER_OPERATOR:
            continue
        inputs = {}
        for index, value in enumerate(list(graph.input)):
            tensor = onnx.load_tensor(path.parent / f"test_data_set_0/input_{index}.pb")
            numbers = numpy_helper.to_array(tensor)
            if index and (numbers.dtype == "int64" or numbers.ndim < 2 or value.name in WEIGHTS):
                graph.initializer.append(numpy_helper.from_array(numbers, value.name))
                graph.input.remove(value)
            else:
                inputs[value.name] = numbers
        model.ir_version = max(model.ir_version, 4)
        yield _saved(model, inputs, folder / f"{path.parent.name}.onnx")


def real_models(source, folder, *, fixed):
    """With `fixed`, each dynamic input has a size, as the compilers for chips need."""
    for path in sorted(source.glob("*.onnx")):
        model, inputs = onnx.load(path), {}
        for value in model.graph.input:
            kind = value.type.tensor_type
            sizes = [dim.dim_value or LENGTH for dim in kind.shape.dim]
            sizes[:1] = [kind.shape.dim[0].dim_value or 1]
            inputs[value.name] = numpy.ones(
                sizes, onnx.helper.tensor_dtype_to_np_dtype(kind.elem_type)
            )
            for dim, size in zip(kind.shape.dim, sizes, strict=True) if fixed else ():
                dim.dim_value = size
        yield _saved(model, inputs, folder / f"{path.stem}{'_fixed' * fixed}.onnx")


def _saved(model, inputs, path):
    onnx.save(model, path)
    numpy.savez(f"{path}.npz", **inputs)
    return path
