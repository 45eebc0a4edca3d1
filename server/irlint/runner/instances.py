"""The instances of a file that a job compiles: from callers, comments and the recording."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from irlint.engine import Engine
from irlint.project.files import absolute
from irlint.project.modules import Modules
from irlint.project.recording import rows_of
from irlint.stack import with_room
from irlint_checks.core.analysis import Context
from irlint_checks.core.hardware import Target
from irlint_checks.core.seed import Seed
from irlint_checks.formats import analyze
from irlint_grammars.source import Source

USUAL_INSTANCES = 12
_MAX_SHOWN = 12


@dataclass(frozen=True, eq=False)
class Instance:
    holder: str
    """The function that holds its kernel."""
    steps: Sequence[Any]
    files: Mapping[str, str]
    """The path of each file that the steps name."""
    guessed: bool
    is_for: Callable[[Target], bool]
    settings: Mapping[str, object]
    recorded_on: str | None = None

    @property
    def values(self) -> str:
        """Such as: m=128, dtype=float16. The last call's come first, as they are the tuned ones."""
        pairs = dict(pair for step in reversed(self.steps) for pair in _arguments(step))
        shown = [f"{name}={text}" for name, text in pairs.items()]
        return ", ".join([*shown[:_MAX_SHOWN], *["..."] * (len(shown) > _MAX_SHOWN)])

    @property
    def unknown(self) -> list[str]:
        """The arguments whose values were not written down."""
        given = (pair for step in self.steps for pair in step.get("with", {}).items())
        return [name for name, value in given if value == {}]

    def on(self, target: str | None) -> Instance:
        """What other code worked out for one GPU is a guess on another. An object decides anew."""
        first = self.steps[0]
        decides = "new" in first or "made" in first.get("with", {}).get("self", ())
        is_moved = self.recorded_on not in (None, target) and target and not decides
        return replace(self, guessed=True) if is_moved else self


def instances_of(
    engine: Engine, modules: Modules, source: Source, seeds: Sequence[Seed]
) -> list[Instance]:
    """The certain and complete ones first."""
    found = [*_recorded(modules, source.path), *_evaluated(engine, modules, source, seeds)]
    return sorted(found, key=lambda each: (each.guessed, bool(each.unknown)))


def first_of_each(instances: Sequence[Instance], count: int) -> list[Instance]:
    """That many for each function."""
    by_holder: dict[str, list[Instance]] = {}
    for each in instances:
        by_holder.setdefault(each.holder, []).append(each)
    return [each for group in by_holder.values() for each in group[:count]]


def _evaluated(
    engine: Engine, modules: Modules, source: Source, seeds: Sequence[Seed]
) -> Iterator[Instance]:
    targets = engine.settings.options(Path(source.path)).targets
    context = Context(modules, seeds=seeds, targets=targets, wants_invocations=True)
    analysis = with_room(lambda: analyze(source, context))
    for steps, holder, settings, guessed, is_for in analysis.invocations() if analysis else ():
        files = {name: name for name in _files_in(json.loads(steps))}
        yield Instance(holder, json.loads(steps), files, guessed, is_for, settings)


def _recorded(modules: Modules, path: str) -> Iterator[Instance]:
    """A call is filed under the file that makes it, which need not be the kernel's."""
    root = modules.root(Path(path).parent)
    recording = modules.recording(root)
    if not (source := modules.read(recording.path)):
        return
    name = Path(path).relative_to(root).as_posix()
    entries = rows_of(source).entries.items()
    homes = [file for file, rows in entries if any(row["for"][0] == name for _, row in rows)]
    for call in (each for home in homes for each in recording.calls_into(str(root / home))):
        row = json.loads(call.entry)
        if row["for"][0] == name and row.get("steps") and "fallback" not in row:
            paths = {
                each: absolute(root / (each or row["file"])) for each in _files_in(row["steps"])
            }
            files = {each: str(path) for each, path in paths.items() if path.is_relative_to(root)}
            guessed = call.stale or "guessed" in row
            target = row.get("target")
            yield Instance(row["for"][1], row["steps"], files, guessed, lambda _: True, {}, target)


def _files_in(data: Any) -> Iterator[str]:
    for key, value in data.items() if isinstance(data, dict) else enumerate(data):
        is_place = key in ("call", "new", "definition", "object") and isinstance(value, list)
        if is_place and value and isinstance(value[0], str):
            yield from value[:1] if value[0].endswith(".py") or not value[0] else ()
        elif isinstance(value, (dict, list)):
            yield from _files_in(value)


def _arguments(step: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    for name, value in {**step.get("with", {}), **step.get("keywords", {})}.items():
        match value:
            case {"made": steps}:
                yield from (pair for each in steps for pair in _arguments(each))
            case {"name": text}:
                yield name, text.rpartition(".")[2]
            case {"shape": shape}:
                yield name, "x".join(map(str, shape))
            case int() | float() | str():
                yield name, str(value)
