"""A small editor that drives the real server over standard input and output."""

import asyncio
import re
import sys
import time
from itertools import islice
from pathlib import Path

import pytest_lsp
from lsprotocol import types
from pygls.protocol import default_converter
from pygls.uris import to_fs_path
from pytest_lsp.client import DEFAULT_CLIENT_FEATURES, register_lsp_features

DEADLINE = 60
LANGUAGES = {".py": "python", ".json": "json", ".onnxtxt": "onnx-text", ".onnx": "onnx-text"}
PAIRS = {"(": ")", "[": "]", "{": "}", '"': '"'}
EVERYTHING = types.Range(types.Position(0, 0), types.Position(10**6, 0))


def capabilities(encoding="utf-16"):
    table = {
        "general": {"positionEncodings": [encoding]},
        "window": {"workDoneProgress": True, "showDocument": {"support": True}},
        "workspace": {
            "applyEdit": True,
            "configuration": True,
            "workspaceEdit": {"documentChanges": True},
            "inlayHint": {"refreshSupport": True},
            "codeLens": {"refreshSupport": True},
        },
        "textDocument": {
            "hover": {"contentFormat": ["markdown"]},
            "codeAction": {"resolveSupport": {"properties": ["edit"]}},
        },
    }
    return default_converter().structure(table, types.ClientCapabilities)


async def until(condition):
    """What the condition gives, once that is true."""
    end = time.monotonic() + DEADLINE
    while not (value := condition()):
        assert time.monotonic() < end, "timed out"
        await asyncio.sleep(0.005)
    return value


def _converter():
    """lsprotocol's own takes a code action that has a command for a bare command."""
    converter = default_converter()
    converter.register_structure_hook(
        types.Command | types.CodeAction,
        lambda data, _: converter.structure(data, types.CodeAction),
    )
    return converter


