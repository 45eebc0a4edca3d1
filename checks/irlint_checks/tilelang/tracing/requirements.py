"""`tilelang.testing.requires_...`: the marks of tests that run only on some targets."""

from __future__ import annotations

import operator
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from irlint_checks.core.hardware import Target
from irlint_checks.evaluator.library import Library, Native, first_argument
from irlint_checks.evaluator.seeds.terms import portable
from irlint_checks.evaluator.site import Call, Site
from irlint_checks.evaluator.values import UNKNOWN, Value, as_int, as_str
from irlint_checks.evaluator.values.functions import Function

REQUIRED = "required"
"""The key under which requirements pass to another file."""
_COMPARISONS = {name: getattr(operator, name) for name in ("ge", "gt", "eq", "le", "lt")}
_NAMES_START = {
    "cuda": ["sm_"], "rocm": ["gfx"], "cdna": ["gfx9"], "gfx950": ["gfx950"], "metal": ["metal"],
    "cuda_or_cdna": ["sm_", "gfx9"],
}  # fmt: skip


@dataclass(frozen=True, eq=False)
class Requirement(Value):
    prefixes: tuple[str, ...] = ()
    """Of the names of the targets that it allows, unless it compares their capability."""
    comparison: str | None = None
    capability: int = 0

    def holds(self, target: Target) -> bool:
        if self.comparison is None:
            return target.name.startswith(self.prefixes)
        compare = _COMPARISONS.get(self.comparison, operator.ge)
        return bool(target.capability and compare(target.capability, self.capability))

    def call(self, call: Call) -> Value:
        if isinstance(function := call.require(0), Function):
            function.marks.append(self)
        return function


portable("tilelang.Requirement", Requirement, lambda r: (r.prefixes, r.comparison, r.capability))


def requirement(what: str) -> Value:
    if what.startswith("cuda_compute_version"):
        return Native(partial(_capability, what[-2:]))
    if what == "package":
        return Native(lambda call: Native(first_argument))
    return Requirement(tuple(_NAMES_START.get(what, ())))


def requirements_of(library: Library) -> list[Requirement]:
    """Those of the tests that are running, here or in the file that made the present call."""
    functions = (frame.function for frame in library.evaluator.frames if frame.function)
    marks = [mark for function in functions for mark in function.marks]
    marks += library.state.get(REQUIRED, UNKNOWN).items() or ()
    return [mark for mark in marks if isinstance(mark, Requirement)]


def conditions_at(site: Site) -> list[Callable[[Target], bool]]:
    library = site.evaluator.library_for("tilelang")
    return [each.holds for each in requirements_of(library)] if library else []


def _capability(suffix: str, call: Call) -> Value:
    major, minor = as_int(call.get(0, "major_version")), as_int(call.get(1, "minor_version"))
    return Requirement((), as_str(call.get(2, "mode")) or suffix, (major or 0) * 10 + (minor or 0))
