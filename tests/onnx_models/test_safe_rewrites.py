"""Every safe rewrite gives the same numbers, also at sizes other than those it was made for."""

import os

import numpy
import onnx
import pytest
from hypothesis import event, given, settings
from hypothesis import strategies as st

from irlint.fixing import fix
from irlint_grammars.source import Source
from support.models import engine, model

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
onnxruntime = pytest.importorskip("onnxruntime")

MIGRAPHX, CV181X = ("migraphx=2.15",), ("tpu-mlir=1.30.2", "cv181x")
SMALL = st.tuples(st.just(1), st.integers(2, 5), st.integers(2, 40), st.integers(2, 40))
HUGE = st.sampled_from([(1, 2, 299, 299), (1, 2, 1, 65537), (1, 2, 3277, 21), (1, 2, 1, 70001)])
SUMS = ("L1", "L2", "LogSum", "LogSumExp", "Mean", "Sum", "SumSquare")
REWRITTEN = {
    **{op: (f"y = {op}(x)", SMALL, CV181X) for op in ("Gelu", "Mish", "Selu", "Transpose")},
    "Gelu by tanh": ('y = Gelu<approximate = "tanh">(x)', SMALL, CV181X),
    "k / x": ("y = Div(k, x)", SMALL, CV181X),
    "ArgMin": ("y = ArgMin<axis = 2>(x)", SMALL, CV181X),
    "Einsum": (
        "s = ReduceSum<keepdims = 0>(x, last) t = Transpose<perm = [0, 2, 1]>(s) "
        'y = Einsum<equation = "bij,bjk->bik">(s, t)',
        *(SMALL, CV181X),
    ),
    "spatial mean": ("y = ReduceMean(x, spatial)", SMALL | HUGE, CV181X),
    "mean of one axis": ("y = ReduceMean<keepdims = 0>(x, last)", SMALL | HUGE, CV181X),
    **{
        f"{op} spelt out": (f"y = Reduce{op}(x, last)", SMALL | HUGE, CV181X)
        for op in ("L1", "LogSum", "SumSquare")
    },
    **{f"split {op}": (f"y = Reduce{op}(x, spatial)", HUGE, MIGRAPHX) for op in SUMS},
    "global pool": ("y = GlobalAveragePool(x)", HUGE, MIGRAPHX),
    "whole window": ("y = AveragePool<kernel_shape = [{2}, {3}]>(x)", HUGE, MIGRAPHX),
}
DTYPES = {"float": "float32", "float16": "float16", "double": "float64"}
TOLERANCES = {"float": 1e-3, "float16": 2e-3, "double": 1e-6}


def build(nodes, element, shape, dynamic):
    dims = ",".join(f"d{i}" if i in dynamic else str(size) for i, size in enumerate(shape))
    eight = onnx.numpy_helper.from_array(numpy.array(8, DTYPES[element]), "k")
    body = nodes.format(*shape)
    constants = "int64[2] spatial = {2, 3}, int64[1] last = {-1}"
    proto = model(f"net ({element}[{dims}] x) => (y) <{constants}> {{ {body} }}", 20, 9)
    proto.graph.initializer.append(eight)
    return onnx.shape_inference.infer_shapes(proto).SerializeToString()


def run(data, x):
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(data, options).run(None, {"x": x})[0].astype("float64")


@pytest.mark.parametrize("name", REWRITTEN)
def test_a_safe_rewrite_keeps_the_numbers(name):
    nodes, shapes, back_end = REWRITTEN[name]
    compared = []

    @settings(max_examples=25)
    @given(
        st.sampled_from(list(DTYPES)),
        shapes,
        st.sampled_from([(), (), (0,), (3,), (2, 3)]),
        st.sampled_from([1e-2, 1.0, 30.0]),
    )
    def holds(element, shape, dynamic, scale):
        before = build(nodes, element, shape, dynamic)
        sizes = [f"x={','.join(map(str, shape))}"]
        source = Source.from_bytes("/net.onnx", before)
        after = fix(engine(*back_end, input_shapes=sizes), source, unsafe=False).checked.source.data
        other = [size + 3 * (axis in dynamic) for axis, size in enumerate(shape)]
        low = 0.1 if "Log" in name or "Sum" in name or name == "k / x" else -1.0
        x = (numpy.random.default_rng(0).uniform(low, 2, other) * scale).astype(DTYPES[element])
        if after == before:
            return
        try:
            expected = run(before, x)
        except onnxruntime.capi.onnxruntime_pybind11_state.NotImplemented:
            event("onnxruntime has no kernel for this dtype")
            return
        tolerance = TOLERANCES[element]
        numpy.testing.assert_allclose(run(after, x), expected, tolerance, tolerance * scale / 10)
        compared.append(shape)

    holds()
    assert compared
