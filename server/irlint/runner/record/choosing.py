"""Chooses, among all that a run saw, the few calls that are worth keeping."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from irlint.engine import Engine
from irlint.project.modules import Modules
from irlint.project.recording import Row
from irlint.stack import with_room
from irlint_checks.core.analysis import Context
from irlint_checks.core.finding import Location
from irlint_checks.core.seed import Reached, Recorded
from irlint_checks.formats import analyze
from irlint_grammars.source import Span

_MAX_ENTRIES = 500
_FEWEST, _MOST = 3, 8
"""Instances for each function. A small project can afford more."""


def varied(instances: Sequence[Row]) -> list[Row]:
    """For each function, those that differ most from one another."""
    groups: dict[tuple[str, ...], dict[str, Row]] = {}
    for each in instances:
        text = json.dumps([each["calls"][-1]["steps"], each["variables"]], sort_keys=True)
        group = groups.setdefault((*each["for"], each.get("target", "")), {})
        group[text] = min(group.get(text, each), each, key=lambda row: row["guessed"])
    count = min(max(_MAX_ENTRIES // max(len(groups), 1), _FEWEST), _MOST)
    return [row for _, group in sorted(groups.items()) for row in _most_varied(group, count)]


def entries_for(
    instances: Sequence[Row], engine: Engine, root: Path, devices: dict[str, Row]
) -> Iterator[Row]:
    """For each, the outermost call from which evaluation gets as far as from the innermost.

    So a default configuration is read from the code, and an edit to it is seen. Each function also
    keeps one innermost call, in case an edit makes evaluation lose its way.
    """
    rows = [[_entry(each, call) for call in each["calls"]] for each in instances]
    results = _tried([row for options in rows for row in options], engine, root, devices)
    has_fallback = set()
    for options in rows:
        scores = [results[id(row)][0] for row in options]
        if not any(map(any, scores)):
            continue
        best = max(scores) if not scores[-1][0] else scores[-1]
        chosen = next(row for row, score in zip(options, scores, strict=True) if score >= best)
        holder, last = (*chosen["for"], chosen.get("target")), options[-1]
        yield _with_variables(chosen, results[id(chosen)][1])
        if chosen is not last and holder not in has_fallback and any(scores[-1]):
            has_fallback.add(holder)
            yield {**_with_variables(last, results[id(last)][1]), "fallback": True}


def _most_varied(group: dict[str, Row], count: int) -> Iterator[Row]:
    """That many, and more while each has a configuration or a switch that none before it has.

    Those with made-up values are kept only if there are no others.
    """
    texts = sorted(text for text, row in group.items() if not row["guessed"]) or sorted(group)
    features = {text: set(_features(group[text])) for text in texts}
    covered: set[Feature] = set()
    spread: Counter[str] = Counter()

    def gain(text: str) -> tuple[int, float]:
        new = sorted(features[text] - covered)
        # A third value of one argument tells less than a second value of another.
        return sum(each.decides for each in new), sum((1 + spread[each.name]) ** -2 for each in new)

    for index in range(min(_MOST, len(features))):
        text = max(features, key=gain)
        if index >= count and not gain(text)[0]:
            return
        spread.update(each.name for each in features[text] - covered)
        covered |= features.pop(text)
        yield group[text]


class Feature(NamedTuple):
    name: str
    value: str
    decides: bool
    """It is likely to change the kernel's code, as the size of a problem is not."""


def _features(instance: Row) -> Iterator[Feature]:
    steps = instance["calls"][-1]["steps"]
    for index, step in enumerate([*steps, {"with": instance["variables"]}]):
        is_configuration = 0 < index == len(steps) - 1
        given = step.get("defaults", {}) | step.get("with", {}) | step.get("keywords", {})
        for name, value in _leaves(given, str(index)):
            yield Feature(name, repr(value), is_configuration or type(value) is bool)


def _leaves(data: Any, name: str) -> Iterator[tuple[str, object]]:
    if isinstance(data, (dict, list)):
        for key, value in data.items() if isinstance(data, dict) else enumerate(data):
            yield from _leaves(value, f"{name}/{key}")
    else:
        yield name, data


def _entry(instance: Row, call: Row) -> Row:
    row = {"file": call["file"], "for": instance["for"], "steps": _shortened(call)}
    optional = ("target", "assumed", "environment", "variables", "guessed")
    row |= {key: instance[key] for key in optional if instance.get(key)}
    return {**row, "from": instance["from"], "after": call["after"], "data": instance["data"]}


def _shortened(call: Row) -> Any:
    """The entry's own file is written as an empty name."""
    own = json.dumps([call["file"], ""]).removesuffix('""]')
    return json.loads(json.dumps(call["steps"]).replace(own, '["", '))


def _with_variables(row: Row, used: set[str]) -> Row:
    """A variable's value is the work of its own function."""
    variables = {name: value for name, value in row.get("variables", {}).items() if name in used}
    rest = {key: value for key, value in row.items() if key != "variables"}
    return (
        {**rest, "variables": variables, "after": [*row["after"], row["for"]]}
        if variables
        else rest
    )


class _Trial(Modules):
    """The project as if these were its recording."""

    calls: Sequence[Recorded] = ()

    def recorded(self, path: str) -> Sequence[Recorded]:
        return self.calls


def _tried(
    rows: Sequence[Row], engine: Engine, root: Path, devices: dict[str, Row]
) -> dict[int, tuple[tuple[int, int], set[str]]]:
    """For each row by its `id`: how many units it checks and sizes, and the variables it needs."""
    by_file: dict[str, list[Row]] = {}
    for row in rows:
        by_file.setdefault(row["file"], []).append(row)
    modules = _Trial(engine.files, engine.settings, engine.cache)
    results = {}
    for file, own in by_file.items():
        modules.calls = [_recorded(row, root, number, devices) for number, row in enumerate(own, 1)]
        source = modules.read(str(root / file))
        analysis = source and with_room(lambda: analyze(source, Context(modules)))  # noqa: B023
        for row, call in zip(own, modules.calls, strict=True):
            reached = analysis.reached.get(call) if analysis else None
            results[id(row)] = (_score(reached), reached.variables) if reached else ((0, 0), set())
    return results


def _recorded(row: Row, root: Path, number: int, devices: dict[str, Row]) -> Recorded:
    entry = {**row, "guessed": False, "device": devices.get(row.get("target", ""), {})}
    place = Location(str(root / "-"), Span(number, 0, number, 0))
    return Recorded(json.dumps(entry), str(root), place, stale=False)


def _score(reached: Reached) -> tuple[int, int]:
    grades = reached.grades()
    checked = {each.node for each in grades if not each.missing}
    return len(checked), len({each.node for each in grades if each.has_sizes})
