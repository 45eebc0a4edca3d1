"""Findings appear, move and go as the text, its imports and the settings change."""

import pytest
from lsprotocol import types

from support.editor import capabilities, until
from support.kernels import THREADS_RULE
from support.samples import FACTORY, KERNEL, OLD_TILELANG, record

IMPORTER = "from sizes import THREADS\n" + KERNEL.replace("threads=96", "threads=THREADS")


@pytest.fixture(autouse=True)
def _settings(tmp_path):
    (tmp_path / "irlint.toml").write_text(OLD_TILELANG)


def errors(buffer):
    return [d for d in buffer.shown or () if d.severity == types.DiagnosticSeverity.Error]


async def test_a_finding_appears_with_its_cause_and_goes_with_it(editor, tmp_path):
    buffer = editor.open(tmp_path / "k.py", KERNEL)
    found = (await buffer.diagnostics())[0]
    assert (found.code, found.source, found.severity) == (THREADS_RULE, "irlint", 1)
    assert "96 threads" in found.message
    assert "T.Parallel(rows, cols)" in buffer.at(found.range)
    assert "96" in [buffer.at(cause.location.range) for cause in found.related_information]
    buffer.replace("96", "128")
    assert await buffer.diagnostics() == []


async def test_the_editor_and_the_command_line_agree(editor, irlint, tmp_path):
    (path := tmp_path / "k.py").write_text(KERNEL)
    shown = await editor.open(path).diagnostics()
    printed = irlint("check", "--output-format", "json").json
    assert printed
    assert [(d.code, d.message, d.range.start.line + 1) for d in shown] == [
        (f["rule"], f["message"], f["line"]) for f in printed
    ]


async def test_closing_a_document_clears_its_findings(editor, tmp_path):
    buffer = editor.open(tmp_path / "k.py", KERNEL)
    assert await buffer.diagnostics()
    buffer.close()
    await until(lambda: not editor.published[-1].diagnostics)


async def test_other_files_get_nothing(editor, tmp_path):
    (tmp_path / "irlint.toml").write_text(OLD_TILELANG + 'exclude = ["vendor"]')
    files = {"app.py": "import os\n", "package.json": '{"a": 1}', "vendor/deep/k.py": KERNEL}
    for name, text in files.items():
        buffer = editor.open(tmp_path / name, text)
        assert await buffer.diagnostics() == []
        assert await buffer.lenses() == []
    assert editor.said == []


async def test_a_document_with_no_file_is_checked(editor):
    text = "# irlint: toolchain tilelang=0.1.10\n" + KERNEL
    assert THREADS_RULE in await editor.open("untitled:Untitled-1", text, "python").rules()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-32"])
async def test_positions_are_right_in_every_encoding(start, tmp_path, encoding):
    editor = await start(capabilities(encoding))
    assert editor.encoding == encoding
    text = "# \f \x85 \u2028\n" + KERNEL.replace("kernel =", "label = '😋é'; kernel =")
    buffer = editor.open(tmp_path / "käse 1.py", text.replace("\n", "\r\n").replace("96", "128"))
    buffer.replace("threads=128", "threads=96")
    found = (await buffer.diagnostics())[0]
    assert "96" in [buffer.at(cause.location.range) for cause in found.related_information]
    await buffer.choose(found.range, "128 threads")
    assert buffer.text == text.replace("\n", "\r\n").replace("96", "128")


async def test_a_burst_of_edits_costs_few_checks_and_nothing_stale_is_shown(editor, tmp_path):
    buffer = editor.open(tmp_path / "k.py", KERNEL)
    await buffer.diagnostics()
    before, faulty = editor.checks, {buffer.version}
    for _ in range(100):
        buffer.replace("threads=96", "threads=128")
        buffer.replace("threads=128", "threads=96")
        faulty.add(buffer.version)
    buffer.replace("threads=96", "threads=128")
    assert await buffer.diagnostics() == []
    assert editor.checks - before < 40
    for params in (p for p in editor.published if p.uri == buffer.uri):
        assert bool(params.diagnostics) == (params.version in faulty)


async def test_an_unsaved_import_counts_until_it_is_closed(editor, tmp_path):
    (tmp_path / "sizes.py").write_text("THREADS = 128\n")
    kernel = editor.open(tmp_path / "k.py", IMPORTER)
    assert await kernel.diagnostics() == []
    sizes, refreshes = editor.open(tmp_path / "sizes.py"), editor.refreshes
    sizes.replace("128", "96")
    found = (await kernel.diagnostics())[0]
    causes = [(cause.location.uri, cause.location.range) for cause in found.related_information]
    assert (sizes.uri, sizes.find("96")) in causes
    assert editor.refreshes > refreshes
    sizes.close()
    assert await kernel.diagnostics() == []


