"""Seeded edits of ONNX's one-node operator tests. Some break the model, and some do not."""

import random
import warnings
from typing import NamedTuple

import numpy
import onnx
from onnx import AttributeProto, defs, helper, numpy_helper
from onnx.backend.test.case.node import collect_testcases

MAX_ELEMENTS = 4096
OPSETS = range(7, 29)
_TYPES = ("float16", "float32", "float64", "int8", "uint8", "int32", "int64", "bool")


class Mutant(NamedTuple):
    model: onnx.ModelProto
    feed: dict[str, numpy.ndarray]


class _Case:
    """A node and its operands, open to edits."""

    def __init__(self, model, operands):
        self.node = onnx.NodeProto.FromString(model.graph.node[0].SerializeToString())
        self.opset = min(model.opset_import[0].version, OPSETS[-1])
        self.operands = dict(operands)


def mutants(count, seed):
    """Each operator gets the same share, however many tests it has."""
    by_operator = {}
    for model, operands in _tests():
        by_operator.setdefault(model.graph.node[0].op_type, []).append((model, operands))
    groups = list(by_operator.values())
    for number in range(count):
        rng = random.Random(f"{seed}:{number}")
        case = _Case(*rng.choice(groups[number % len(groups)]))
        if rng.random() < 0.8 and not case.node.domain:
            case.opset = rng.choice([n for n in OPSETS if defs.has(case.node.op_type, n)])
        for edit in rng.choices(_EDITS, k=rng.choice((1, 1, 2))):
            edit(case, rng)
        yield _model(case, rng)


def _tests():
    with warnings.catch_warnings(action="ignore"):  # NumPy's, about the expected results
        tests = collect_testcases(None)
    for test in sorted(tests, key=lambda test: test.name):
        graph, (values, _) = test.model.graph, test.data_sets[0]
        if len(graph.node) != 1 or not values or not all(map(_is_plain, values)):
            continue
        node = graph.node[0]
        if node.domain in ("", "ai.onnx.ml") and defs.has(node.op_type, OPSETS[-1], node.domain):
            names = (value.name for value in graph.input)
            yield test.model, dict(zip(names, map(_array, values), strict=True))


def _array(value):
    is_proto = isinstance(value, onnx.TensorProto)
    return numpy_helper.to_array(value) if is_proto else numpy.asarray(value)


def _is_plain(value):
    if not isinstance(value, onnx.TensorProto | numpy.ndarray | numpy.generic):
        return False
    x = _array(value)
    return x.dtype.isbuiltin == 1 and x.dtype.kind in "biuf" and x.size <= MAX_ELEMENTS


def _model(case, rng):
    """Sizes and axes are mostly constants, as exporters write them. No output has a type."""
    inputs, constants, feed = [], [], {}
    for position, (name, x) in enumerate(case.operands.items()):
        if name not in case.node.input:
            continue
        if rng.random() < (0.85 if position and x.size <= 8 else 0.1):
            constants.append(numpy_helper.from_array(x, name))
            continue
        shape = [f"{name}{i}" if rng.random() < 0.05 else n for i, n in enumerate(x.shape)]
        element = helper.np_dtype_to_tensor_dtype(x.dtype)
        inputs.append(helper.make_tensor_value_info(name, element, shape))
        feed[name] = x
    outputs = [helper.make_empty_tensor_value_info(name) for name in case.node.output if name]
    graph = helper.make_graph([case.node], "mutant", inputs, outputs, constants)
    opsets = [helper.make_opsetid(*pair) for pair in {"": 17, case.node.domain: case.opset}.items()]
    return Mutant(helper.make_model(graph, opset_imports=opsets, ir_version=8), feed)


def _reshaped(x, rng):
    shape, axis = list(x.shape), rng.randint(0, x.ndim)
    size = shape[axis] if axis < x.ndim else 1
    return rng.choice(
        (
            [1, *shape],
            [*shape, 1],
            [*shape[:axis], rng.choice((1, 2)), *shape[axis:]],
            [*shape[:axis], *shape[axis + 1 :]],
            [x.size],
            [],
            *([*shape[:axis], n, *shape[axis + 1 :]] for n in (0, 1, size + 1, size * 2)),
            [*shape[:axis], max(size - 1, 0), *shape[axis + 1 :]],
        )
    )


def _reshape_one(case, rng):
    name = rng.choice(list(case.operands))
    case.operands[name] = numpy.resize(case.operands[name], _reshaped(case.operands[name], rng))


def _reshape_alike(case, rng):
    """All operands of one shape, such as a scale and its bias."""
    chosen = rng.choice(list(case.operands.values()))
    shape = _reshaped(chosen, rng)
    for name, x in case.operands.items():
        if x.shape == chosen.shape:
            case.operands[name] = numpy.resize(x, shape)


def _another(number, rng):
    return rng.choice((0, 1, 2, -1, -2, number + 1, number - 1, -number, number * 2, 7))


def _change_element(case, rng):
    name = rng.choice(list(case.operands)[1:] or list(case.operands))
    x = case.operands[name] = case.operands[name].copy()
    if x.size and x.dtype.kind in "if":
        at = rng.randrange(x.size)
        x.flat[at] = numpy.clip(_another(x.flat[at].item(), rng), -100, 100)


def _change_type(case, rng):
    old, new = rng.choice(list(case.operands.values())).dtype, rng.choice(_TYPES)
    for name, x in case.operands.items():
        if x.dtype == old and rng.random() < 0.8:
            with numpy.errstate(all="ignore"):
                case.operands[name] = x.astype(new)


def _change_attribute(case, rng):
    if not case.node.attribute:
        return
    attribute = rng.choice(case.node.attribute)
    numbers = attribute.ints
    if rng.random() < 0.2:
        case.node.attribute.remove(attribute)
    elif attribute.type == AttributeProto.INT:
        attribute.i = _another(attribute.i, rng)
    elif attribute.type == AttributeProto.STRING:
        attribute.s = rng.choice((attribute.s.swapcase(), b"", b"other"))
    elif numbers and rng.random() < 0.6:
        at = rng.randrange(len(numbers))
        numbers[at] = _another(numbers[at], rng)
    elif numbers:
        numbers[:] = rng.choice((numbers[1:], [*numbers, numbers[0]], []))


def _add_attribute(case, rng):
    schema = defs.get_schema(case.node.op_type, case.opset, case.node.domain)
    absent = sorted(set(schema.attributes) - {each.name for each in case.node.attribute})
    if not absent:
        return
    name = rng.choice(absent)
    kind = int(schema.attributes[name].type)
    if kind == AttributeProto.INT:
        case.node.attribute.append(helper.make_attribute(name, _another(1, rng)))
    elif kind == AttributeProto.INTS:
        numbers = [rng.choice((0, 1, 1, 2, -1)) for _ in range(rng.choice((1, 2, 2, 4)))]
        case.node.attribute.append(helper.make_attribute(name, numbers))
    elif name == "auto_pad":
        case.node.attribute.append(helper.make_attribute(name, rng.choice(("VALID", "SAME_UPPER"))))


def _drop_name(case, rng):
    names = rng.choice((case.node.input, case.node.output))
    if len(names) > 1 and rng.random() < 0.5:
        del names[-1]
    elif len(names) > 1:
        names[rng.randrange(1, len(names))] = ""


_EDITS = (
    *(_reshape_one, _reshape_one, _reshape_one, _reshape_alike, _reshape_alike),
    *(_change_element, _change_element, _change_type),
    *(_change_attribute, _change_attribute, _add_attribute, _add_attribute, _drop_name),
)
