"""Changes one thing at a time in an operator's small model."""

import copy
import os
import warnings

import numpy
import onnx
from onnx import TensorProto, helper, numpy_helper
from onnx.reference import ReferenceEvaluator
from onnx_probes import feed

from irlint_checks.onnx.graph.attributes import CHOICES

TYPES = ("float16", "double", "int32", "int64", "int8", "uint8", "bool")
SHAPES = ((), (8,), (4, 8), (4, 8, 8), (1, 2, 4, 8, 8))
USUAL_SHAPE = [1, 4, 8, 8]
NO_SWITCHES = ("axis", "batch_axis", "time_axis", "sample_size", "sampling_ratio")
OPTIONAL = onnx.defs.OpSchema.FormalParameterOption.Optional


def variations(base, op, first=None):
    """Each valid one as its trait, its model and its inputs. With `first`, each has that too."""
    is_run, changes = _runs(base, feed(base)), dict(_changes(base, op))
    for trait, change in changes.items():
        model, inputs = copy.deepcopy(base), {}
        node = next(each for each in model.graph.node if each.op_type == op)
        try:
            for step in (change, changes[first]) if first else (change,):
                inputs |= step(model, node) or {}
            model = _typed(model, base)
            onnx.checker.check_model(model, full_check=True)
        except (
            onnx.checker.ValidationError,
            onnx.shape_inference.InferenceError,
            LookupError,
            StopIteration,
            ValueError,
        ):
            continue
        inputs = feed(model) | inputs
        if not is_run or _runs(model, inputs):
            yield trait, model, inputs


def agreed_results(model, inputs):
    """None unless two implementations give the same, which also leaves out what is random."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    onnxruntime.set_default_logger_severity(4)
    try:
        with warnings.catch_warnings(action="ignore"):
            first = ReferenceEvaluator(model).run(None, inputs)
        second = onnxruntime.InferenceSession(model.SerializeToString()).run(None, inputs)
        pairs = zip(first, second, strict=True)
        same = all(a.shape == b.shape and numpy.allclose(a, b, 0.005, 0.002) for a, b in pairs)
    except Exception:
        return None
    return second if same else None


def _runs(model, inputs):
    """Whether ONNX's own reference implementation takes it."""
    try:
        with warnings.catch_warnings(action="ignore"):
            ReferenceEvaluator(model).run(None, inputs)
    except Exception:
        return False
    return True


def _typed(model, base):
    """Where inference gives no shape, the result has the rank that it had before."""
    for output in model.graph.output:
        output.ClearField("type")
    typed = onnx.shape_inference.infer_shapes(model, strict_mode=True)
    del typed.graph.value_info[:]
    for output, old in zip(typed.graph.output, base.graph.output, strict=False):
        if not output.type.tensor_type.HasField("shape"):
            for _ in old.type.tensor_type.shape.dim:
                output.type.tensor_type.shape.dim.add()
    return typed


def _changes(base, op):
    node = next(each for each in base.graph.node if each.op_type == op)
    schema = onnx.defs.get_schema(op, base.opset_import[0].version)
    constants = {tensor.name for tensor in base.graph.initializer}
    for name in TYPES:
        yield f"type={name}", lambda model, node, name=name: _retype(model, node, name)
    has_weights = any(
        each.dims and each.data_type == TensorProto.FLOAT for each in base.graph.initializer
    )
    is_usual = all(_shape(each) == USUAL_SHAPE for each in base.graph.input)
    for shape in SHAPES if is_usual and not has_weights else ():
        yield f"rank={len(shape)}", lambda model, node, shape=shape: _reshape(model, shape)
    for other in onnx.defs.get_all_schemas_with_history():
        if (other.name, other.domain) == (op, "") and 7 <= (since := other.since_version) <= 23:
            yield f"since={since}", lambda model, node, since=since: _import(model, since)
    for name, value in _attributes(node, schema):
        trait = f"no:{name}" if value is None else f"{name}={value}"
        yield trait, lambda model, node, name=name, value=value: _set(node, name, value)
    for index, (formal, given) in enumerate(zip(schema.inputs, node.input, strict=False)):
        if given in constants:
            yield f"computed:{formal.name}", lambda model, node, i=index: _compute(model, node, i)
        elif index and node.input[:].count(given) == 1 and given in feed(base):
            yield f"constant:{formal.name}", lambda model, node, i=index: _fix(model, node, i)
        if given and formal.option == OPTIONAL and op != "Loop":  # that would never end
            yield f"no:{formal.name}", lambda model, node, i=index: _leave_out(node, i)
    for formal in schema.outputs[len(node.output) :][:1]:
        yield f"gives:{formal.name}", _add_output


def _attributes(node, schema):
    for given in node.attribute:
        yield given.name, None
    for name, attribute in sorted(schema.attributes.items()):
        default = attribute.default_value
        if (
            default.type == onnx.AttributeProto.INT
            and default.i in (0, 1)
            and name not in NO_SWITCHES
        ):
            own = next((each.i for each in node.attribute if each.name == name), default.i)
            yield name, int(not own)
        yield from ((name, choice) for choice in CHOICES.get((node.op_type, name), "").split())


def _shape(value):
    return [dim.dim_value for dim in value.type.tensor_type.shape.dim]


def _retype(model, node, name):
    graph, new = model.graph, getattr(TensorProto, name.upper())
    types = {each.name: each.type.tensor_type.elem_type for each in graph.input}
    types |= {each.name: each.data_type for each in graph.initializer}
    old = types.get(node.input[node.op_type == "Where"]) if node.input else None
    for value in (each for each in graph.input if types[each.name] == old):
        value.type.tensor_type.elem_type = new
    for tensor in (each for each in graph.initializer if each.data_type == old):
        numbers = numpy.ceil(numpy_helper.to_array(tensor))
        converted = numpy.asarray(numbers, helper.tensor_dtype_to_np_dtype(new))
        tensor.CopyFrom(numpy_helper.from_array(converted, tensor.name))


def _reshape(model, shape):
    for value in model.graph.input:
        value.type.CopyFrom(helper.make_tensor_type_proto(value.type.tensor_type.elem_type, shape))


def _import(model, opset):
    model.opset_import[0].version, model.ir_version = opset, 10 if opset > 20 else 8


def _set(node, name, value):
    kept = [each for each in node.attribute if each.name != name]
    del node.attribute[:]
    node.attribute.extend([*kept, *([] if value is None else [helper.make_attribute(name, value)])])


def _compute(model, node, index):
    tensor = next(each for each in model.graph.initializer if each.name == node.input[index])
    node.input[index] = "given"
    model.graph.input.append(helper.make_tensor_value_info("given", tensor.data_type, tensor.dims))
    numbers = numpy_helper.to_array(tensor)
    if not any(tensor.name in each.input for each in model.graph.node):
        model.graph.initializer.remove(tensor)
    return {"given": numbers}


def _fix(model, node, index):
    name = node.input[index]
    model.graph.initializer.append(numpy_helper.from_array(feed(model)[name], name))
    model.graph.input.remove(next(each for each in model.graph.input if each.name == name))


def _leave_out(node, index):
    node.input[index] = ""
    while node.input and not node.input[-1]:
        node.input.pop()


def _add_output(model, node):
    node.output.append("more")
    model.graph.output.add(name="more")
