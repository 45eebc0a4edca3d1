"""`irlint migrate` on scripts: what it rewrites, what it leaves, and that TVM takes the result."""

from textwrap import dedent

import pytest

from irlint import migration
from irlint.engine import Engine
from irlint.project.settings import Overrides
from irlint_checks.core.migration import Leftover, MigrationError
from irlint_grammars.source import Source
from support.compilers import Question, ask, needs

OLD = """\
import numpy as np
import tvm
from tvm import te, tir, meta_schedule as ms  # the tuner
from tvm.script import tir as T


@T.prim_func
def gelu(a: T.handle, b: T.Buffer[(16,), "float32"]):
    T.func_attr({"global_symbol": "main", "tir.noalias": T.bool(True)})
    n = T.int32(is_size_var=True)
    x = T.match_buffer(a, (n,), "float32")
    held = T.alloc_buffer((16,), "float32")
    for i in range(16):
        with T.block("scale"):  # keep this comment
            v = T.axis.spatial(16, i)
            T.block_attr({"note": 1})
            half = x[v] * 0.5
            gate: T.float32 = T.tanh(half)
            low, high = x[0], x[1]
            held[v] = half * gate + low + high
    for i in range(16):
        with T.block("copy"):
            v = T.axis.spatial(16, i)
            b[v] = held[v]


@T.prim_func
def lowered(a: T.Buffer((4, 4), "float32")) -> T.int32:
    rows, columns = a.shape
    raw = T.allocate([4], "float32", "local")
    row = T.Buffer((4,), "float32", data=raw, scope="local")
    row[0:4] = a[1, 0:4]
    for j in T.unroll(columns):
        a[0, j] = row[j]
    T.evaluate(T.ret(rows))


sch = tir.Schedule(gelu)
sch.unroll(sch.get_loops(sch.get_block("copy"))[0])
size = tir.Var("size", "int32")
tvm.build(sch.mod, target="llvm -num-cores=2")
tvm.build(lowered, target="llvm")
data = tvm.nd.array(np.zeros(16, "float32"))
"""
NEW = """\
import numpy as np
import tvm
from tvm import te, tirx as tir
from tvm.s_tir import meta_schedule as ms  # the tuner
from tvm.script import tirx as T


@T.prim_func(s_tir=True)
def gelu(a: T.handle, b: T.Buffer((16,), "float32")):
    T.func_attr({"global_symbol": "main", "tirx.noalias": True})
    n = T.int32()
    x = T.match_buffer(a, (n,), "float32")
    held = T.sblock_alloc_buffer((16,), "float32")
    for i in range(16):
        with T.sblock("scale"):  # keep this comment
            v = T.axis.spatial(16, i)
            T.sblock_attr({"note": 1})
            half: T.let = x[v] * 0.5
            gate: T.let[T.float32] = T.tanh(half)
            low: T.let = x[0]
            high: T.let = x[1]
            held[v] = half * gate + low + high
    for i in range(16):
        with T.sblock("copy"):
            v = T.axis.spatial(16, i)
            b[v] = held[v]


@T.prim_func(s_tir=True)
def lowered(a: T.Buffer((4, 4), "float32")) -> T.int32:
    rows, columns = T.meta_var(a.shape)
    raw = T.alloc_buffer([4], "float32", scope="local")
    row = T.decl_buffer((4,), "float32", data=raw.data, scope="local")
    row[0:4] = a[1, T.ramp(0, 1, 4)]
    for j in T.unroll(columns):
        a[0, j] = row[j]
    return rows


sch = tvm.s_tir.Schedule(gelu)
sch.unroll(sch.get_loops(sch.get_sblock("copy"))[0])
size = tir.Var("size", "int32")
tvm.build(sch.mod, target={"kind": "llvm", "num-cores": 2})
tvm.build(lowered, target="llvm")
data = tvm.runtime.tensor(np.zeros(16, "float32"))
"""


def migrated(text, release="0.27"):
    """The new text, and the reason for each leftover by its line. None if it is not TVMScript."""
    engine = Engine(Overrides.parse("the test", isolated=True))
    source = Source.from_bytes("/project/script.py", dedent(text).encode())
    for rewrite in migration.plan(engine, source, migration.destination(f"tvm={release}")):
        pieces = list(rewrite.pieces())
        left = {
            each.location.span.line: each.reason for each in pieces if isinstance(each, Leftover)
        }
        return b"".join(each for each in pieces if isinstance(each, bytes)).decode(), left
    return None


