"""Seeds as they will be after a fix, so that verifying it need not check the callers again."""

from __future__ import annotations

import ast
import json
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from irlint_checks.core.finding import Location
from irlint_checks.core.seed import Seed
from irlint_checks.evaluator.syntax.operators import BINARY
from irlint_grammars.edits import Edit, TextEdit, span_after

_VALUE, _PLACE, _OP, _OPERANDS = range(1, 5)
"""The first fields of a `const` row."""


def seeds_after(seeds: Sequence[Seed], edits: Sequence[Edit]) -> list[Seed] | None:
    """None if an edit changes one of their values in a way that only its own file can tell."""
    own = [edit for edit in edits if isinstance(edit, TextEdit)]
    paths = {edit.path for edit in own}
    try:
        return [
            _edited(seed, own) if any(place.path in paths for place in seed.places) else seed
            for seed in seeds
        ]
    except (ValueError, SyntaxError):
        return None


def _edited(seed: Seed, edits: Sequence[TextEdit]) -> Seed:
    texts = {Location(edit.path, edit.span): edit.text for edit in edits}
    rows = json.loads(seed.steps)
    changed: set[int] = set()
    for number, row in enumerate(rows):
        if row[0] != "const":
            continue
        operands = [operand["row"] for operand in row[_OPERANDS]]
        if row[_PLACE] and (text := texts.get(seed.places[row[_PLACE]["place"]])):
            row[_VALUE] = _literal(text)
        elif not changed.isdisjoint(operands):
            rows[number] = _computed(row, [rows[operand] for operand in operands])
        else:
            continue
        changed.add(number)
    places = (p._replace(span=p.span and span_after(edits, p.path, p.span)) for p in seed.places)
    return Seed(seed.module, json.dumps(rows), tuple(places))


def _literal(text: str) -> object:
    value = ast.literal_eval(text)
    if not isinstance(value, (int, float, str)):
        raise ValueError(text)
    return value


def _computed(row: list[Any], operands: Sequence[list[Any]]) -> list[Any]:
    numbers = [each[_VALUE] for each in operands if each[0] == "const"]
    if row[_OP] in BINARY and list(map(type, numbers)) == [int, int]:
        with suppress(ArithmeticError):
            return ["const", BINARY[row[_OP]](*numbers), *row[_PLACE:]]
    return ["unknown"]
