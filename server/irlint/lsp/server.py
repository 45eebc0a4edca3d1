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

from irlint.lsp import (
    actions,
    assistance,
    generated,
    lenses,
    migrate,
    model_fixes,
    notes,
    record,
    selecting,
    stating,
    status,
    synchronising,
    validate,
)
from irlint.lsp.connection import Connection
from irlint.lsp.documents import path_of
from irlint.lsp.models import view_of
from irlint.lsp.session import Session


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
    os._exit(
        session.connection.protocol.exit_status
    )  # without waiting for a check that is under way


def _route(session: Session) -> None:
    def on(method: str, handler: Callable[[Session, Any], Any], options: Any = None) -> None:
        session.connection.feature(method, options)(partial(handler, session))

    def saved(uri: str) -> None:
        session.saved(uri)
        validator.saved(uri)

    validator, completer = validate.Validator(session), assistance.Completer(session)
    on(types.INITIALIZE, synchronising.initialize)
    on(types.INITIALIZED, synchronising.initialized)
    on(types.TEXT_DOCUMENT_DID_OPEN, synchronising.open_text)
    on(types.TEXT_DOCUMENT_DID_CHANGE, synchronising.change_text)
    on(types.TEXT_DOCUMENT_DID_CLOSE, synchronising.close_text)
    on(types.TEXT_DOCUMENT_DID_SAVE, lambda _, params: saved(params.text_document.uri))
    on(types.NOTEBOOK_DOCUMENT_DID_OPEN, synchronising.open_notebook)
    on(types.NOTEBOOK_DOCUMENT_DID_CHANGE, synchronising.change_notebook)
    on(types.NOTEBOOK_DOCUMENT_DID_CLOSE, synchronising.close_notebook)
    on(types.NOTEBOOK_DOCUMENT_DID_SAVE, lambda _, params: saved(params.notebook_document.uri))
    on(types.WORKSPACE_DID_CHANGE_WATCHED_FILES, synchronising.changed_on_disk)
    on(types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS, synchronising.changed_folders)
    on(types.WORKSPACE_DID_CHANGE_CONFIGURATION, synchronising.configure)
    kinds = types.CodeActionOptions([actions.QUICK_FIX, actions.FIX_ALL], resolve_provider=True)
    on(types.TEXT_DOCUMENT_CODE_ACTION, actions.code_actions, kinds)
    on(types.CODE_ACTION_RESOLVE, actions.resolve)
    on(types.TEXT_DOCUMENT_COMPLETION, partial(_complete, completer), assistance.COMPLETION)
    on(types.COMPLETION_ITEM_RESOLVE, lambda _, item: completer.resolve(item))
    on(types.TEXT_DOCUMENT_SIGNATURE_HELP, assistance.signature_help, assistance.SIGNATURE_HELP)
    on(types.TEXT_DOCUMENT_INLAY_HINT, notes.inlay_hints)
    on(types.TEXT_DOCUMENT_HOVER, notes.hover)
    on(types.TEXT_DOCUMENT_CODE_LENS, lenses.code_lenses)
    on(types.WORKSPACE_TEXT_DOCUMENT_CONTENT, _model_text)
    on(status.STATUS, status.status)
    commands: dict[str, Callable[..., Any]] = {
        actions.EXPLAIN: actions.explain,
        generated.SHOW_SOURCE: generated.show_source,
        lenses.SHOW_INSTANCES: lenses.show_instances,
        migrate.MIGRATE: migrate.migrate,
        model_fixes.CHOOSE_FIX: model_fixes.choose_fix,
        model_fixes.FIX_MODEL: model_fixes.fix_model,
        record.RECORD: record.record,
        selecting.SELECT: selecting.select,
        stating.STATE_VALUES: stating.state_values,
    }
    for name, command in commands.items():
        session.connection.command(name)(partial(command, session))
    session.connection.command(validate.VALIDATE)(partial(validate.Validator.validate, validator))


async def _complete(
    completer: assistance.Completer, session: Session, params: types.CompletionParams
) -> object:
    return await completer.complete(params)


async def _model_text(
    session: Session, params: types.TextDocumentContentParams
) -> types.TextDocumentContentResult:
    path = path_of(params.uri)
    async with session.connection.working(f"Reading {path.name}"):
        view = await asyncio.to_thread(view_of, path)
    return types.TextDocumentContentResult(view.text)
