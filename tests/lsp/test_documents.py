"""The server's copy of a text, against a plain string."""

import re

from hypothesis import given
from hypothesis import strategies as st
from lsprotocol import types

from irlint.lsp.documents import Document
from irlint.lsp.edits import difference
from irlint_grammars.edits import apply_edits
from irlint_grammars.source import Source

TEXTS = st.text("ab \n\r\f\x85\u2028é😋", max_size=12)
CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


def opened(text, encoding="utf-16", uri="file:///k.py"):
    return Document(types.TextDocumentItem(uri, "python", 1, text), encoding, "/project")


def change(document, start, end, text):
    partial = types.TextDocumentContentChangePartial(types.Range(start, end), text)
    identifier = types.VersionedTextDocumentIdentifier(document.version + 1, document.uri)
    document.change(types.DidChangeTextDocumentParams(identifier, [partial]))


def position(text, offset, encoding):
    *above, line = re.split(r"\r\n|\r|\n", text[:offset])
    codec, width = CODECS[encoding]
    return types.Position(len(above), len(line.encode(codec)) // width)


@given(TEXTS, st.sampled_from(list(CODECS)), st.data())
def test_edits_land_where_the_editor_made_them(text, encoding, data):
    document = opened(text, encoding)
    for _ in range(4):
        offsets = [
            i for i in range(len(text) + 1) if text[max(i - 1, 0) : i + 1] != "\r\n" or not i
        ]
        start, end = sorted(data.draw(st.sampled_from(offsets)) for _ in range(2))
        new = data.draw(TEXTS)
        change(document, position(text, start, encoding), position(text, end, encoding), new)
        text = text[:start] + new + text[end:]
        assert document.source.text == text


def test_a_position_beyond_the_end_means_the_end():
    document = opened("a\r\nb")
    change(document, types.Position(0, 99), types.Position(0, 99), "x")
    change(document, types.Position(7, 0), types.Position(9, 9), "y")
    assert document.source.text == "ax\r\nby"


def test_a_document_with_no_file_stands_in_the_workspace():
    assert opened("", uri="untitled:Untitled-1").path == "/project/Untitled-1.py"


@given(*[st.text("ab\n", max_size=12)] * 2)
def test_the_difference_of_two_texts_turns_one_into_the_other(old, new):
    before, after = Source.from_text("k.py", old), Source.from_text("k.py", new)
    assert apply_edits(before, difference(before, after)).text == new