class Editor(pytest_lsp.LanguageClient):
    def __init__(self):
        super().__init__(converter_factory=_converter)
        self.buffers = {}
        self.published = []
        self.checks = 0
        self.refreshes = 0
        self.stale_models = []
        self.encoding = "utf-16"
        self.questions, self.answers, self.selected = [], [], []

        def count(name):
            return lambda params: setattr(self, name, getattr(self, name) + 1)

        own = {
            types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS: lambda params: self.published.append(params),
            types.LOG_TRACE: count("checks"),
            types.WINDOW_SHOW_MESSAGE_REQUEST: lambda params: self._answer(params),
            "irlint/didSelect": lambda params: self.selected.append(params._asdict()),
            types.WORKSPACE_INLAY_HINT_REFRESH: count("refreshes"),
            types.WORKSPACE_CODE_LENS_REFRESH: lambda params: None,
            types.WORKSPACE_APPLY_EDIT: lambda params: self.apply(params.edit),
            types.WORKSPACE_TEXT_DOCUMENT_CONTENT_REFRESH: (
                lambda params: self.stale_models.append(params.uri)
            ),
        }
        register_lsp_features(self, {**DEFAULT_CLIENT_FEATURES, **own})

    def _answer(self, question):
        """Takes the choice that has the next of `answers` in its title."""
        self.questions.append([action.title for action in question.actions])
        wanted = self.answers.pop(0) if self.answers else None
        return next((each for each in question.actions if wanted and wanted in each.title), None)

    def shown_for(self, path):
        """The last diagnostics for a file that need not be open."""
        own = (each.diagnostics for each in reversed(self.published) if each.uri == path.as_uri())
        return list(next(own, ()))

    @classmethod
    async def start(cls, abilities=None, settings=None, env=None, root=None, held=None):
        """`held` are the settings that it gives when it is asked."""
        command = [sys.executable, "-m", "irlint", "server"]
        editor = await pytest_lsp.ClientServerConfig(command, cls, env).start()
        editor.set_configuration(held or {}, section="irlint")
        params = types.InitializeParams(
            abilities or capabilities(),
            initialization_options=settings,
            root_uri=root and root.as_uri(),
            trace=types.TraceValue.Messages,
        )
        result = await editor.initialize_session(params)
        editor.encoding = types.PositionEncodingKind(result.capabilities.position_encoding).value
        return editor

    async def quit(self):
        if self.stopped:
            return
        await self.shutdown_session()
        await self.stop()

    @property
    def pid(self):
        return self._server.pid

    @property
    def said(self):
        return [message.message for message in self.messages]

    def open(self, where, text=None, language=None):
        """A path or an address. The text need not be on disk."""
        uri = where.as_uri() if isinstance(where, Path) else where
        text = where.read_bytes().decode() if text is None else text
        buffer = self.buffers[uri] = Buffer(self, uri, text)
        language = language or LANGUAGES[Path(uri).suffix]
        item = types.TextDocumentItem(uri, language, buffer.version, text)
        self.text_document_did_open(types.DidOpenTextDocumentParams(item))
        return buffer

    def open_notebook(self, path, *texts):
        """Gives a buffer for each cell."""
        cells = [
            Cell(self, f"cell:{path}#{n}", text, path.as_uri()) for n, text in enumerate(texts)
        ]
        self.buffers |= {cell.uri: cell for cell in cells}
        code = [types.NotebookCell(types.NotebookCellKind.Code, cell.uri) for cell in cells]
        notebook = types.NotebookDocument(path.as_uri(), "jupyter-notebook", 1, code)
        items = [types.TextDocumentItem(cell.uri, "python", 1, cell.text) for cell in cells]
        self.notebook_document_did_open(types.DidOpenNotebookDocumentParams(notebook, items))
        return cells

    def configure(self, **settings):
        params = types.DidChangeConfigurationParams({"irlint": settings})
        self.workspace_did_change_configuration(params)

    def apply(self, edit):
        changes = edit.changes or {}
        for change in edit.document_changes or ():
            uri, version = change.text_document.uri, change.text_document.version
            assert version == (self.buffers[uri].version if uri in self.buffers else None)
            changes[uri] = change.edits
        for uri, edits in changes.items():
            buffer = self.buffers.get(uri) or self.open(Path(to_fs_path(uri)))
            for one in sorted(edits, key=lambda one: one.range.start, reverse=True):
                buffer.edit(one.range, one.new_text)
        return types.ApplyWorkspaceEditResult(True)

    async def execute(self, command, *arguments):
        params = types.ExecuteCommandParams(command, arguments=list(arguments))
        await self.workspace_execute_command_async(params)


