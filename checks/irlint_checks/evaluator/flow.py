"""Control flow when more than one path is possible."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from irlint_checks.core.facts import Premises, Reach
from irlint_checks.evaluator.journal import Path, State
from irlint_checks.evaluator.values import ABOUT_THE_DEVICE, Const, Probe, Value, join
from irlint_checks.evaluator.values.choices import choice_of


class PathEnded(Exception):
    """The current path goes no further here: it raised, or left through an `Exit`."""


class OutOfBudget(Exception):
    pass


class Jump(Exception):
    """The only path there is leaves a construct, so nothing needs joining."""

    def __init__(self, exit: Exit, value: Value) -> None:
        self.exit = exit
        self.value = value


class Flow:
    """Keeps track of how certain the current path is."""

    def __init__(self) -> None:
        self.state = State()
        self.undecided = 0
        """Constructs around this point that will join several paths."""
        self.doubts = 0
        """Unknown conditions that this point depends on."""
        self.guards = 0
        self.for_devices = 0
        """How many conditions on the unknown device have been met so far."""
        self.assumed = False
        """Whether an earlier decision rested on a guess."""
        self.premises = Premises()

    @property
    def reach(self) -> Reach:
        if self.guards or self.premises.patched:
            return Reach.GUARDED
        return Reach.MAYBE if self.doubts or self.assumed else Reach.SURE

    def rely_on(self, value: Value) -> None:
        """Notes that what happens next depends on this value."""
        if isinstance(value, Const) and value.guessed:
            self.assumed = True

    def decide(self, condition: Value) -> bool | None:
        self.rely_on(condition)
        return condition.truth()

    @contextmanager
    def under(self, reach: Reach) -> Iterator[None]:
        """A stretch whose path will be joined with others."""
        doubt, guard = reach is Reach.MAYBE, reach is Reach.GUARDED
        self.undecided += 1
        self.doubts += doubt
        self.guards += guard
        try:
            yield
        finally:
            self.undecided -= 1
            self.doubts -= doubt
            self.guards -= guard

    def branch(
        self, condition: Value, then: Callable[[], Value], otherwise: Callable[[], Value]
    ) -> Value:
        truth = self.decide(condition)
        if truth is not None:
            return then() if truth else otherwise()
        if isinstance(condition, Probe):
            return self.fork((then, otherwise), Reach.GUARDED)
        # A branch that is for another device must not be tried on this one.
        chooses = condition is not ABOUT_THE_DEVICE
        self.for_devices += not chooses
        return self.fork((then, otherwise), chooses=chooses)

    def fork(
        self,
        options: Sequence[Callable[[], Value]],
        reach: Reach = Reach.MAYBE,
        *,
        chooses: bool = False,
    ) -> Value:
        """Runs each option from the present state, and joins those that come to their end.

        If it `chooses`, constants that differ are kept apart, as a `Choice`.
        """
        mark = self.state.mark()
        paths: list[Path] = []
        results: list[Value] = []
        with self.under(reach):
            for option in options:
                try:
                    results.append(option())
                    paths.append(self.state.since(mark))
                except PathEnded:
                    pass
                self.state.undo(mark)
        if not paths:
            raise PathEnded
        joined = partial(choice_of, object()) if chooses else join
        self.state.merge(mark, paths, joined)
        return joined(results)

    def survives(self, action: Callable[[], object], reach: Reach) -> bool:
        """Runs something whose failure is caught."""
        with self.under(reach):
            try:
                action()
            except PathEnded:
                return False
        return True

    @contextmanager
    def isolated(self) -> Iterator[None]:
        """A run that leaves no trace but its facts. If its path ends, evaluation goes on."""
        mark, assumed, premises = self.state.mark(), self.assumed, self.premises
        try:
            yield
        except PathEnded:
            pass
        finally:
            self.state.undo(mark)
            self.assumed, self.premises = assumed, premises


class Exit:
    """Where `return`, `break` or `continue` leads: the paths that take it are joined there."""

    __slots__ = (
        "_doubts", "_flow", "_for_devices", "_guarded", "_mark", "_paths", "_undecided", "_values",
    )  # fmt: skip

    def __init__(self, flow: Flow) -> None:
        self._flow = flow
        self._mark = flow.state.mark()
        self._undecided, self._doubts = flow.undecided, flow.doubts
        self._for_devices, self._guarded = flow.for_devices, False
        self._paths: list[Path] = []
        self._values: list[Value] = []

    def take(self, value: Value) -> None:
        flow = self._flow
        if flow.undecided == self._undecided and flow.doubts == self._doubts:
            raise Jump(self, value)
        self.suspend(value)

    def suspend(self, value: Value) -> None:
        """Leaves with the present state: what a `finally` or `with` does on the way is undone."""
        self._record(value)
        raise PathEnded

    def run(self, construct: Callable[[], Value]) -> Value:
        flow = self._flow
        try:
            value = construct()
            if not self._paths:
                return value
            self._record(value)
        except Jump as jump:
            if jump.exit is not self:
                raise
            return jump.value
        except PathEnded:
            if not self._paths:
                raise
        finally:
            flow.doubts -= len(self._paths)
        flow.state.merge(self._mark, self._paths)
        chooses = flow.for_devices == self._for_devices and not self._guarded
        return choice_of(object(), self._values) if chooses else join(self._values)

    def _record(self, value: Value) -> None:
        self._paths.append(self._flow.state.since(self._mark))
        self._values.append(value)
        self._guarded |= self._flow.guards > 0
        self._flow.doubts += 1  # the rest of the construct runs only if this path was not taken
