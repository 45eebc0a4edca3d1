"""The shapes that an editor shows."""

from textwrap import dedent

from irlint.engine import Engine
from irlint.project.settings import Overrides
from irlint_checks.core.facts import NoteKind
from irlint_grammars.source import Source


def notes(text, kind):
    """Each note with the text that it is about."""
    source = Source.from_bytes("/project/script.py", dedent(text).encode())
    report = Engine(Overrides.parse("the test", isolated=True)).check(source).report
    return {(source.excerpt(n.location.span), n.text) for n in report.notes() if n.kind is kind}


RELAX = """\
    from tvm.script import relax as R

    @R.function
    def main(x: R.Tensor(("n", 784), "float32"), w: R.Tensor((128, 784), "float32")):
        hidden = R.linear(x, w)
        halves = R.split(hidden, 2, axis=1)
        stated: R.Tensor(ndim=2) = halves[0]
        return R.unknown_operator(stated)
    """
SCHEDULE = """\
    import tvm
    from tvm.script import tirx as T

    ROWS = 100

    @T.prim_func(s_tir=True)
    def clear(y: T.Buffer((ROWS, 8), "float16")):
        tile = T.sblock_alloc_buffer((ROWS // 2, 8), "float16", scope="shared")
        for i, j in T.grid(ROWS, 8):
            with T.sblock("clear"):
                vi, vj = T.axis.remap("SS", [i, j])
                y[vi, vj] = 0.0

    sch = tvm.s_tir.Schedule(clear)
    rows, columns = sch.get_loops("clear")
    outer, inner = sch.split(rows, [None, 32])
    """


def test_inferred_tensors_get_hints():
    assert notes(RELAX, NoteKind.HINT) == {
        ("hidden", ": (n, 128) float32"),
        ("halves", ": [(n, 64) float32, (n, 64) float32]"),
    }


def test_hover_on_a_tensor_where_it_is_read():
    assert ("w", "w: (128, 784) float32") in notes(RELAX, NoteKind.HOVER)


def test_computed_buffers_and_scheduled_loops_get_hints():
    assert notes(SCHEDULE, NoteKind.HINT) == {
        ("tile", ": 50 x 8 float16, shared, 800 B"),
        ("rows", ": 100"),
        ("columns", ": 8"),
        ("outer", ": 4"),
        ("inner", ": 32"),
    }


def test_hover_on_buffers_and_loops():
    assert notes(SCHEDULE, NoteKind.HOVER) >= {
        ("y", "y: 100 x 8 float16, 1.56 KiB"),
        ("i", "i: int32 from 0 to 99"),
        ("outer", "outer: a loop of 4 iterations"),
    }
