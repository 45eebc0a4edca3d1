"""Half-typed code causes no flicker."""

import asyncio

import pytest
from lsprotocol import types

from irlint.lsp.calm import PAUSE
from support.editor import until
from support.samples import GEMM

TOO_LARGE = GEMM.replace("1024, 32", "1024, 256")


@pytest.fixture(autouse=True)
def _settings(editor):
    editor.configure(target="sm_80", toolchain="tilelang=0.1.10")


def published(buffer):
    return {
        d.message for p in buffer.editor.published if p.uri == buffer.uri for d in p.diagnostics
    }


async def type_in(buffer, after, text):
    """Each key is checked before the next."""
    for _ in buffer.keys(buffer.text.index(after) + len(after), text):
        await buffer.diagnostics()


@pytest.mark.parametrize(
    ("after", "typed"),
    [
        ("T.clear(c)", "\n            T.copy(C[by * 128, bx * 128], c)"),
        (
            "T.gemm(a, b, c)",
            "\n            for i, j in T.Parallel(128, 128):\n                c[i, j] = 0",
        ),
        ("T.clear(c)", "\n            T.fill(\n                c,\n                0)"),
    ],
)
async def test_a_statement_that_ends_up_valid_never_has_a_finding(editor, tmp_path, after, typed):
    buffer = editor.open(tmp_path / "k.py", GEMM)
    await buffer.diagnostics()
    await type_in(buffer, after, typed)
    buffer.save()
    assert await buffer.diagnostics() == []
    assert published(buffer) == set()


async def test_a_retyped_number_shows_only_what_its_last_value_causes(editor, tmp_path):
    buffer = editor.open(tmp_path / "k.py", GEMM)
    before = await buffer.titles()
    buffer.replace("1024, 32", "1024, ")
    await type_in(buffer, "1024, ", "256")
    assert await buffer.titles() == before
    await until(lambda: buffer.shown)
    (message,) = published(buffer)
    assert "needs 256 KiB" in message
    assert "256 KiB of 163 KiB" in (await buffer.titles())[0]


@pytest.mark.parametrize("how", ["enter", "elsewhere", "save"])
async def test_leaving_or_saving_shows_the_finding_at_once(editor, tmp_path, how):
    buffer = editor.open(tmp_path / "k.py", GEMM)
    await buffer.diagnostics()
    await type_in(buffer, "T.clear(c)", "\n            T.copy(c)")
    assert buffer.shown == []
    if how == "save":
        buffer.save()
    else:
        await type_in(buffer, *(("T.copy(c)", "\n") if how == "enter" else ("return main", " ")))
    (found,) = await buffer.diagnostics()
    assert "`dst`" in found.message


async def test_findings_and_figures_stay_while_a_line_does_not_parse(editor, tmp_path):
    buffer = editor.open(tmp_path / "k.py", TOO_LARGE)
    (before,) = await buffer.diagnostics()
    titles, hints, text = await buffer.titles(), await buffer.hints(), buffer.at(before.range)
    await type_in(buffer, "as (bx, by):", "\n            if k >")
    await asyncio.sleep(PAUSE * 1.5)
    (now,) = await buffer.diagnostics()
    assert (now.message, buffer.at(now.range)) == (before.message, text)
    assert "256" in [buffer.at(cause.location.range) for cause in now.related_information]
    assert (await buffer.titles(), await buffer.hints()) == (titles, hints)
    buffer.save()
    (title,) = await buffer.titles()
    assert "does not parse" in title
    assert "KiB" not in title


async def test_a_file_that_imports_the_typed_one_waits_too(editor, tmp_path):
    sizes = editor.open(tmp_path / "sizes.py", "K = 32\n")
    kernel = editor.open(tmp_path / "k.py", "from sizes import K\n" + GEMM.replace(", 32)", ", K)"))
    assert await kernel.diagnostics() == []
    sizes.edit(sizes.find("32"), "")
    await type_in(sizes, "K = ", "256")
    await until(lambda: kernel.shown)
    assert len(published(kernel)) == 1


async def test_an_editor_that_sends_the_whole_text_is_as_calm(editor, tmp_path):
    buffer = editor.open(tmp_path / "k.py", GEMM)
    await buffer.diagnostics()
    for version, number in enumerate(("3", "", "6", "64"), 2):
        buffer.text, buffer.version = GEMM.replace(", 32)", f", {number})"), version
        identifier = types.VersionedTextDocumentIdentifier(version, buffer.uri)
        buffer.send(identifier, [types.TextDocumentContentChangeWholeDocument(buffer.text)])
        assert await buffer.diagnostics() == []


async def test_a_whole_kernel_typed_from_nothing_shows_no_error(editor, tmp_path):
    buffer = editor.open(tmp_path / "k.py", "")
    await type_in(buffer, "", GEMM)
    assert buffer.text == GEMM
    assert published(buffer) == set()


async def test_a_fix_of_one_character_is_not_taken_for_typing(editor, tmp_path):
    buffer = editor.open(tmp_path / "k.py", GEMM.replace("1024, 32", "1024, 64, stages=6"))
    await buffer.choose((await buffer.diagnostics())[0].range, "5")
    assert await buffer.diagnostics() == []


EAGER = """\
import tilelang
import tilelang.language as T
@tilelang.jit
def double(A):
    N = T.const("N")
    A: T.Tensor((N,), T.float32)
    B = T.empty((N,), T.float32)
    with T.Kernel(1) as bx:
        T.copy(A, B)
"""


@pytest.mark.parametrize("ending", ["    return B", "    return A", None])
async def test_missing_code_is_reported_once_the_function_is_over(editor, tmp_path, ending):
    editor.configure(toolchain="tilelang=0.1.16")
    head, _, body = EAGER.partition("    N =")
    buffer = editor.open(tmp_path / "k.py", f"{head}    pass")
    await buffer.diagnostics()
    await type_in(buffer, "pass", f"\n    N ={body}")
    assert published(buffer) == set()
    if ending:
        await type_in(buffer, buffer.text, f"{ending}\n")
    else:
        buffer.save()
    assert await buffer.rules() == (
        set() if ending == "    return B" else {"tilelang/kernel-return"}
    )


async def test_a_relax_function_may_be_typed_before_its_return(editor, tmp_path):
    head = 'from tvm.script import relax as R\n@R.function\ndef f(x: R.Tensor((4,), "float32")):'
    buffer = editor.open(tmp_path / "f.py", head)
    await buffer.diagnostics()
    await type_in(buffer, head, "\n    y = R.exp(x)\n    return y\n")
    assert published(buffer) == set()
