"""irlint's edits as the editor's."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from lsprotocol import types

from irlint.lsp.checking import Result
from irlint.lsp.connection import Connection
from irlint.lsp.documents import split_lines
from irlint_grammars.edits import TextEdit
from irlint_grammars.source import Source, Span

_MAX_ALIGNED = 5000
"""Past this many lines, aligning two texts takes too long."""


def workspace_edit(
    edits: Iterable[TextEdit], result: Result, connection: Connection
) -> types.WorkspaceEdit:
    places = result.places
    by_path: dict[str, list[types.TextEdit]] = {}
    for path, span, text in edits:
        source = places.read(path)
        if source and b"\r\n" in source.head:
            text = text.replace("\n", "\r\n")
        by_path.setdefault(path, []).append(types.TextEdit(places.range(span, path), text))
    if not connection.supports("workspace.workspace_edit.document_changes"):
        return types.WorkspaceEdit({places.uri(path): own for path, own in by_path.items()})
    # With the version, an editor refuses the edit if the text has moved on.
    return types.WorkspaceEdit(
        document_changes=[
            types.TextDocumentEdit(
                types.OptionalVersionedTextDocumentIdentifier(
                    places.uri(path), result.snapshot.versions.get(path)
                ),
                list(own),
            )
            for path, own in by_path.items()
        ]
    )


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
