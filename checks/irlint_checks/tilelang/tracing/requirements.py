"""`tilelang.testing.requires_...`: the marks of tests that run only on some targets."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from functools import partial

from irlint_checks.core.hardware import Target
from irlint_checks.evaluator.library import Native, first_argument
from irlint_checks.evaluator.site import Call, Site
from irlint_checks.evaluator.values import Value, as_int, as_str
from irlint_checks.evaluator.values.functions import Function

_COMPARISONS = {name: getattr(operator, name) for name in ("ge", "gt", "eq", "le", "lt")}
_NAMES_START = {
    "cuda": ["sm_"], "rocm": ["gfx"], "cdna": ["gfx9"], "gfx950": ["gfx950"], "metal": ["metal"],
    "cuda_or_cdna": ["sm_", "gfx9"],
}  # fmt: skip


class Requirement(Value):
    def __init__(self, holds: Callable[[Target], bool]) -> None:
        self.holds = holds

    def call(self, call: Call) -> Value:
        if isinstance(function := call.require(0), Function):
            function.marks.append(self)
        return function


def requirement(what: str) -> Value:
    if what.startswith("cuda_compute_version"):
        return Native(partial(_capability, what[-2:]))
    if what == "package":
        return Native(lambda call: Native(first_argument))
    return Requirement(partial(_is_named, _NAMES_START.get(what, ())))


def conditions_at(site: Site) -> list[Callable[[Target], bool]]:
    """What the tests that are running ask of a target."""
    functions = (frame.function for frame in site.evaluator.frames if frame.function)
    return [m.holds for f in functions for m in f.marks if isinstance(m, Requirement)]


def _is_named(start: Sequence[str], target: Target) -> bool:
    return target.name.startswith(tuple(start))


def _capability(suffix: str, call: Call) -> Value:
    major, minor = as_int(call.get(0, "major_version")), as_int(call.get(1, "minor_version"))
    compare = _COMPARISONS.get(as_str(call.get(2, "mode")) or suffix, operator.ge)
    wanted = (major or 0) * 10 + (minor or 0)
    return Requirement(
        lambda target: bool(target.capability and compare(target.capability, wanted))
    )