async def test_an_import_is_followed_on_disk_with_no_word_from_the_editor(editor, tmp_path):
    kernel = editor.open(tmp_path / "k.py", IMPORTER)
    assert await kernel.diagnostics() == []
    (tmp_path / "sizes.py").write_text("THREADS = 96\n")
    await until(lambda: errors(kernel))
    (tmp_path / "sizes.py").write_text("THREADS = 128\n")
    await until(lambda: kernel.shown == [])


async def test_a_kernel_takes_its_values_from_calls_in_other_files(editor, tmp_path):
    (tmp_path / "k.py").write_text(FACTORY)
    (tmp_path / "run.py").write_text("from k import flip_rows\n\nflip_rows(16, 128, 96)\n")
    kernel = editor.open(tmp_path / "k.py")
    assert THREADS_RULE in await kernel.rules()
    editor.open(tmp_path / "run.py").replace("96", "128")
    assert await kernel.diagnostics() == []
    editor.open(tmp_path / "new.py", "").replace("", "import k\nk.flip_rows(16, 128, 96)\n")
    assert THREADS_RULE in await kernel.rules()


async def test_a_new_caller_on_disk_is_found_when_the_editor_reports_it(editor, tmp_path):
    (tmp_path / "k.py").write_text(FACTORY)
    kernel = editor.open(tmp_path / "k.py")
    assert await kernel.diagnostics() == []
    (caller := tmp_path / "run.py").write_text("import k\nk.flip_rows(16, 128, 96)\n")
    event = types.FileEvent(caller.as_uri(), types.FileChangeType.Created)
    editor.workspace_did_change_watched_files(types.DidChangeWatchedFilesParams([event]))
    assert THREADS_RULE in await kernel.rules()


async def test_changed_configuration_is_followed(editor, tmp_path):
    buffer = editor.open(tmp_path / "k.py", KERNEL)
    assert THREADS_RULE in await buffer.rules()
    (tmp_path / "irlint.toml").write_text(OLD_TILELANG.replace("0.1.10", "0.1.16"))
    await until(lambda: not errors(buffer))
    (toolchain,) = (await buffer.status()).toolchains
    assert (toolchain.releases, toolchain.targets) == ("0.1.16", ["sm_80"])
    assert toolchain.origin == toolchain.targetOrigin == str(tmp_path / "irlint.toml")


async def test_the_selected_environment_is_followed(editor, tmp_path):
    (tmp_path / "irlint.toml").write_text("")
    packages = tmp_path / "env/lib/python3.12/site-packages"
    (installed := packages / "tilelang-0.1.16.dist-info").mkdir(parents=True)
    editor.configure(python=str(tmp_path / "env"))
    buffer = editor.open(tmp_path / "k.py", KERNEL)
    assert "in the environment" in (await buffer.status()).toolchains[0].origin
    assert not errors(buffer)
    installed.rename(packages / "tilelang-0.1.10.dist-info")
    await until(lambda: errors(buffer))


async def test_the_editors_settings_outrank_the_configuration(editor, tmp_path):
    buffer = editor.open(tmp_path / "k.py", KERNEL)
    editor.configure(toolchain=["tilelang=0.1.16"], target="sm_90")
    (toolchain,) = (await buffer.status()).toolchains
    assert (toolchain.targets, toolchain.origin) == (["sm_90"], "the editor's settings")
    assert not errors(buffer)
    # Some editors only say that something has changed, and wait to be asked.
    editor.set_configuration({"target": ["sm_86"]}, section="irlint")
    editor.workspace_did_change_configuration(types.DidChangeConfigurationParams({}))
    await until(lambda: errors(buffer))


async def test_long_work_shows_progress_and_holds_up_no_other_document(editor, tmp_path):
    kernel = editor.open(tmp_path / "k.py", KERNEL)
    await kernel.diagnostics()
    # However fast the machine is, some database is large enough.
    for count in (2500, 10_000, 40_000, 90_000):
        editor.progress_reports.clear()
        lines = (record((1, 0)).replace("32", str(n + 1), 1) for n in range(count))
        database = editor.open(tmp_path / f"{count}_tuning_record.json", "".join(lines))
        kernel.replace("import", "import ")
        await kernel.diagnostics()
        overtaken = database.shown is None
        await database.diagnostics()
        reports = [report for own in editor.progress_reports.values() for report in own]
        if overtaken and reports:
            break
    assert overtaken
    assert (reports[0].title, reports[-1].kind) == (f"Checking {count}_tuning_record.json", "end")
