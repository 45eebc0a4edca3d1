"""Takes in what the editor says of its documents, the disk and its settings."""

from __future__ import annotations

import asyncio
from contextlib import suppress

from lsprotocol import types
from pygls.exceptions import JsonRpcException

from irlint.lsp.documents import Document, path_of
from irlint.lsp.session import Session
from irlint.lsp.settings import SECTION

_WATCHED = "**/*{.py,.ipynb,.onnx,.onnxtxt,.onnxtext,tuning_record.json,database_workload.json}"
_MAX_WAIT = 1.0
"""Seconds for which the first checks wait for the editor's settings."""


def initialize(session: Session, params: types.InitializeParams) -> None:
    session.connection.protocol.trace = params.trace or types.TraceValue.Off
    session.configure(params.initialization_options)
    if session.connection.supports("workspace.configuration"):
        session.publisher.configured.clear()
        asyncio.get_running_loop().call_later(_MAX_WAIT, session.publisher.configured.set)


async def initialized(session: Session, params: types.InitializedParams) -> None:
    """Any file may come to be irlint's business, and they are too many to poll."""
    connection = session.connection
    if connection.supports("workspace.did_change_watched_files.dynamic_registration"):
        method = types.WORKSPACE_DID_CHANGE_WATCHED_FILES
        watch = types.Registration(method, method, {"watchers": [{"globPattern": _WATCHED}]})
        connection.client_register_capability(types.RegistrationParams([watch]))
    session.start()
    await _ask_for_settings(session)
    session.publisher.configured.set()


async def configure(session: Session, params: types.DidChangeConfigurationParams) -> None:
    """Some editors send their settings, and others only say that they have changed."""
    if isinstance(params.settings, dict) and SECTION in params.settings:
        session.configure(params.settings)
    else:
        await _ask_for_settings(session)


def open_text(session: Session, params: types.DidOpenTextDocumentParams) -> None:
    item, connection = params.text_document, session.connection
    path = path_of(item.uri, item.language_id, connection.workspace.root_path)
    session.open(Document(item.uri, path, [item], connection.encoding))


def change_text(session: Session, params: types.DidChangeTextDocumentParams) -> None:
    session.change(params.text_document, params.content_changes)


def close_text(session: Session, params: types.DidCloseTextDocumentParams) -> None:
    session.close(params.text_document.uri)


def open_notebook(session: Session, params: types.DidOpenNotebookDocumentParams) -> None:
    notebook, connection = params.notebook_document, session.connection
    path = path_of(notebook.uri, root=connection.workspace.root_path).with_suffix(".ipynb")
    document = Document(notebook.uri, path, params.cell_text_documents, connection.encoding)
    cells = types.NotebookCellArrayChange(0, 0, notebook.cells)
    document.arrange(
        types.NotebookDocumentCellChanges(types.NotebookDocumentCellChangeStructure(cells))
    )
    session.open(document)


def change_notebook(session: Session, params: types.DidChangeNotebookDocumentParams) -> None:
    if cells := params.change.cells:
        if cells.structure or cells.data:
            session.arrange(params.notebook_document.uri, cells)
        for each in cells.text_content or ():
            session.change(each.document, each.changes)


def close_notebook(session: Session, params: types.DidCloseNotebookDocumentParams) -> None:
    session.close(params.notebook_document.uri)


def changed_on_disk(session: Session, params: types.DidChangeWatchedFilesParams) -> None:
    session.poll(str(path_of(change.uri)) for change in params.changes)


def changed_folders(session: Session, params: types.DidChangeWorkspaceFoldersParams) -> None:
    session.start()


async def _ask_for_settings(session: Session) -> None:
    """An empty answer changes nothing, nor does one that newer settings have overtaken."""
    if session.connection.supports("workspace.configuration"):
        asked = types.ConfigurationParams([types.ConfigurationItem(section=SECTION)])
        before = session.settings
        with suppress(JsonRpcException):
            for table in await session.connection.workspace_configuration_async(asked):
                if table and session.settings is before:
                    session.configure(table)
