"""The graph rewrites, held against onnxruntime, and against TPU-MLIR where it is installed."""

from itertools import product

import numpy
import onnx
import onnxruntime
import pytest

from irlint.fixing import fix
from irlint.project.files import file_source
from irlint_checks.core.finding import Severity
from irlint_grammars.edits import apply_edits
from support.compilers import Question, ask, needs
from support.models import FORMS, engine, findings, load, model, save

MIGRAPHX, CV181X = ("migraphx=2.15",), ("tpu-mlir=1.30.2", "cv181x")


def one(node, shape="1,4,8,8", result="float[?,?,?,?]", constants="", opset=17):
    graph = f"net (float[{shape}] x) => ({result} y) <{constants}> {{ {node} }}"
    return onnx.shape_inference.infer_shapes(model(graph, opset, 9 if opset > 18 else 8))


def reduced(op, opset=17, keep=1, shape="3277,2,20", axes="0, 2"):
    result = (
        f"float[{','.join('?' * (shape.count(',') + 1 - (0 if keep else axes.count(',') + 1)))}]"
    )
    if opset >= (13 if op == "ReduceSum" else 18):
        constants = f"int64[{axes.count(',') + 1}] axes = {{{axes}}}"
        return one(f"y = {op}<keepdims = {keep}>(x, axes)", shape, result, constants, opset)
    return one(f"y = {op}<keepdims = {keep}, axes = [{axes}]>(x)", shape, result, opset=opset)


NORMS = model(
    """net (float16[3,4] x) => (float16[3,4] y)
    <float16 two = {16384}, float16 eps = {168},
     float16[4] g = {15360, 15361, 15400, 15500}, float16[4] k = {15000, 15100, 15200, 15300}> {
      p = Pow(x, two) v = ReduceMean<axes = [-1]>(p) e = Add(v, eps)
      s = Sqrt(e) n = Div(x, s) h = Mul(n, g)
      q = Pow(h, two) w = ReduceMean<axes = [-1]>(q) f = Add(w, eps)
      t = Sqrt(f) m = Div(h, t) y = Mul(m, k)
    }"""
)
SUMS = (
    "ReduceL1", "ReduceL2", "ReduceLogSum", "ReduceLogSumExp", "ReduceMean", "ReduceSum",
    "ReduceSumSquare",
)  # fmt: skip
FOR_TPU = {
    "Gelu": one("y = Gelu(x)", opset=20),
    "Gelu by tanh": one('y = Gelu<approximate = "tanh">(x)', opset=20),
    "Mish": one("y = Mish(x)", opset=18),
    "Selu": one("y = Selu(x)"),
    "k / x": one("y = Div(k, x)", constants="float k = {8}"),
    "ArgMin": one("y = ArgMin<axis = 1>(x)", result="int64[?,?,?,?]"),
    "Einsum": one('y = Einsum<equation = "bij,bjk->bik">(x, x)', "2,8,8", "float[?,?,?]"),
    "ReduceL1": reduced("ReduceL1", shape="1,4,16", axes="2"),
    "ReduceLogSum": reduced("ReduceLogSum", shape="1,4,16", axes="2"),
    "ReduceSumSquare": reduced("ReduceSumSquare", 18, 0, "1,4,16", "2"),
    "spatial mean": reduced("ReduceMean", 18, 0, "1,4,8,8", "-1, -2"),
    "other mean": reduced("ReduceMean", 18, 1, "1,4,16", "-1"),
    "no kernel_shape": one(
        "y = ConvTranspose(x, w)", "1,1,4,4", constants="float[1,1,2,2] w = {1, 2, 3, 4}"
    ),
    "no perm": one("y = Transpose(x)", "4,8", "float[?,?]"),
    "node order": one("y = Sigmoid(h) h = Mul(x, x)"),
}
SAFE = {
    **{name: (proto, CV181X) for name, proto in FOR_TPU.items()},
    **{f"two steps of {op}": (reduced(op), MIGRAPHX) for op in SUMS},
    "two steps, axes dropped": (reduced("ReduceMean", 18, 0), MIGRAPHX),
    "two steps of a pool": (one("y = GlobalAveragePool(x)", "1,2,299,299"), MIGRAPHX),
    "padded mean": (reduced("ReduceMean", shape="2,65537", axes="1"), MIGRAPHX),
    "padded norm": (reduced("ReduceL2", 18, 0, "2,65537", "1"), MIGRAPHX),
    "Pow": (NORMS, ("onnxruntime=1.23",)),
    "IR version": (
        model("net (float[4] x) => (float[4] y) { y = Exp(x) }", 17, 13),
        ("onnxruntime=1.17",),
    ),
    "opset": (one("y = Exp(x)", opset=24), ("onnxruntime=1.17",)),
}
TRIGONOMETRY = {
    "Cos at the output": one("a = Mul(x, k) y = Cos(a)", constants="float k = {0.9}"),
    "Sin inside": one("a = Mul(x, k) s = Sin(a) y = Add(s, x)", constants="float k = {0.9}"),
}


