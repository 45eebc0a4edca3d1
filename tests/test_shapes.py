"""The shape functions agree with NumPy."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from irlint_checks.evaluator.values import Const, as_int
from irlint_checks.tensors import shapes

SIZES = st.lists(st.sampled_from([1, 1, 2, 3, 4]), max_size=4).map(tuple)
many = settings(max_examples=300)


def values(sizes):
    return tuple(map(Const, sizes))


def shape_from(compute):
    try:
        return compute().shape
    except ValueError:
        return None


@many
@given(SIZES, SIZES)
def test_broadcast(left, right):
    ours = shapes.sizes_of(shapes.broadcast(values(left), values(right)))
    expected = shape_from(lambda: np.zeros(left) + np.zeros(right))
    assert (None if shapes.clash(left, right) else ours) == expected


@many
@given(SIZES.filter(len), SIZES.filter(len))
def test_matmul(left, right):
    inner = map(as_int, shapes.contracted(values(left), values(right)))
    fails = shapes.differ(*inner) or shapes.clash(left[:-2], right[:-2])
    ours = shapes.sizes_of(shapes.matmul(values(left), values(right)))
    assert (None if fails else ours) == shape_from(lambda: np.zeros(left) @ np.zeros(right))


@many
@given(SIZES, SIZES, st.none() | st.integers(0, 4))
def test_reshape(old, new, free):
    asked = new if free is None else (*new[:free], -1, *new[free:])
    ours = shapes.sizes_of(shapes.reshaped(values(old), values(asked)))
    expected = shape_from(lambda: np.zeros(old).reshape(asked))
    assert (ours if shapes.fills(values(old), values(asked)) else None) == expected


@many
@given(SIZES, st.lists(st.integers(-4, 4), max_size=4))
def test_permute(sizes, order):
    axes = [shapes.axis_of(Const(axis), len(sizes)) for axis in order]
    ours = shapes.sizes_of(shapes.permuted(values(sizes), axes))
    assert ours == shape_from(lambda: np.transpose(np.zeros(sizes), order))
