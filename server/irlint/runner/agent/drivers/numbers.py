"""Inputs for a run, and the comparison of its outputs with a reference."""

from __future__ import annotations

from collections.abc import Sequence
from importlib import import_module
from typing import Any

from ..attempt import Wrong

DYNAMIC_SIZE = 4
"""Stands in for a dimension that nothing fixes."""


def sample(shape: Sequence[int], dtype: str, seed: int) -> Any:
    """Values that few operators object to: positive floats near 1, and integers that can index."""
    numpy = import_module("numpy")
    random = numpy.random.RandomState(seed)
    if "float" in dtype:
        return numpy.asarray(random.uniform(0.25, 1.75, shape)).astype(dtype)
    return numpy.asarray(random.randint(0, 2, shape)).astype(dtype)


def compare(name: str, got: Any, wanted: Any, reference: str, tolerance: float = 1e-3) -> None:
    """`tolerance` is relative to the largest value, since small ones suffer from cancellation."""
    numpy = import_module("numpy")
    got, wanted = numpy.asarray(got), numpy.asarray(wanted)
    if wanted.dtype.kind in "OSU":
        return
    if got.size != wanted.size:
        raise Wrong(f"`{name}` has {got.size} values, but {wanted.size} in {reference}")
    if "float" in wanted.dtype.name and wanted.dtype.itemsize <= 2:
        tolerance = max(tolerance, 0.05)
    got, wanted = got.astype("float64").ravel(), wanted.astype("float64").ravel()
    scale = numpy.abs(wanted[numpy.isfinite(wanted)]).max(initial=1e-3)
    far = ~numpy.isclose(got, wanted, rtol=0, atol=tolerance * scale, equal_nan=True)
    if far.any():
        first = far.argmax()
        raise Wrong(
            f"{int(far.sum()):,} of {far.size:,} values of `{name}` differ from {reference}, "
            f"such as {got[first]:.4g} for {wanted[first]:.4g}"
        )
