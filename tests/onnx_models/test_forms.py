"""Every form of a model gives the same findings, and a damaged one gives its cause."""

import io
import subprocess
import sys

import numpy
import onnx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from irlint.project.files import file_source
from irlint_checks.core.finding import Level
from irlint_grammars.onnx.forms import read_model
from irlint_grammars.source import Source
from support.models import FORMS, engine, findings, model, save

FAULTY = model("""
net (bool c, float[1,3] x, float16[3] h) => (float[1,3] y) <float[4] w = {1, 2, 3, 4}> {
  ["/é/Add"] a = Add(x, w)
  b = If(c) <
    then_branch = yes () => (float[1,3] p) { p = Mul(x, h) },
    else_branch = no () => (float[1,3] q) { q = Neg(x) }
  >
  y = local.Leak<slope = 0.5>(b)
}
<domain: "local", opset_import: ["" : 17]>
Leak <slope> (v) => (r) { r = LeakyRelu<alpha: float = @slope, beta = 1>(v) }
""")
PLACES = {
    ("onnx/shape-mismatch", "/é/Add", "graph.node[0]"): "Add",
    ("onnx/type-mismatch", None, "graph.node[1].attribute[0].g.node[0]"): "h",
    ("onnx/invalid-attribute", None, "functions[0].node[0]"): "beta",
}


def by_place(found):
    return {(f.rule, f.location.node, f.location.node_path): f for f in found}


@pytest.mark.parametrize("suffix", [*FORMS, ".pb", ".json", ".pbtxt"])
def test_all_faults_on_their_nodes(tmp_path, suffix):
    path = save(FAULTY, tmp_path / f"net{suffix}")
    found = by_place(findings(path, "onnx=1.24", "onnxruntime=1.32"))
    assert found.keys() == PLACES.keys()
    for place, word in PLACES.items():
        span = found[place].location.span
        if suffix in (".onnx", ".pb"):
            assert span is None
        else:
            assert word in file_source(path).excerpt(span)


def test_windows_text(tmp_path):
    plain = save(FAULTY, tmp_path / "plain.onnxtxt")
    windows = tmp_path / "windows.onnxtxt"
    windows.write_bytes(b"\xef\xbb\xbf" + plain.read_bytes().replace(b"\n", b"\r\n"))
    spans = [[f.location.span for f in findings(path)] for path in (plain, windows)]
    assert spans[0] == spans[1] and all(spans[0])


