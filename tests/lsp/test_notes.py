"""Hints and hover show what the analysis knows."""

import pytest

from support.samples import FACTORY, GEMM, KERNEL, MODEL, OLD_TILELANG, record


@pytest.fixture(autouse=True)
def _settings(tmp_path):
    (tmp_path / "irlint.toml").write_text(OLD_TILELANG)


async def test_a_kernel_shows_its_values_buffers_and_limits(editor, tmp_path):
    buffer = editor.open(tmp_path / "k.py", KERNEL)
    assert any("4 KiB" in label for _, label in await buffer.hints())
    hover = await buffer.hover("tile =")
    assert hover.startswith("```text\n")
    assert all(part in hover for part in ("float16", "shared", "128", "4 KiB"))
    assert await buffer.hover("import") is None


async def test_instances_are_shown_together(editor, tmp_path):
    calls = "".join(f"flip_rows({rows}, 128, 128)\n" for rows in (16, 16, 32, 48, 64, 80))
    buffer = editor.open(tmp_path / "k.py", FACTORY + calls)
    (label,) = [label for _, label in await buffer.hints() if "4 KiB" in label]
    assert "8 KiB" in label
    assert label.endswith(" | …")
    assert "20 KiB" in await buffer.hover("tile =")


async def test_hints_and_lenses_can_be_switched_off(editor, tmp_path):
    editor.configure(inlayHints=False, codeLens=False)
    buffer = editor.open(tmp_path / "k.py", KERNEL)
    assert await buffer.hints() == await buffer.lenses() == []
    assert await buffer.hover("tile =")


async def test_hover_names_the_attributes_of_a_tuning_instruction(editor, tmp_path):
    buffer = editor.open(tmp_path / "database_tuning_record.json", record((1, 0)))
    assert "preserve_unit_iters" in await buffer.hover("Split")


async def test_hover_gives_the_inferred_type_of_an_onnx_value(editor, tmp_path):
    buffer = editor.open(tmp_path / "m.onnxtxt", MODEL)
    assert "float[2,64]" in (await buffer.hover("turned")).replace(" ", "")


async def test_a_name_in_a_hover_cannot_become_markdown(editor, tmp_path):
    name = "``` [click](command:x)"
    buffer = editor.open(tmp_path / "m.onnxtxt", MODEL.replace("turned", f'"{name}"'))
    hover = await buffer.hover("click")
    assert name in hover
    assert hover.startswith("````text\n")


async def test_a_size_that_is_unknown_gets_no_hint(editor, tmp_path):
    buffer = editor.open(
        tmp_path / "k.py", GEMM.replace("matmul(1024, 32)", "matmul(1024, input())")
    )
    hints = [label for _, label in await buffer.hints()]
    assert hints == ["= 2", "128 x 128 float32, local.fragment, 64 KiB"]
