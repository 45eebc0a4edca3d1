"""A `Schedule`: it follows the primitives that it knows, and forgets the functions at any other."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from irlint_checks.evaluator.library import Native
from irlint_checks.evaluator.site import Call, Site
from irlint_checks.evaluator.values import UNKNOWN, Value
from irlint_checks.python.faults import Refused
from irlint_checks.tvmscript.names import Member
from irlint_checks.tvmscript.programs import IRModule, Program, RelaxModule
from irlint_checks.tvmscript.schedule import primitives, queries
from irlint_checks.tvmscript.schedule.handles import path_of
from irlint_checks.tvmscript.schedule.nest import Unmodelled, copied
from irlint_checks.tvmscript.schedule.state import State
from irlint_checks.tvmscript.usage import Usage

_METHODS = {**queries.HANDLERS, **primitives.HANDLERS}
_QUERIES = frozenset(
    "show get get_sref seed fork_seed copy "  # noqa: SIM905
    "get_output_blocks sample_categorical storage_align can_decompose_padding".split()
)


class Schedule(Value):
    def __init__(
        self, module: IRModule | None, usage: Usage, site: Site, outline: RelaxModule | None = None
    ) -> None:
        """`outline` is for a module of which only names are known."""
        self._outline = outline
        self._state = State(module)
        self._usage = usage
        self._path = path_of(site)
        self._trail = site.evaluator.trail
        self._is_taken = False
        self._copies: list[Schedule] = []

    def results(self) -> Iterator[Program]:
        """The functions as the schedule leaves them, unless something has taken them since."""
        nests = self._state.nests
        for name, function in (self._state.functions or {}).items():
            if isinstance(function, Program) and not self._is_taken:
                result = copied(nests[name].program if name in nests else function)
                result.trail = self._trail
                yield result
        for twin in self._copies:
            yield from twin.results()

    def attribute(self, name: str, site: Site) -> Value:
        self._usage.note_method(Member("Schedule", name), site)
        if name == "mod" and self._state.functions is not None:
            return _Snapshot(self, self._state)
        if name in ("mod", "trace", "state", "func_working_on"):
            return UNKNOWN
        return Native(partial(self._apply, name))

    def escape(self, site: Site) -> None:
        self._state.forget()

    def hand_over(self) -> None:
        self._is_taken = True

    def _apply(self, name: str, call: Call) -> Value:
        self._usage.note_call(Member("Schedule", name), call)
        if self._outline and name == "work_on":
            self._outline.check_name(call.require(0, "func_name"), call.site_of(0, "func_name"))
        changes = name not in _QUERIES and not name.startswith(("get_", "sample_"))
        self._is_taken &= not changes
        try:
            self._state.check_handles(call)
            if name in _METHODS and call.complete:
                return _METHODS[name](self._state, call)
            if name == "copy" and call.complete:
                return self._copy(call)
            if name not in _QUERIES:
                raise Unmodelled
        except Refused as refused:
            call.site.evaluator.emit(refused.refusal)
            self.escape(call.site)
        except Unmodelled:
            if changes:
                self.escape(call.site)
        finally:
            if changes and path_of(call.site) != self._path:
                self.escape(call.site)
        return UNKNOWN

    def _copy(self, call: Call) -> Value:
        """The handles so far go on working in the copy, but have no nodes there."""
        module = None if self._state.functions is None else _Snapshot(self, self._state)
        twin = Schedule(module, self._usage, call.site)
        twin._state.current, twin._state.has_chosen = self._state.current, True
        twin._state.knows_names = self._state.knows_names
        self._copies.append(twin)
        self.hand_over()
        return twin


class _Snapshot(IRModule):
    """`sch.mod`. Whoever takes it has the schedule's result."""

    def __init__(self, schedule: Schedule, state: State) -> None:
        scheduled = {name: copied(nest.program) for name, nest in state.nests.items()}
        super().__init__({**(state.functions or {}), **scheduled})
        self._schedule = schedule
        self.knows_names = state.knows_names

    def item(self, index: Value, site: Site) -> Value:
        self._schedule.hand_over()
        return super().item(index, site)

    def escape(self, site: Site) -> None:
        self._schedule.hand_over()
