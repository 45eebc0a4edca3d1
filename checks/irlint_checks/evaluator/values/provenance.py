"""Where a value was written, and how to change it there."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable, Iterator

from irlint_checks.core.finding import Location, Related
from irlint_checks.evaluator.syntax.operators import BINARY
from irlint_checks.evaluator.values import Const, Unknown, Value
from irlint_checks.evaluator.values.containers import List, Tuple, tuple_of
from irlint_checks.evaluator.values.dicts import Dict
from irlint_checks.evaluator.values.symbols import Symbol
from irlint_grammars.edits import TextEdit

MAX_RELATED = 6
_MAX_PARTS = 256


def parts_of(*values: Value) -> Iterator[Value]:
    """The values and all that they were made from, each once."""
    seen: set[int] = set()
    pending = list(reversed(values))
    while pending and len(seen) < _MAX_PARTS:
        value = pending.pop()
        if id(value) not in seen:
            seen.add(id(value))
            yield value
            if isinstance(value, (Const, Symbol)):
                pending += reversed(value.operands)
            elif isinstance(value, (Tuple, List)):
                pending += reversed(value.items() or ())


def literals(*values: Value) -> list[Const]:
    """The literals that some values were made from, one for each place."""
    found = {part.site: part for part in parts_of(*values) if isinstance(part, Const) and part.site}
    return list(found.values())


def is_guessed(*values: Value) -> bool:
    return any(isinstance(part, Const) and part.guessed for part in parts_of(*values))


def unknown_names(*values: Value) -> list[str]:
    """The parameters whose values would have to be stated."""
    names = (part.name for part in parts_of(*values) if isinstance(part, Unknown))
    return list(dict.fromkeys(filter(None, names)))


def origins(values: Iterable[Value], fault: Location) -> list[Related]:
    """Points to where values were written, leaving out what the fault's own span shows."""
    related: dict[Related, None] = {}
    for literal in sorted(literals(*values), key=lambda literal: -literal.role):
        assert literal.site is not None
        location = literal.site.location
        if not _inside(location, fault):
            shown = ascii(literal.value)[:60]
            text = f"`{literal.name}` is {shown} here" if literal.name else f"{shown} is set here"
            note = "; no call that sets it is in sight" if literal.guessed else ""
            related[Related(location, text + note)] = None
    return list(related)[:MAX_RELATED]


def rewrites(
    value: Value, wanted: object, keep: Callable[[Const], bool] = lambda literal: False
) -> Iterator[tuple[Const, TextEdit]]:
    """Each way to make a value come out as `wanted` by changing one literal, likeliest first.

    `keep` names literals that should change only as a last resort, such as a warp size.
    """
    if not isinstance(value, Const):
        return
    options = sorted(_solve(value, wanted, 0), key=lambda found: (keep(found[0]), -found[0].role))
    for literal, needed in options:
        site = literal.site
        # A value in an `irlint: values` comment only describes a call that is out of sight.
        if site and isinstance(site.node, ast.expr) and not site.module.in_comment(site.node):
            if (
                isinstance(site.node, ast.Constant)
                and type(site.node.value) is int
                and site.node.value != literal.value
            ):
                continue  # a caller that was edited since its seed was made
            text = repr(needed)
            double = isinstance(needed, str) and site.text.endswith('"')
            yield literal, site.replaced_by(f'"{text[1:-1]}"' if double else text)


def as_guess(value: Value) -> Value:
    """The same value, marked as one that the user may never use."""
    if isinstance(value, Const):
        guess = value.copy()
        guess.guessed = True
        guess.operands = tuple(_guessed_literal(literal) for literal in value.operands)
        return guess
    if isinstance(value, Tuple):
        return tuple_of(map(as_guess, value.values))
    if isinstance(value, List):
        flat = value.items() is not None and not any(
            isinstance(v, List) for v in value.items() or ()
        )
        return List(map(as_guess, value.items() or ()) if flat else None)
    if isinstance(value, Dict):
        plain = {name: each for name, each in value.keywords().items() if isinstance(each, Const)}
        return Dict.of({name: as_guess(each) for name, each in plain.items()}, complete=False)
    return value


def _guessed_literal(operand: Const) -> Const:
    guess = operand.copy()
    guess.guessed = True
    return guess


def _inside(inner: Location, outer: Location) -> bool:
    if inner.path != outer.path or not (inner.span and outer.span):
        return False
    return outer.span.start <= inner.span.start and inner.span.end <= outer.span.end


def _solve(value: Const, wanted: object, depth: int) -> Iterator[tuple[Const, object]]:
    if value.site:
        yield value, wanted
    elif len(value.operands) == 2 and isinstance(wanted, int) and depth < 8:
        left, right = value.operands
        if type(left.value) is int and type(right.value) is int:
            for_left, for_right = _inverses(value.op, left.value, right.value, wanted)
            compute = BINARY.get(value.op)
            if compute and for_right is not None and compute(left.value, for_right) == wanted:
                yield from _solve(right, for_right, depth + 1)
            if compute and for_left is not None and compute(for_left, right.value) == wanted:
                yield from _solve(left, for_left, depth + 1)


def _inverses(op: str, left: int, right: int, wanted: int) -> tuple[int | None, int | None]:
    """What the left or else the right operand might have to be. The caller checks the result."""
    match op:
        case "+":
            return wanted - right, wanted - left
        case "-":
            return wanted + right, left - wanted
        case "*" if left and right:
            return wanted // right, wanted // left
        case "//" if wanted:
            return wanted * right, left // wanted or None
        case "<<" if left > 0 and wanted >= left:
            return wanted >> right, (wanted // left).bit_length() - 1
        case "**" if left == 2 and wanted > 0:
            return None, wanted.bit_length() - 1
    return None, None
