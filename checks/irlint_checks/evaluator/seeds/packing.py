"""Turns the arguments of a call into terms."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from irlint_checks.evaluator.library import External
from irlint_checks.evaluator.limits import MAX_SEED_DEPTH, MAX_SEED_TERMS
from irlint_checks.evaluator.seeds.terms import PORTABLE, Term, portable
from irlint_checks.evaluator.site import Site
from irlint_checks.evaluator.values import UNKNOWN, Const, Probe, Value
from irlint_checks.evaluator.values.classes import Class, Instance, Member
from irlint_checks.evaluator.values.containers import List, Set, Slice, Tuple
from irlint_checks.evaluator.values.dicts import Dict, Entries
from irlint_checks.evaluator.values.functions import Bound

_UNKNOWN = Term("unknown")
_JSON = (bool, int, float, str, type(None))


class Packer:
    """For one moment of evaluation: a value is packed once, as it is then."""

    def __init__(self, reference: Callable[[Value], Term | None]) -> None:
        """`reference` knows the values that can be named or made again instead."""
        self._reference = reference
        self._terms: dict[Value, Term] = {}
        self._depth = 0

    def pack(self, value: Value) -> Term:
        if value not in self._terms:
            self._terms[value] = _UNKNOWN  # for a value that contains itself
            self._terms[value] = self._reference(value) or self.contents(value)
        return self._terms[value]

    def contents(self, value: Value) -> Term:
        if isinstance(value, External):
            return Term("external", value.name)
        if self._depth > MAX_SEED_DEPTH or len(self._terms) > MAX_SEED_TERMS:
            return _UNKNOWN
        self._depth += 1
        term = self._constant(value) if type(value) is Const else self._object(value)
        self._depth -= 1
        return term

    def _constant(self, constant: Const) -> Term:
        if not (isinstance(constant.value, _JSON) or type(constant.value) in PORTABLE):
            return _UNKNOWN
        # A long calculation keeps its result, and loses track of its first operands.
        operands = constant.operands if self._depth < MAX_SEED_DEPTH else ()
        return Term(
            "const",
            self._field(constant.value),
            constant.site,
            constant.op,
            self._field(operands),
            constant.name,
            constant.role,
            constant.guessed,
        )

    def _object(self, thing: object) -> Term:
        if not (entry := PORTABLE.get(type(thing))):
            return _UNKNOWN
        parts = map(self._field, entry.take_apart(thing))
        return Term(entry.name, *parts, identity=thing if isinstance(thing, Value) else None)

    def _field(self, part: object) -> object:
        if isinstance(part, Value):
            return self.pack(part)
        if isinstance(part, (*_JSON, Site)):
            return part
        if type(part) in (list, tuple):
            assert isinstance(part, Sequence)
            return [self._field(each) for each in part]
        return self._object(part)


def _instance(kind: Value, attributes: Sequence[tuple[str, Value]]) -> Value:
    if not isinstance(kind, Class):
        return UNKNOWN
    instance = Instance(kind)
    instance.attributes.update(attributes)
    return instance


def _member(owner: Value, name: str) -> Value:
    return Member(owner, name) if isinstance(owner, Class) and name in owner.members else UNKNOWN


portable("probe", Probe, lambda probe: ())
portable("range", range, lambda numbers: (numbers.start, numbers.stop, numbers.step))
portable("slice", Slice, lambda part: (part.start, part.stop, part.step))
portable("tuple", Tuple, lambda items: (items.values,))
portable("list", List, lambda items: (items.items(),))
portable("set", Set, lambda items: (items.content.items(),))
portable(
    "dict",
    Dict,
    lambda table: (list(table.entries.pairs.values()), table.entries.complete),
    lambda pairs, complete: Dict(Entries({}, complete).updated(pairs)),
)
portable("instance", Instance, lambda each: (each.kind, list(each.attributes.items())), _instance)
portable("member", Member, lambda member: (member.owner, member.name), _member)
portable(
    "bound",
    Bound,
    lambda bound: (bound.callee, bound.args, list(bound.keywords.items())),
    lambda callee, args, keywords: Bound(callee, *args, keywords=dict(keywords)),
)
