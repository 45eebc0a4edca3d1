"""The one binder agrees with Python."""

import ast
import inspect

from hypothesis import given
from hypothesis import strategies as st

from irlint_checks.api.signature import Signature
from irlint_checks.tilelang.api import TABLE


@st.composite
def parameter_lists(draw):
    count, keyword_only = draw(st.integers(0, 4)), draw(st.integers(0, 2))
    required, only = draw(st.integers(0, count)), draw(st.integers(0, count))
    words = [name + "=0" * (index >= required) for index, name in enumerate("abcd"[:count])]
    words[only:only] = ["/"] * bool(only)
    words += draw(st.sampled_from([["*args"], ["*"] * bool(keyword_only)]))
    words += [name + draw(st.sampled_from(["", "=0"])) for name in "xy"[:keyword_only]]
    return words + draw(st.sampled_from([[], ["**kwargs"]]))


@given(parameter_lists(), st.integers(0, 5), st.sets(st.sampled_from("abcdxyz"), max_size=4))
def test_binding(words, count, names):
    text = f"lambda {', '.join(words)}: locals()"
    args, keywords = tuple(range(1, count + 1)), {name: name for name in sorted(names)}
    function = eval(text)
    try:
        expected = function(*args, **keywords)
    except TypeError:
        expected = None
    for signature in (Signature.read(words), Signature.of(ast.parse(text).body[0].value.args)):
        assert list(signature.parameters) == [
            name for name in inspect.signature(function).parameters if "args" not in name
        ]
        bound = signature.bind(args, keywords)
        assert bool(bound.objections) == (expected is None)
        if expected is not None:
            assert bound.values == {k: v for k, v in expected.items() if v and "args" not in k}
            assert bound.other_args == expected.get("args", ())
            assert bound.other_keywords == expected.get("kwargs", {})


def test_tables_keep_defaults():
    newest = TABLE.overloads("tilelang.language.gemm")[0].signature
    assert (newest.parameters["A"].default, newest.parameters["clear_accum"].default) == (
        None,
        "False",
    )
