import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from irlint_grammars.json_lines import Cause, Line, dumps, read_lines
from irlint_grammars.source import Source, Span

TEXT = st.text(st.characters(exclude_categories=["Cs"]), max_size=6)
VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-(2**63), 2**63 - 1)
    | st.floats(allow_nan=False, allow_infinity=False, allow_subnormal=False)
    | TEXT,
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(TEXT, inner, max_size=4),
    max_leaves=12,
)


def line(text):
    return Line("f", 1, text.encode() + b"\n")


def items(value, keys=()):
    yield keys, value
    if isinstance(value, list | dict):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from items(value[key], (*keys, key))


@given(VALUES)
def test_what_is_written_is_read_back_with_the_place_of_every_item(value):
    # The trailing comma takes the line past the standard decoder.
    for text in (f"[{dumps(value)}]", f" [ {dumps(value)} , ]"):
        read = line(text)
        assert read.value == [value]
        for keys, item in items(value, (0,)):
            start, end = read.offsets(*keys)
            assert json.loads(text[start:end], strict=False) == item


@given(VALUES, st.data())
def test_every_cut_is_seen_as_a_cut(value, data):
    text = dumps([value])
    error = line(text[: data.draw(st.integers(1, len(text) - 1))]).error
    assert error.cause is Cause.CUT_OFF


@given(st.text('[]{}",:\\ue019.-+ntrl \r', max_size=20))
def test_any_text_gives_a_value_or_an_error_inside_the_line(text):
    read = line(text)
    start, end = (read.error.start, read.error.end) if read.error else read.offsets()
    assert 0 <= start <= end <= len(read.text)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ('[1,{"a":2,},]', [1, {"a": 2}]),
        ("[+.5e-4,1e+10,007,1.,1-2]", [5e-5, 1e10, 7, 1.0, 1]),
        ("[1] # note", [1]),
        ('["a\\\\u00e9"]', ["a\\u00e9"]),
    ],
)
def test_tvm_takes_more_than_json(text, value):
    assert line(text).value == value


@pytest.mark.parametrize(
    ("text", "cause", "marked"),
    [
        ("[NaN]", Cause.TOKEN, "NaN"),
        ("[1 2]", Cause.TOKEN, "2"),
        ("{'a':1}", Cause.TOKEN, "'"),
        ('["\\u00e9"]', Cause.ESCAPE, "\\u00e9"),
        ("[1e-999]", Cause.NUMBER, "1e-999"),
        ("[" * 100_000, Cause.DEPTH, "[" * 100_000),
    ],
    ids=lambda value: str(value)[:12],
)
def test_tvm_takes_less_than_python(text, cause, marked):
    error = line(text).error
    assert (error.cause, text[error.start : error.end]) == (cause, marked)


def test_only_a_line_feed_ends_a_line_but_positions_are_an_editors():
    source = Source.from_bytes("f", b"\xef\xbb\xbf[1,\r2]\r\n[3]")
    (first_at, first), (second_at, second) = read_lines(source)
    assert (first_at, first.value, second_at, second.number) == (3, [1, 2], 11, 3)
    assert first.span(*first.offsets(1)) == Span(2, 0, 2, 1)


@pytest.mark.parametrize("number", ["1e", "1.", "01", "1-2"])
def test_a_loose_number_has_its_whole_span(number):
    line = Line("records.json", 1, f"[[{number}, 7]]".encode())
    assert [line.text[slice(*line.offsets(0, item))] for item in (0, 1)] == [number, "7"]
