"""The server's copy of a text, against a plain string."""

import re

from hypothesis import given
from hypothesis import strategies as st
from lsprotocol import types

from irlint.lsp.buffers import Buffer
from irlint.lsp.documents import path_of
from irlint.lsp.edits import difference
from irlint_grammars.edits import apply_edits
from irlint_grammars.source import Source

TEXTS = st.text("ab \n\r\f\x85\u2028é😋", max_size=12)
CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


def opened(text, encoding="utf-16"):
    return Buffer(types.TextDocumentItem("file:///k.py", "python", 1, text), encoding)


def change(buffer, start, end, text):
    partial = types.TextDocumentContentChangePartial(types.Range(start, end), text)
    return buffer.change(buffer.version + 1, [partial])[0]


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
        assert "".join(document.lines) == text


def test_a_position_beyond_the_end_means_the_end():
    document = opened("a\r\nb")
    change(document, types.Position(0, 99), types.Position(0, 99), "x")
    change(document, types.Position(7, 0), types.Position(9, 9), "y")
    assert "".join(document.lines) == "ax\r\nby"


def test_a_document_with_no_file_stands_in_the_workspace():
    assert str(path_of("untitled:Untitled-1", "python", "/project")) == "/project/Untitled-1.py"


@given(*[st.text("ab\n", max_size=12)] * 2)
def test_the_difference_of_two_texts_turns_one_into_the_other(old, new):
    before, after = Source.from_text("k.py", old), Source.from_text("k.py", new)
    assert apply_edits(before, difference(before, after)).text == new


@given(*[st.text("a \n😋", max_size=6)] * 4, st.booleans())
def test_a_place_moves_with_its_character(before, old, new, after, sends_all):
    texts = [f"<{before}{middle}{after}>" for middle in (old, new)]
    buffer = opened(texts[0])
    ends = (position(texts[0], 1 + len(before) + n, "utf-16") for n in (0, len(old)))
    whole = types.TextDocumentContentChangeWholeDocument(texts[1])
    move = buffer.change(2, [whole])[0] if sends_all else change(buffer, *ends, new)
    for mark in "<>":
        then, now = (position(text, text.index(mark), "utf-16") for text in texts)
        assert move.of(then) == now