def test_a_relax_script_of_before_the_types():
    old = """\
    import tvm
    from tvm import relax

    y = relax.op.matmul(x, x, out_dtype="void")
    print(y.struct_info, out.asnumpy())
    relax.build(mod, target="llvm -mcpu=x86-64")
    """
    assert migrated(old)[0].splitlines()[3:] == [
        "y = relax.op.matmul(x, x)",
        "print(y.ty, out.numpy())",
        'relax.build(mod, target=tvm.target.Target({"kind": "llvm", "mcpu": "x86-64"}))',
    ]


def test_whole_script():
    assert migrated(OLD) == (NEW, {})


def test_second_run_changes_nothing():
    assert migrated(NEW) == (NEW, {})


@needs("tvm", "0.27")
def test_real_tvm_builds_the_result(tmp_path):
    (path := tmp_path / "script.py").write_text(NEW)
    [answer] = ask([Question(path, "tvmscript", "0.27")])
    assert answer.verdict == "accepted", answer.message


def test_line_ends_are_kept():
    engine = Engine(Overrides.parse("the test", isolated=True))
    source = Source.from_bytes("/project/script.py", OLD.replace("\n", "\r\n").encode())
    [rewrite] = migration.plan(engine, source, migration.destination("tvm=0.27"))
    assert b"".join(rewrite.pieces()) == NEW.replace("\n", "\r\n").encode()


def test_only_the_changes_up_to_the_destination():
    text, _ = migrated(OLD, "0.25")
    assert "is_size_var=True" in text and "T.ret(rows)" in text and "a[1, 0:4]" in text
    assert "T.sblock(" in text


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("from tvm import nd\nx = nd.array(1)\n", "import tvm\nx = tvm.runtime.tensor(1)\n"),
        ("from tvm.tir import Schedule\n", "from tvm.s_tir import Schedule\n"),
        ("import tvm.tir.tensor_intrin.cuda\n", "import tvm.s_tir.tensor_intrin.cuda\n"),
        ("import tvm.script.tir as T\n", "import tvm.script.tirx as T\n"),
        (
            "from tvm import tir\ns = tir.Schedule(f)\n",
            "import tvm\nfrom tvm import tirx as tir\ns = tvm.s_tir.Schedule(f)\n",
        ),
        (
            "from tvm import (\n    dlight,  # defaults\n    te,\n)\n",
            "# defaults\nfrom tvm.s_tir import dlight\nfrom tvm import te\n",
        ),
        (
            "from tvm.script import relax as R\nR.call_tir(f, x, out_sinfo=t)\n",
            "from tvm.script import relax as R\nR.call_tir(f, x, out_ty=t)\n",
        ),
        (
            "# from tvm.script import tir as T\n@T.prim_func\ndef f():\n    T.evaluate(0)\n",
            "# from tvm.script import tirx as T\n"
            "@T.prim_func(s_tir=True)\ndef f():\n    T.evaluate(0)\n",
        ),
    ],
)
def test_rewrite(old, new):
    assert migrated(old) == (new, {})
    assert migrated(new) == (new, {})


@pytest.mark.parametrize(
    "text",
    [
        "import tvm\n\ndef size(tvm):\n    return tvm.nd.array\n",
        'import tvm\nprint("tvm.tir.Schedule")  # T.block\n',
        "try:\n    from tvm.script import tirx as T\n"
        "except ImportError:\n    from tvm.script import tir as T\n",
        "from tvm.script import tirx as T\n@T.prim_func\ndef f():\n"
        "    s = 0\n    s = s + 1\n    b = T.alloc_buffer(2)\n",
    ],
)
def test_left_as_it_is(text):
    assert migrated(text) == (text, {})


def test_what_needs_a_person():
    _, left = migrated("""\
        import tvm
        from tvm.script import tir as T

        TARGET = "llvm -mcpu=skylake"

        @T.prim_func
        def f(a: T.handle):
            x = T.match_buffer(a, (4, 4))
            low, high = x[0, 0], x[0, 1]
            y = T.alloc_buffer((4, 4), axis_separators=[1])

        tvm.relay.build(f)
        """)
    assert left == {
        4: "a target with options must now be a dict",
        10: "`T.sblock_alloc_buffer` has no parameter `axis_separators` on TVM 0.27",
        12: "`tvm.relay.build` does not exist in TVM 0.27: port the model to Relax",
    }


def test_other_files_are_not_its_own():
    assert migrated("import numpy\n") is None
    assert migrated("import tilelang\nfrom tvm import tir\n") is None


def test_syntax_error_changes_nothing():
    with pytest.raises(MigrationError, match="does not parse"):
        migrated("from tvm.script import tir as T\ndef f(:\n    pass\n")