def run(proto, low=0.5, high=3.0):
    session = onnxruntime.InferenceSession(
        proto.SerializeToString(), providers=["CPUExecutionProvider"]
    )
    [x] = session.get_inputs()
    data = numpy.random.default_rng(0).uniform(low, high, x.shape)
    return session.run(None, {"x": data.astype("float16" if "16" in x.type else "float32")})[0]


def fixed(proto, path, settings):
    result = fix(engine(*settings), file_source(save(proto, path)), unsafe=False)
    assert result.count > 0
    assert [f for f in result.checked.findings if f.severity > Severity.INFO] == []
    path.write_bytes(result.checked.source.data)
    return path


def each_fix(proto, folder):
    """The model after each fix of its one finding, by title."""
    source = file_source(save(proto, folder / "net.onnx"))
    checked = engine(*CV181X).check(source)
    [finding] = checked.findings
    fixes = checked.with_fixes(finding).fixes
    assert len(fixes) == 2 and not any(each.safe for each in fixes)
    return {
        each.title: onnx.load_from_string(apply_edits(source, each.edits).data) for each in fixes
    }


@pytest.mark.parametrize(
    ("name", "suffix"),
    [*product(SAFE, FORMS[:2]), *product(("Gelu", "IR version", "node order", "opset"), FORMS[2:])],
)
def test_safe_fix_keeps_the_numbers(tmp_path, name, suffix):
    proto, settings = SAFE[name]
    after = load(fixed(proto, tmp_path / f"net{suffix}", settings))
    onnx.checker.check_model(after, full_check=True)
    low = 0.5 if "Log" in name or name == "k / x" else -3.0
    tolerance = 2e-3 if name == "Pow" else 2e-4
    numpy.testing.assert_allclose(run(after, low), run(proto, low), rtol=tolerance, atol=1e-5)


@pytest.mark.parametrize("op", ["Sin", "Cos"])
def test_polynomial_holds_in_its_range(tmp_path, op):
    proto = one(f"a = Neg(x) b = {op}(a) y = Neg(b)")
    [after] = [after for title, after in each_fix(proto, tmp_path).items() if "-pi to pi" in title]
    assert abs(run(after, -numpy.pi, numpy.pi) - run(proto, -numpy.pi, numpy.pi)).max() < 0.002


def test_the_host_supplies_the_sine(tmp_path):
    proto = TRIGONOMETRY["Sin inside"]
    [after] = [after for title, after in each_fix(proto, tmp_path).items() if "new input" in title]
    x = numpy.random.default_rng(0).uniform(0.5, 3, (1, 4, 8, 8)).astype("float32")
    session = onnxruntime.InferenceSession(after.SerializeToString())
    [got] = session.run(None, {"x": x, "s_from_host": numpy.sin(x * 0.9)})
    numpy.testing.assert_allclose(got, run(proto), rtol=1e-5)


