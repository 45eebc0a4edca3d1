"""Fixes add and remove the arguments of calls, however these are laid out."""

import ast

import pytest

from irlint_checks.python.edits import with_argument, without_keyword
from irlint_grammars.edits import apply_edits
from irlint_grammars.source import Source


def parsed(text):
    return Source.from_text("call.py", text), ast.parse(text).body[0].value


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("f", "f(new=1)"),
        ("f()", "f(new=1)"),
        ("f(a)", "f(a, new=1)"),
        ("f((a))", "f((a), new=1)"),
        ("f(b=2, *rest)", "f(b=2, *rest, new=1)"),
        ("f('é',)", "f('é', new=1,)"),
        ("f(\n    a,  # (a)\n)", "f(\n    a, new=1,  # (a)\n)"),
        ("f(\n    (a\n    ),\n)", "f(\n    (a\n    ), new=1,\n)"),
    ],
)
def test_an_argument_is_appended(before, after):
    source, call = parsed(before)
    assert apply_edits(source, [with_argument(source, call, "new=1")]).text == after


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("f(old=1)", "f()"),
        ("f(old=1,)", "f()"),
        ("f(a, old=1)", "f(a)"),
        ("f(old=1, b=2)", "f(b=2)"),
        ("f((a), old=(1))", "f((a), )"),
        ("f(\n    a,  # kept\n    old=1,\n    b=2,\n)", "f(\n    a,  # kept\n    b=2,\n)"),
    ],
)
def test_a_keyword_is_removed(before, after):
    source, call = parsed(before)
    keyword = next(each for each in call.keywords if each.arg == "old")
    assert apply_edits(source, [without_keyword(source, call, keyword)]).text == after
