"""The lines of a record file."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from irlint_checks.core.facts import Note, NoteKind
from irlint_checks.core.hardware import Target
from irlint_checks.core.wording import counted
from irlint_checks.tuning.events import Replay
from irlint_checks.tuning.lines import LineFact, Role, role_of
from irlint_checks.tuning.replay import replay
from irlint_checks.tuning.steps import DECISIONS, INSTRUCTIONS, Form, Keys, Step
from irlint_checks.tuning.targets import first_to_take
from irlint_checks.tuning.workloads import Content, describe, oldest_reader_of_map
from irlint_grammars.json_lines import Line, dumps

if TYPE_CHECKING:
    from irlint_checks.tuning.database import Workloads

RUN_SECS: Keys = (1, 1)
TARGET: Keys = (1, 2)
ARGUMENTS: Keys = (1, 3)
FAILED = 1e10
"""The time that marks a run that failed."""

_ONLY_TEXT = frozenset([str])


class Flaw(NamedTuple):
    """An item that does not have the shape that its place calls for."""

    keys: Keys
    expected: str


@dataclass(eq=False)
class Record(LineFact):
    """`[workload, [[instructions, decisions], run_secs, target, args_info]]`, if it is sound."""

    workloads: Workloads | None
    """None if there is no workload file."""
    flaws: list[Flaw] = field(default_factory=list)
    index: Any = None
    steps: list[Step] = field(default_factory=list)
    decisions: list[tuple[int, int]] = field(default_factory=list)
    """Each decision's position in its list, and the instruction that it names."""
    run_secs: Any = None
    config: Any = None
    """The target."""
    arguments: Any = None

    @property
    def workload(self) -> Content | None:
        return self.workloads.content(self.index) if self.workloads else None

    @cached_property
    def replay(self) -> Replay:
        workload = self.workload
        return replay(self.steps, workload.outline if workload else None)

    @cached_property
    def forms(self) -> dict[Form, list[Step]]:
        """The instructions, grouped by all that their counts of arguments depend on."""
        forms: dict[Form, list[Step]] = {}
        for step in self.steps:
            forms.setdefault(step.form, []).append(step)
        return forms

    @property
    def times(self) -> list[float]:
        """The measurements, in seconds."""
        listed = self.run_secs if isinstance(self.run_secs, list) else ()
        return [time for time in listed if isinstance(time, (int, float)) and abs(time) < 1e300]

    @property
    def unusable(self) -> str | None:
        """Why no query returns it."""
        if all(time == FAILED for time in self.times):
            return "failed to run" if self.times else "has no measured time"
        if not self.steps or self.steps[0].name == "EnterPostproc":
            return "has no instruction before `EnterPostproc`"
        return None

    def first_releases(self) -> Iterator[str | None]:
        """For each of its parts, the release before which none can have written it."""
        yield first_to_take(self.config)
        for form, steps in self.forms.items():
            yield form.oldest
            yield from (oldest_reader_of_map(text) for _, text in steps[0].index_maps())

    def notes(self, targets: Sequence[Target]) -> Iterable[Note]:
        if self.flaws:
            return
        summary = "\n".join(self._summary())
        for keys in ((0,), RUN_SECS, TARGET, ARGUMENTS):
            yield Note(NoteKind.HOVER, self.at(*keys), summary)
        for step in self.steps:
            yield Note(NoteKind.HOVER, self.at(*step.keys()), f"{step.describe()}\n\n{summary}")

    def _summary(self) -> Iterator[str]:
        yield describe(self.index, self.workload)
        yield f"Target: {target_name(self.config) or 'none'}"
        if reason := self.unusable:
            yield f"Never used: it {reason}"
        else:
            runs = f", the mean of {counted(len(self.times), 'run')}" * (len(self.times) > 1)
            yield f"Time: {duration(sum(self.times) / len(self.times))}{runs}"


def read_record(line: Line, workloads: Workloads | None) -> Record:
    record = Record(line, workloads)
    match line.value:
        case [index, [[list(instructions), list(decisions)], run_secs, config, arguments]]:
            record.index, record.run_secs = index, run_secs
            record.config, record.arguments = config, arguments
            _add_steps(record, instructions)
            _add_decisions(record, decisions)
        case value if role_of(value) is Role.WORKLOADS:
            record.flaws.append(
                Flaw((), "a record, not a workload; the files may have changed places")
            )
        case [first, *_] if role_of(first) is Role.RECORDS:
            record.flaws.append(Flaw((), "one record on each line, not a list of records"))
        case [_, [_, _, _, _]]:
            record.flaws.append(Flaw((1, 0), "a trace, `[instructions, decisions]`"))
        case [_, _]:
            record.flaws.append(Flaw((1,), "4 items, `[trace, run_secs, target, args_info]`"))
        case _:
            record.flaws.append(Flaw((), "2 items, `[workload_index, record]`"))
    return record


def _add_steps(record: Record, instructions: list[Any]) -> None:
    for number, item in enumerate(instructions):
        is_sound = type(item) is list and tuple(map(type, item)) == (str, list, list, list)
        if is_sound and _ONLY_TEXT.issuperset(map(type, item[3])):
            record.steps.append(Step(number, *item))
        else:
            expected = "an instruction, `[name, inputs, attributes, output names]`"
            record.flaws.append(Flaw((*INSTRUCTIONS, number), expected))
    if record.flaws:
        # What the others refer to may be missing, and they are not to blame.
        record.steps.clear()


def _add_decisions(record: Record, decisions: list[Any]) -> None:
    for position, item in enumerate(decisions):
        match item:
            case [int(number), value]:
                if record.steps or not record.flaws:
                    record.decisions.append((position, number))
                if 0 <= number < len(record.steps):
                    step = record.steps[number]
                    step.decision, step.decided_at = value, (*DECISIONS, position, 1)
            case _:
                expected = "a decision, `[instruction_index, value]`"
                record.flaws.append(Flaw((*DECISIONS, position), expected))


def target_name(config: object) -> str | None:
    """`cuda sm_80`"""
    if not isinstance(config, dict):
        return None
    words = (config.get(key) for key in ("kind", "arch", "mcpu"))
    return " ".join(word for word in words if isinstance(word, str)) or dumps(config)


def duration(seconds: float) -> str:
    for unit, step in (("s", 1.0), ("ms", 1e-3), ("µs", 1e-6)):
        if seconds >= step:
            return f"{seconds / step:.4g} {unit}"
    return f"{seconds * 1e9:.4g} ns"
