"""What the model finds in a file, besides misuses."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeVar

from irlint_checks.core.facts import Fact, Trail
from irlint_checks.core.hardware import Target
from irlint_checks.evaluator.site import Site
from irlint_checks.evaluator.values import Const, Value
from irlint_checks.tilelang.ir.program import Access, Loop, Operation

if TYPE_CHECKING:
    from irlint_checks.tilelang.ir.buffers import Buffer
    from irlint_checks.tilelang.ir.scalars import Expr

_T = TypeVar("_T")
_O = TypeVar("_O", bound=Operation)
_KINDS = {"cuda": "cuda", "rocm": "hip", "cpu": "c", "metal": "metal", "webgpu": "webgpu"}
"""TileLang's name for each family of targets."""


@dataclass(kw_only=True, eq=False)
class Kernel(Fact):
    """One `T.Kernel`, traced with one set of values."""

    site: Site
    statement: Site
    """The whole `with`."""
    name: str
    threads: Sequence[Value]
    """Along x, y and z, as far as they are given."""
    instance: Mapping[str, Value] = field(default_factory=dict)
    """The values from outside that its function uses."""
    parameters: Sequence[Value] = ()
    buffers: list[Buffer] = field(default_factory=list)
    """Those that it allocates."""
    loops: list[Loop] = field(default_factory=list)
    operations: list[Operation] = field(default_factory=list)
    thread_variables: Sequence[Expr] = ()
    block_variables: Sequence[Expr] = ()
    reads_threads: bool = False
    """Its own code asks for a thread's index or for their number."""
    names: list[tuple[Site, Value]] = field(default_factory=list)
    """Each mention of a name that holds a constant or a buffer."""
    twins: list[tuple[Const, Const]] = field(default_factory=list)
    """A value that it was traced with, and the equal one of another call that was not traced."""
    conditions: tuple[Callable[[Target], bool], ...] = ()
    """What the code says about the targets that it is for."""
    family: str | None = None
    options: Mapping[str, Value] | None = field(default_factory=dict)
    """Its pass configuration, by the names of `PassConfigKey`. None if that is unknown."""
    on_trial: bool = False
    """It stands for an autotuner's list, whose sizes are judged together."""
    derived: dict[object, Any] = field(default_factory=dict)

    def finish(self, trail: Trail) -> None:
        self.trail = trail
        self.operations = [op for op in self.operations if not isinstance(op, Access) or op.live]

    def option(self, name: str) -> bool | None:
        """Whether a pass option is on. None if that is unknown."""
        if self.options is None:
            return None
        return self.options[name].truth() if name in self.options else False

    def compiled_with(self) -> dict[str, object] | None:
        options = {
            name: getattr(each, "value", None) for name, each in (self.options or {}).items()
        }
        if self.on_trial or self.family == "other":
            return None
        known = self.options is not None and None not in options.values()
        target = self.target.name if self.target else _KINDS.get(self.family or "")
        return {"options": options if known else None, "target": target}

    def is_for(self, target: Target) -> bool:
        return super().is_for(target) and all(holds(target) for holds in self.conditions)

    def all(self, kind: type[_O]) -> Sequence[_O]:
        if kind not in self.derived:
            self.derived[kind] = [op for op in self.operations if isinstance(op, kind)]
        found: Sequence[_O] = self.derived[kind]
        return found

    def derive(self, analysis: Callable[[Kernel], _T]) -> _T:
        """The result of an analysis that several rules, releases or targets share."""
        if analysis not in self.derived:
            self.derived[analysis] = analysis(self)
        result: _T = self.derived[analysis]
        return result


@dataclass(kw_only=True, eq=False)
class Trial:
    values: Mapping[str, Value]
    kernels: Sequence[Kernel]


@dataclass(kw_only=True, eq=False)
class Tuning(Fact):
    """A kernel under each configuration of an autotuner's list."""

    site: Site
    trials: Sequence[Trial]
    total: int
    """The length of the list. An entry that the user's own code refuses has no trial."""
    cut_short: bool


@dataclass(kw_only=True, eq=False)
class Outputs(Fact):
    """The `out_idx` that a function is compiled with."""

    site: Site
    given: Value
    function: Site
    parameters: int | None
    """None for an eager kernel."""

    @property
    def indices(self) -> Sequence[Value]:
        return self.given.items() or (self.given,)


@dataclass(kw_only=True, eq=False)
class ApiName(Fact):
    """A use of a name that not every release has, or that is deprecated."""

    site: Site
    name: str
    first_old: bool = False
    """It is the first in its file that the newest release lacks."""