class Buffer:
    def __init__(self, editor, uri, text):
        self.editor, self.uri, self.text, self.version = editor, uri, text, 1
        self.id = types.TextDocumentIdentifier(uri)

    def close(self):
        del self.editor.buffers[self.uri]
        self.editor.text_document_did_close(types.DidCloseTextDocumentParams(self.id))

    def save(self):
        Path(to_fs_path(self.uri)).write_text(self.text)
        self.editor.text_document_did_save(types.DidSaveTextDocumentParams(self.id))

    def position(self, offset):
        *above, line = re.split(r"\r\n|\r|\n", self.text[:offset])
        return types.Position(len(above), self._units(line))

    def offset(self, position):
        ends = islice(re.finditer(r"\r\n|\r|\n", self.text), position.line)
        start = offset = [0, *(end.end() for end in ends)][position.line]
        while self._units(self.text[start:offset]) < position.character:
            assert self.text[offset] not in "\r\n", "beyond the end of the line"
            offset += 1
        return offset

    def find(self, part):
        start = self.text.index(part)
        return types.Range(self.position(start), self.position(start + len(part)))

    def at(self, extent):
        return self.text[self.offset(extent.start) : self.offset(extent.end)]

    def edit(self, extent, text):
        start, end = self.offset(extent.start), self.offset(extent.end)
        self.text = self.text[:start] + text + self.text[end:]
        self.version += 1
        identifier = types.VersionedTextDocumentIdentifier(self.version, self.uri)
        self.send(identifier, [types.TextDocumentContentChangePartial(extent, text)])

    def send(self, identifier, changes):
        self.editor.text_document_did_change(types.DidChangeTextDocumentParams(identifier, changes))

    def keys(self, offset, text):
        """Types as in an editor that closes brackets and indents. Yields after each key."""
        closing = []
        for key in re.findall(r"\n *|.", text):
            overtypes = closing[-1:] == [key]
            pair = "" if overtypes else PAIRS.get(key, "")
            self.edit(
                types.Range(self.position(offset), self.position(offset + overtypes)), key + pair
            )
            closing[len(closing) - overtypes :] = pair
            offset += len(key)
            yield

    def replace(self, old, new):
        self.edit(self.find(old), new)

    @property
    def shown(self):
        """The last diagnostics that were published for this version, or None."""
        last = next((p for p in reversed(self.editor.published) if p.uri == self.uri), None)
        return list(last.diagnostics) if last and last.version == self.version else None

    async def diagnostics(self):
        """Those for everything sent so far: the server answers a request only after its check."""
        await self.status()
        assert self.shown is not None
        return self.shown

    async def rules(self):
        return {found.code for found in await self.diagnostics()}

    async def status(self):
        request = self.editor.protocol.send_request_async(
            "irlint/status", {"textDocument": {"uri": self.uri}}
        )
        return await asyncio.wait_for(request, DEADLINE)

    async def actions(self, extent, only=None):
        params = types.CodeActionParams(self.id, extent, types.CodeActionContext([], only))
        return list(await self.editor.text_document_code_action_async(params))

    async def choose(self, extent, title):
        actions = await self.actions(extent)
        action = next((action for action in actions if title in action.title), None)
        assert action, [action.title for action in actions]
        if action.command:
            await self.editor.execute(action.command.command, *action.command.arguments)
        else:
            self.editor.apply(action.edit)

    async def hints(self):
        """Each label, by the word that it follows."""
        params = types.InlayHintParams(self.id, EVERYTHING)
        hints = await self.editor.text_document_inlay_hint_async(params)
        return [(re.split(r"\W", self.text[: self.offset(h.position)])[-1], h.label) for h in hints]

    async def hover(self, part):
        params = types.HoverParams(self.id, self.find(part).start)
        found = await self.editor.text_document_hover_async(params)
        return found and found.contents.value

    async def lenses(self):
        lenses = await self.editor.text_document_code_lens_async(types.CodeLensParams(self.id))
        return [lens.command for lens in lenses]

    async def completions(self, after):
        params = types.CompletionParams(self.id, self.find(after).end)
        return list(await self.editor.text_document_completion_async(params))

    async def signature(self, after):
        params = types.SignatureHelpParams(self.id, self.find(after).end)
        return await self.editor.text_document_signature_help_async(params)

    async def titles(self):
        """Of the lenses that stand on kernels."""
        return [
            each.title for each in await self.lenses() if each.command == "irlint.showInstances"
        ]

    async def click(self, title):
        lens = next(each for each in await self.lenses() if title in each.title)
        await self.editor.execute(lens.command, *lens.arguments)

    def _units(self, text):
        width = int(self.editor.encoding.removeprefix("utf-")) // 8
        codec = self.editor.encoding + ("-le" if width > 1 else "")
        return len(text.encode(codec, "surrogatepass")) // width


class Cell(Buffer):
    def __init__(self, editor, uri, text, notebook):
        super().__init__(editor, uri, text)
        self.notebook = notebook

    def send(self, identifier, changes):
        text = types.NotebookDocumentCellContentChanges(identifier, changes)
        self.announce(types.NotebookDocumentCellChanges(text_content=[text]))

    def announce(self, cells):
        notebook = types.VersionedNotebookDocumentIdentifier(self.version, self.notebook)
        change = types.NotebookDocumentChangeEvent(cells=cells)
        self.editor.notebook_document_did_change(
            types.DidChangeNotebookDocumentParams(notebook, change)
        )

    def close(self):
        del self.editor.buffers[self.uri]
        notebook = types.NotebookDocumentIdentifier(self.notebook)
        self.editor.notebook_document_did_close(types.DidCloseNotebookDocumentParams(notebook, []))
