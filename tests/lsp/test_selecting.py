"""Messages name actions, which pick releases, targets and back ends, and open a rule's page."""

from pathlib import Path

from pygls.uris import to_fs_path

from support.editor import EVERYTHING
from support.kernels import THREADS_RULE
from support.paths import ROOT
from support.samples import KERNEL, MODEL, record


async def test_a_finding_that_depends_on_the_release_offers_to_select_it(editor, tmp_path):
    editor.configure(target=["sm_80"], toolchain=["tvm=0.19"])
    buffer = editor.open(tmp_path / "k.py", KERNEL)
    found = (await buffer.diagnostics())[0]
    assert (found.severity, found.message.endswith("select your release to be sure")) == (2, True)
    editor.answers.append("0.1.10")
    await buffer.choose(found.range, "Select the release")
    assert (await buffer.diagnostics())[0].severity == 1
    assert editor.selected == [{"toolchain": ["tvm=0.19", "tilelang=0.1.10"], "target": ["sm_80"]}]


async def test_a_back_end_with_chips_asks_for_one_and_can_be_dropped(editor, tmp_path):
    editor.configure(target=["sm_90"])
    buffer = editor.open(tmp_path / "m.onnxtxt", MODEL)
    editor.answers += ["Back end", "TPU-MLIR", "cv181x"]
    await editor.execute("irlint.select", buffer.uri)
    assert [each.severity for each in await buffer.diagnostics() if "Cos" in each.message] == [1]
    editor.answers.append("Default")
    await editor.execute("irlint.select", buffer.uri, "back end")
    assert editor.selected[-1] == {"toolchain": [], "target": ["sm_90"]}


async def test_a_question_that_is_dismissed_changes_nothing(editor, tmp_path):
    buffer = editor.open(tmp_path / "k.py", KERNEL)
    editor.answers.append("Target")
    await editor.execute("irlint.select", buffer.uri)
    assert any("sm_90" in title and "H100" in title for title in editor.questions[1])
    assert editor.selected == []


async def test_no_message_on_the_examples_names_a_flag_of_irlints(editor, tmp_path):
    messages = []
    for path in sorted((ROOT / "examples").rglob("*")):
        if path.suffix in (".py", ".json", ".onnxtxt"):
            text = path.read_text().replace("irlint:", "")
            messages += [
                d.message for d in await editor.open(tmp_path / path.name, text).diagnostics()
            ]
    assert any("select" in message for message in messages)
    assert [m for m in messages if "`--t" in m or "`irlint " in m] == []


async def test_a_rules_name_leads_to_its_page(editor, tmp_path):
    buffer = editor.open(tmp_path / "k.py", KERNEL)
    page = (await buffer.diagnostics())[0].code_description.href
    assert Path(to_fs_path(page)).read_text().startswith(f"# {THREADS_RULE}\n")
    await buffer.choose(EVERYTHING, "Explain")
    assert [each.uri for each in editor.shown_documents] == [page]


async def test_a_databases_repeats_are_folded_and_each_can_still_be_fixed(editor, tmp_path):
    editor.configure(toolchain="tvm=0.19")
    buffer = editor.open(tmp_path / "database_tuning_record.json", record() * 23)
    (found,) = [each for each in await buffer.diagnostics() if "Split" in each.message]
    assert found.message.endswith("(and 22 more like this)")
    assert await buffer.actions(found.related_information[-1].location.range)


async def test_a_back_end_is_selected_in_the_release_that_has_the_finding(editor, tmp_path):
    buffer = editor.open(tmp_path / "m.onnxtxt", MODEL.replace("ir_version: 8", "ir_version: 10"))
    (folded,) = [each for each in await buffer.diagnostics() if each.code.startswith("onnxruntime")]
    editor.answers.append("onnxruntime")
    await editor.execute("irlint.select", buffer.uri, "back end")
    assert [each.severity for each in await buffer.diagnostics() if each.code == folded.code] == [1]
