"""The line to the editor: pygls, made to answer bad messages and to say things only once."""

from __future__ import annotations

import asyncio
import logging
import uuid
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager, suppress
from typing import Any, TypeVar

from lsprotocol import types
from pygls.exceptions import (
    FeatureRequestError,
    JsonRpcException,
    JsonRpcInvalidParams,
    JsonRpcInvalidRequest,
    JsonRpcServerNotInitialized,
)
from pygls.lsp.server import LanguageServer
from pygls.protocol import LanguageServerProtocol, lsp_method
from pygls.uris import to_fs_path

from irlint.lsp.wording import for_editor
from irlint.output.text import printable
from irlint.version import __version__
from irlint_checks.core.wording import internal_error, unknown_name

PROGRESS_AFTER = 0.5
"""Seconds for which work goes on before it shows progress."""

_T = TypeVar("_T")


class Plain(list[Any]):
    """A long result that is JSON already. lsprotocol's conversion would take most of its time."""


class _Protocol(LanguageServerProtocol):
    exit_status = 0

    @lsp_method(types.WORKSPACE_EXECUTE_COMMAND)
    async def lsp_workspace__execute_command(  # type: ignore[override]
        self, params: types.ExecuteCommandParams
    ) -> None:
        """In pygls's own, cancelling the request does not reach the command."""
        if params.command not in self.fm.commands:
            raise JsonRpcInvalidParams(unknown_name("command", params.command, self.fm.commands))
        command, arguments = self.fm.commands[params.command], params.arguments or ()
        if not all(isinstance(argument, str) for argument in arguments):
            raise JsonRpcInvalidParams(f"the arguments of `{params.command}` must be strings")
        try:
            running = command(*arguments)
        except TypeError:
            raise JsonRpcInvalidParams(f"wrong arguments for `{params.command}`") from None
        await running

    def handle_message(self, message: Any) -> None:
        """pygls would serve a request before `initialize`, and not answer one after `shutdown`."""
        method = getattr(message, "method", None)
        is_early = self._workspace is None and method != types.INITIALIZE
        if method in (None, types.EXIT) or not (is_early or self._shutdown):
            self.exit_status = int(method == types.EXIT and not self._shutdown)
            super().handle_message(message)
        elif hasattr(message, "id"):
            error = JsonRpcServerNotInitialized() if is_early else JsonRpcInvalidRequest()
            self._send_response(message.id, error=error.to_response_error())

    def _serialize_message(self, data: Any) -> dict[str, Any]:
        if isinstance(getattr(data, "result", None), Plain):
            return {"jsonrpc": data.jsonrpc, "id": data.id, "result": data.result}
        return super()._serialize_message(data)

    def structure_message(self, data: dict[str, Any]) -> Any:
        try:
            return super().structure_message(data)
        except JsonRpcException:
            # pygls would leave the editor waiting for an answer.
            error = JsonRpcInvalidParams(f"malformed `{data.get('method', 'response')}`")
            if "method" in data and isinstance(data.get("id"), (int, str)):
                self._send_response(data["id"], error=error.to_response_error())
            raise error from None


