"""Notes the calls that leave the file which is being checked."""

from __future__ import annotations

import ast
from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING

from irlint_checks.core.facts import Reach
from irlint_checks.core.seed import Seed
from irlint_checks.evaluator import limits
from irlint_checks.evaluator.journal import Store
from irlint_checks.evaluator.library import External
from irlint_checks.evaluator.relevance import may_give_facts, names_dsl
from irlint_checks.evaluator.seeds.history import History, Unfollowed
from irlint_checks.evaluator.seeds.packing import Packer
from irlint_checks.evaluator.seeds.terms import PORTABLE, Term, written_out
from irlint_checks.evaluator.site import Call, Site
from irlint_checks.evaluator.values import UNKNOWN, Const, Unknown, Value
from irlint_checks.evaluator.values.classes import Class, Instance
from irlint_checks.evaluator.values.containers import Tuple
from irlint_checks.evaluator.values.functions import Bound, Function
from irlint_checks.evaluator.values.modules import Module
from irlint_grammars.python.index import index_of_file

if TYPE_CHECKING:
    from irlint_checks.evaluator.interpreter import Evaluator

Method = tuple[Value, str]
"""The object and the name in `object.name(...)`."""


class Collector:
    def __init__(self, evaluator: Evaluator) -> None:
        self._evaluator = evaluator
        self._globals: dict[Value, tuple[Module, str]] = {}
        """The functions, classes and objects that other modules define."""
        self._overridden: list[tuple[Value, Store, str]] = []
        """Their variables and class attributes which this file may assign to or change."""
        self._histories: dict[Value, Store] = {}
        self._wanted: dict[Value, bool] = {}
        self._calls: dict[Term, Module] = {}
        self._counts: Counter[ast.AST] = Counter()
        self._depth = 0
        """The frame whose call is being noted. What that call does by itself is part of it."""

    @property
    def is_noting(self) -> bool:
        """If not, a helper in another file may make the call that matters."""
        return bool(self._depth)

    def seeds(self) -> list[Seed]:
        made = (written_out(home.source.path, term) for term, home in self._calls.items())
        return list(dict.fromkeys(made))

    def imported(self, module: Module) -> None:
        assert self._evaluator.main is not None
        index = index_of_file(self._evaluator.main.source)
        assigned = {name for owner, name in index.stores if owner != "self"}
        for name, value in module.scope.variables.items():
            if _has_identity(value):
                self._globals.setdefault(value, (module, name))
            if name in assigned or (name in index.changed and not isinstance(value, Class)):
                self._overridden.append((module, module.scope.variables, name))
            if isinstance(value, Class) and (name in index.changed or name in index.attributes):
                names = sorted(assigned & value.members.keys())
                self._overridden += ((value, value.members, member) for member in names)

    def follow(self, callee: Value, call: Call, method: Method | None) -> Value:
        """Makes a call, and notes it if it concerns another file that has to do with a DSL."""
        depth = len(self._evaluator.frames)
        if not self._globals or depth == self._depth:
            return callee.call(call)
        home, method = self._destination(callee, call, method)
        if home is None or self._counts[call.site.node] >= limits.MAX_SEEDS_PER_CALL:
            return callee.call(call)
        self._counts[call.site.node] += 1
        involved = (method[0] if method else callee, *call.args, *call.keywords.values())
        earlier = {value: history for value in involved if (history := self._history(value))}
        term = self._term(callee, call, method)
        # The new seed makes these calls too, and says what became of their results.
        own = [history.last_call for history in earlier.values() if history.home is home]
        superseded = [each for each in own if self._calls.pop(each, None)]
        if superseded or self._evaluator.flow.reach is not Reach.GUARDED:
            self._calls[term] = home
        outer, self._depth = self._depth, depth
        try:
            result = callee.call(call)
        finally:
            self._depth = outer
        for value, history in earlier.items():
            later = Term("after", history.term, term)
            self._write(value, History(value, history.home, later, term, history.calls + 1))
        if result in involved or result in self._histories or result in self._globals:
            return result
        if result is UNKNOWN and self._evaluator.stays_home:
            result = Unfollowed()
        calls = 1 + sum(history.calls for history in earlier.values())
        for part, part_term in _parts(result, term):
            self._write(part, History(part, home, part_term, term, calls))
        return result

    def _destination(
        self, callee: Value, call: Call, method: Method | None
    ) -> tuple[Module | None, Method | None]:
        """The module that a call is for, and the method by which to name its callee, if any."""
        if home := self._home(callee):
            return home, None
        if method and (home := self._home(method[0])):
            return home, method
        if isinstance(callee, Function) and callee.owner and names_dsl(callee):
            return self._home(callee.owner), (callee.owner, callee.name)  # an inherited method
        if isinstance(callee, (Function, Bound, Class, Instance)):
            return None, None
        # What becomes of a kernel, such as the target that it is compiled for, is part of its seed.
        of_dsl = isinstance(callee, External) and callee.library and callee.library.gives_facts
        for value in (*call.args, *call.keywords.values()):
            counts = value in self._histories or (of_dsl and isinstance(value, Function))
            if counts and not isinstance(value, Instance) and (home := self._home(value)):
                return home, None
        return None, None

    def _home(self, value: Value) -> Module | None:
        if history := self._history(value):
            return history.home
        if isinstance(value, Instance) and value not in self._globals:
            value = value.kind
        if value not in self._globals:
            return None
        module = self._globals[value][0]
        if value not in self._wanted:
            self._wanted[value] = self._evaluator.workspace.contact(module.source.path).uses_dsl
            if isinstance(value, Function) and self._wanted[value]:
                self._wanted[value] = may_give_facts(value)
        return module if self._wanted[value] else None

    def _history(self, value: Value) -> History | None:
        history = self._histories[value].get("") if value in self._histories else None
        if isinstance(history, History) and history.calls <= limits.MAX_CALLS_PER_SEED:
            return history if history.is_complete else None
        return None

    def _write(self, value: Value, history: History) -> None:
        self._evaluator.flow.state.write(self._histories.setdefault(value, {}), "", history)

    def _term(self, callee: Value, call: Call, method: Method | None) -> Term:
        packer, evaluator = Packer(self._reference), self._evaluator
        first = [
            Term("state", root, key, packer.pack(value), identity=call)
            for root, key, value in evaluator.circumstances()
        ]
        first += (
            Term("store", packer.pack(owner), name, packer.contents(store[name]), identity=call)
            for owner, store, name in self._overridden
        )
        return Term(
            "call",
            first,
            Term("attribute", packer.pack(method[0]), method[1]) if method else packer.pack(callee),
            list(map(packer.pack, call.args)),
            [(name, packer.pack(value)) for name, value in call.keywords.items()],
            call.more_args,
            call.more_keywords,
            call.site,
            evaluator.flow.reach,
            evaluator.flow.assumed,
            device.arch if (device := evaluator.device) else None,
            evaluator.flow.premises.device,
            self._ignored(call),
            evaluator.flow.premises.environment,
            identity=call,
        )

    def _ignored(self, call: Call) -> list[str]:
        """What a comment on the call, or on one that led to it, silences."""
        evaluator = self._evaluator
        ignored = list(evaluator.flow.premises.ignored)
        for each in evaluator.suppressions:
            places = (place.location for place in (*evaluator.trail.calls, call.site))
            own = (p.span for p in places if p.span and p.path == call.site.location.path)
            if each.line and any(span.line <= each.line <= span.end_line for span in own):
                ignored += each.selectors or ("*",)
        return ignored

    def _reference(self, value: Value) -> Term | None:
        if history := self._history(value):
            return history.term
        if isinstance(value, Module):
            return Term("global", value.source.path, None)
        if value in self._globals:
            module, name = self._globals[value]
            return Term("global", module.source.path, name)
        if isinstance(value, (Function, Class)):
            module, name = value.site.module, _name_of(value.site)
            if module.scope.variables.get(name) is value:
                return Term("global", module.source.path, name)
        return None


def _has_identity(value: Value) -> bool:
    """Whether it is better named or made again than copied."""
    if isinstance(value, (Instance, Unfollowed)):
        return True
    return type(value) not in PORTABLE and not isinstance(value, (Const, Unknown, External, Module))


def _parts(result: Value, call: Term) -> Iterator[tuple[Value, Term]]:
    if _has_identity(result):
        yield result, call
    elif isinstance(result, Tuple):
        for index, part in enumerate(result.values):
            if _has_identity(part):
                yield part, Term("item", call, index)


def _name_of(definition: Site) -> str:
    node = definition.node
    return node.name if isinstance(node, (ast.FunctionDef, ast.ClassDef)) else ""
