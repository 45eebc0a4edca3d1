"""Completion, signature help and hover, from the tables and for the release in force."""

import pytest

TILELANG = "import tilelang.language as T\n"
TVM = "import tvm\nfrom tvm.script import relax as R, tirx as T\n"
SCHEDULE = """
@T.prim_func(s_tir=True)
def f(A: T.Buffer((4,), "float32")):
    with T.sblock("scale"):
        A[0] = 1.0
sch = tvm.s_tir.Schedule(f)
"""


async def offered(editor, tmp_path, head, typed):
    buffer = editor.open(tmp_path / "k.py", head + typed)
    return [each.label for each in await buffer.completions(buffer.text)]


@pytest.mark.parametrize(
    ("head", "typed", "there", "absent"),
    [
        (TILELANG, "T.", "alloc_shared", "sblock_"),
        (TILELANG, "x = T.all", "alloc_fragment", "alloc_nothing"),
        ("from tilelang import language as L\n", "L.GemmWarpPolicy.", "FullRow", "imag"),
        (TILELANG, "T.gemm(a, b,\n  c, transpose_B=True, ", "clear_accum=", "transpose_B="),
        (TILELANG, "T.gemm(a, f(x, y), ", "C=", "B="),
        (TILELANG, "T.gemm(a, b, c, policy=", "T.GemmWarpPolicy.Square", "clear_accum="),
        (TILELANG, 'T.alloc_shared((8, 8), "', "bfloat16", "shared.dyn"),
        (TILELANG, "def f(A: T.Tensor((8, 8), ", '"float16"', "shape="),
        (TILELANG, "T.alloc_shared((8, 8), t, scope='shared.", "shared.dyn", "float16"),
        (TVM, "R.nn.", "softmax", "matmul"),
        (TVM + SCHEDULE, "sch.", "get_sblock", "get_block"),
        (TVM + SCHEDULE, 'sch.get_sblock("', "scale", "float32"),
        (TVM + SCHEDULE, 'sch.bind(i, "', "threadIdx.x", "scale"),
        ("import ttnn\n", "ttnn.", "matmul", "_ttnn"),
        ("import ttnn\n", "ttnn.transformer.", "scaled_dot_product_attention", "matmul"),
        ("import ttnn\n", "ttnn.from_torch(x, layout=", "ttnn.TILE_LAYOUT", "ttnn.bfloat16"),
        ("import ttnn\n", "ttnn.matmul(a, b, dtype=", "ttnn.bfloat8_b", "ttnn.TILE_LAYOUT"),
    ],
)
async def test_completion(editor, tmp_path, head, typed, there, absent):
    labels = await offered(editor, tmp_path, head, typed)
    assert there in labels
    assert absent not in labels


@pytest.mark.parametrize(
    "typed", ["# T.", "x = 'see T. ", "os.", "f().T.", "T.gemm(a + ", "print("]
)
async def test_nothing_is_offered_elsewhere(editor, tmp_path, typed):
    assert await offered(editor, tmp_path, TILELANG, typed) == []


async def test_names_and_keywords_are_those_of_the_release_in_force(editor, tmp_path):
    buffer = editor.open(tmp_path / "k.py", TILELANG + "T.Pipelined(8, )\nT.")
    for release, is_old in (("0.1.5", True), ("0.1.16", False)):
        editor.configure(toolchain=f"tilelang={release}")
        await buffer.diagnostics()
        assert ("group=" in [each.label for each in await buffer.completions("8, ")]) == is_old
        names = [each.label for each in await buffer.completions(buffer.text)]
        assert ("alloc_reducer" in names) != is_old


async def test_an_item_resolves_to_its_signature(editor, tmp_path):
    buffer = editor.open(tmp_path / "k.py", TILELANG + "T.")
    (item,) = [each for each in await buffer.completions("\nT.") if each.label == "alloc_shared"]
    resolved = await editor.completion_item_resolve_async(item)
    assert resolved.detail == "T.alloc_shared(shape, dtype, scope='shared.dyn')"


@pytest.mark.parametrize(
    ("typed", "active"),
    [
        ("T.gemm(a, x[1, ", "B"),
        ("T.gemm(a, b, c, clear_accum=", "clear_accum=False"),
        ("T.Kernel(1, ", "*args"),
    ],
)
async def test_signature_help_marks_the_argument(editor, tmp_path, typed, active):
    found = await editor.open(tmp_path / "k.py", TILELANG + typed).signature(typed)
    signature = found.signatures[found.active_signature]
    assert signature.label[slice(*signature.parameters[found.active_parameter].label)] == active


async def test_hover_gives_the_signature_and_the_releases(editor, tmp_path):
    text = TILELANG + "import ttnn\nT.alloc_reducer(8)\nttnn.matmul(a, b)\n"
    buffer = editor.open(tmp_path / "k.py", text)
    hover = await buffer.hover("alloc_reducer")
    assert "T.alloc_reducer(shape, dtype" in hover
    assert "In TileLang 0.1.6" in hover
    assert "*, transpose_a=False, " in await buffer.hover("matmul")