def test_without_the_compiled_grammar(tmp_path):
    path = save(FAULTY, tmp_path / "net.onnxtxt")
    program = (
        "import sys; sys.modules['irlint_grammars._onnx_text'] = None;"
        "from irlint.cli.main import main; sys.exit(main())"
    )
    command = [sys.executable, "-c", program, "check", "--output-format=concise", path]
    done = subprocess.run(command, capture_output=True, encoding="utf-8")
    assert (done.returncode, done.stderr) == (1, "")
    assert "net.onnxtxt: node /é/Add: error[onnx/shape-mismatch]" in done.stdout
    assert "net.onnxtxt: functions[0].node[0]: error[onnx/invalid-attribute]" in done.stdout


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "the file is empty"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:0\n", "run `git lfs pull`"),
        (b"<!DOCTYPE html><html>", "a web page"),
        (b"PK\x03\x04archive/data.pkl", "a zip archive"),
        (FAULTY.SerializeToString()[:100], "cut short"),
        (b"\x08\x08\xff\xff\xff", "not valid protobuf at byte 2"),
        (b"\x08\x08", "holds no graph"),
        (onnx.printer.to_text(FAULTY).encode(), "is ONNX text, but `onnx.load` reads"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unreadable(tmp_path, content, cause):
    (tmp_path / "net.onnx").write_bytes(content)
    [finding] = findings(tmp_path / "net.onnx")
    assert finding.rule == "onnx/unreadable-model"
    assert cause in finding.message


def test_other_protobufs_are_left_alone(tmp_path):
    (tmp_path / "saved_model.pb").write_bytes(b"\x08\x01\x12\x04\x0a\x02hi")
    onnx.save_tensor(onnx.numpy_helper.from_array(numpy.ones((4, 4))), tmp_path / "input_0.pb")
    assert [engine().check(file_source(path)).report for path in tmp_path.iterdir()] == [None, None]


def test_a_pointer_does_not_cost_the_import_of_onnx(tmp_path):
    (tmp_path / "net.onnx").write_text("version https://git-lfs.github.com/spec/v1\n")
    program = (
        "import sys; from irlint.cli.main import main; main(); assert 'onnx' not in sys.modules"
    )
    subprocess.run(
        [sys.executable, "-c", program, "check", tmp_path], check=True, capture_output=True
    )


def test_weights_are_not_read():
    """Not in an initializer, a constant or a subgraph."""
    weights = onnx.numpy_helper.from_array(numpy.ones(250_000, "float32"), "w")
    proto = model("""
    net (bool c) => (float[N] y) {
      k = Constant<value = float {0}>()
      y = If(c) <then_branch = a () => (float[N] p) { p = Add(k, w) },
                 else_branch = b () => (float[N] q) { q = Add(k, v) }>
    }""")
    proto.graph.initializer.append(weights)
    proto.graph.node[0].attribute[0].t.CopyFrom(weights)
    proto.graph.node[1].attribute[1].g.initializer.add(
        name="v", data_type=1, dims=[250_000]
    ).float_data[:] = [1] * 250_000
    data, sizes = proto.SerializeToString(), []

    class Counting(io.BytesIO):
        def read(self, size=-1):
            sizes.append(len(chunk := super().read(size)))
            return chunk

    source = Source("/net.onnx", lambda: Counting(data))
    assert list(read_model(source).skipped.values()) == [1_000_000] * 3
    assert engine("onnxruntime=1.32").check(source).findings == []
    assert sum(sizes) < 20_000


@pytest.mark.parametrize("suffix", FORMS)
def test_damage_never_crashes(tmp_path, suffix):
    original = save(FAULTY, tmp_path / f"net{suffix}").read_bytes()
    change = st.tuples(st.integers(0, len(original) - 1), st.binary(max_size=1))
    checker = engine()

    @settings(max_examples=100)
    @given(st.lists(change, min_size=1, max_size=2))
    def check(changes):
        data = bytearray(original)
        for offset, byte in changes:
            data[offset : offset + 1] = byte
        checked = checker.check(Source.from_bytes(f"/net{suffix}", bytes(data)))
        assert [notice for notice in checked.notices if notice.level is Level.FAILURE] == []

    check()


def test_input_shapes(irlint, tmp_path):
    graph = """net (float[N,3,H,W] image, float[N,192,2] w) => (float[N,N,2] y) {
      flat = Flatten(image)
      y = MatMul(flat, w)
    }"""
    save(model(graph), tmp_path / "net.onnx")
    fitting = engine(input_shapes=["image=4,3,8,8"]).check(file_source(tmp_path / "net.onnx"))
    assert fitting.findings == []
    (tmp_path / "irlint.toml").write_text("input-shape = { image = [4, 3, 9, 9] }")
    assert "cannot take float[4,243] and float[4,192,2]" in irlint("check").out
    run = irlint("check", "--input-shape", "image=4,1,8,8")
    assert run.status == 2
    assert "input `image` is float[N,3,H,W], so it cannot be 4,1,8,8" in run.err


def test_a_build_for_gpus_may_have_the_kernel(irlint, tmp_path):
    (tmp_path / ".venv/lib/python3.11/site-packages/onnxruntime_gpu-1.32.0.dist-info").mkdir(
        parents=True
    )
    (tmp_path / ".venv/pyvenv.cfg").touch()
    save(model("net (double[4] x) => (double[4] y) { y = Erf(x) }"), tmp_path / "net.onnx")
    [finding] = irlint("check", "net.onnx", "--output-format=json").json
    assert (finding["rule"], finding["severity"]) == ("onnxruntime/missing-kernel", "warning")
