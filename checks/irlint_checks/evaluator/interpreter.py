"""The evaluator's state, and the operations that models of libraries use."""

from __future__ import annotations

import ast
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial

from irlint_checks.core.analysis import Cancelled, Workspace
from irlint_checks.core.coverage import Grade
from irlint_checks.core.directives import Suppression
from irlint_checks.core.facts import Fact, Reach, Trail
from irlint_checks.core.finding import Level, Location, Notice
from irlint_checks.core.hardware import Target
from irlint_checks.evaluator import limits
from irlint_checks.evaluator.flow import Flow, Jump, OutOfBudget, PathEnded
from irlint_checks.evaluator.library import Dialect, External, Library
from irlint_checks.evaluator.scope import Frame
from irlint_checks.evaluator.seeds.collecting import Collector, Method
from irlint_checks.evaluator.site import Call, Site
from irlint_checks.evaluator.stated import Stated
from irlint_checks.evaluator.stdlib import STANDARD_LIBRARIES
from irlint_checks.evaluator.stdlib.builtins import builtin
from irlint_checks.evaluator.syntax.assignment import assign, forget_names
from irlint_checks.evaluator.syntax.expressions import EXPRESSIONS
from irlint_checks.evaluator.syntax.statements import STATEMENTS
from irlint_checks.evaluator.values import UNKNOWN, Role, Unknown, Value
from irlint_checks.evaluator.values.functions import Function
from irlint_checks.evaluator.values.modules import Module, Pending
from irlint_grammars.python.tree import is_conflict
from irlint_grammars.source import Source

MakeLibrary = Callable[["Evaluator"], Library]


