"""Decides which of a file's recorded calls are made again, and for which target."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from irlint_checks.core.finding import Level, Location, Notice
from irlint_checks.core.hardware import Target, find_target
from irlint_checks.core.seed import Reached, Recorded
from irlint_checks.evaluator.limits import MAX_STEPS_FOR_SEEDS
from irlint_checks.evaluator.seeds.recorded import Outdated, Rerun
from irlint_checks.evaluator.stated import Stated
from irlint_checks.evaluator.values.modules import Module
from irlint_checks.python.units import written_units

_MALFORMED = (LookupError, TypeError, ValueError, AttributeError)


class Reruns:
    def __init__(self, main: Module, recorded: Sequence[Recorded]) -> None:
        self.reached: dict[Recorded, Reached] = {}
        self._main, self._evaluator = main, main.evaluator
        self._reruns = {each: Rerun(main, each) for each in recorded}
        self._top: Recorded | None = None
        self._outdated: dict[str, Location] = {}

    def top_level(self) -> Stated:
        """The variables of a module that has a kernel outside any function."""
        for recorded, rerun in self._reruns.items():
            with self._reporting(recorded):
                if not rerun.row["steps"]:
                    self._top = recorded
                    return rerun.state_variables()
        return Stated({})

    def run(self) -> None:
        """A fallback has values that other code worked out, so it is the last resort."""
        if self._top:
            self._note(self._top, 0)
        pairs = sorted(self._reruns.items(), key=lambda pair: "fallback" in pair[1].row)
        targets = {rerun.row.get("target") for _, rerun in pairs}
        unrecorded = [each for each in self._evaluator.targets if each.name not in targets]
        sized: set[ast.AST] | None = None
        for recorded, rerun in pairs:
            with self._reporting(recorded):
                if "fallback" in rerun.row and sized is None:
                    grades = self._evaluator.grades(self._evaluator.flushed())
                    sized = {each.node for each in grades if each.has_sizes}
                is_spare = sized and sized & self._units(rerun)
                if rerun.row["steps"] and not is_spare:
                    first = len(self._evaluator.flushed())
                    for target, elsewhere in self._targets(rerun, unrecorded):
                        self._attempt(rerun, target, elsewhere)
                    self._note(recorded, first)

    def _targets(
        self, rerun: Rerun, unrecorded: Sequence[Target]
    ) -> Iterator[tuple[Target | None, bool]]:
        """On a target that has no recording of its own, the code may well choose other values."""
        name, named = rerun.row.get("target"), {each.name: each for each in self._evaluator.targets}
        if not named and rerun.row.get("assumed"):
            yield None, False  # nobody has said that the code is for that GPU
        elif name is None or not named or name in named:
            yield named.get(name or "") or find_target(name or ""), False
        yield from ((each, True) for each in unrecorded if name)

    def _attempt(self, rerun: Rerun, target: Target | None, elsewhere: bool) -> None:
        evaluator = self._evaluator

        def run() -> None:
            with evaluator.flow.isolated():
                rerun.run(target, elsewhere=elsewhere)

        with evaluator.extra_budget(MAX_STEPS_FOR_SEEDS):
            evaluator.attempt(self._main.start, run)

    def _note(self, recorded: Recorded, first: int) -> None:
        rerun = self._reruns[recorded]
        facts, units = self._evaluator.flushed()[first:], self._units(rerun)
        self.reached[recorded] = Reached(
            lambda: [each for each in self._evaluator.grades(facts) if each.node in units],
            rerun.variables.used,
        )

    def _units(self, rerun: Rerun) -> set[ast.AST]:
        path, name = rerun.holder
        module = self._evaluator.modules.get(path)
        units = written_units(module.source) if module else ()
        return {unit.node for unit in units if unit.holder == name}

    @contextmanager
    def _reporting(self, recorded: Recorded) -> Iterator[None]:
        try:
            yield
        except Outdated as error:
            message = f"not used: {error}; run `irlint record` again"
            first = self._outdated.setdefault(message, recorded.place)
            self._evaluator.facts.append(Notice(Level.NOTICE, message, first))
        except _MALFORMED:
            message = "not used: this is not a call as `irlint record` writes it"
            self._evaluator.facts.append(Notice(Level.NOTICE, message, recorded.place))
