"""Looks up the variables in an instruction's inputs, and matches values against types."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from irlint_checks.tuning.schedule import Block, Loop, Number, Variable
from irlint_checks.tuning.steps import INPUTS, Keys, Step, is_graph


class Unknown:
    """What an instruction produced that could not be followed. It fits every type."""

    type = "unknown"
    ended_by = None


UNKNOWN = Unknown()

_PLAIN_TYPES: dict[str, type | tuple[type, ...]] = {
    "int": int,
    "bool": int,
    "float": (int, float),
    "str": str,
    "none": type(None),
    "expr": (int, Number),
    "expr|none": (int, Number, type(None)),
}


class Use(NamedTuple):
    """A variable's name among an instruction's inputs."""

    step: Step
    keys: Keys
    name: str


def resolve(value: Any, variables: Mapping[str, Variable | Unknown | None]) -> Any:
    """An input with variables in the place of their names."""
    if type(value) is list:
        return [resolve(item, variables) for item in value]
    if type(value) is not str or is_literal(value):
        return value
    return variables.get(value, UNKNOWN)


def uses(step: Step) -> Iterator[Use]:
    pending: list[tuple[Keys, Any]] = [(step.keys(INPUTS), step.inputs)]
    while pending:
        keys, value = pending.pop()
        if type(value) is list:
            pending += reversed([((*keys, place), item) for place, item in enumerate(value)])
        elif type(value) is str and not is_literal(value):
            yield Use(step, keys, value)


def is_literal(text: str) -> bool:
    return (len(text) > 1 and text[0] == '"' == text[-1]) or is_graph(text)


def fits(value: Any, wanted: str) -> bool:
    """Whether some release takes a value, or a resolved input, for a type of the table."""
    if value is UNKNOWN or wanted == "any":
        return True
    if plain := _PLAIN_TYPES.get(wanted):
        return isinstance(value, plain)
    if "|" in wanted:
        return any(fits(value, option) for option in wanted.split("|"))
    if wanted.startswith("list["):
        return type(value) is list and all(fits(item, wanted[5:-1]) for item in value)
    match wanted:
        case "value":
            return not isinstance(value, (Loop, Block))
        case "index_map":
            return is_graph(value)
    return getattr(value, "type", None) == wanted
