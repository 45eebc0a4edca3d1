"""Publishes the findings of the files that are not open."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

from lsprotocol import types

from irlint.lsp.connection import Connection
from irlint.lsp.diagnostics import diagnostics
from irlint.lsp.positions import Places, Snapshot
from irlint.project.files import Files
from irlint_checks.core.finding import Finding

_Found = dict[str, list[types.Diagnostic]]


class Closed:
    def __init__(self, connection: Connection, snapshot: Callable[[], Snapshot]) -> None:
        self._connection, self._snapshot = connection, snapshot
        self._found: _Found = {}
        """By path, for the open files too."""
        self._published: _Found = {}

    async def show(self, findings: Mapping[str, list[Finding]]) -> None:
        self._found = await asyncio.to_thread(_convert, findings, self._snapshot())
        self.publish()

    def publish(self) -> None:
        """Brings the editor up to date, as after a document was opened or closed."""
        is_open = self._snapshot().uris
        wanted = {path: found for path, found in self._found.items() if path not in is_open}
        for path in sorted(wanted.keys() | self._published.keys()):
            uri = Path(path).as_uri()
            if wanted.get(path) != self._published.get(path) and is_open.get(path) != uri:
                self._connection.publish(uri, wanted.get(path, []))
        self._published = wanted


def _convert(findings: Mapping[str, list[Finding]], snapshot: Snapshot) -> _Found:
    found: _Found = {}
    for path, own in findings.items():
        files = Files(snapshot.unsaved)
        with suppress(OSError):
            if source := files.read(path):
                places = Places(snapshot._replace(notebooks={}), source, files.read)
                found[path] = [each for _, each in diagnostics(own, (), places)]
    return found