@needs("tpu-mlir")
def test_fixes_compile_for_cv181x(tmp_path):
    questions = {}
    for index, (name, proto) in enumerate(FOR_TPU.items()):
        before = save(proto, tmp_path / f"before{index}.onnx")
        questions[name, False] = Question(before, "tpu-mlir", None, "cv181x", run=name == "k / x")
        after = fixed(proto, tmp_path / f"after{index}.onnx", CV181X)
        questions[name, True] = questions[name, False]._replace(path=after)
    for name, proto in TRIGONOMETRY.items():
        for title, after in each_fix(proto, tmp_path).items():
            path = save(after, tmp_path / f"after{len(questions)}.onnx")
            questions[f"{name}: {title}", True] = Question(path, "tpu-mlir", None, "cv181x")
    answers = dict(zip(questions, ask(list(questions.values())), strict=True))
    assert {key: a for key, a in answers.items() if (a.verdict == "accepted") != key[1]} == {}


def test_a_binary_keeps_its_weights_and_a_backup(irlint, tmp_path):
    """Sixty fixes, one in a branch, with weights inside the file and beside it."""
    layers = " ".join(f"h{n + 1} = Mish(h{n})" for n in range(59))
    proto = model(
        f"""net (bool c, float[1,512] h0) => (float[1,512] y) {{
          {layers} a = Mul(h59, inside) b = MatMul(a, beside)
          y = If(c) <then_branch = yes () => (float[1,512] p) {{ p = Mish(b) }},
                     else_branch = no () => (float[1,512] q) {{ q = Neg(b) }}>
        }}""",
        opset=18,
    )
    random = numpy.random.default_rng(0)
    for name, shape in (("inside", 512), ("beside", (512, 512))):
        proto.graph.initializer.append(
            onnx.numpy_helper.from_array(random.random(shape, "float32"), name)
        )
    path = save(
        proto,
        tmp_path / "net.onnx",
        save_as_external_data=True,
        location="net.data",
        size_threshold=4096,
    )
    before, data = path.read_bytes(), (tmp_path / "net.data").read_bytes()

    assert "Fixed 60" in irlint("check", "--fix", "--toolchain=migraphx=2.15", path).out
    assert (tmp_path / "net.onnx.bak").read_bytes() == before
    assert (tmp_path / "net.data").read_bytes() == data
    assert findings(path, *MIGRAPHX) == []
    after = onnx.load(path, load_external_data=False)
    assert after.graph.initializer == onnx.load_from_string(before).graph.initializer
    onnx.checker.check_model(path, full_check=True)


@pytest.mark.parametrize(
    ("proto", "rule"),
    [
        (model("net (int4[4] x) => (int4[4] y) { y = Identity(x) }", 21, 10), "ir-version"),
        (one("y = Swish(x)", opset=24), "opset-version"),
    ],
)
def test_no_lower_version_for_what_needs_the_new_one(tmp_path, proto, rule):
    checked = engine("onnxruntime=1.17").check(file_source(save(proto, tmp_path / "net.onnx")))
    [finding] = [f for f in checked.findings if f.rule == f"onnxruntime/{rule}"]
    assert checked.with_fixes(finding).fixes == ()


def test_the_node_that_bars_a_lower_opset_is_named(tmp_path):
    graph = """net (float[1,1,4,4] x, float[1,4,4,2] z) => (float[1,1,4,4] y) {
      h = Gelu(x) y = GridSample<mode = "linear">(h, z)
    }"""
    [found] = findings(save(model(graph, 20, 9), tmp_path / "m.onnx"), "rknn=2.5.0")
    [related] = found.related
    assert related.message == "no fix takes this `GridSample` to opset 19"
    assert related.location.node_path == "graph.node[1]"


@pytest.mark.parametrize(
    ("node", "is_offered"),
    [
        ('y = ScatterND<reduction = "add">(x, i, u)', True),
        ('y = ScatterND<reduction = "mean">(x, i, u)', False),
        ("w = HammingWindow(n) y = Mul(x, w)", False),
    ],
)
def test_an_opset_is_lowered_only_where_nothing_changes_its_meaning(node, is_offered, tmp_path):
    constants = "int64[1,1] i = {1}, float[1] u = {2}, int64 n = {4}"
    proto = model(f"net (float[4] x) => (float[4] y) <{constants}> {{ {node} }}", 29, 10)
    checked = engine("onnxruntime=1.32").check(file_source(save(proto, tmp_path / "m.onnx")))
    [found] = [each for each in checked.findings if each.rule == "onnxruntime/opset-version"]
    assert bool(checked.with_fixes(found).fixes) == is_offered