class Evaluator:
    def __init__(
        self,
        workspace: Workspace,
        libraries: Mapping[str, MakeLibrary],
        replaced: Collection[str] = (),
        is_cancelled: Callable[[], bool] = lambda: False,
    ) -> None:
        """`libraries` maps import prefixes to their models; the longest prefix of a name wins."""
        self.workspace = workspace
        self.replaced = replaced
        """The libraries' dotted names to which the project assigns something of its own."""
        self.flow = Flow()
        self.facts: list[Fact | Notice] = []
        self.instances: list[Fact | Notice] = []
        """The facts again, each as often as the code has brought it about."""
        self.frames: list[Frame] = []
        self.dialect: Dialect | None = None
        """That of the innermost DSL function that is running."""
        self.defined: list[Function] = []
        self.called: set[ast.AST] = set()
        self.explored: set[ast.AST] = set()
        self.entered: set[tuple[ast.AST, int | None]] = set()
        """The classes that libraries have explored, each with the line of its stated values."""
        self.stated = Stated({})
        """The values from a comment or a recording, for the function that is being run."""
        self.targets: Sequence[Target] = ()
        """The GPUs that the user has named for this file."""
        self.suppressions: Sequence[Suppression] = ()
        self.libraries: dict[MakeLibrary, Library] = {}
        """Those that the code has used so far."""
        self.literals: dict[ast.Constant, Value] = {}
        self.modules: dict[str, Module] = {}
        self.main: Module | None = None
        """The file that is being checked."""
        self.collector = Collector(self)
        self.steps_for: Callable[[Function, Mapping[str, Value]], tuple[str, ...]] | None = None
        """Writes a call down, if `Trail.steps` are wanted."""
        self._is_cancelled = is_cancelled
        self._makers = {**STANDARD_LIBRARIES, **libraries}
        self._externals: dict[str, External] = {}
        self._replacements: dict[str, Value] = {}
        self._calls: list[Site] = []
        self.importing = 0
        self.is_needed_import = False
        """The module that is being imported is one without which the checked file cannot load."""
        """How many imports of the project's modules are running."""
        self.identities: dict[Value, int] = {}
        """What `id` gives."""
        self.steps = 0
        self.effort = 0
        """The steps, and a surcharge for work on arrays."""
        self.dsl_uses = 0
        self._steps_elsewhere = 0
        self._step_limit = limits.MAX_STEPS_PER_ENTRY
        self._file_limit = limits.MAX_STEPS_PER_FILE
        self._next_look = 0

    @property
    def frame(self) -> Frame:
        return self.frames[-1]

    @property
    def trail(self) -> Trail:
        """For a fact about the code that is running now."""
        flow, steps = self.flow, self.frames[-1].scope.steps if self.frames else ()
        calls, origin = tuple(self._calls), self.stated.origin
        return Trail(flow.reach, calls, flow.assumed, flow.premises, steps, origin)

    @property
    def device(self) -> Target | None:
        """The GPU that the present code runs on, if that is known."""
        return self.flow.premises.target or (self.targets[0] if len(self.targets) == 1 else None)

    def emit(self, fact: Fact | Notice) -> None:
        """What an imported module does by itself belongs to the check of that module."""
        self.dsl_uses += 1
        if not self.importing:
            self.facts.append(fact)
            self.instances.append(fact)

    def flushed(self) -> list[Fact | Notice]:
        """Every instance so far, with those that libraries have held back."""
        for library in list(self.libraries.values()):
            library.flush()
        return self.instances

    def grades(self, facts: Iterable[Fact | Notice]) -> list[Grade]:
        """But not for the facts on which no rule reports."""
        judged = [f for f in facts if isinstance(f, Fact) and f.trail.reach is not Reach.GUARDED]
        return [grade for library in self.libraries.values() for grade in library.grades(judged)]

    def discard(self) -> None:
        """Breaks the commonest cycles among values. Nothing can be used afterwards."""
        for function in self.defined:
            function.scope.variables.clear()
            vars(function).clear()
        for owner in (*self.modules.values(), *self.libraries.values(), self.collector, self):
            vars(owner).clear()

    def misfit(self, site: Site, problem: str, *values: Value) -> None:
        for library in list(self.libraries.values()):
            library.misfit(site, problem, values)

    def spend(self, steps: int) -> None:
        self.steps += steps
        self.effort += steps
        if self.steps > self._step_limit:
            raise OutOfBudget
        if self.effort > self._next_look:
            self._next_look = self.effort + limits.STEPS_BETWEEN_LOOKS
            if self._is_cancelled():
                raise Cancelled

    @property
    def is_exhausted(self) -> bool:
        return self.steps > self._file_limit

    @property
    def stays_home(self) -> bool:
        """Whether calls into other files are no longer followed."""
        return self._steps_elsewhere > limits.MAX_STEPS_ELSEWHERE

    def follows(self, function: Function, arguments: Iterable[Value], *, traced: bool) -> bool:
        """Whether a call is within the limits, so that the function's body is run."""
        # A kernel that is being traced must not lose its macros.
        exempt = traced or self.dialect or self.importing
        if self.stays_home and function.site.module is not self.main and not exempt:
            assert self.main is not None
            message = f"other files were followed for only {limits.MAX_STEPS_ELSEWHERE:,} steps"
            self.emit(Notice(Level.DETAIL, message, Location(self.main.source.path)))
            return False
        if self.flow.doubts and (running := sum(f.function is function for f in self.frames)):
            # Recursion on an unknown condition would never reach its base case.
            telling = not all(isinstance(argument, Unknown) for argument in arguments)
            return running == 1 and telling
        return len(self.frames) <= limits.MAX_CALL_DEPTH

    def site(self, node: ast.AST) -> Site:
        return tuple.__new__(Site, (self.frames[-1].module, node))  # thrice as fast as `Site()`

    def evaluate(self, node: ast.expr) -> Value:
        handler = EXPRESSIONS.get(type(node))
        return handler(self, node) if handler else UNKNOWN

    def execute(self, block: Sequence[ast.stmt]) -> Value:
        frame = self.frames[-1]
        dialect = frame.dialect
        self.spend(len(block))
        if self.dialect:
            self.dsl_uses += 1
        if frame.module is not self.main and not self.importing:
            self._steps_elsewhere += len(block)
        for node in block:
            if dialect and dialect.statement(self.site(node)):
                continue
            if handler := STATEMENTS.get(type(node)):
                handler(self, node)
        return UNKNOWN

    def assign(self, target: ast.expr, value: Value) -> None:
        assign(self, target, value)

    def call(self, callee: Value, call: Call, method: Method | None = None) -> Value:
        if self.dialect:
            return self.dialect.call(callee, call) or callee.call(call)
        at_home = self.frames[-1].module is self.main
        if (at_home or not self.collector.is_noting) and not self.importing:
            return self.collector.follow(callee, call, method)
        return callee.call(call)

    def branch(
        self,
        condition: Value,
        then: Callable[[], Value],
        otherwise: Callable[[], Value],
        node: ast.AST,
    ) -> Value:
        dialect = self.frames[-1].dialect
        result = dialect.branch(condition, then, otherwise, self.site(node)) if dialect else None
        return result or self.flow.branch(condition, then, otherwise)

    def lookup(self, name: str, site: Site) -> Value | None:
        """None if nothing has bound the name."""
        scope = self.frames[-1].scope.find(name)
        if scope is None:
            return builtin(name) or site.module.starred(name, site)
        value = scope.variables[name]
        return (value.force() or UNKNOWN) if type(value) is Pending else value

    def bind(self, name: str, value: Value, site: Site) -> None:
        frame = self.frames[-1]
        if self.stated.values and frame.module is self.main:
            value = self.stated.in_place_of(name, value, frame.function)
        value = value.named(name, Role.VARIABLE)
        if frame.dialect:
            value = frame.dialect.bind(name, value, site)
        scope = frame.scope
        self.flow.state.write(scope.outer_names.get(name, scope).variables, name, value)

    def store(self, name: str, value: Value) -> None:
        """Sets a variable without asking the dialect."""
        scope = self.frames[-1].scope
        self.flow.state.write(scope.outer_names.get(name, scope).variables, name, value)

    @contextmanager
    def running(self, frame: Frame, call: Site | None) -> Iterator[None]:
        outer = self.enter(frame, call)
        try:
            yield
        finally:
            self.leave(outer, call)

    def enter(self, frame: Frame, call: Site | None) -> Dialect | None:
        """The first half of `running`, for calls, to which a context manager would add much."""
        outer = self.dialect
        self.frames.append(frame)
        if call:
            self._calls.append(call)
        self.dialect = frame.dialect or outer
        return outer

    def leave(self, outer: Dialect | None, call: Site | None) -> None:
        self.dialect = outer
        self.frames.pop()
        if call:
            self._calls.pop()

    def models(self, root: str) -> bool:
        """Whether a top-level package has a model."""
        return root in self._makers

    def external(self, name: str, site: Site) -> Value:
        """The value of a dotted name from outside the project."""
        if name in self.replaced:
            return self._replacements.get(name, UNKNOWN)
        if name not in self._externals:
            self._externals[name] = External(name, self.library_for(name))
        external = self._externals[name]
        value = external.library.resolve(name, site) if external.library else None
        return value or external

    def replace(self, name: str, value: Value) -> None:
        """A shim is followed if one import installs it for certain, and nothing else does."""
        certain = self.importing and self.flow.reach is Reach.SURE and isinstance(value, Function)
        self._replacements[name] = value if certain and name not in self._replacements else UNKNOWN

    def is_replaced(self, member: str) -> bool:
        """Whether the project gives some class or module of a library a member of that name."""
        return any(name.endswith(f".{member}") for name in self.replaced)

    def library_for(self, name: str) -> Library | None:
        while name and name not in self._makers:
            name = name.rpartition(".")[0]
        if not name:
            return None
        make = self._makers[name]
        if make not in self.libraries:
            self.libraries[make] = make(self)
        return self.libraries[make]

    def circumstances(self) -> Iterator[tuple[str, str, Value]]:
        """What the libraries keep that bears on a call: an import root, a key and its value."""
        for root, make in self._makers.items():
            if make in self.libraries:
                yield from ((root, *pair) for pair in self.libraries[make].circumstances().items())

    def import_project_module(self, importer: Module, name: str, level: int) -> Module | None:
        path = self.workspace.find_module(importer.source.path, name, level)
        if path is None or path in self.modules:
            return self.modules.get(path or "")
        source = self.workspace.read(path)
        return self.import_source(source, name) if source else None

    def import_source(self, source: Source, name: str) -> Module | None:
        """Runs a module apart from the present path, since it stays imported on all paths."""
        if self.importing >= limits.MAX_IMPORT_DEPTH:
            return None
        outer = self.flow, self.frames, self.dialect, self._calls
        self.flow, self.frames, self.dialect, self._calls = Flow(), [], None, []
        self.importing += 1
        try:
            module = Module(self, source, name or "<package>")
            # Which side of a merge will stay is unknown.
            if any(is_conflict(source, flaw) for flaw in module.tree.flaws):
                self.modules[source.path] = module
            else:
                self.run_module(module)
            self.collector.imported(module)
        finally:
            self.flow, self.frames, self.dialect, self._calls = outer
            self.importing -= 1
        return module

    def run_module(self, module: Module) -> None:
        """One statement that fails or runs out of budget does not stop the others."""
        self.modules[module.source.path] = module
        self.main = self.main or module
        with self.running(Frame(module, module.scope), None):
            for node in module.tree.body:
                mark = self.flow.state.mark()
                if not self.attempt(Site(module, node), partial(self.execute, [node])):
                    self.flow.state.forget(mark)
                    forget_names(self, [node])

    @contextmanager
    def stating(self, stated: Stated) -> Iterator[None]:
        outer, self.stated = self.stated, stated
        try:
            yield
        finally:
            self.stated = outer

    @contextmanager
    def extra_budget(self, steps: int) -> Iterator[None]:
        """For work that must not take from what the file's own code gets."""
        outer = self.steps, self._steps_elsewhere, self._file_limit
        self._steps_elsewhere, self._file_limit = 0, self.steps + steps
        yield
        self.steps, self._steps_elsewhere, self._file_limit = outer

    def attempt(self, site: Site, action: Callable[[], object]) -> bool:
        """Runs something on a budget of its own. False if it did not come to its end."""
        outer_limit = self._step_limit
        self._step_limit = min(self.steps + limits.MAX_STEPS_PER_ENTRY, self._file_limit)
        spent_before = self.is_exhausted
        try:
            action()
        except (PathEnded, Jump):
            return False
        except (OutOfBudget, RecursionError) as error:
            if not spent_before:
                self.emit(Notice(Level.NOTICE, self._why_stopped(error), site.location))
            return False
        finally:
            self._step_limit = outer_limit
        return True

    def _why_stopped(self, error: Exception) -> str:
        if isinstance(error, RecursionError):
            return "this is nested too deeply to evaluate, so part of it is not checked"
        if self.is_exhausted:
            limit = f"{limits.MAX_STEPS_PER_FILE:,} steps for a file"
            return f"evaluation reached its limit of {limit}, so the rest is not checked"
        limit = f"{limits.MAX_STEPS_PER_ENTRY:,} steps"
        return f"evaluating this reached the limit of {limit}, so part of it is not checked"
