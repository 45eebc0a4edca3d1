"""The names and arguments that a file takes from TVM, and the releases that these allow."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from irlint_checks.api.signature import Objection
from irlint_checks.core.facts import Fact, Reach
from irlint_checks.evaluator.interpreter import Evaluator
from irlint_checks.evaluator.library import Library, Native
from irlint_checks.evaluator.site import Call, Site
from irlint_checks.evaluator.values import Value
from irlint_checks.tvmscript import names
from irlint_checks.tvmscript.names import NEWEST, OLDEST, RELEASES, Member
from irlint_grammars.python.imports import imports_in
from irlint_grammars.source import Source

_FORKS = ("tilelang", "bitblas")


@dataclass(kw_only=True, eq=False)
class NameUse(Fact):
    """A name that some releases lack."""

    written: tuple[Member, ...]
    """The steps that are written here: several in an import, else one."""
    site: Site
    name: str
    """The dotted name up to here."""
    whole: tuple[str, Site]
    """The same with the attributes that follow it."""

    @property
    def is_printed(self) -> bool:
        """Whether it is in the commented imports of a dump, which TVM never runs."""
        line = self.site.module.source.lines[self.site.span.line - 1]
        return line.startswith("#")

    def missing(self, release: int) -> Member | None:
        return next((each for each in self.written if release in names.lacking(each)), None)


@dataclass(kw_only=True, eq=False)
class ArgumentUse(Fact):
    """A call whose arguments some releases refuse."""

    member: Member
    call: Call
    objections: dict[int, list[Objection]]


@dataclass(kw_only=True, eq=False)
class Era(Fact):
    """A file that the newest release cannot run."""

    site: Site
    """The first thing in it that is gone."""
    what: str
    last: int


@dataclass(kw_only=True, eq=False)
class Deprecated(Fact):
    site: Site
    form: str


def uses_fork(source: Source) -> bool:
    """These packages bring a TVM of their own, whose names are not those of any release."""
    return any(each.root in _FORKS for each in imports_in(source))


class Usage:
    def __init__(self) -> None:
        self.is_script = False
        self.imports_relax = False
        self._uses: list[NameUse | ArgumentUse] = []
        self._seen: set[tuple[ast.AST, str, Reach]] = set()
        self._last: NameUse | None = None
        self._elsewhere: dict[Member, None] = {}
        """What the project's modules that the file cannot load without take from TVM to load, and
        what their scripts use when the file has them parsed."""

    def note_name(self, name: str, site: Site) -> None:
        node, steps = site.node, names.members(name)
        if self._last and getattr(node, "value", None) is self._last.whole[1].node:
            self._last.whole = (name, site)
        if isinstance(node, ast.alias):
            self.is_script |= ".script" in name
            self.imports_relax |= names.canonical(name) == "R"
        elif isinstance(node, ast.Attribute):
            steps = steps[-1:]
        else:
            return
        self._note(steps, name, site)

    def note_method(self, member: Member, site: Site) -> None:
        if isinstance(site.node, ast.Attribute):
            self._note((member,), str(member), site)

    def _note(self, steps: tuple[Member, ...], name: str, site: Site) -> None:
        evaluator = site.evaluator
        is_parsed = evaluator.dialect is not None and site.module is not evaluator.main
        if is_parsed or (evaluator.is_needed_import and evaluator.flow.reach is Reach.SURE):
            self._elsewhere |= dict.fromkeys(steps)
        if any(map(names.lacking, steps)) and self._is_new(name, site):
            trail = site.evaluator.trail
            use = NameUse(trail=trail, written=steps, site=site, name=name, whole=(name, site))
            self._last = use
            self._uses.append(use)

    def note_call(self, member: Member, call: Call) -> None:
        if not call.complete or not isinstance(call.site.node, ast.Call):
            return
        objections = names.objections(member, len(call.args), tuple(call.keywords))
        if objections and self._is_new("", call.site):
            trail = call.site.evaluator.trail
            self._uses.append(
                ArgumentUse(trail=trail, member=member, call=call, objections=objections)
            )

    def note_objection(self, member: Member, call: Call, reason: str) -> None:
        """One that holds in every release."""
        if isinstance(call.site.node, ast.Call) and self._is_new(reason, call.site):
            objections = {release: [Objection(None, reason)] for release in RELEASES}
            trail = call.site.evaluator.trail
            self._uses.append(
                ArgumentUse(trail=trail, member=member, call=call, objections=objections)
            )

    def _is_new(self, name: str, site: Site) -> bool:
        key = (site.node, name, site.evaluator.flow.reach)
        known = key in self._seen
        self._seen.add(key)
        return not known and site.module is site.evaluator.main

    def settle(self) -> tuple[frozenset[int], list[Fact]]:
        """The releases that the file allows, and the facts about its names.

        Earlier uses win, so the imports decide, and a later name from another era is a fault.
        """
        allowed, era = RELEASES, None
        for use, site, what, refusing in self._constraints():
            if use.trail.reach is not Reach.GUARDED and (narrower := allowed - refusing):
                if NEWEST in allowed and NEWEST not in narrower:
                    era = Era(site=site, what=what, last=NEWEST)
                allowed = narrower
        for member in self._elsewhere:
            # A module that is too old for the file is that module's fault.
            if max(allowed) not in (refusing := names.lacking(member)):
                allowed -= refusing
        if era:
            era.last = max(allowed)
        if OLDEST in allowed and not self.is_script:
            allowed |= frozenset(range(OLDEST))
        return allowed, [*self._uses, *filter(None, (era,))]

    def _constraints(self) -> Iterator[tuple[Fact, Site, str, frozenset[int]]]:
        for use in self._uses:
            if isinstance(use, NameUse):
                for member in use.written:
                    yield use, use.site, f"`{member}`", names.lacking(member)
            else:
                keyword = next(iter(use.objections.values()))[0].keyword
                what = f"`{keyword}=`" if keyword else f"this call of `{use.member}`"
                yield use, use.call.site, what, frozenset(use.objections)


class UsedLibrary(Library):
    def __init__(self, evaluator: Evaluator) -> None:
        super().__init__(evaluator)
        self.usage = Usage()


def method(space: str, name: str, site: Site, model: Callable[[Call], Value]) -> Value:
    """A method of one of TVM's classes, whose name and arguments are held against the table."""
    library, member = site.library("tvm"), Member(space, name)
    assert isinstance(library, UsedLibrary)
    library.usage.note_method(member, site)

    def called(call: Call) -> Value:
        library.usage.note_call(member, call)
        return model(call)

    return Native(called)
