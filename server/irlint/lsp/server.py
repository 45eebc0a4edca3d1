"""Routes the editor's messages to their handlers."""

from __future__ import annotations

import gc
import os
import sys
import threading
from collections.abc import Callable
from functools import partial
from typing import Any, NoReturn

from lsprotocol import types

from irlint.lsp import actions, migrate, notes, status
from irlint.lsp.connection import Connection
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
    # The collector would walk lsprotocol's classes and each syntax tree over and over.
    gc.freeze()
    gc.set_threshold(50_000, 2, 2)
    session.connection.start_io(stdout=out)
    os._exit(0)  # without waiting for a check that is under way


def _route(session: Session) -> None:
    def on(method: str, handler: Callable[[Session, Any], Any], options: Any = None) -> None:
        session.connection.feature(method, options)(partial(handler, session))

    on(types.INITIALIZE, _initialize)
    on(types.TEXT_DOCUMENT_DID_OPEN, Session.open)
    on(types.TEXT_DOCUMENT_DID_CHANGE, Session.change)
    on(types.TEXT_DOCUMENT_DID_CLOSE, Session.close)
    on(types.TEXT_DOCUMENT_DID_SAVE, _look_at_disk)
    on(types.WORKSPACE_DID_CHANGE_WATCHED_FILES, _look_at_disk)
    on(types.WORKSPACE_DID_CHANGE_CONFIGURATION, _configure)
    kinds = types.CodeActionOptions([actions.QUICK_FIX, actions.FIX_ALL], resolve_provider=True)
    on(types.TEXT_DOCUMENT_CODE_ACTION, actions.code_actions, kinds)
    on(types.CODE_ACTION_RESOLVE, actions.resolve)
    on(types.TEXT_DOCUMENT_INLAY_HINT, notes.inlay_hints)
    on(types.TEXT_DOCUMENT_HOVER, notes.hover)
    on(types.TEXT_DOCUMENT_CODE_LENS, notes.code_lenses)
    on(status.STATUS, status.status)
    session.connection.command(migrate.MIGRATE)(partial(migrate.migrate, session))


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


def _look_at_disk(session: Session, params: object) -> None:
    session.poll()
