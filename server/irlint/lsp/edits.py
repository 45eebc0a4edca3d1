"""irlint's edits as the editor's."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator

from lsprotocol import types

from irlint.lsp.buffers import split_lines
from irlint.lsp.connection import Connection
from irlint.lsp.positions import Places
from irlint_checks.core.wording import UsageError
from irlint_grammars.edits import TextEdit
from irlint_grammars.source import Source, Span

_MAX_ALIGNED = 5000
"""Past this many lines, aligning two texts takes too long."""


def workspace_edit(
    edits: Iterable[TextEdit], places: Places, connection: Connection
) -> types.WorkspaceEdit:
    by_uri: dict[str, list[types.TextEdit]] = {}
    for path, span, text in edits:
        at, source = places.at(span, path), places.read(path)
        if notebook := places.snapshot.notebooks.get(path):
            source, text = notebook.cell(at.uri).source, json.loads(f'"{text}"')
        if source and b"\r\n" in source.head:
            text = text.replace("\n", "\r\n")
        by_uri.setdefault(at.uri, []).append(types.TextEdit(at.range, text))
    if not connection.supports("workspace.workspace_edit.document_changes"):
        return types.WorkspaceEdit(by_uri)
    # With the version, an editor refuses the edit if the text has moved on.
    versions = places.snapshot.versions
    return types.WorkspaceEdit(
        document_changes=[
            types.TextDocumentEdit(
                types.OptionalVersionedTextDocumentIdentifier(uri, versions.get(uri)), list(own)
            )
            for uri, own in by_uri.items()
        ]
    )


async def apply(
    edits: Iterable[TextEdit], label: str, places: Places, connection: Connection
) -> None:
    asked = types.ApplyWorkspaceEditParams(workspace_edit(edits, places, connection), label)
    if not (await connection.workspace_apply_edit_async(asked)).applied:
        raise UsageError("the editor refused the edit")


def changes(places: Places, after: Source) -> Iterator[TextEdit]:
    """What turns the document into another text."""
    if not (cells := places.cells):
        yield from difference(places.shown, after)
        return
    for cell, now in zip(cells.cells, json.loads(after.text)["cells"], strict=True):
        for edit in difference(cell.source, Source.from_text(after.path, "".join(now["source"]))):
            yield cells.outer_edit(cell, edit)


def difference(before: Source, after: Source) -> Iterator[TextEdit]:
    """Edits of only the lines that differ, which leave the cursor and marks where they are."""
    old, new = split_lines(before.text), split_lines(after.text)
    for start, end, lines in _changed_blocks(old, new):
        # The last line has no end, so nothing can start after it.
        first, last = (
            (index + 1, 0) if index < len(old) else (len(old), len(old[-1]))
            for index in (start, end)
        )
        yield TextEdit(before.path, Span(*first, *last), "".join(lines).replace("\r\n", "\n"))


def _changed_blocks(old: list[str], new: list[str]) -> Iterator[tuple[int, int, list[str]]]:
    from difflib import SequenceMatcher

    if len(old) == len(new):
        yield from ((i, i + 1, [line]) for i, line in enumerate(new) if line != old[i])
    elif len(old) > _MAX_ALIGNED:
        yield 0, len(old), new
    else:
        for tag, start, end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
            if tag != "equal":
                yield start, end, new[new_start:new_end]
