"""Routes the editor's messages to their handlers."""

from __future__ import annotations

import asyncio
import os
import sys
import threading
from collections.abc import Callable
from functools import partial
from typing import Any, NoReturn

from lsprotocol import types

from irlint.lsp import actions, generated, migrate, notes, status, validate
from irlint.lsp.connection import Connection
from irlint.lsp.documents import path_of
from irlint.lsp.models import view_of
from irlint.lsp.session import Session
from irlint.lsp.settings import SECTION


def serve() -> NoReturn:
    # Whatever a library prints would corrupt the protocol, so it goes to standard error.
    out = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    # Checks run on threads, and those have little stack on some systems.
    threading.stack_size(64 << 20)
    sys.setswitchinterval(0.001)
    session = Session(Connection())
    _route(session)
    session.connection.start_io(stdout=out)
    generated.clean_up()
    os._exit(0)  # without waiting for a check that is under way


def _route(session: Session) -> None:
    def on(method: str, handler: Callable[[Session, Any], Any], options: Any = None) -> None:
        session.connection.feature(method, options)(partial(handler, session))

    on(types.INITIALIZE, _initialize)
    on(types.INITIALIZED, _watch_python_files)
    on(types.TEXT_DOCUMENT_DID_OPEN, Session.open)
    on(types.TEXT_DOCUMENT_DID_CHANGE, Session.change)
    on(types.TEXT_DOCUMENT_DID_CLOSE, Session.close)
    validator = validate.Validator(session)
    on(types.TEXT_DOCUMENT_DID_SAVE, partial(_saved, validator))
    on(types.WORKSPACE_DID_CHANGE_WATCHED_FILES, _changed_on_disk)
    on(types.WORKSPACE_DID_CHANGE_CONFIGURATION, _configure)
    kinds = types.CodeActionOptions([actions.QUICK_FIX, actions.FIX_ALL], resolve_provider=True)
    on(types.TEXT_DOCUMENT_CODE_ACTION, actions.code_actions, kinds)
    on(types.CODE_ACTION_RESOLVE, actions.resolve)
    on(types.TEXT_DOCUMENT_INLAY_HINT, notes.inlay_hints)
    on(types.TEXT_DOCUMENT_HOVER, notes.hover)
    on(types.TEXT_DOCUMENT_CODE_LENS, notes.code_lenses)
    on(types.WORKSPACE_TEXT_DOCUMENT_CONTENT, _model_text)
    on(status.STATUS, status.status)
    session.connection.command(migrate.MIGRATE)(partial(migrate.migrate, session))
    session.connection.command(validate.VALIDATE)(partial(validate.Validator.validate, validator))
    session.connection.command(generated.SHOW_SOURCE)(partial(generated.show_source, session))


def _initialize(session: Session, params: types.InitializeParams) -> None:
    session.connection.protocol.trace = params.trace or types.TraceValue.Off
    session.configure(params.initialization_options)


async def _configure(session: Session, params: types.DidChangeConfigurationParams) -> None:
    """Some editors send their settings, and others only say that they have changed."""
    if isinstance(params.settings, dict) and SECTION in params.settings:
        session.configure(params.settings[SECTION])
    elif session.connection.supports("workspace.configuration"):
        asked = types.ConfigurationParams([types.ConfigurationItem(section=SECTION)])
        for table in await session.connection.workspace_configuration_async(asked):
            if table is not None:
                session.configure(table)


async def _model_text(
    session: Session, params: types.TextDocumentContentParams
) -> types.TextDocumentContentResult:
    path = path_of(params.uri)
    async with session.connection.working(f"Reading {path.name}"):
        view = await asyncio.to_thread(view_of, path)
    return types.TextDocumentContentResult(view.text)


def _watch_python_files(session: Session, params: types.InitializedParams) -> None:
    """Any of them may come to call an open kernel, and they are too many to poll."""
    if session.connection.supports("workspace.did_change_watched_files.dynamic_registration"):
        method = types.WORKSPACE_DID_CHANGE_WATCHED_FILES
        watch = types.Registration(method, method, {"watchers": [{"globPattern": "**/*.py"}]})
        session.connection.client_register_capability(types.RegistrationParams([watch]))


def _saved(
    validator: validate.Validator, session: Session, params: types.DidSaveTextDocumentParams
) -> None:
    session.poll([str(path_of(params.text_document.uri))])
    validator.saved(params.text_document.uri)


def _changed_on_disk(session: Session, params: types.DidChangeWatchedFilesParams) -> None:
    session.poll(str(path_of(change.uri)) for change in params.changes)