class Connection(LanguageServer):
    protocol: _Protocol

    def __init__(self) -> None:
        python = types.NotebookDocumentFilterWithCells([types.NotebookCellLanguage("python")])
        notebooks = types.NotebookDocumentSyncOptions([python], save=True)
        super().__init__(
            "irlint", __version__, notebook_document_sync=notebooks, protocol_cls=_Protocol
        )
        self._said: set[str] = set()
        for method in (
            types.TEXT_DOCUMENT_DID_OPEN,
            types.TEXT_DOCUMENT_DID_CHANGE,
            types.TEXT_DOCUMENT_DID_CLOSE,
            types.NOTEBOOK_DOCUMENT_DID_OPEN,
            types.NOTEBOOK_DOCUMENT_DID_CHANGE,
            types.NOTEBOOK_DOCUMENT_DID_CLOSE,
        ):
            del self.protocol.fm.builtin_features[method]  # the session holds the documents
        logging.getLogger("pygls").setLevel(logging.CRITICAL)

    @property
    def encoding(self) -> str:
        return types.PositionEncodingKind(self.workspace.position_encoding).value

    def supports(self, capability: str) -> Any:
        """One of the editor's capabilities, by its dotted name."""
        found: Any = self.client_capabilities
        for name in capability.split("."):
            found = getattr(found, name, None)
        return found

    def folders(self) -> list[str]:
        uris = [folder.uri for folder in self.workspace.folders.values()]
        paths = map(to_fs_path, uris or [self.workspace.root_uri or ""])
        return list(filter(None, paths))

    def publish(self, uri: str, found: list[types.Diagnostic], version: int | None = None) -> None:
        self.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, found, version))

    async def choose(self, question: str, choices: Mapping[str, _T]) -> _T | None:
        """None if the user takes none. A title may go on with a dash and a description."""
        shown = {printable(title).replace("](", "] ("): each for title, each in choices.items()}
        actions = [types.MessageActionItem(title) for title in shown]
        asked = types.ShowMessageRequestParams(
            types.MessageType.Info, f"irlint: {question}", actions
        )
        answer = await self.window_show_message_request_async(asked)
        return shown.get(answer.title) if answer else None

    async def show_file(self, uri: str, selection: types.Range | None = None) -> None:
        if self.supports("window.show_document.support"):
            params = types.ShowDocumentParams(uri, take_focus=True, selection=selection)
            await self.window_show_document_async(params)
        else:
            line = f":{selection.start.line + 1}" if selection else ""
            self.say(f"see {to_fs_path(uri) or uri}{line}")

    def say(self, message: str, kind: types.MessageType = types.MessageType.Info) -> None:
        # Editors turn Markdown links in a message into buttons, and it may quote a user's file.
        text = printable(for_editor(message)).replace("](", "] (")
        self.window_show_message(types.ShowMessageParams(kind, f"irlint: {text}"))
        self.log(message, kind)

    def say_once(self, message: str, kind: types.MessageType = types.MessageType.Error) -> None:
        if message not in self._said:
            self._said.add(message)
            self.say(message, kind)

    def forget(self, message: str) -> None:
        """The trouble is over, so it is news if it comes back."""
        self._said.discard(message)

    def log(self, message: str, kind: types.MessageType = types.MessageType.Info) -> None:
        self.window_log_message(types.LogMessageParams(kind, printable(message)))

    def trace(self, message: str) -> None:
        if self.protocol.trace != types.TraceValue.Off:
            self.log_trace(types.LogTraceParams(printable(message)))

    def refresh_notes(self) -> None:
        """Has the editor ask again for hints and lenses."""
        if self.supports("workspace.inlay_hint.refresh_support"):
            self.workspace_inlay_hint_refresh(None)
        if self.supports("workspace.code_lens.refresh_support"):
            self.workspace_code_lens_refresh(None)

    def refresh_text(self, uri: str) -> None:
        """Has the editor ask again for the text of a binary model."""
        params = types.TextDocumentContentRefreshParams(uri)
        self.protocol.send_request(types.WORKSPACE_TEXT_DOCUMENT_CONTENT_REFRESH, params)

    def report_server_error(self, error: Exception, source: Any) -> None:
        if source is FeatureRequestError:
            return  # the answer to the request has the error
        if source is JsonRpcException:
            reason = error.message if isinstance(error, JsonRpcException) else "not JSON-RPC"
            self.say_once(f"ignored a message from the editor: {reason}", types.MessageType.Warning)
        else:
            self.say_once(internal_error(error))

    @asynccontextmanager
    async def working(
        self, title: str, on_cancel: Callable[[], None] | None = None
    ) -> AsyncIterator[Callable[[str], None]]:
        """Shows work that is long or can be cancelled, and gives a way to report on it."""
        token, bars = str(uuid.uuid4()), self.work_done_progress
        begin = types.WorkDoneProgressBegin(title=printable(title), cancellable=bool(on_cancel))

        async def show() -> None:
            await asyncio.sleep(0 if on_cancel else PROGRESS_AFTER)
            if self.supports("window.work_done_progress"):
                with suppress(JsonRpcException):
                    await bars.create_async(token)
                    bars.begin(token, begin)
                    if on_cancel:
                        bars.tokens[token].add_done_callback(lambda _: on_cancel())

        def report(message: str) -> None:
            begin.message = printable(message)
            if token in bars.tokens:
                bars.report(token, types.WorkDoneProgressReport(message=begin.message))

        showing = asyncio.create_task(show())
        try:
            yield report
        finally:
            showing.cancel()
            if token in bars.tokens:
                bars.end(token, types.WorkDoneProgressEnd())
                bars.tokens.pop(token, None)
