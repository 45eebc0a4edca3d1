"""What an editor shows: a binary model as text, and the types of values."""

import numpy
import onnx
import pytest

from irlint.project.files import file_source
from irlint_checks.core.facts import NoteKind
from irlint_checks.onnx.view import render
from irlint_grammars.onnx.text_spans import parse
from irlint_grammars.source import Source
from support.models import engine, model, save

MODEL = model("""
net (bool c, float[N,4] "in:0") => (float[N,?] y) <float16[2] half = {15360, 0}> {
  ["/fc/MatMul"] h = MatMul("in:0", w)
  dims = Shape(h)
  y = If(c) <
    then_branch = yes () => (float[N,?] p) { p = Add(h, half) },
    else_branch = no () => (float[N,?] q) { q = local.Leak<slope = 0.1>(h) }
  >
}
<domain: "local", opset_import: ["" : 17]>
Leak <slope> (v) => (r) { r = LeakyRelu<alpha: float = @slope>(v) }
""")
MODEL.graph.initializer.append(onnx.numpy_helper.from_array(numpy.ones((4, 300), "float32"), "w"))


def notes(source, place, kind):
    found = engine().check(source).report.notes()
    return {(place(note.location), note.text) for note in found if note.kind is kind}


def test_the_view_is_the_model_without_its_weights(tmp_path):
    view = render(file_source(save(MODEL, tmp_path / "net.onnx")))
    assert "float[4,300] w = {...}" in view.text
    assert not parse(Source.from_text("view", view.text)).root_node.has_error
    again = onnx.parser.parse_model(view.text.replace("{...}", "{}"))
    assert (again.graph.node, again.functions) == (MODEL.graph.node, MODEL.functions)
    assert again.graph.initializer[0] == MODEL.graph.initializer[0]


def test_findings_stand_on_their_nodes(tmp_path):
    source = file_source(save(MODEL, tmp_path / "net.onnx"))
    view = render(source)
    [finding] = engine("onnxruntime=1.32").check(source).findings
    text = Source.from_text("view", view.text)
    assert text.excerpt(view.span(finding.location)) == "p = Add(h, half)"


@pytest.mark.parametrize("suffix", [".onnx", ".onnxtxt"])
def test_hover_gives_inferred_types(tmp_path, suffix):
    source = file_source(save(MODEL, tmp_path / f"net{suffix}"))
    view = render(source)
    text = Source.from_text("view", view.text) if suffix == ".onnx" else source

    def place(location):
        return text.excerpt(location.span or view.span(location))

    assert notes(source, place, NoteKind.HOVER) >= {
        ('"in:0"', "in:0: float[N,4]"),
        ("w", "w: float[4,300], 4.69 KiB"),
        ("h", "h: float[N,300]"),
        ("dims", "dims: int64[2] = {N, 300}"),
        ("r", "r: float[N,300]"),
    }
    assert ("h", ": float[N,300]") in notes(source, place, NoteKind.HINT)


def test_a_corrupt_model_has_no_view():
    with pytest.raises(ValueError, match="cut short"):
        render(Source.from_bytes("/net.onnx", MODEL.SerializeToString()[:200]))
