"""Each kernel has one short lens, which agrees with the findings and leads somewhere."""

import pytest
from pygls.exceptions import JsonRpcInvalidRequest

from support.editor import EVERYTHING
from support.samples import FACTORY, GEMM, OLD_TILELANG

LIBRARY = GEMM.partition("\n\nkernel =")[0]
LAYERS = """import torch, ttnn
def known(device):
    x = ttnn.from_torch(torch.ones(32, 64), device=device, layout=ttnn.TILE_LAYOUT)
    return ttnn.relu(x)
def unknown(x, w):
    y = ttnn.to_layout(ttnn.matmul(x, w), ttnn.TILE_LAYOUT)
"""


@pytest.fixture(autouse=True)
def _settings(tmp_path):
    (tmp_path / "irlint.toml").write_text(OLD_TILELANG)


async def test_the_lens_has_the_worst_instance_and_a_click_lists_them_all(editor, tmp_path):
    (caller := tmp_path / "run.py").write_text("from k import matmul\n\nmatmul(1024, 128)\n")
    text = GEMM.replace("def matmul", "# irlint: values size=512, block_K=64, stages=2\ndef matmul")
    buffer = editor.open(tmp_path / "k.py", text)
    assert await buffer.titles() == [
        "checked · 128 threads · 128 KiB of 163 KiB shared · 128+ regs · worst of 3"
    ]
    editor.answers.append("run.py")
    await buffer.click("checked")
    assert editor.questions[0][:3] == [
        "1. float16, block_K=128, stages=2 · 128 threads · 128 KiB of 163 KiB shared · 128+ regs"
        " — called, at run.py:3",
        "2. float16, block_K=64, stages=2 · 128 threads · 64 KiB of 163 KiB shared · 128+ regs"
        " — stated, at k.py:5",
        "3. float16, block_K=32, stages=2 · 128 threads · 32 KiB of 163 KiB shared · 128+ regs"
        " — called, at k.py:28",
    ]
    (shown,) = editor.shown_documents
    assert (shown.uri, shown.selection.start.line) == (caller.as_uri(), 2)


async def test_an_instance_with_a_finding_is_worse_than_a_larger_one(editor, tmp_path):
    calls = "flip_rows(64, 128, 128)\nflip_rows(16, 128, 96)\n"
    buffer = editor.open(tmp_path / "k.py", FACTORY + calls)
    assert len(await buffer.diagnostics()) == 1
    assert await buffer.titles() == ["1 error · 96 threads · 4 KiB of 163 KiB shared · worst of 2"]


async def test_a_call_that_is_meant_to_fail_is_no_instance(editor, tmp_path):
    test = (
        "import pytest\nwith pytest.raises(Exception):\n    tilelang.compile(matmul(1024, 512))\n"
    )
    buffer = editor.open(tmp_path / "k.py", GEMM + test)
    assert await buffer.diagnostics() == []
    assert await buffer.titles() == ["checked · 128 threads · 32 KiB of 163 KiB shared · 128+ regs"]


async def test_a_kernel_that_nothing_reaches_has_a_lens_too(editor, tmp_path):
    buffer = editor.open(tmp_path / "k.py", GEMM.replace("    @T.prim", "    return\n    @T.prim"))
    assert await buffer.titles() == ["not checked: nothing reaches it"]


async def test_stating_values_gets_a_kernel_checked(editor, tmp_path):
    buffer = editor.open(tmp_path / "k.py", LIBRARY)
    assert (await buffer.titles())[0].startswith("partly checked: needs block_K")
    assert {"Record", "State values"} <= {each.title for each in await buffer.actions(EVERYTHING)}
    await buffer.click("State values")
    assert "# irlint: values block_K=64, stages=2\ndef matmul" in buffer.text
    assert await buffer.diagnostics() == []
    assert [each.title.partition(" ")[0] for each in await buffer.lenses()] == [
        "Validate",
        "checked",
    ]


async def test_a_ttnn_function_says_whether_its_shapes_are_known(editor, tmp_path):
    buffer = editor.open(tmp_path / "model.py", LAYERS)
    assert await buffer.titles() == ["checked · 1 ttnn call", "shapes unknown in 2 ttnn calls"]
    assert await buffer.hints() == [("x", ": [32, 64] float32 tiled")]


async def test_an_untrusted_workspace_is_offered_nothing_that_runs_code(editor, tmp_path):
    editor.configure(trusted=False)
    buffer = editor.open(tmp_path / "k.py", LIBRARY)
    assert [each.title for each in await buffer.lenses()][1:] == ["State values"]
    for command in ("irlint.record", "irlint.validate"):
        with pytest.raises(JsonRpcInvalidRequest):
            await editor.execute(command, buffer.uri)
